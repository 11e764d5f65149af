"""The keys that confirm, verify, report and export the selected run."""

from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding

from brainless_console import api
from brainless_console.app.dialogs import Ask, Choose, Reading
from brainless_console.app.run_page import Part
from brainless_engine.api.runs import SAMPLE
from brainless_engine.errors import BrainlessError
from brainless_engine.runs.outputs import destination


def _choices(text: str) -> dict[str, str]:
    """Read KEY=VALUE pairs between semicolons, since a value can hold spaces and commas."""
    pairs = [pair.partition("=") for pair in text.split(";") if pair.strip()]
    if not all(value.strip() for _, _, value in pairs):
        raise BrainlessError("give each choice as KEY=VALUE, such as block=3")
    return {key: value for key, _, value in pairs}


class PublishKeys(Part):
    BINDINGS: ClassVar[list[Binding]] = [
        Binding("k", "confirm", show=False, tooltip="Confirm the peaks and crossings on fresh seeds"),
        Binding("y", "verify", show=False, tooltip="Verify the record's files, decisions and trials"),
        Binding("h", "report", show=False, tooltip="Write an HTML report, and its figures"),
        Binding("z", "export", show=False, tooltip="Export the record as one zip file"),
    ]

    def enabled(self) -> dict[str, bool]:
        return dict.fromkeys(("confirm", "verify", "report", "export"), bool(self.app.selected))

    def action_confirm(self) -> None:
        """Make the plan that would confirm the selected run, and open it in the plan editor."""
        self.in_background("Choosing the claims", self.run.confirmation, self.app.edit_plan)

    def action_verify(self) -> None:
        """Ask how many trials to compute again, verify the run in the background, and show the checks."""
        from brainless_console.render.summaries import check_lines

        run = self.run

        def progress(share: float) -> None:
            if not self.app.is_running:  # or leaving the console would wait for the last trial
                raise BrainlessError("the console has closed")

        def begin(choice: tuple[int | None] | None) -> None:
            if choice:
                self.in_background(
                    "Verifying",
                    partial(run.verify, choice[0], progress=progress),
                    lambda checks: self.app.push_screen(Reading(f"Verify {run.id}", check_lines(checks))),
                )

        choices = [(f"{SAMPLE} random blocks of every cell", (SAMPLE,)), ("Every trial", (None,))]
        self.app.push_screen(Choose[tuple[int | None]]("Compute again", choices), begin)

    def action_report(self) -> None:
        run = self.run

        def accept(name: str, form: str, choices: str = "") -> bool:
            job = partial(
                api.report, run, destination(Path(name), ".html"), api.figure_format(form), choose=_choices(choices)
            )
            self.in_background("Writing the report", job, lambda paths: self.tell_saved(*paths))
            return True

        fields = {"File": f"{run.id}.html", "Also save its figures as svg, pdf or png (optional)": ""}
        fields["What its views show, as in block=3; trial=1 (optional)"] = ""
        self.app.push_screen(Ask("Report", fields, accept))

    def action_export(self) -> None:

        run = self.run

        def accept(name: str) -> bool:
            self.in_background("Packing", partial(run.export, destination(Path(name), ".zip")), self.tell_saved)
            return True

        self.app.push_screen(Ask("Export", {"File": f"{run.id}.zip"}, accept))

    def tell_saved(self, *paths: Path) -> None:
        self.app.tell(f"Saved {' and '.join(str(path.resolve()) for path in paths)}")
