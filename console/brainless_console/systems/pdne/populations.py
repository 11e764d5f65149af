"""Pictures of the final networks over all runs: the roles of their nodes, and the signs between them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from rich.text import Text

from brainless_console.render.drawing import PENS
from brainless_console.render.exhibit import Choice, Exhibit
from brainless_console.render.grids import Grid, table
from brainless_console.render.lines import Span, whiskers
from brainless_console.render.text import count, number, plain
from brainless_console.systems.pdne.choices import CELL, named
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.systems.parameters import format_value
from brainless_engine.systems.pdne.columns import columns
from brainless_engine.systems.pdne.kinds import FLOWS, ORIENTED, ROLE_NAMES, ROLES, UNORIENTED, arrow, conventions
from brainless_engine.systems.pdne.summary import Summary, failures, summarise

if TYPE_CHECKING:
    import pandas as pd


def _span(summary: Summary) -> Span:
    return summary.mean, summary.low, summary.high


def worded(span: Span, signed: bool = True) -> str:
    mean, low, high = (number(each, signed, like=0.1) for each in span)
    return mean if low == "-" else f"{mean} [{low}, {high}]"


class OverRuns(Exhibit):
    choices: ClassVar[tuple[Choice, ...]] = (CELL,)
    subject: str

    def __init__(self, evidence: Evidence, chosen: Mapping[str, str]) -> None:
        super().__init__(evidence, chosen)
        self.cell = named(evidence.cells)[chosen["cell"]]
        self.rows = evidence.rows(self.cell)
        self.title = (
            f"{chosen['cell']}: mean {self.subject} of {count(len(evidence.blocks), 'run')}, with 95% intervals"
        )
        if failed := failures(self.rows):
            self.title = f"{chosen['cell']}: no mean {self.subject}, since {count(failed, 'run')} failed"

    def summary(self, name: str) -> Summary:
        return summarise(self.evidence, self.rows, columns(self.cell.settings)[name])


class Roles(OverRuns):
    name = "roles"
    subject = "shares and gains"
    help = "The shares of E-specific, I-specific, shared and peripheral nodes, and their gains"

    def __init__(self, evidence: Evidence, chosen: Mapping[str, str]) -> None:
        super().__init__(evidence, chosen)
        self.found = {role: (self.summary(f"share_{role}"), self.summary(f"gain_{role}")) for role in ROLES}
        threshold = self.cell.settings["role_threshold"]
        self.words = (
            f"A node counts for a channel if its readout weight exceeds {100 * threshold:g}% of that channel's largest."
            " Shared nodes count for both, and peripheral ones for neither."
        )

    def draw(self, width: int, height: int) -> Text:
        bars, room = [], width - 22
        most = max(np.nan_to_num(share.mean) for share, _ in self.found.values()) or 1
        for (role, (share, _)), (_, hue) in zip(self.found.items(), PENS, strict=False):
            bar = ("▇" * round(np.nan_to_num(share.mean) / most * room), f"color({hue})")
            bars.append(Text.assemble(f"{ROLE_NAMES[role]:11}{number(share.mean):>6}  ", bar))
        rows = [
            [
                ROLE_NAMES[role],
                worded(_span(share), False),
                number(share.sd),
                worded(_span(gain), False),
                str(gain.runs),
            ]
            for role, (share, gain) in self.found.items()
        ]
        grid = table(Grid(["role", "share of nodes", "SD", "gain", "runs with it"], rows))
        return Text("\n", no_wrap=True).join([Text(), *bars, Text(), grid])

    def frame(self) -> "pd.DataFrame":
        rows = [
            (role, name, *summary)
            for role, both in self.found.items()
            for name, summary in zip(("share", "gain"), both, strict=True)
        ]
        return self.evidence.frame([self.cell] * len(rows), rows, ["role", "statistic", *Summary._fields])


def _conventions(evidence: Evidence) -> list[str]:
    """Those that every cell has."""
    return [each.name for each in min((conventions(cell.settings) for cell in evidence.cells), key=len)]


class Signs(OverRuns):
    name = "signs"
    choices = (CELL, Choice("signs", "Oriented by the readout, or unoriented as in the source", _conventions))
    help = "The mean weights between the specific populations, beside the circuit's couplings"
    words = (
        "E→I carries the activity of E-specific nodes into I-specific ones. A run with no such edge is left out of"
        " that mean. The memory table is the test of these signs."
    )

    def __init__(self, evidence: Evidence, chosen: Mapping[str, str]) -> None:
        self.convention = ORIENTED if chosen["signs"] == ORIENTED.name else UNORIENTED
        self.subject = f"{self.convention.name} weights"
        super().__init__(evidence, chosen)
        self.found = {flow: self.summary(self.convention.entry(flow)) for flow in FLOWS}
        self.couplings = {flow: self.cell.settings[f"weight_{flow}"] for flow in FLOWS}

    def _matrices(self) -> Text:
        rows = []
        for source in "ei":
            flows = [f"{source}_to_{to}" for to in "ei"]
            circuit = [f"{'+' * (self.couplings[flow] > 0)}{format_value(self.couplings[flow])}" for flow in flows]
            rows.append([f"from {source.upper()}", *(worded(_span(self.found[flow])) for flow in flows), "│", *circuit])
        grid = Grid(["", "into E", "into I", "│", "into E", "into I"], rows)
        left = sum(grid.widths[1:4]) + 6
        heads = plain(f"{'':8}{'Networks':{left - 3}}│  Wilson-Cowan", "bold")
        return Text("\n", no_wrap=True).join([heads, table(grid)])

    def _counts(self, flow: str) -> tuple[int, int]:
        entries = self.rows[self.convention.entry(flow)]
        return int((entries > 0).sum()), int((entries < 0).sum())

    def draw(self, width: int, height: int) -> Text:
        label = "{} {:>3} above 0, {:>3} below"
        spans = {label.format(arrow(flow), *self._counts(flow)): _span(each) for flow, each in self.found.items()}
        return Text("\n", no_wrap=True).join([self._matrices(), whiskers(spans, [0], width, height - 4)])

    def frame(self) -> "pd.DataFrame":
        rows = [(flow, self.couplings[flow], *each, *self._counts(flow)) for flow, each in self.found.items()]
        names = ["flow", "wilson_cowan", *Summary._fields, "positive", "negative"]
        return self.evidence.frame([self.cell] * len(rows), rows, names)
