"""The Lens page: a lens to experiment on, with no run behind it.

Each change simulates the lens and the original again, and keeps the present tick.
"""

import asyncio
import gc
from contextlib import suppress
from dataclasses import replace
from time import monotonic
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from brainless_console.app.dialogs import Ask, Choose, Reading
from brainless_console.app.page import Page
from brainless_console.app.replay.pane import Pane
from brainless_console.app.widgets import next_option
from brainless_console.render.canvas import Canvas, Ink
from brainless_console.render.text import plain
from brainless_console.systems.lens import controls, panels
from brainless_console.systems.lens.exercises import EXERCISES, LIMITS
from brainless_console.systems.lens.guide import Guide
from brainless_console.systems.lens.keys import HELP, KEYS
from brainless_console.systems.lens.scene import Scene
from brainless_console.systems.lens.shaded_pane import Shaded
from brainless_engine import PlanFile
from brainless_engine.errors import BrainlessError
from brainless_engine.systems.lens import pictures, plan_export
from brainless_engine.systems.lens.bench import CONTROLS, Bench
from brainless_engine.systems.lens.cable import TICKS
from brainless_engine.systems.lens.scene import COLUMNS, MEASUREMENTS, PRESETS, ROWS, Patch
from brainless_engine.systems.parameters import format_value

PACE = 60  # ticks a second
REDRAWS = 36  # a second, so that a few late ones still leave 30
FIRST_TICK = 110  # at rest there would be nothing to see


class LensPage(Page):
    HELP = HELP
    BINDINGS: ClassVar[list[BindingType]] = KEYS
    DEFAULT_CSS = """
    LensPage {
        & > #panels { height: 1fr; }
        & #left { margin-right: 1; }
        & #heading { height: 1; }
        & #controls { height: 1fr; }
        & #inside, & #trace { height: 2fr; }
        & #inside { min-height: 9; }
        & #weights { height: 1fr; max-height: 6; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.bench, self.tick, self.plotted, self.playing = Bench(), FIRST_TICK, "soma", False
        self.pair: panels.Pair | None = None  # until the cable is compiled
        self.scene, self.guide = Scene(), Guide()
        self.moving = Shaded(self._paint_inside, id="inside"), Pane(self._paint_trace, id="trace")
        self.still = (
            Pane(self._paint_heading, id="heading"),
            Pane(lambda canvas: controls.draw(canvas, self.bench), id="controls"),
            Pane(self._paint_weights, id="weights"),
        )
        self._due = 0.0  # the time that `tick` stands for, while playing

    def body(self) -> ComposeResult:
        heading, settings, weights = self.still
        with Horizontal(id="panels"):
            yield Vertical(heading, self.scene, settings, id="left")
            yield Vertical(*self.moving, weights)
        yield self.guide

    def on_mount(self) -> None:
        self._timer = self.set_interval(1 / REDRAWS, self._advance, pause=True)
        self._compile()

    @work
    async def _compile(self) -> None:
        """Compile the cable off the screen's thread. The controls work meanwhile, and apply once it is ready."""
        self.pair = await asyncio.to_thread(lambda: panels.Pair(Bench().current, Bench().original))
        gc.freeze()  # or a full collection would walk the compiler's modules in the middle of a playback
        self.show(self.bench)

    def on_resize(self) -> None:
        self.query_one("#left").styles.width = COLUMNS * self._scale
        self.show(self.bench)

    def on_screen_suspend(self) -> None:
        self.play(False)

    @property
    def _scale(self) -> int:
        """The largest magnification of the scene that leaves room for the other panels."""
        return max(1, min((self.size.width - 64) // COLUMNS, (self.size.height - 8) // (ROWS // 2)))

    def show(self, bench: Bench) -> None:
        """Take on a changed bench, and redraw every panel."""
        self.bench = bench
        if self.pair:
            self.pair = panels.Pair(bench.current, bench.original)
        self.scene.show(bench.scene, bench.patch, self._scale)
        for pane in self.still:
            pane.redraw()
        self.seek(self.tick)

    def seek(self, tick: int) -> None:
        """Go to a tick, within the simulation's range, and update the moving pictures and the guide."""
        self.tick = min(max(tick, 0), TICKS)
        for pane in self.moving:
            pane.redraw()
        if self.pair or not self.guide.place:
            self.guide.follow(self.bench, self.tick)

    def play(self, playing: bool) -> None:
        """Start or pause. Starting at the last tick starts from the beginning."""
        self.playing, self._due = playing, monotonic()
        (self._timer.resume if playing else self._timer.pause)()
        self.seek(0 if playing and self.tick == TICKS else self.tick)

    def _advance(self) -> None:
        """Move on by the time that has passed, so that a slow terminal skips ticks instead of falling behind."""
        if self.playing and (ticks := int((monotonic() - self._due) * PACE)):
            self._due += ticks / PACE
            self.seek(self.tick + ticks)
            if self.tick == TICKS:
                self.play(False)

    def _paint_heading(self, canvas: Canvas) -> None:
        canvas.titled("Scene", f"patch {tuple(self.bench.patch)}", panels.inputs(self.bench.x))

    def _paint_inside(self, canvas: Canvas, shades: Canvas) -> None:
        if self.pair:
            self.pair.inside(canvas, self.tick, shades=shades)
        else:
            canvas.titled("Inside").write(0, 1, "Preparing the cable…", Ink.FAINT)

    def _paint_trace(self, canvas: Canvas) -> int | None:
        return self.pair.trace(canvas, self.plotted, self.tick, self.playing) if self.pair else None

    def _paint_weights(self, canvas: Canvas) -> None:
        panels.weights(canvas, self.bench.weights, self.bench.x, self.bench.presentations)

    def on_pane_scrubbed(self, event: Pane.Scrubbed) -> None:
        self.seek(round(event.share * TICKS))

    def on_scene_pointed(self, event: Scene.Pointed) -> None:
        self.show(self.bench.set(**event.patch._asdict()))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.guide.place) or action not in ("next", "leave_exercise")

    def action_nudge(self, name: str, steps: int) -> None:
        """Move a numeric control by that many steps, within its limits."""
        control, now = CONTROLS[name], self.bench.settings[name]
        value = min(max(round(now + steps * controls.STEPS.get(name, 1), 9), control.low), control.high)
        if value != now:
            self.show(self.bench.set(**{name: value}))
        elif name in controls.STEPS:
            self.app.clear_notifications()  # a held key would pile them up
            self.app.tell(f"The {name} must be {control.allowed}.")

    def action_switch(self, name: str) -> None:
        """Turn a control on or off, or take the next kind of measurement."""
        now = self.bench.settings[name]
        self.show(self.bench.set(**{name: next_option(list(MEASUREMENTS), now) if name == "measurement" else not now}))

    def action_preset(self) -> None:
        patch: Patch = next_option(list(PRESETS.values()), self.bench.patch)
        self.show(self.bench.set(**patch._asdict()))

    def action_adapt(self) -> None:
        self.show(self.bench.adapted())

    def action_adapt_to_others(self) -> None:
        self.show(self.bench.adapted_to_others())

    def action_reset_weights(self) -> None:
        self.show(self.bench.unlearned())

    def action_reset(self) -> None:
        self.plotted = "soma"
        self.show(Bench())

    def action_plot(self) -> None:
        self.plotted = next_option(list(panels.TRACES), self.plotted)
        self.seek(self.tick)

    def action_play(self) -> None:
        self.play(not self.playing)

    def action_step(self, ticks: int) -> None:
        self.action_jump(self.tick + ticks)

    def action_jump(self, tick: int, playing: bool = False) -> None:
        self.tick = tick
        self.play(playing)

    def action_limits(self) -> None:
        self.app.push_screen(Reading("The limits of the analogy", plain(LIMITS)))

    @work
    async def action_type(self, group: str) -> None:
        """Ask for one group of the numeric controls as typed values."""
        names, now = controls.TYPED[group], self.bench.settings

        def accept(*texts: str) -> Bench:
            return self.bench.set(**dict(zip(names, map(_number, texts), strict=True)))

        fields = {
            f"{name.replace('_', ' ').capitalize()}: {CONTROLS[name].allowed}": format_value(now[name])
            for name in names
        }
        if bench := await self.app.push_screen_wait(Ask("Type values (Tab moves on)", fields, accept)):
            self.show(bench)

    @work(exclusive=True, group="picture")
    async def action_picture(self) -> None:
        """Ask for the path of a picture, and make it the scene."""
        name = str(self.bench.picture.path) if self.bench.picture else ""
        prompt = (
            f"Its path, or nothing for the built-in scene. At most {pictures.MOST_PIXELS // 10**6} million pixels."
            f" It is made grey, cut to 3:2 about its centre, and averaged to {COLUMNS} by {ROWS}."
        )
        while answer := await self.app.push_screen_wait(Ask("Your own picture", {prompt: name}, lambda text: [text])):
            (name,) = answer
            try:
                picture = await asyncio.to_thread(pictures.load, name) if name else None
            except BrainlessError as error:
                self.app.complain(error)
                if self.is_active:  # ask again, with the path to correct
                    continue
                return
            self.app.clear_notifications()
            if picture and picture.kept < 0.995:
                self.app.tell(f"The scene is the central {picture.kept:.0%} of {picture.path.name}.")
            self.show(replace(self.bench, picture=picture))
            return

    async def action_plan(self) -> None:
        """Open the present settings in the plan editor, as a plan over all patches."""
        await self.app.edit_plan(PlanFile(plan_export.plan_text(self.bench), "the lens"))
        self.app.tell(" ".join(plan_export.remarks(self.bench)), seconds=10)

    @work
    async def action_exercises(self) -> None:
        choices = [(f"{number + 1}. {each.title}", (number, 0)) for number, each in enumerate(EXERCISES)]
        first = self.guide.place[0] if self.guide.place else 0
        if place := await self.app.push_screen_wait(Choose("Each exercise starts from the defaults", choices, first)):
            self._go(place)

    def action_next(self) -> None:
        """Go to the exercise's next step if this one is done, and otherwise do it for the user."""
        step = self.guide.step
        assert step
        if self.guide.done:
            self._go(self.guide.following())
        else:
            self.show(step.bench)
            if self.tick not in step.ticks:
                self.action_jump(step.ticks.start)

    def action_leave_exercise(self) -> None:
        self._go(None)

    def _go(self, place: tuple[int, int] | None) -> None:
        """Go to an exercise and step, or leave the exercises for None. A first step resets the bench."""
        self.guide.place, self.guide.done = place, False
        if place and not place[1]:
            self.action_reset()
            self.action_jump(FIRST_TICK if place[0] else 0)
        self.seek(self.tick)
        self.refresh_bindings()


def _number(text: str) -> float | str:
    """Read a number. Other text is returned as it is, for the control to refuse with its range."""
    with suppress(ValueError):
        return float(text)
    return text
