"""The spectrum of the E cells' firing, beside that of the first cell along the compared factor."""

from math import isnan

import numpy as np

from brainless_console.render.text import count, number
from brainless_console.systems.ping.choices import AT, OF, chosen_cell, label, series
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Plot, Series
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.analyses import Finding, View
from brainless_engine.systems.base import Cell
from brainless_engine.systems.ping import rhythm
from brainless_engine.systems.ping.block import GAMMA, RHYTHM


def spectrum(answer: Answer, of: str, at: str) -> Finding:
    """Plot the mean spectrum at the level `of`, and at the first level, and say whether `of` has a rhythm."""
    evidence = answer.evidence
    first = series(evidence)[at][0]
    cells = {of: chosen_cell(answer, of, at), label(answer.plan, first): first}
    spectra = {name: _mean_spectrum(evidence, cell) for name, cell in cells.items()}
    with np.errstate(divide="ignore"):
        lines = [Series(name, hz.tolist(), (10 * np.log10(power)).tolist()) for name, (hz, power) in spectra.items()]
    rows = [(cells[name], *point) for name, own in spectra.items() for point in np.transpose(own).tolist()]
    return Finding(
        evidence.frame(rows, ["hz", "power"]),
        _rhythm_in_words(evidence, cells[of]),
        f"{at}, {of}: spectrum of the E rate, over {count(len(evidence.blocks), 'block')}",
        [[Plot(Axis("Hz"), Axis("power, dB of 1 Hz^2/Hz"), lines)]],
    )


def _mean_spectrum(evidence: Evidence, cell: Cell) -> tuple[Floats, Floats]:
    """Return the frequencies above 0, and the power at each, averaged over blocks."""
    power = np.mean([np.frombuffer(each, "<f4") for each in evidence.rows(cell)["spectrum"][:, 0]], 0, float)
    return rhythm.frequencies(power, cell.settings["duration"])[1:], power[1:]


def _rhythm_in_words(evidence: Evidence, cell: Cell) -> str:
    """Give the frequency and contrast of a cell's rhythm, or say in how many blocks it has no clear one."""
    rows = evidence.rows(cell)
    gamma, contrast = (evidence.interval(rows[column.name][:, 0], column) for column in (GAMMA, RHYTHM))
    if isnan(gamma.mean):
        unclear = count(int(np.isnan(rows["gamma_hz"][:, 0]).sum()), "block")
        words = f"No clear rhythm in {unclear}, so no frequency is given: every spectrum has a peak."
    else:
        span = "" if isnan(gamma.low) else f" [{number(gamma.low)}, {number(gamma.high)}]"
        words = f"A rhythm at {number(gamma.mean)} Hz{span}."
    if not isnan(contrast.mean):
        words += f" Contrast {number(contrast.mean, like=1)}; from {rhythm.CLEAR} it counts as a rhythm."
    return words


VIEW: RunView = View(
    spectrum,
    "The spectrum of the E cells' firing, and the frequency of its rhythm",
    has_figure=True,
    choices=[OF, AT],
)
