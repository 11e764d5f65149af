"""The falsification test as a picture: what decides it, and each run's agreement against its error."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from rich.text import Text

from brainless_console.render.drawing import PENS, beside, figure, finish, pen, value_ruler
from brainless_console.render.exhibit import Choice, Exhibit
from brainless_console.render.lines import legend, whiskers
from brainless_console.systems.pdne.choices import named
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.pdne.controls import evolved
from brainless_engine.systems.pdne.kinds import conventions
from brainless_engine.systems.pdne.memory import by_run, examine, matched

if TYPE_CHECKING:
    import pandas as pd


class Agreement(Exhibit):
    name = "agreement"
    help = "Sign agreement beyond chance and beyond each control, and against each run's error"
    choices = (Choice("cell", "The evolved cell to test", lambda evidence: list(named(evolved(evidence.cells)))),)

    def __init__(self, evidence: Evidence, chosen: Mapping[str, str]) -> None:
        super().__init__(evidence, chosen)
        cell = named(evolved(evidence.cells))[chosen["cell"]]
        self.test, rows = examine(evidence, cell), evidence.rows(cell)
        self.convention = conventions(cell.settings)[0]
        signs = [name for each in conventions(cell.settings) for name in (each.agreement, each.excess)]
        self.runs = {name: by_run(rows, name) for name in ("raw", "nodes", *signs)}
        self.matched = matched(rows)
        self.title, self.words = f"{chosen['cell']}, {self.convention.name} signs: {self.test.verdict}", self.test.words

    @classmethod
    def applies(cls, plan: Plan) -> bool:
        return bool(evolved(plan.cells))

    def _scatter(self, width: int, height: int) -> Text:
        errors, agreement = self.runs["raw"], self.runs[self.convention.agreement]
        known = np.isfinite(errors)
        with figure(width, height - 1) as canvas:
            for members, (mark, hue) in zip((known & ~self.matched, self.matched), PENS, strict=False):
                if members.any():
                    canvas.draw(
                        canvas.signal(errors[members].tolist(), agreement[members].tolist(), marker=pen(mark, hue))
                    )
            value_ruler(canvas.ruler("x"), errors[known].tolist() or [0], width // 14)
            value_ruler(canvas.ruler("y"), [-1, 1], 4)
            return Text("\n").join([Text("agreement against zero-shot error".center(width), "bold"), finish(canvas)])

    def draw(self, width: int, height: int) -> Text:
        left, keys = width * 11 // 20, legend("", ["a run", "a matched run: middle half in error and size"], width)
        spans = {
            name if name == "excess" else f"less {name}": (each.mean, each.low, each.high)
            for name, each in self.test.deciding.items()
        }
        title = Text(f"matched runs; lines at 0 and {self.test.effect:g}".center(left), "bold")
        deciding = Text("\n").join([title, whiskers(spans, [0, self.test.effect], left - 1, height - 1 - len(keys))])
        return Text("\n", no_wrap=True).join(
            [beside([deciding, self._scatter(width - left, height - len(keys))], left), *keys]
        )

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame({"block": self.evidence.blocks, **self.runs, "matched": self.matched})
