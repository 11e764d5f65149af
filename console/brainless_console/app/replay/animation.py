"""The interface through which a system draws its replays."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Self

from brainless_console.render.canvas import Canvas
from brainless_engine.analysis.replay import Replay


class Moment(NamedTuple):
    """The position and the speed of the playback."""

    frame: int  # how many frames have run, which can be more than the shorter twin has
    pace: int = 0  # frames a second; 0 while paused


class Animation(ABC):
    """The moving pictures of one replay. It is made off the screen's thread, so slow work belongs in `__init__`."""

    panels: tuple[str, ...]  # the names of its four pictures: two large ones, then two small ones
    frames: int
    frames_per_tick: int
    tick = "tick"  # the system's word for a tick
    help = ""  # how to read its pictures

    def __init__(self, replay: Replay) -> None:
        self.replay = replay

    @abstractmethod
    def draw(self, panel: str, canvas: Canvas, moment: Moment, shown: Sequence[Self]) -> int | None:
        """Draw one panel at one moment, on scales that fit all the animations that are `shown`.

        If the panel spans the whole trial, return the column at which time starts, so that a click can seek.
        """
