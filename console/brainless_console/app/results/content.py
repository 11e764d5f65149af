"""What a tab of the Results page holds: its title, figure, table and words."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rich.text import Text

from brainless_console.render import grids, tables
from brainless_console.render.captions import contrast_name, findings
from brainless_console.render.terminal import draw_panel
from brainless_console.render.text import plain
from brainless_console.views import Shown
from brainless_engine.analysis.curves import axes, curves
from brainless_engine.analysis.plots import best_kind, curves_panel, heatmap_panel, held_levels
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.titles import outcome_name
from brainless_engine.runs.outputs import stem
from brainless_engine.systems.cell_names import level_name
from brainless_engine.systems.parameters import Value

if TYPE_CHECKING:
    import pandas as pd


class Content:
    """The content of a tab of estimates, whose `kind` is plot, heatmap, cells or contrasts.

    `fixed` holds the factors of which only one level is shown, and `further` names the tabs that show views. Without a
    `kind`, it is the picture that suits the estimates.
    """

    is_view = False
    focus = ""  # the label of the curve that the plot brings forward from the others

    def __init__(
        self,
        answer: Answer,
        kind: str,
        task: str,
        contrast: str,
        axis: str | None,
        fixed: Mapping[str, Value],
        further: Sequence[str],
    ) -> None:
        self.answer, self.task = answer, task
        self.contrast = contrast if contrast in answer.expressions else ""
        picked = answer.pick(task, [self.contrast], fixed)
        found = axes(picked)
        self.axis = axis if axis in found else next(iter(found), None)
        self.down = next((other for other in found if other != self.axis), None)
        self.kinds = ["plot", "heatmap", "cells"] if self.down else ["plot", "cells"]
        self.kinds += ["contrasts", *further] if answer.expressions else further
        self.best = best_kind(picked)
        self.kind = kind if kind in self.kinds else self.best
        self.pictured = self.kind in ("plot", "heatmap")
        held = held_levels(picked, self.axis, self.down) if self.kind == "heatmap" and self.axis and self.down else {}
        self.fixed, self._sliced = {**fixed, **held}, bool(held)
        names = {"cells": [""], "contrasts": list(answer.expressions), **{name: [] for name in further}}
        self.estimates: list[Estimate] = answer.pick(task, names.get(self.kind, [self.contrast]), self.fixed)

    def drawing(self, width: int, height: int) -> Text:
        """Draw the tab's heatmap or plot."""
        if self.kind == "heatmap":
            assert self.axis
            assert self.down
            return draw_panel(heatmap_panel(self.estimates, self.axis, self.down), width, height)
        return draw_panel(curves_panel(curves(self.estimates, self.axis), focus=self.focus), width, height)

    @cached_property
    def grid(self) -> grids.Grid:
        return tables.estimate_grid(self.estimates)

    def frame(self) -> "pd.DataFrame":
        """Return the tab's numbers at full precision."""
        from brainless_engine.analysis import tables as frames

        make = frames.contrasts if any(estimate.contrast for estimate in self.estimates) else frames.cells
        frame = make(self.answer.plan, self.estimates)
        if any("run" in estimate.levels for estimate in self.estimates):
            frame["run"] = [estimate.results.record.id for estimate in self.estimates]
        return frame

    @property
    def title(self) -> Text:
        """The tab's heading: what it shows, any warnings, and the blocks and intervals that it rests on."""
        answer, subject = self.answer, self.kind
        if self.pictured:
            subject = contrast_name(self.contrast, answer.expressions) if self.contrast else "conditions"
        runs = {estimate.levels.get("run"): estimate.results for estimate in self.estimates}
        # A fixed level says nothing of a contrast across its factor, or of a task that lacks the factor.
        held = [
            factor for factor in self.fixed if not self.estimates or any(factor in e.levels for e in self.estimates)
        ]
        place = [self.task, *(level_name(factor, self.fixed[factor]) for factor in held)]
        facts = [tables.basis(self.estimates)] if self.estimates else []
        facts += [f"run {run}: {results.plan.name} {results.record.id[-6:]}" for run, results in runs.items() if run]
        # On a task that is led by its geometric mean, a sum or a contrast with another task is of the plain one.
        outcome = "raw" if {each.outcome for each in self.estimates} == {"raw"} else answer.outcome
        return Text.assemble(
            plain(f"{', '.join(place)}: {subject}", "bold"),
            plain(f"  {outcome_name(answer.plan, self.task, outcome)}\n"),
            self._warnings(any(results.means.provisional for results in runs.values())),
            plain("; ".join(facts), "dim"),
        )

    def _warnings(self, provisional: bool) -> Text:
        warnings = {"provisional": provisional, "complete blocks only": self.answer.results.complete_blocks}
        return Text("".join(f"{warning}; " for warning, applies in warnings.items() if applies), "bold yellow")

    @cached_property
    def words(self) -> Text:
        """The text under the tab: the findings of a figure, or the notes on a table."""
        if self._sliced and not self.contrast:  # ties within the slice would not allow for how it was picked
            end = self.estimates[0].best_end
            slice_words = plain(f"This slice was picked to pass through the {end} mean; f chooses another.")
            return Text("\n").join(filter(None, [tables.notes(self.estimates), slice_words]))
        if self.pictured:
            return findings(curves(self.estimates, self.axis), most=50, focus=self.focus)
        return tables.table_notes(self.estimates)

    def picture(self, width: int, height: int) -> Text:
        """Draw the title, the figure or table, and the words together, for a file."""
        middle = self.drawing(width, height) if self.pictured else grids.table(self.grid)
        return Text("\n").join([self.title, middle, self.words])

    @property
    def file_name(self) -> str:
        """The name that the Save dialog suggests."""
        subject = self.contrast or "conditions" if self.pictured and not self.is_view else self.kind
        name = "-".join(filter(None, (stem(self.answer.plan.name), stem(f"{self.task} {subject}"))))
        return f"{name}.{'svg' if self.pictured else 'csv'}"


class ViewContent(Content):
    """The content of a tab that shows a view. `made` is None while that is being made, and text if it cannot be."""

    is_view = True

    def __init__(self, made: Shown | str | None, *place: Any) -> None:
        super().__init__(*place)
        self.shown = made if isinstance(made, Shown) else None
        self.pictured = bool(self.shown and self.shown.figure)
        self._heading, self.grid = made.title if isinstance(made, Shown) else made or "Working...", grids.Grid([], [])
        if self.shown and not self.pictured:
            self._heading, self.grid = grids.trimmed(grids.frame_grid(self.frame(), grids.BRIEF))
        self.words = plain(self.shown.words if self.shown else "")

    def drawing(self, width: int, height: int) -> Text:
        assert self.shown
        return self.shown.draw(width, height)

    def frame(self) -> "pd.DataFrame":
        assert self.shown
        frame = self.shown.frame()
        by_task = not self.pictured and len(frame) > 20 and "task" in frame  # then `t` steps through it
        return frame[frame["task"].isna() | (frame["task"] == self.task)] if by_task else frame

    @property
    def title(self) -> Text:
        return Text.assemble(self._warnings(self.answer.results.means.provisional), plain(self._heading, "bold"))
