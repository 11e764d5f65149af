"""The Results page's keys that change how the estimates are computed."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding

from brainless_console.app.dialogs import Ask, Choose
from brainless_console.app.live_results import LiveResults
from brainless_console.app.run_page import Part
from brainless_console.app.runs.listing import Listing
from brainless_console.app.widgets import next_option
from brainless_engine import Run
from brainless_engine.errors import BrainlessError


class AnalysisKeys(Part):
    BINDINGS: ClassVar[list[Binding]] = [
        Binding("n", "new_contrast", "New", tooltip="Try a new contrast, without running again"),
        Binding("i", "bands", "Bands", tooltip="Show or hide simultaneous bands", show=False),
        Binding("d", "split", "Split", tooltip="Split by what each trial drew, such as its delay", show=False),
        Binding("o", "overlay", "Overlay", tooltip="Overlay another run, or remove the overlay", show=False),
        Binding("b", "complete_blocks", "Blocks", tooltip="Use only complete blocks, or all", show=False),
    ]

    def __init__(self, live: LiveResults, unfix: Callable[[str], object]) -> None:
        """`unfix` is told of a factor that is about to go, so that the page stops showing only one level of it."""
        super().__init__(live.page)
        self.live, self._unfix = live, unfix

    def enabled(self) -> dict[str, bool]:
        return dict.fromkeys(("new_contrast", "overlay", "bands", "split", "complete_blocks"), bool(self.live.answer))

    def analyse(self, **settings: object) -> None:
        """Change some of the plan's [analysis] settings, for this page only."""
        self.live.ask(settings={**self.live.query.settings, **settings})

    def action_bands(self) -> None:
        assert self.live.answer
        self.analyse(bands=not self.live.answer.results.settings.bands)

    def action_split(self) -> None:
        """Split the estimates by the next thing that each trial drew, or stop splitting them."""
        assert self.live.answer
        results = self.live.answer.results
        if not (drawn := [name for name, column in results.plan.columns.items() if column.drawn]):
            raise BrainlessError("no task of this run draws anything to split by")
        self._unfix(results.settings.by)
        self.analyse(by=next_option(["", *drawn], results.settings.by))

    def action_complete_blocks(self) -> None:
        self.live.ask(complete_blocks=not self.live.query.complete_blocks)

    def action_new_contrast(self) -> None:
        assert self.live.answer
        results = self.live.answer.results

        def add(expression: str) -> str:
            results.contrast(expression)
            self.live.contrast = expression
            self.live.ask(added={**self.live.query.added, expression: expression})
            return expression

        conditions = ", ".join(map(str, results.plan.factors["condition"][:12]))
        prompt = f"A difference or ratio of conditions ({conditions}), of models, or of an axis's values:\n"
        self.app.push_screen(Ask("New contrast", {f"{prompt}a - b, a / b, scale[1] - scale[0]": ""}, add))

    def action_overlay(self) -> None:
        """Ask for another run to show beside this one, or remove the one that is shown."""
        if self.live.query.overlay:
            self._unfix("run")
            self.live.ask(overlay=None)
            return
        choices: list[tuple[str | Text, Run]] = [
            (entry.label, entry.run)
            for entry in Listing(self.app.folder).read()
            if entry.status and entry.run.path != self.run.path
        ]
        if not choices:
            raise BrainlessError("there is no other run to overlay")
        self.app.push_screen(Choose("Overlay", choices), lambda run: self.live.ask(overlay=run.record) if run else None)
