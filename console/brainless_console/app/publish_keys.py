"""The keys that confirm, verify, report and export the selected run."""

from asyncio import to_thread
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar, TypeVar

from textual.binding import Binding

from brainless_console import api
from brainless_console.app.dialogs import Ask, Choose, Reading
from brainless_console.app.run_page import Part
from brainless_engine.api import Run
from brainless_engine.errors import BrainlessError
from brainless_engine.runs.outputs import destination

T = TypeVar("T")


class PublishKeys(Part):
    BINDINGS: ClassVar[list[Binding]] = [
        Binding("k", "confirm", show=False, tooltip="Confirm the peaks and crossings on fresh seeds"),
        Binding("y", "verify", show=False, tooltip="Verify the record's files, decisions and trials"),
        Binding("h", "report", show=False, tooltip="Write an HTML report, and its figures"),
        Binding("z", "export", show=False, tooltip="Export the record as one zip file"),
    ]

    def enabled(self) -> dict[str, bool]:
        return dict.fromkeys(("confirm", "verify", "report", "export"), bool(self.app.record))

    def _in_background(self, doing: str, job: Callable[[], T], then: Callable[[T], object]) -> None:
        """Do a slow job off the screen's thread, and pass its result to `then`."""
        self.page.start(partial(self._do, doing, job, then))

    async def _do(self, doing: str, job: Callable[[], T], then: Callable[[T], object]) -> None:
        self.app.tell(f"{doing}...")
        try:
            outcome = await to_thread(job)
        except (BrainlessError, OSError) as error:
            self.app.clear_notifications()
            self.app.complain(error)
        else:
            self.app.clear_notifications()
            self.app.call_later(then, outcome)

    @property
    def _selected(self) -> Run:
        assert self.app.record
        return Run(self.app.record)

    def action_confirm(self) -> None:
        self._in_background("Choosing the claims", self._selected.confirmation, self.app.edit_plan)

    def action_verify(self) -> None:
        from brainless_console.render.summaries import check_lines
        from brainless_engine.analysis.verify import SAMPLE

        run = self._selected

        def progress(share: float) -> None:
            if not self.app.is_running:  # or leaving the console would wait for the last trial
                raise BrainlessError("the console has closed")

        def begin(choice: tuple[int | None] | None) -> None:
            if choice:
                self._in_background(
                    "Verifying",
                    partial(run.verify, choice[0], progress=progress),
                    lambda checks: self.app.push_screen(Reading(f"Verify {run.record.id}", check_lines(checks))),
                )

        choices = [(f"{SAMPLE} random blocks of every cell", (SAMPLE,)), ("Every trial", (None,))]
        self.app.push_screen(Choose[tuple[int | None]]("Compute again", choices), begin)

    def action_report(self) -> None:
        run = self._selected

        def accept(name: str, form: str) -> bool:
            job = partial(api.report, run, destination(Path(name), ".html"), api.figure_format(form))
            self._in_background("Writing the report", job, lambda paths: self._saved(*paths))
            return True

        fields = {"File": f"{run.record.id}.html", "Also save its figures as svg or pdf (optional)": ""}
        self.app.push_screen(Ask("Report", fields, accept))

    def action_export(self) -> None:
        from brainless_engine.runs.record.archive import SUFFIX

        run = self._selected

        def accept(name: str) -> bool:
            self._in_background("Packing", partial(run.export, destination(Path(name), SUFFIX)), self._saved)
            return True

        self.app.push_screen(Ask("Export", {"File": f"{run.record.id}{SUFFIX}"}, accept))

    def _saved(self, *paths: Path) -> None:
        self.app.tell(f"Saved {' and '.join(str(path.resolve()) for path in paths)}")
