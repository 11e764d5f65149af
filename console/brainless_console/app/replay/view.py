"""What the page needs from a system to show a replay."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Self

from brainless_console.render.canvas import Canvas
from brainless_engine.analysis.replay import Replay


class Moment(NamedTuple):
    frame: int  # frames run; it can lie past the end of the shorter twin
    pace: int = 0  # frames a second; 0 while paused


class View(ABC):
    """It is made off the UI thread, so slow preparation belongs in `__init__`."""

    panels: tuple[str, ...]  # four: two large pictures, then two small
    frames: int
    frames_per_tick: int
    tick = "tick"  # what the system calls one
    help = ""  # how to read its pictures

    def __init__(self, replay: Replay) -> None:
        self.replay = replay

    @abstractmethod
    def draw(self, panel: str, canvas: Canvas, moment: Moment, shown: Sequence[Self]) -> int | None:
        """Draw on scales that fit all the views `shown`. Gives what a `Painter` gives."""
