"""The interface through which a system draws its replays."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import isnan
from typing import NamedTuple, Self

from brainless_console.render.canvas import Canvas
from brainless_console.render.text import number
from brainless_engine.analysis.replay import Replay


class Moment(NamedTuple):
    """The position and the speed of the playback."""

    frame: int  # how many frames have run, which can be more than the shorter twin has
    pace: int = 0  # frames a second; 0 while paused


class Animation(ABC):
    """The moving pictures of one replay. It is made off the screen's thread, so slow work belongs in `__init__`."""

    panels: tuple[str, ...]  # the names of its four pictures: two large ones, then two small ones
    more_panels: tuple[tuple[str, ...], ...] = ()  # further sets of four, which can be shown in their place
    frames: int
    frames_per_tick: int
    tick = "tick"  # the system's word for a tick
    help = ""  # how to read its pictures

    def __init__(self, replay: Replay) -> None:
        self.replay = replay

    @property
    def panel_sets(self) -> list[tuple[str, ...]]:
        return [self.panels, *self.more_panels]

    @property
    def changes(self) -> list[int]:
        """How many frames have run each time that an intervention begins or ends."""
        ticks = {tick - 1 for period in self.replay.periods for tick in (period.start, period.end) if tick}
        return [frame for tick in sorted(ticks) if (frame := tick * self.frames_per_tick) < self.frames]

    def in_force(self, frame: int) -> list[str]:
        """Name the interventions that held in the last of that many frames."""
        tick = -(-min(frame, self.frames) // self.frames_per_tick)
        return [each.name for each in self.replay.periods if each.start <= tick < (each.end or tick + 1)]

    @property
    def score(self) -> str:
        return "failed" if isnan(self.replay.score) else number(self.replay.score)

    @abstractmethod
    def draw(self, panel: str, canvas: Canvas, moment: Moment, shown: Sequence[Self]) -> int | None:
        """Draw one panel at one moment, on scales that fit all the animations that are `shown`.

        If the panel spans the whole trial, return the column at which time starts, so that a click can seek.
        """
