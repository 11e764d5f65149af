"""The declaration of an intervention."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.hooks import Frame, Hook, Hooks, Setup
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.network import NetworkCode
from brainless_engine.systems.closed_loop.task import MOST_TICKS, WorldCode
from brainless_engine.systems.parameters import Parameter, Settings


@dataclass(frozen=True, kw_only=True, eq=False)
class Intervention:
    """A change to a lane, which the loop makes in every frame from the tick that a parameter gives."""

    name: str  # of the parameter that gives its first tick
    effect: str  # for the parameter's help
    wants: Callable[[Settings, Model], str]  # what the settings lack for it to have an effect, in words
    stream: str = ""  # the random stream that it draws on. With one, trials in equal worlds must each be run
    prepare: Callable[[Setup], Any] = lambda setup: ()  # allocates or draws the state that `apply` is given
    apply: Hook  # compiled; called in every frame from its first tick on, just after the lane has sensed

    def parameter(self, model: Model) -> Parameter:
        words = f"The tick, counted from 1, from which {self.effect}; 0 is never"
        return Parameter(self.name, 0, words, 0, MOST_TICKS, wants=lambda settings: self.wants(settings, model))

    def state(self, setup: Setup) -> tuple[Floats, Any]:
        """Return how many ticks pass before the intervention acts in each cell, and the state that `apply` is given."""
        delays = [cell[self.name] - 1.0 if cell[self.name] else math.inf for cell in setup.cells]
        return np.array(delays), self.prepare(setup)

    def hooks(self, model: NetworkCode, task: WorldCode) -> Hooks:
        """Make the hook that calls `apply` once a lane's trial has reached the intervention's tick."""
        apply = self.apply

        @compiled
        def sensed(state: tuple[Floats, Any], now: Frame, lane: int) -> None:
            delays, own = state
            trial = now.trials.lanes[lane]
            if now.trials.worlds[trial].tick >= delays[now.trials.cell[trial]]:
                apply(own, now, lane)

        return Hooks(sensed=sensed)


def wants_earlier(first: str, second: str, settings: Settings) -> str:
    """Say what the intervention `first` lacks if `second`, which hides its effect, has already begun by then."""
    return f"a tick before {second}" if 0 < settings[second] <= settings[first] else ""


def wants_input(settings: Settings) -> str:
    """Say what an intervention on the receptors lacks, if they reach the network with no gain."""
    return "" if settings["input_gain"] else "input_gain above 0"
