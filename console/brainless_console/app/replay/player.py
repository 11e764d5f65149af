"""The widget that shows the animations of a trial and its twin, with the clock that moves them."""

from collections.abc import Sequence
from functools import partial
from textwrap import wrap
from time import monotonic

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Grid, Horizontal, Vertical
from textual.widgets import Static

from brainless_console.app.replay.animation import Animation, Moment
from brainless_console.app.replay.pane import Pane
from brainless_console.render.canvas import Canvas, Ink, narrow
from brainless_console.render.text import plain
from brainless_engine.errors import BrainlessError

REDRAWS = 15  # a second
SPEEDS = (2, 4, 8, 15, *(30 * 2**doubling for doubling in range(12)))  # frames a second
PANELS = 4


class Player(Vertical):
    DEFAULT_CSS = """
    Player {
        & > Horizontal { height: 1fr; }
        & .side { padding: 0 1; }
        & .caption { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }
        & Grid { grid-size: 2 2; grid-rows: 2fr 1fr; grid-gutter: 0 2; }
        &.stacked Grid { grid-size: 1 4; grid-rows: 7fr 5fr 4fr 4fr; }
        &.zoomed Grid { grid-size: 1 1; grid-rows: 1fr; }
        & #timeline { height: 1; padding: 0 1; background: $panel; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.animations: Sequence[Animation] = ()
        self.frame = 0
        self.speed = 30
        self.playing = False
        self.zoom: int | None = None  # the only panel shown
        self._turns = 0  # how often the user has asked for the next set of panels
        self._due = 0.0  # the time that `frame` stands for, while playing

    @property
    def frames(self) -> int:
        return max((animation.frames for animation in self.animations), default=0)

    @property
    def frames_per_tick(self) -> int:
        return self.animations[0].frames_per_tick

    @property
    def panels(self) -> tuple[str, ...]:
        """The names of the four panels that are on show."""
        sets = self.animations[0].panel_sets
        return sets[self._turns % len(sets)]

    def compose(self) -> ComposeResult:
        with Horizontal():
            for side in range(2):
                with Vertical(classes="side"):
                    yield Static(classes="caption")
                    yield Grid(*(Pane(partial(self._paint, side, panel)) for panel in range(PANELS)))
        yield Pane(self._paint_timeline, id="timeline")

    def on_mount(self) -> None:
        self._timer = self.set_interval(1 / REDRAWS, self._advance, pause=True)

    def on_resize(self) -> None:
        self.set_class(len(self.animations) > 1 and self.size.width < 150, "stacked")

    def show(self, animations: Sequence[Animation], labels: Sequence[str], frame: int) -> None:
        """Show one or two animations side by side under their labels, at that frame."""
        self.animations = animations
        for index, side in enumerate(self.query(".side")):
            side.display = index < len(animations)
            if side.display:
                side.query_one(Static).update(_caption(animations[index], labels[index], len(animations) > 1))
        self.on_resize()
        self.seek(frame)

    def magnify(self) -> None:
        """Show each panel alone in turn, then all of them again."""
        self.zoom = 0 if self.zoom is None else self.zoom + 1 if self.zoom + 1 < PANELS else None
        self.set_class(self.zoom is not None, "zoomed")
        for grid in self.query(Grid):
            for panel, pane in enumerate(grid.children):
                pane.display = self.zoom in (None, panel)
        self.seek(self.frame)

    def next_panels(self) -> None:
        self._turns += 1
        self.seek(self.frame)

    def play(self, playing: bool) -> None:
        """Start or pause. Starting at the end starts from the beginning."""
        self.playing, self._due = playing, monotonic()
        (self._timer.resume if playing else self._timer.pause)()
        self.seek(0 if playing and self.frame == self.frames else self.frame)

    def change_speed(self, steps: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)]
        self._due = monotonic()
        self.seek(self.frame)

    def seek(self, frame: int) -> None:
        """Go to a frame, or to the nearer end if it is outside the trial, and redraw every picture."""
        self.frame = min(max(frame, 0), self.frames)
        for pane in self.query(Pane):
            pane.redraw()

    def on_pane_scrubbed(self, event: Pane.Scrubbed) -> None:
        self.seek(round(event.share * self.frames))

    def _advance(self) -> None:
        """Move on by the time that has passed, so that a slow terminal skips frames instead of falling behind."""
        if self.playing and (frames := int((monotonic() - self._due) * self.speed)):
            self._due += frames / self.speed
            self.seek(self.frame + frames)
            if self.frame == self.frames:
                self.play(False)

    def _paint(self, side: int, panel: int, canvas: Canvas) -> int | None:
        """Draw one panel of the trial (side 0) or of its twin (side 1). The result is that of `Animation.draw`."""
        if side >= len(self.animations) or not canvas.inks.size:
            return None
        moment = Moment(self.frame, self.speed * self.playing)
        try:
            return self.animations[side].draw(self.panels[panel], canvas, moment, self.animations)
        except BrainlessError as error:  # a plug-in's picture can fail at any tick
            for row, line in enumerate(wrap(str(error), canvas.width)):
                canvas.write(0, row, narrow(line))
            return None

    def _paint_timeline(self, canvas: Canvas) -> int | None:
        """Draw the playback's state and its bar, and return the column at which the bar starts."""
        if not self.animations:
            return None
        (tick, within), ticks = divmod(self.frame, self.frames_per_tick), f"{self.frames // self.frames_per_tick:,}"
        part = f" +{within:>2} frames" if self.frames_per_tick > 1 else ""
        state = "Playing" if self.playing else "Ended" if self.frame == self.frames else "Paused"
        label = (
            f"{state:7} {self.speed:>5,} frames/s  {self.animations[0].tick} {tick:>{len(ticks)},} of {ticks}{part}  "
        )
        canvas.write(0, 0, label)
        canvas.write(0, 0, state, Ink.STRONG)
        bar = canvas.part(len(label), 0, canvas.width, 1)
        bar.write(0, 0, "─" * bar.width, Ink.FAINT)
        bar.write(0, 0, "━" * bar.column(self.frame / self.frames), Ink.MAIN)
        for change in (change for animation in self.animations for change in animation.changes):
            bar.rule(change / self.frames)
        bar.mark(self.frame / self.frames, 0, "●", Ink.OTHER)
        return len(label)


def _caption(animation: Animation, label: str, brief: bool) -> Text:
    """Say whether the replayed score equals the recorded one. A twin's label and any interventions follow."""
    replay, score = animation.replay, animation.score
    if not replay.matches:
        verdict = plain(f"✗ {score} DIFFERS from the record (i)", "bold reverse")
    elif replay.error:
        verdict = plain("✓ fails, as recorded" if brief else f"✓ fails, as recorded: {replay.error}")
    else:
        verdict = plain(
            f"✓ {score}, as recorded" if brief else f"✓ The replayed score, {score}, equals the recorded one"
        )
    parts = [verdict, plain(label, "bold")] if brief else [verdict]
    if replay.periods:
        parts.append(plain(f"┊ {', '.join(map(str, replay.periods))}"))
    return Text("  ").join(parts)
