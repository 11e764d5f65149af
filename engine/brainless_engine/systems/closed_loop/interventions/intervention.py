"""The declaration of an intervention."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.hooks import IDLE, Frame, Hook, Hooks, Setup
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.network import NetworkCode
from brainless_engine.systems.closed_loop.task import MOST_TICKS, Faults, WorldCode
from brainless_engine.systems.parameters import Parameter, Settings

State = tuple[Floats, Any]  # the ticks that pass before it begins and before it ends, as [cell, 2]; and its own state


@dataclass(frozen=True, kw_only=True, eq=False)
class Intervention:
    """A change to a lane, which the loop makes in every frame from the tick NAME_at to the one before NAME_until."""

    name: str
    effect: str  # for the help of its parameters
    wants: Callable[[Settings, Model], str] = lambda settings, model: ""  # what the settings lack for an effect
    amount: Parameter | None = None  # how strong it is, if that can be chosen. At 0 it does nothing
    usual_start: int = 0  # the default of NAME_at. If that is not 0, the amount is what turns it on
    perturbs: bool = True  # whether it disturbs the body or the nodes, rather than changing what adapts
    stream: str = ""  # the random stream that it draws on. With one, trials in equal worlds must each be run
    prepare: Callable[[Setup], Any] = lambda setup: ()  # allocates or draws the state that `apply` is given
    hook: Literal["sensed", "fired", "stepped"] = "sensed"  # the point of each frame at which it acts
    apply: Hook  # compiled; called for each lane in which it is in force
    undo: Hook | None = None  # compiled; called after its last tick, if what `apply` changes would outlast that

    @cached_property
    def at(self) -> str:
        return f"{self.name}_at"

    @cached_property
    def until(self) -> str:
        return f"{self.name}_until"

    @property
    def keys(self) -> tuple[str, ...]:
        """The names of its parameters."""
        return self.at, self.until, *([self.amount.name] if self.amount else [])

    def acts(self, settings: Settings) -> bool:
        """Say whether a cell with these settings asks for it."""
        return bool(settings[self.at] and (not self.amount or settings[self.amount.name]))

    def parameters(self, model: Model) -> list[Parameter]:
        def needing(*names: str) -> Callable[[Settings], str]:
            def wants(settings: Settings) -> str:
                unset = [f"{name} above 0" for name in names if not settings[name]]
                return " and ".join(unset) or self.wants(settings, model)

            return wants

        amount = [replace(self.amount, wants=needing(self.at))] if self.amount else []
        sized = [each.name for each in amount]
        first = f"The tick, counted from 1, from which {self.effect}; 0 is never"
        last = f"The first tick at which {self.at} no longer holds; 0 is never"
        return [
            Parameter(self.at, self.usual_start, first, 0, MOST_TICKS, wants=needing(*sized)),
            Parameter(self.until, 0, last, 0, MOST_TICKS, wants=needing(self.at, *sized)),
            *amount,
        ]

    def faults(self, settings: Settings) -> Faults:
        if 0 < settings[self.until] <= settings[self.at]:
            yield self.until, f"must be above {self.at}, which is {settings[self.at]}"

    def state(self, setup: Setup) -> State:
        periods = [
            (cell[self.at] if self.acts(cell) else math.inf, cell[self.until] or math.inf) for cell in setup.cells
        ]
        return np.array(periods) - 1.0, self.prepare(setup)

    def hooks(self, model: NetworkCode, task: WorldCode) -> Hooks:
        """Make the hooks that call `apply` while a lane's trial is within the period, and `undo` as it leaves it."""
        apply, undo = self.apply, self.undo

        @compiled
        def in_lane(state: State, now: Frame, lane: int) -> None:
            periods, own = state
            trial = now.trials.lanes[lane]
            cell = now.trials.cell[trial]
            if periods[cell, 0] <= now.trials.worlds[trial].tick < periods[cell, 1]:
                apply(own, now, lane)

        @compiled
        def in_all_lanes(state: State, now: Frame) -> None:
            for lane in range(len(now.trials.lanes)):
                if now.trials.lanes[lane] != IDLE:
                    in_lane(state, now, lane)

        hooks: dict[str, Any] = {self.hook: in_lane if self.hook == "sensed" else in_all_lanes}
        if not undo:
            return Hooks(**hooks)

        # This comes between two ticks, so an intervention that is still in force has the last word in the next.
        @compiled
        def acted(state: State, now: Frame, lane: int) -> None:
            periods, own = state
            trial = now.trials.lanes[lane]
            if now.trials.worlds[trial].tick == periods[now.trials.cell[trial], 1]:
                undo(own, now, lane)

        return Hooks(**hooks, acted=acted)


def wants_earlier(first: str, second: str, settings: Settings) -> str:
    """Say what the intervention `first` lacks if `second`, which hides its effect, is in force for all of it."""
    first_end, second_end = (settings[f"{name}_until"] or math.inf for name in (first, second))
    hidden = 0 < settings[f"{second}_at"] <= settings[f"{first}_at"] and second_end >= first_end
    return f"a tick before {second}_at" if hidden else ""


def wants_input(settings: Settings, name: str = "") -> str:
    """Say what an intervention on the receptors lacks, if they have no gain, or if blinding hides the one named."""
    if not settings["input_gain"]:
        return "input_gain above 0"
    return name and wants_earlier(name, "blind", settings)


def permutations(setup: Setup, stream: str, size: int) -> NDArray[np.int64]:
    """Draw a permutation of that many items for each world, as [world, place]."""
    return np.array([rng.permutation(size) for rng in setup.generators(stream)])


def share_of(share: float, size: int) -> int:
    """Count the items in a share of that many, which is at least one unless the share is 0."""
    return max(1, round(share * size)) if share else 0
