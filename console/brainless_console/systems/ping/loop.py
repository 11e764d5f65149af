"""What the loop saves and what it costs: rates and accuracy against its strength."""

from collections.abc import Mapping
from math import isnan
from typing import TYPE_CHECKING

from rich.text import Text

from brainless_console.render.drawing import beside
from brainless_console.render.exhibit import Exhibit
from brainless_console.render.plots import plot
from brainless_console.render.text import count, number
from brainless_console.systems.ping.choices import AT, STRENGTH, compared, series
from brainless_engine.analysis.curves import Curve
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.sentences import largest_difference
from brainless_engine.analysis.titles import tick
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.parameters import format_value
from brainless_engine.systems.ping.block import scored

if TYPE_CHECKING:
    import pandas as pd


class Loop(Exhibit):
    name = "loop"
    help = "Rates and accuracy against the loop's strength"
    choices = (AT,)
    leading = True

    @classmethod
    def applies(cls, plan: Plan) -> bool:
        return compared(plan) == STRENGTH

    def __init__(self, evidence: Evidence, chosen: Mapping[str, str]) -> None:
        super().__init__(evidence, chosen)
        self.cells = cells = series(evidence)[chosen["at"]]
        self.last = ("raw", "Accuracy") if scored(cells[0]) else ("rhythm", "Rhythm contrast")
        found = {(*each.weights, each.outcome): each for each in evidence.results.cells()}
        self.estimates = {name: [found[cell.id, name] for cell in cells] for name in evidence.results.plan.outcomes}
        weakest, strongest = (tick(cells[end].levels[STRENGTH]) for end in (0, -1))
        self.title = f"{chosen['at']}: rates and {self.last[1].lower()} against the loop's strength"
        changes = (
            self._change("e_rate", "the mean E rate", " Hz"),
            self._change(self.last[0], f"mean {self.last[1].lower()}"),
        )
        subject, blocks = evidence.results.plan.system.subject(cells[0]), self.estimates["e_rate"][0].blocks
        self.words = (
            f"From strength {weakest} to {strongest}{f', {subject}' if subject else ''}, {', and '.join(changes)}."
            f" {count(blocks, 'block')}, {'95%' if blocks > 1 else 'no'} intervals."
        )

    def _change(self, outcome: str, name: str, unit: str = "") -> str:
        """Say how an outcome differs between the weakest and the strongest loop, by the verdict on that contrast."""
        first, last = self.cells[0], self.cells[-1]
        expression = " - ".join(f"{STRENGTH}[{format_value(cell.levels[STRENGTH])}]" for cell in (last, first))
        before, after = (self.estimates[outcome][end].value for end in (0, -1))
        contrasts = self.evidence.results.contrasts([outcome], {"change": expression}) if first != last else []
        change = next((each for each in contrasts if last.id in each.weights), None)
        if change is None or isnan(change.value):
            return f"{name} cannot be compared"
        seen = f"from {number(before)} to {number(after)}{unit}"
        if change.side:
            return f"{name} {'rises' if change.side > 0 else 'falls'} {seen}"
        bound = "" if isnan(change.verdict.low) else largest_difference([change])
        return (
            f"{name} changes by at most {bound}{unit} ({seen} here)"
            if bound
            else f"{name} goes {seen}, in too few blocks for a verdict"
        )

    def draw(self, width: int, height: int) -> Text:
        half = width // 2
        rates = [Curve(name, STRENGTH, self.estimates[f"{name.lower()}_rate"]) for name in "EI"]
        panels = {"Rate, Hz": rates, self.last[1]: [Curve("", STRENGTH, self.estimates[self.last[0]])]}
        parts = [
            Text("\n").join([Text(name.center(half), "bold"), plot(curves, half - 1, height - 1)])
            for name, curves in panels.items()
        ]
        return beside(parts, half)

    def frame(self) -> "pd.DataFrame":
        rows = [[name, each.value, each.low, each.high] for name, own in self.estimates.items() for each in own]
        return self.evidence.frame(self.cells * len(self.estimates), rows, ["outcome", "mean", "low", "high"])
