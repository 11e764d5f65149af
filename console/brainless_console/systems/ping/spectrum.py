"""The spectrum of the E cells' firing, beside that of the first cell along the compared factor."""

from collections.abc import Mapping
from math import isnan
from typing import TYPE_CHECKING

import numpy as np
from rich.text import Text

from brainless_console.render.exhibit import Choice, Exhibit
from brainless_console.render.lines import Line, legend, lines
from brainless_console.render.text import count, number
from brainless_console.systems.ping.choices import AT, label, series
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Cell
from brainless_engine.systems.ping import rhythm
from brainless_engine.systems.ping.block import GAMMA, RHYTHM

if TYPE_CHECKING:
    import pandas as pd


def _levels(evidence: Evidence) -> list[str]:
    """From the last, which has the strongest loop."""
    cells = (cell for own in series(evidence).values() for cell in reversed(own))
    return list(dict.fromkeys(label(evidence.results.plan, cell) for cell in cells))


class Spectrum(Exhibit):
    name = "spectrum"
    help = "The spectrum of the E cells' firing, and the frequency of its rhythm"
    choices = (Choice("of", "The strength or condition to show", _levels), AT)

    def __init__(self, evidence: Evidence, chosen: Mapping[str, str]) -> None:
        super().__init__(evidence, chosen)
        cells = {label(evidence.results.plan, cell): cell for cell in series(evidence)[chosen["at"]]}
        if chosen["of"] not in cells:
            raise BrainlessError(f"the plan has no cell with {chosen['of']} at {chosen['at']}")
        self.cells = {name: cells[name] for name in (chosen["of"], next(iter(cells)))}
        self.spectra = [self._mean(cell) for cell in self.cells.values()]
        rows = evidence.rows(cells[chosen["of"]])
        gamma, contrast = (evidence.interval(rows[column.name][:, 0], column) for column in (GAMMA, RHYTHM))
        self.title = (
            f"{chosen['at']}, {chosen['of']}: spectrum of the E rate, over {count(len(evidence.blocks), 'block')}"
        )
        if isnan(gamma.mean):
            unclear = count(int(np.isnan(rows["gamma_hz"][:, 0]).sum()), "block")
            self.words = f"No clear rhythm in {unclear}, so no frequency is given: every spectrum has a peak."
        else:
            span = f" [{number(gamma.low)}, {number(gamma.high)}]" * (not isnan(gamma.low))
            self.words = f"A rhythm at {number(gamma.mean)} Hz{span}."
        if not isnan(contrast.mean):
            self.words += f" Contrast {number(contrast.mean, like=1)}; from {rhythm.CLEAR} it counts as a rhythm."

    def _mean(self, cell: Cell) -> tuple[Floats, Floats]:
        power = np.mean([np.frombuffer(each, "<f4") for each in self.evidence.rows(cell)["spectrum"][:, 0]], 0, float)
        hz = rhythm.frequencies(power, cell.settings["duration"])
        return hz[1:], power[1:]

    def draw(self, width: int, height: int) -> Text:
        keys = legend("Hz", list(self.cells), width)
        with np.errstate(divide="ignore"):
            drawn = [Line(hz.tolist(), (10 * np.log10(power)).tolist()) for hz, power in self.spectra]
        return Text("\n", no_wrap=True).join([lines("power, dB of 1 Hz^2/Hz", drawn, width, height - len(keys)), *keys])

    def frame(self) -> "pd.DataFrame":
        cells = [cell for cell, (hz, _) in zip(self.cells.values(), self.spectra, strict=True) for _ in hz]
        return self.evidence.frame(cells, np.hstack(self.spectra).T.tolist(), ["hz", "power"])
