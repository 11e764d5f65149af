"""Lays out the pictures of a movie, and chooses the moments that it shows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from numbers import Real
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING

import numpy as np

from brainless_console.app.replay.animation import Animation, Moment
from brainless_console.render.canvas import Canvas, Ink, narrow
from brainless_console.render.text import fitted
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.optional import missing_extra
from brainless_engine.runs.outputs import destination, writing
from brainless_engine.systems.base import Progress

if TYPE_CHECKING:
    from brainless_console.movie.pixels import Pixels

RATE = 20  # pictures a second
USUAL_PACE = 100  # frames a second, as far as that gives a length within USUAL_SECONDS
USUAL_SECONDS = 5, 30
MOST_SECONDS = 300
LAST_MILLISECONDS = 1000  # for which the last picture stays, so that the end can be seen before the movie loops
PANEL_WIDTH, PANEL_HEIGHT = 58, 17  # in characters
ABREAST = 2  # panels in a row


def movie_path(given: Path, overwrite: bool) -> Path:
    """Return the path to save a movie at, or raise if no movie could be saved there."""
    if not (find_spec("matplotlib") and find_spec("PIL")):
        raise missing_extra("reports", "movies need matplotlib and Pillow")
    return destination(given, ".gif", overwrite)


class Film:
    """The movie of a trial, or of twins one above the other, from after the tick `start` to the tick `end`."""

    def __init__(
        self,
        shown: Sequence[Animation],
        panels: Sequence[str] = (),
        start: int = 0,
        end: int | None = None,
        seconds: float | None = None,
    ) -> None:
        first = shown[0]
        if len({(each.replay.cell.task_kind, each.frames_per_tick) for each in shown}) > 1:
            raise BrainlessError("a twin must be a trial of the same task")
        known = list(dict.fromkeys(name for names in first.panel_sets for name in names))
        asked = [str(name).strip().lower() for name in ([panels] if isinstance(panels, str) else panels)]
        for name in asked:
            if name not in known:
                raise BrainlessError(f"this replay has no panel '{name[:64]}'. {hint(name, known)}")
        self.shown, self.panels = shown, list(dict.fromkeys(asked or first.panels[:ABREAST]))
        self.ticks = max(each.frames for each in shown) // first.frames_per_tick
        end = self.ticks if end is None else end
        if not all(isinstance(each, Real) and each % 1 == 0 for each in (start, end)) or not (
            0 <= start < end <= self.ticks
        ):
            raise BrainlessError(f"start and end must be whole {first.tick}s from 0 to {self.ticks:,}, in that order")
        self.start, self.end = (int(tick) * first.frames_per_tick for tick in (start, end))
        frames = self.end - self.start
        seconds = float(np.clip(frames / USUAL_PACE, *USUAL_SECONDS)) if seconds is None else seconds
        if not (isinstance(seconds, Real) and 1 <= seconds <= MOST_SECONDS):
            raise BrainlessError(f"a movie can last from 1 to {MOST_SECONDS} seconds")
        self.pace: int = max(1, round(frames / seconds))
        # Where there are too few frames for the rate, each is shown for longer.
        moments = np.linspace(self.start, self.end, round(seconds * RATE)).round().astype(int)
        self.repeats: Counter[int] = Counter(moments.tolist())

    def save(self, path: Path, overwrite: bool = False, progress: Progress = lambda share: None) -> None:
        from brainless_console.movie.gif import write_gif
        from brainless_console.movie.pixels import PALETTE

        with writing(path, overwrite) as file:
            write_gif(file, self._pictures(progress), PALETTE)

    def _pictures(self, progress: Progress) -> Iterator[tuple["Pixels", int]]:
        """Yield each picture with the milliseconds for which it is shown."""
        from brainless_console.movie.pixels import PixelCanvas

        for done, (frame, repeats) in enumerate(self.repeats.items()):
            progress(done / len(self.repeats))
            self.draw(canvas := PixelCanvas(*self.size), frame)
            yield canvas.flattened(), repeats * 1000 // RATE + (LAST_MILLISECONDS if frame == self.end else 0)

    @property
    def _trial_height(self) -> int:
        """The lines that one trial takes: its caption, and its rows of panels with a gap below each."""
        return 1 + -(-len(self.panels) // ABREAST) * (PANEL_HEIGHT + 1)

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height, in characters."""
        return ABREAST * (PANEL_WIDTH + 2) + 2, len(self.shown) * self._trial_height + 3

    def draw(self, canvas: Canvas, frame: int) -> None:
        """Draw the picture of the moment when that many frames have run."""
        inside = canvas.part(2, 1, canvas.width - 4, canvas.height - 2)
        across = min(ABREAST, len(self.panels))
        width = (inside.width + 2) // across
        for place, animation in enumerate(self.shown):
            own = inside.part(0, place * self._trial_height, inside.width, self._trial_height)
            self._caption(own, animation, frame)
            for index, name in enumerate(self.panels):
                panel = own.part(
                    index % across * width, 1 + index // across * (PANEL_HEIGHT + 1), width - 2, PANEL_HEIGHT
                )
                animation.draw(name, panel, Moment(frame, self.pace), self.shown)
        self._timeline(inside.part(0, inside.height - 1, inside.width, 1), frame)

    def _caption(self, canvas: Canvas, animation: Animation, frame: int) -> None:
        """Name the trial with its score, and on the right the interventions that are in force."""
        replay = animation.replay
        facts = f"block {replay.block}, trial {replay.trial}, final score {animation.score}"
        facts += "" if replay.matches else ", which DIFFERS from the record"
        room = canvas.width - len(facts) - (30 if any(each.replay.periods for each in self.shown) else 2)
        name = fitted([narrow(str(each.replay.cell)) for each in self.shown], room)[self.shown.index(animation)]
        canvas.write(0, 0, name, Ink.STRONG)
        canvas.write(len(name) + 2, 0, facts)
        if now := shorten(", ".join(animation.in_force(frame)), 27, placeholder=" …"):
            canvas.write(canvas.width - len(now), 0, now, Ink.OTHER)

    def _timeline(self, canvas: Canvas, frame: int) -> None:
        """Draw the present tick, and a bar over the part of the trial that the movie shows."""
        first, ticks, span = self.shown[0], f"{self.ticks:,}", self.end - self.start
        label = f"{first.tick} {frame // first.frames_per_tick:>{len(ticks)},} of {ticks}  "
        canvas.write(0, 0, label)
        bar = canvas.part(len(label), 0, canvas.width, 1)
        bar.box(0, 0.45, 1, 0.5, Ink.FAINT)
        bar.box(0, 0.4, (frame - self.start) / span, 0.55, Ink.MAIN)
        for change in (change for animation in self.shown for change in animation.changes):
            bar.rule((change - self.start) / span)
