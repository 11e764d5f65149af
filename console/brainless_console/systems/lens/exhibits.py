"""Each lens's retention against its slope, as ratios to the reference."""

from collections.abc import Mapping
from itertools import zip_longest
from string import ascii_lowercase
from typing import TYPE_CHECKING

import numpy as np
from rich.text import Text

from brainless_console.app.replay.canvas import Canvas, Ink
from brainless_console.render.exhibit import Exhibit
from brainless_console.render.text import plain
from brainless_console.systems.lens.panels import figure
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.analyses import Interval
from brainless_engine.systems.cell_names import cell_names
from brainless_engine.systems.lens import persistence

if TYPE_CHECKING:
    import pandas as pd


class Lasting(Exhibit):
    name = "lasting"
    help = "Retention against slope, for every lens and patch"
    leading = True

    def __init__(self, evidence: Evidence, chosen: Mapping[str, str]) -> None:
        super().__init__(evidence, chosen)
        self.found = list(persistence.comparisons(evidence))
        self.title = f"Retention and slope S[200], as ratios to {persistence.references(self.found, evidence.cells)}"
        key = "A letter is a lens's geometric mean, and a dot is one patch."
        said = persistence.answer(self.found, evidence.cells), key, *persistence.cautions(self.found, evidence)
        self.words = " ".join(said)

    @classmethod
    def applies(cls, plan: Plan) -> bool:
        return persistence.applies(plan.cells)

    def frame(self) -> "pd.DataFrame":
        return persistence.table(self.evidence).frame

    def draw(self, width: int, height: int) -> Text:
        listing = self._listing(width - 30, height)
        room = min(width - 2 - max(line.cell_len for line in listing), 4 * height)
        rows = zip_longest(str(self._scatter(room, height)).split("\n"), listing, fillvalue="")
        return Text("\n").join(Text.assemble(f"{left!s:{room}}  ", right) for left, right in rows)

    def _listing(self, width: int, height: int) -> list[Text]:
        """Intervals come with the ratios if there is room for them; the table always has them."""
        listed = self.found[: min(len(ascii_lowercase), height - 2)]
        by_id = cell_names(self.evidence.cells)
        names = [plain(by_id[each.cell.id]) for each in listed]
        longest = max(name.cell_len for name in names)

        def spelt(interval: Interval, ends: bool) -> str:
            return figure(interval.mean) + f" [{figure(interval.low)}, {figure(interval.high)}]" * ends

        widest = 2 + max(len(spelt(interval, True)) for each in listed for interval in (each.retention, each.slope))
        column = widest if longest + 2 + 2 * widest <= width else 10

        def ratio(interval: Interval) -> str:
            return f" {spelt(interval, column == widest):{column - 1}}"

        longest = max(1, min(longest, width - 2 - 2 * column))
        lines = [Text(" " * (longest + 2) + f" {'retention':{column - 1}} slope", "bold")]
        for letter, name, each in zip(ascii_lowercase, names, listed, strict=False):
            name.truncate(longest, overflow="ellipsis", pad=True)
            lines.append(Text.assemble((f"{letter} ", "bold"), name, ratio(each.retention), ratio(each.slope).rstrip()))
        unlisted = len(self.found) - len(listed)
        return lines + [Text(f"{unlisted} more: see persistence", "dim")] * bool(unlisted)

    def _scatter(self, width: int, height: int) -> Canvas:
        """On logarithmic axes that cross at the reference."""
        canvas = Canvas(width, height)
        logs = np.concatenate([np.zeros((2, 1)), *(each.logs for each in self.found if each.defined)], axis=1)
        reach = np.maximum(abs(logs).max(axis=1, keepdims=True), 0.1) * 1.25
        x, y = 0.5 + logs[:, 1:] / reach / 2
        canvas.points(x, y, Ink.FAINT)
        blank = canvas.characters == " "
        canvas.characters[height // 2][blank[height // 2]] = "─"
        canvas.characters[:, width // 2][blank[:, width // 2]] = "│"
        canvas.write(width // 2, height // 2, "┼")
        canvas.write(width // 2 - 8, 0, "steeper ↑")
        canvas.write(width // 2 - 8, height - 1, "flatter ↓")
        canvas.write(0, height // 2, "← briefer")
        canvas.write(width - 8, height // 2, "longer →")
        for letter, each in zip(ascii_lowercase[: height - 2], self.found, strict=False):
            if each.defined:
                x, y = 0.5 + each.logs.mean(axis=1) / reach[:, 0] / 2
                canvas.mark(x, y, letter, Ink.STRONG)
        return canvas


EXHIBITS = (Lasting,)
