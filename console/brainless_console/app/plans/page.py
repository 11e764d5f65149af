"""The Plans page, which opens, autosaves, saves and launches the draft in its editor. No step loses unsaved work."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from brainless_console.app.dialogs import Ask, Choose, Confirm, Reading
from brainless_console.app.page import Page
from brainless_console.app.plans.editor import Editor
from brainless_console.app.plans.launch import Launch
from brainless_console.app.plans.one_line import one_line
from brainless_console.app.plans.start import Origin, Start
from brainless_console.render.text import plain
from brainless_engine import PlanFile, list_runs, resolve_plan
from brainless_engine.errors import BrainlessError, explain
from brainless_engine.plan.document import find
from brainless_engine.plan.editor.autosave import Autosave, Left
from brainless_engine.plan.editor.drafts import BLANK, Conflict, Draft
from brainless_engine.plan.faults import PlanError
from brainless_engine.runs.outputs import stem


class PlansPage(Page):
    AUTO_FOCUS = ""
    HELP = (
        "Choose a part on the left, press Enter to reach its fields, and Enter again to edit one. Escape goes back. "
        "A value in (brackets) is a default, ! marks a fault, and * the primary contrast. "
        "Unsaved work is kept as a draft, and offered here if the console closes."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s,ctrl+s", "save", "Save", tooltip="Save the plan (ctrl+s while typing)"),
        Binding("S", "save(True)", "Save as", show=False, tooltip="Save the plan as another file"),
        Binding("l,ctrl+l", "launch", "Launch", tooltip="Review the plan and launch it (ctrl+l while typing)"),
        Binding("o", "start", "Open", tooltip="Start another plan; unsaved work is kept as a draft"),
        Binding("escape", "back", "Back"),
    ]
    DEFAULT_CSS = "PlansPage > #draft { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }"

    def __init__(self) -> None:
        super().__init__()
        self.draft: Draft | None = None
        self.start, self.editor, self._heading = Start(), Editor(), Static(id="draft")
        self._autosave = Autosave()
        self._autosave_error = ""  # why the last autosave failed, if it did
        self._busy = False

    def body(self) -> ComposeResult:
        yield from (self.start, self._heading, self.editor)

    def on_mount(self) -> None:
        self.action_start()

    def on_screen_resume(self) -> None:
        if self.start.display and not self._busy:
            self.start.show()  # another console may have left a draft meanwhile

    def on_unmount(self) -> None:
        self._write_autosave()
        self._autosave.release()

    def on_page_opened(self, event: Page.Opened) -> None:
        """Open a copy of the plan that another page has handed to this one."""
        assert isinstance(event.subject, PlanFile)
        self.run_worker(self._open(Draft.copy(event.subject, f"copy of {Path(event.subject.source).name}")))

    def on_start_chosen(self, event: Start.Chosen) -> None:
        self._run_steps(self._start_from(event.origin))

    def on_editor_changed(self) -> None:
        self._autosave_and_show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "back":
            return self.start.display and self.draft is not None
        return self.editor.display or action not in ("save", "launch", "start")

    def action_start(self) -> None:
        """Show the list of what a plan can start from, in place of the editor."""
        self._show(editing=False)
        self.start.show()

    def action_back(self) -> None:
        """Go back from that list to the editor."""
        self._show(editing=True)
        self.editor.action_form()

    def action_save(self, elsewhere: bool = False) -> None:
        self._run_steps(self._save(elsewhere))

    def action_launch(self) -> None:
        self._run_steps(self._launch())

    def _show(self, editing: bool) -> None:
        """Show the editor, or else the list of what a plan can start from."""
        self.start.display = not editing
        self.editor.display = self._heading.display = editing

    def _run_steps(self, steps: Coroutine[None, None, None]) -> None:
        """Run a coroutine that opens dialogs, and show any error. It is dropped if another is under way."""

        async def attempt() -> None:
            try:
                await steps
            except PlanError as error:  # a notice has no room for all the faults of an import
                self.app.push_screen(Reading("This plan cannot be opened", plain(error)))
            except (BrainlessError, OSError) as error:
                self.app.complain(error)
            finally:
                self._busy = False

        if self._busy:
            steps.close()
        else:
            self._busy = True
            self.run_worker(attempt())

    def _write_autosave(self) -> None:
        """Write the editor's latest text to the autosave file, and note any failure."""
        if self.draft:
            self.draft.text = self.editor.text
            with suppress(BrainlessError):  # what is still being typed is kept too, unless it cannot be applied
                self.draft.text = self.editor.latest()
            try:
                self._autosave.keep(self.draft)
                self._autosave_error = ""
            except (BrainlessError, OSError) as error:
                self._autosave_error = explain(error)

    def _autosave_and_show(self) -> None:
        """Autosave the draft, and show in the heading whether it is saved."""
        self._write_autosave()
        if draft := self.draft:
            state = (
                ("  unsaved, kept as a draft", "$text-warning") if draft.unsaved else "  saved" if draft.path else ""
            )
            if self._autosave_error:
                state = (f"  ! unsaved, and no draft can be kept: {one_line(self._autosave_error)}", "bold $text-error")
            self._heading.update(Content.assemble((one_line(draft.origin, 40), "bold"), state))

    async def _open(self, draft: Draft, autosave: Autosave | None = None) -> None:
        """Put another draft in the editor. Ask first if that would lose unsaved work."""
        self.editor.apply_typing()
        self._autosave_and_show()
        if self.draft and self.draft.unsaved:
            question = (
                f"No draft of {self.draft.origin} can be kept ({self._autosave_error}). Lose its unsaved changes?"
            )
            if not self._autosave_error:
                self.app.tell(f"Your unsaved work on {self.draft.origin} is kept. Press o to recover it.")
            elif not await self.app.push_screen_wait(Confirm("Unsaved work", question)):
                return
        self._autosave.release()
        self.draft, self._autosave = draft, autosave or Autosave()
        self._show(editing=True)
        self.editor.load(draft.text)

    async def _start_from(self, origin: Origin) -> None:
        """Open what the user chose to start from, asking for the file or the run where that is needed."""
        if isinstance(origin, Left):  # an autosaved draft that no console has open
            autosave = Autosave(origin.path)
            await self._open(autosave.recover(), autosave)
        elif isinstance(origin, Path):
            await self._open(Draft.open(origin))
        elif origin == "nothing":
            await self._open(Draft(BLANK, BLANK, "new plan"))
        elif origin == "file":
            if draft := await self.app.push_screen_wait(Ask("Open a plan", {"Its path": ""}, Draft.open)):
                await self._open(draft)
        elif not (past := [(run.id, run) for run in list_runs(self.app.folder)]):  # the origin is "run"
            self.app.tell(f"There are no runs in {self.app.folder} yet.")
        elif run := await self.app.push_screen_wait(Choose("Copy the plan of a run", past)):
            await self._open(Draft.copy(run.plan(), f"copy of run {run.id}"))

    async def _save(self, elsewhere: bool) -> None:
        """Save the draft, asking for a name if it has none or `elsewhere` is set. Ask before replacing a file."""
        draft = self.draft
        assert draft
        draft.text = self.editor.apply_typing()

        def save(name: str, replacing: str = "") -> tuple[str, Conflict | None]:
            """Save, and return the name with any conflict. To overrule one, pass its `found` as `replacing`."""
            if not name:
                raise BrainlessError("give the file a name")
            try:
                draft.save(name if Path(name).suffix or name == draft.path else f"{name}.toml", replacing)
            except Conflict as conflict:
                return name, conflict
            return name, None

        result = save(draft.path) if draft.path and not elsewhere else None
        while True:
            result = result or await self.app.push_screen_wait(Ask("Save as", {"Path": self._file_name()}, save))
            if result is None:
                return
            name, conflict = result
            if conflict is None:
                break
            question = f"{conflict}. Replace it with your version? If not, you can save yours under another name."
            agreed = await self.app.push_screen_wait(Confirm("Replace the file?", question))
            result = save(name, conflict.found) if agreed else None
        self._autosave_and_show()
        self.app.tell(f"Saved {draft.path}")

    def _file_name(self) -> str:
        """Suggest a file name, from the plan's name."""
        name = find(self.editor.form.document, ("name",))[1] if self.editor.form else ""
        return f"{stem(str(name or '').lower()) or 'plan'}.toml"

    async def _launch(self) -> None:
        """Validate the plan, and open the launch dialog. If the plan has faults, go to the first."""
        draft = self.draft
        assert draft
        draft.text = self.editor.apply_typing()
        file = draft.file()
        try:
            plan = await asyncio.to_thread(resolve_plan, file)
        except PlanError as error:
            self.editor.validity.faults = error.faults
            self.editor.action_fault()
            raise BrainlessError("The plan cannot be launched until its faults are put right.") from None
        if run := await self.app.push_screen_wait(Launch(file, plan, self.app.folder)):
            if not draft.path:
                draft.kept = draft.text  # the record has it now
                self._autosave_and_show()
            self.app.open_run(run, "monitor")
