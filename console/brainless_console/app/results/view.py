"""One way of looking at a snapshot: which estimates, and their picture, table and words."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from math import nan
from typing import TYPE_CHECKING

from rich.text import Text

from brainless_console.app.watching import Snapshot
from brainless_console.show import grids, tables
from brainless_console.show.captions import contrast_name, findings, outcome_name
from brainless_console.show.heatmap import heatmap
from brainless_console.show.plots import plot
from brainless_console.show.text import plain
from brainless_engine.analysis.curves import axes, curves, level_name, varying
from brainless_engine.analysis.results import Estimate
from brainless_engine.systems.parameters import Value

if TYPE_CHECKING:
    import pandas as pd

    from brainless_engine.analysis.extras import Finding


class View:
    def __init__(
        self,
        snapshot: Snapshot,
        kind: str,
        task: str,
        contrast: str,
        axis: str | None,
        fixed: Mapping[str, Value],
        extra: str,
        finding: "Finding | None",
    ) -> None:
        self.snapshot, self.task = snapshot, task
        self.contrast = contrast if contrast in snapshot.expressions else ""
        drawn = snapshot.select(task, [self.contrast], fixed)
        found = axes(drawn)
        self.axis = axis if axis in found else next(iter(found), None)
        self.down = next((other for other in found if other != self.axis), None)
        self.kinds = ["plot", *["heatmap"] * bool(self.down), "cells"]
        self.kinds += ["contrasts"] * bool(snapshot.expressions) + [extra]
        self.kind = kind if kind in self.kinds else "plot"
        self.pictured = self.kind in ("plot", "heatmap")
        self.fixed = dict(fixed)
        if self.kind == "heatmap":  # it has room for two factors, so the others stand at their first level
            others = [factor for factor in varying(drawn) if factor not in (self.axis, self.down)]
            self.fixed |= {factor: drawn[0].levels[factor] for factor in others}
        names = {"cells": [""], "contrasts": list(snapshot.expressions), extra: []}
        self.estimates: list[Estimate] = [
            each if each.band_axis in ("", self.axis) else replace(each, band=(nan, nan), band_axis="")
            for each in snapshot.select(task, names.get(self.kind, [self.contrast]), self.fixed)
        ]
        self.further = self.kind == extra  # one of the analyses, which is `finding` once it has been computed
        self.finding = finding if self.further else None

    def drawing(self, width: int, height: int) -> Text:
        if self.kind == "heatmap":
            assert self.axis
            assert self.down
            return heatmap(self.estimates, self.axis, self.down, width, height)
        return plot(curves(self.estimates, self.axis), width, height)

    @cached_property
    def _trimmed(self) -> tuple[str, grids.Grid]:
        return grids.trimmed(grids.frame_grid(self.frame())) if self.finding else ("", grids.Grid([], []))

    @cached_property
    def grid(self) -> grids.Grid:
        return self._trimmed[1] if self.further else tables.estimate_grid(self.estimates)

    def frame(self) -> "pd.DataFrame":
        from brainless_engine.analysis import tables as frames

        if self.finding:
            frame = self.finding.frame
            long = len(frame) > 20 and "task" in frame  # then `t` steps through it
            return frame[frame["task"].isna() | (frame["task"] == self.task)] if long else frame
        make = frames.contrasts if any(estimate.contrast for estimate in self.estimates) else frames.cells
        frame = make(self.snapshot.results.plan, self.estimates)
        if any("run" in estimate.levels for estimate in self.estimates):
            frame["run"] = [estimate.results.record.id for estimate in self.estimates]
        return frame

    @property
    def title(self) -> Text:
        if self.further:
            own = self.snapshot.results
            warned = "provisional; " * own.means.provisional + "complete blocks only; " * own.complete_blocks
            return Text.assemble(
                (warned, "bold yellow"), plain(self._trimmed[0] if self.finding else "Working...", "bold")
            )
        snapshot, subject = self.snapshot, self.kind
        if self.pictured:
            subject = contrast_name(self.contrast, snapshot.expressions) if self.contrast else "conditions"
        runs = {estimate.levels.get("run"): estimate.results for estimate in self.estimates}
        # A fixed level says nothing of a contrast across its factor, or of a task that lacks the factor.
        held = [
            factor for factor in self.fixed if not self.estimates or any(factor in e.levels for e in self.estimates)
        ]
        place = [self.task, *(level_name(factor, self.fixed[factor]) for factor in held)]
        facts = [tables.basis(self.estimates)] if self.estimates else []
        facts += [f"run {run}: {results.plan.name} {results.record.id[-6:]}" for run, results in runs.items() if run]
        warnings = ["provisional"] * any(results.means.provisional for results in runs.values())
        warnings += ["complete blocks only"] * snapshot.results.complete_blocks
        return Text.assemble(
            plain(f"{', '.join(place)}: {subject}", "bold"),
            plain(f"  {outcome_name(snapshot.results.plan, self.task, snapshot.outcome)}\n"),
            plain("".join(f"{warning}; " for warning in warnings), "bold yellow"),
            plain("; ".join(facts), "dim"),
        )

    @cached_property
    def words(self) -> Text:
        if self.further:
            return plain(self.finding.words if self.finding else "")
        return findings(curves(self.estimates, self.axis), most=50) if self.pictured else tables.notes(self.estimates)

    def picture(self, width: int, height: int) -> Text:
        """All of the view, for a file."""
        middle = self.drawing(width, height) if self.pictured else grids.table(self.grid)
        return Text("\n").join([self.title, middle, self.words])

    @property
    def file_name(self) -> str:
        subject = self.contrast or "conditions" if self.pictured else self.kind
        stem = re.sub(r"\W+", "-", f"{self.snapshot.results.plan.name} {self.task} {subject}").strip("-")[:100]
        return f"{stem}.{'svg' if self.pictured else 'csv'}"
