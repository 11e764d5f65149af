"""The spectrum of the E cells' firing, beside that of the first cell along the compared factor."""

from math import isnan

import numpy as np

from brainless_console.render.text import count, number
from brainless_console.systems.ping.choices import AT, label, series
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.errors import BrainlessError
from brainless_engine.figures.description import Axis, Plot, Series
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.analyses import Choice, Finding, View
from brainless_engine.systems.base import Cell
from brainless_engine.systems.ping import rhythm
from brainless_engine.systems.ping.block import GAMMA, RHYTHM


def spectrum(answer: Answer, of: str, at: str) -> Finding:
    """Plot the mean spectrum at the level `of`, and at the first level, and say whether `of` has a rhythm."""
    evidence = answer.evidence
    cells = {label(answer.plan, cell): cell for cell in series(evidence)[at]}
    if of not in cells:
        raise BrainlessError(f"the plan has no cell with {of} at {at}")
    spectra = {name: _mean_spectrum(evidence, cells[name]) for name in (of, next(iter(cells)))}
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


def _levels(evidence: Evidence) -> list[str]:
    """Name the levels of the compared factor from the last, which has the strongest loop."""
    cells = (cell for own in series(evidence).values() for cell in reversed(own))
    return list(dict.fromkeys(label(evidence.results.plan, cell) for cell in cells))


VIEW: RunView = View(
    spectrum,
    "The spectrum of the E cells' firing, and the frequency of its rhythm",
    has_figure=True,
    choices=[Choice("of", "The strength or condition to show", _levels), AT],
)
