"""The Replay page: it computes a trial and its twin off the screen's thread, and hands them to the player."""

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import Static
from textual.worker import Worker, get_current_worker

from brainless_console.app.app import TrialId
from brainless_console.app.dialogs import Ask, Choose, Confirm, Reading
from brainless_console.app.page import Page
from brainless_console.app.replay.animation import Animation
from brainless_console.app.replay.choose_trial import choose_trial, whole_number
from brainless_console.app.replay.player import Player
from brainless_console.app.replay.save_movie import save_movie
from brainless_console.render.text import plain
from brainless_console.systems import animation_class
from brainless_engine import Run
from brainless_engine.analysis.replay_files import file_name, formats, saved_at
from brainless_engine.analysis.twins import twins
from brainless_engine.errors import BrainlessError, explain
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value, format_value

_NEED_ANIMATION = {"play", "step", "step_frame", "scrub", "speed", "go_to", "magnify", "save", "movie", "about"}


class ReplayPage(Page):
    HELP = (
        "A trial is computed again from its seeds, and its score is checked against the record. A twin is the same"
        " block and trial in another condition, drawn on the same scales. To move in time, click or drag on the bar,"
        " or on a picture that spans the whole trial."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play", "Play", tooltip="Play or pause"),
        Binding("left", "step(-1)", show=False, tooltip="Step back"),
        Binding("right", "step(1)", show=False, tooltip="Step on"),
        Binding("comma", "step_frame(-1)", show=False, tooltip="Step back one frame"),
        Binding("full_stop", "step_frame(1)", show=False, tooltip="Step on one frame"),
        Binding("pageup,shift+left", "scrub(-0.05)", show=False, tooltip="Scrub back by 5%"),
        Binding("pagedown,shift+right", "scrub(0.05)", show=False, tooltip="Scrub on by 5%"),
        Binding("home", "scrub(-1)", show=False, tooltip="Go to the start"),
        Binding("end", "scrub(1)", show=False, tooltip="Go to the end"),
        Binding("g", "go_to", show=False, tooltip="Go to a given time"),
        Binding("up", "speed(1)", "Faster", tooltip="Play faster"),
        Binding("down", "speed(-1)", show=False, tooltip="Play slower"),
        Binding("c", "choose", "Choose", tooltip="Choose a trial"),
        Binding("n", "neighbour(1)", show=False, tooltip="Next trial of this cell"),
        Binding("p", "neighbour(-1)", show=False, tooltip="Previous trial of this cell"),
        Binding("t", "twin", "Twin", tooltip="Put a paired twin beside it, or take it away"),
        Binding("z", "magnify", "Zoom", tooltip="Enlarge each picture in turn"),
        Binding("v", "panels", "View", tooltip="Show the next set of pictures"),
        Binding("s", "save", "Save", tooltip="Save the trial to a file"),
        Binding("m", "movie", "Movie", tooltip="Save the large pictures as a GIF"),
        Binding("i", "about", show=False, tooltip="The scores in full, and what the twins share"),
    ]
    DEFAULT_CSS = """
    ReplayPage > #subject { height: 1; padding: 0 1; text-style: bold; text-wrap: nowrap; text-overflow: ellipsis; }
    """

    @dataclass
    class Reported(Message):
        """The worker's news: its progress or an error in words, or the finished animations."""

        worker: Worker[None]
        outcome: str | list[Animation]

    def __init__(self) -> None:
        super().__init__()
        self.player = Player()
        self.run: Run | None = None  # the run that `plan` and `trial` belong to
        self.plan: Plan | None = None
        self.trial: TrialId | None = None
        self.twin: tuple[str, Value] | None = None  # the factor in which it differs, and its level
        self._worker: Worker[None] | None = None
        self._computing = threading.Lock()  # a large network takes a gigabyte, so one at a time
        self._frame = 0  # the frame at which the next animations open

    def body(self) -> ComposeResult:
        yield Static(id="subject")
        yield Static(id="notice", classes="empty")
        yield self.player

    def on_mount(self) -> None:
        self._say("")

    def on_screen_resume(self) -> None:
        if self.app.selected is not self.run or self.run is None:
            self._open(None)
        elif not self.player.animations and (self._worker is None or self._worker.is_finished):
            self._open(self.trial)  # its block may have been run since
        else:
            with suppress(BrainlessError):  # the next replay will report it
                self.plan = self.run.resolved_plan()  # the run may have been extended

    def on_screen_suspend(self) -> None:
        self.player.play(False)

    def on_page_opened(self, event: Page.Opened) -> None:
        assert isinstance(event.subject, TrialId)
        self._open(event.subject)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "panels":
            return any(animation.more_panels for animation in self.player.animations)
        if action in _NEED_ANIMATION:
            return bool(self.player.animations)
        return self.plan is not None or action not in ("choose", "neighbour", "twin")

    def note(self) -> str:
        return self.player.animations[0].help if self.player.animations else ""

    def _say(self, notice: str) -> None:
        """Show a notice in place of the pictures."""
        self.query_one("#notice", Static).update(plain(notice))
        if self.player.display:
            self.player.play(False)
            self.player.show((), (), 0)
            self._reveal(False)

    def _reveal(self, pictures: bool) -> None:
        """Show either the player or the notice."""
        self.player.display, self.query_one("#notice").display = pictures, not pictures
        self.refresh_bindings()

    def _open(self, trial: TrialId | None) -> None:
        """Replay a trial of the selected run; by default, its first."""
        known = self.player.animations
        if self.app.selected is not self.run:
            self.run, self.trial, self.twin, known = self.app.selected, None, None, ()
        self.workers.cancel_group(self, "replay")
        self.plan = self._worker = None
        subject = self.query_one("#subject", Static)
        subject.update("")
        try:
            if self.run is None:
                raise BrainlessError("No run is open. Press 1 and open one, then come back to watch its trials.")
            self.plan = plan = self.run.resolved_plan()
        except BrainlessError as error:
            self._say(str(error))
        else:
            trial = trial or TrialId(plan.cells[0].id, 0, 0)
            self._frame, self.trial = self.player.frame if trial == self.trial and known else 0, trial
            twin = twins(plan, self.cell).get(self.twin) if self.twin else None
            place = f"block {trial.block}, trial {trial.trial}"
            subject.update(plain(f"{place.capitalize()} of {_describe(self.cell, plan)}"))
            self._say("Replaying")
            self._worker = self._compute(self.run, [self.cell, *filter(None, [twin])], trial, known)
        self.refresh_bindings()

    @property
    def cell(self) -> Cell:
        assert self.plan
        assert self.trial
        return next(cell for cell in self.plan.cells if cell.id == self.trial.cell)

    @work(thread=True, group="replay")
    def _compute(self, run: Run, cells: list[Cell], trial: TrialId, known: Sequence[Animation]) -> None:
        """Replay the trial in each cell and report the animations, reusing any that are among the `known`."""
        worker, said = get_current_worker(), ""
        ready = {
            TrialId(animation.replay.cell.id, animation.replay.block, animation.replay.trial): animation
            for animation in known
        }

        def progress(what: str, share: float) -> None:
            nonlocal said
            if worker.is_cancelled:
                raise CancelledError
            if said != (said := f"Replaying {what}: {5 * int(20 * share)}%"):
                self.post_message(self.Reported(worker, said))

        def animation(cell: Cell, what: str) -> Animation:
            if not (shown_by := animation_class(run.resolved_plan().system.name)):
                raise BrainlessError(f"trials of {cell.model_kind} have no replay; the Results page has their views")
            progress(what, 0)
            return shown_by(run.replay(trial.block, trial.trial, cell, partial(progress, what)))

        try:
            with self._computing:
                animations = [
                    ready.get(trial._replace(cell=cell.id)) or animation(cell, what)
                    for cell, what in zip(cells, ("the trial", "its twin"), strict=False)
                ]
            self.post_message(self.Reported(worker, animations))
        except (BrainlessError, OSError) as error:
            advice = "Press c to choose a trial" + (", or t to change the twin" if len(cells) > 1 else "")
            self.post_message(self.Reported(worker, f"Cannot replay: {explain(error)}.\n\n{advice}."))
        except CancelledError:
            pass

    def on_replay_page_reported(self, event: Reported) -> None:
        if event.worker is not self._worker:
            return
        if isinstance(event.outcome, str):
            self._say(event.outcome)
            return
        factor = self.twin[0] if self.twin else "condition"
        prefix = "" if factor in ("condition", "model") else f"{factor} "
        labels = [prefix + format_value(animation.replay.cell.levels[factor]) for animation in event.outcome]
        self.player.show(event.outcome, labels, self._frame)
        self._reveal(True)

    def action_play(self) -> None:
        self.player.play(not self.player.playing)

    def action_step(self, ticks: int) -> None:
        """Move to the next boundary between ticks, forwards for 1 and backwards for -1."""
        size = self.player.frames_per_tick
        self.action_step_frame(ticks * (size - ticks * self.player.frame % size))

    def action_step_frame(self, frames: int) -> None:
        self.player.play(False)
        self.player.seek(self.player.frame + frames)

    def action_scrub(self, share: float) -> None:
        """Move by a share of the whole trial, and by one frame at least."""
        frames = max(1, round(abs(share) * self.player.frames))
        self.player.seek(self.player.frame + (frames if share > 0 else -frames))

    def action_speed(self, steps: int) -> None:
        self.player.change_speed(steps)

    def action_magnify(self) -> None:
        self.player.magnify()

    def action_panels(self) -> None:
        self.player.next_panels()

    @work
    async def action_go_to(self) -> None:
        size, word = self.player.frames_per_tick, self.player.animations[0].tick
        last = self.player.frames // size
        question = Ask(
            f"Go to a {word}", {f"{word.title()}, from 0 to {last:,}": ""}, partial(whole_number, word, last)
        )
        if (tick := await self.app.push_screen_wait(question)) is not None:
            self.player.seek(tick * size)

    @work
    async def action_choose(self) -> None:
        assert self.plan
        assert self.trial
        if trial := await choose_trial(self.app, self.plan, self.cell, self.trial):
            self._open(trial)

    def action_neighbour(self, step: int) -> None:
        """Open this cell's next or previous trial, going on into other blocks and round at the ends."""
        assert self.plan
        assert self.trial
        plan, (cell, block, trial) = self.plan, self.trial
        self._open(
            TrialId(cell, *divmod((block * plan.trials + trial + step) % (plan.blocks * plan.trials), plan.trials))
        )

    @work
    async def action_twin(self) -> None:
        assert self.plan
        others = list(twins(self.plan, self.cell))
        if not others:
            self.app.tell("This trial has no twin: its task has just one cell.")
            return
        options = [*others, None]
        labels = [*(f"{factor} {format_value(level)}" for factor, level in others), "no twin"]
        first = len(others) if self.twin in others else 0
        choice = await self.app.push_screen_wait(Choose("Twin", [(each, n) for n, each in enumerate(labels)], first))
        if choice is not None:
            self.twin = options[choice]
            self._open(self.trial)

    def action_about(self) -> None:
        """Show how each replayed score compares with the record, and which random streams the twins share."""
        assert self.plan
        shown = [animation.replay for animation in self.player.animations]
        parts = [f"{each.cell}, block {each.block}, trial {each.trial}\n{each.verdict}" for each in shown]
        if len(shown) > 1:
            one, other = (self.plan.system.streams(each.cell, each.block, each.trial) for each in shown)
            shared = [name for name in one if one[name] == other.get(name)]
            parts.append(f"Random streams that the twins share: {', '.join(shared) or 'none'}.")
        self.app.push_screen(Reading("This replay", plain("\n\n".join(parts))))

    @work
    async def action_save(self) -> None:
        assert self.run
        record, shown = self.run.record, [animation.replay for animation in self.player.animations]
        options = [(f".{name}: {holds}", name) for name, holds in formats(self.cell).items()]
        form = await self.app.push_screen_wait(Choose("Save as", options)) if len(options) > 1 else options[0][1]
        if form is None:
            return
        names = {
            f"File for {each.cell}": f"{file_name(record, each.cell, each.block, each.trial)}.{form}" for each in shown
        }
        paths = await self.app.push_screen_wait(Ask(f"Save as .{form}", names, partial(_destinations, self.cell, form)))
        for each, path in zip(shown, paths or (), strict=False):
            exists = path.exists()
            if exists and not await self.app.push_screen_wait(Confirm("Replace the file?", f"{path} exists.")):
                continue
            with self.app.showing_errors():
                await asyncio.to_thread(each.save, path, exists)
                self.app.tell(f"Saved {path.resolve()}")

    @work
    async def action_movie(self) -> None:
        assert self.run
        player, first = self.player, self.player.animations[0].replay
        panels = player.panels[:2] if player.zoom is None else [player.panels[player.zoom]]
        name = file_name(self.run.record, first.cell, first.block, first.trial)
        player.play(False)
        await save_movie(self.app, player.animations, panels, name)


def _destinations(cell: Cell, form: str, *names: str) -> list[Path]:
    return [saved_at(Path(name), cell, form) for name in names]


def _describe(cell: Cell, plan: Plan) -> str:
    """Name a cell by its task, and by its level of each factor that has more than one."""
    named = {factor: f"{factor} {format_value(level)}" for factor, level in cell.point.items()}
    telling = [factor for factor in cell.levels if factor == "task" or len(plan.factors[factor]) > 1]
    return ", ".join(named.get(factor) or str(cell.levels[factor]) for factor in telling)
