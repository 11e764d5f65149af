"""How measures and interventions join the loop: the points at which it calls them, and what they see there."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.kernels.spikes import Rows, Spikes
from brainless_engine.kernels.tiles import tiled
from brainless_engine.systems.closed_loop.body import Body
from brainless_engine.systems.closed_loop.network import NetworkCode
from brainless_engine.systems.closed_loop.task import Task, WorldCode
from brainless_engine.systems.parameters import Settings

IDLE = -1
Generators = Callable[[str], Iterator[np.random.Generator]]  # for a stream's name, the generator of each world


class Trials(NamedTuple):
    """A queue of trials, and which of them are in the lanes. It holds each cell in each world, cell by cell."""

    cell: NDArray[np.int64]  # [trial]
    number: NDArray[np.int64]  # [trial]: its place among the trials of its cell
    draws: Floats  # [number, draw]
    worlds: NDArray[Any]  # [trial]
    scores: Floats  # [trial]; NaN until the trial ends, and if it fails
    lanes: NDArray[np.int64]  # [lane]: its trial, or IDLE
    position: NDArray[np.int64]  # [2]: how many frames have been run, and how many trials started


class Setup(NamedTuple):
    """A loop before it runs, from which a measure or an intervention allocates its state."""

    task: Task
    cells: Sequence[Settings]
    network: Any
    trials: Trials
    generators: Generators
    rows: Rows


class Frame(NamedTuple):
    """The loop during one neural frame, as compiled code sees it."""

    network: Any
    body: Body
    trials: Trials
    clock: int  # the frames run before this one
    previous: Spikes  # the last frame's; `kernels/spikes.py` has the functions that read them
    spikes: Spikes  # this frame's, once the network has stepped


Hook = Callable[[Any, Frame, int], None]  # (its own state, the frame, a lane that holds a trial)


@compiled
def _nothing(state: Any, now: Frame, lane: int = 0) -> None:
    pass


class Hooks(NamedTuple):
    """The compiled functions that the loop calls, in the order of a trial. Any may be left out."""

    started: Hook = _nothing  # a trial has taken the lane
    sensed: Hook = _nothing  # in every frame: the receptors are set, and have not yet reached the network
    # These two are called in every frame, once for all lanes.
    fired: Callable[[Any, Frame], None] = _nothing  # the nodes have fired, and their spikes have not yet gone anywhere
    stepped: Callable[[Any, Frame], None] = _nothing  # the spikes have reached the effectors and the rules
    acted: Hook = _nothing  # in every tick: the world has moved, and its `tick` counts this one
    ended: Hook = _nothing  # the trial has its score, and is about to leave the lane


HookMaker = Callable[[NetworkCode, WorldCode], Hooks]


def combined(parts: Sequence[Hooks], layout: str) -> Hooks:
    """Join hooks into ones that call each part in turn. Their state is a tuple, with an item for each part."""
    whole = Hooks()
    for place, part in enumerate(parts):
        whole = whole._replace(
            **{
                name: _then(getattr(whole, name), hook, place, layout)
                for name, hook in part._asdict().items()
                if hook is not _nothing
            }
        )
    return whole


def _then(earlier: Any, hook: Any, place: int, layout: str) -> Any:
    """Make a hook that calls `earlier`, and then `hook` with the state at `place`. Some are given no lane."""

    @compiled
    def both(states: Any, now: Frame, *lane: int) -> None:
        earlier(states, now, *lane)
        hook(tiled(states[place], layout), now, *lane)

    return both
