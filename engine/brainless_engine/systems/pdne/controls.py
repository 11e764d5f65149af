"""Finds an evolved cell's controls, and measures how much the unrelated control's signals resemble the circuit's."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.analyses import Evidence, Finding
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Settings, Value
from brainless_engine.systems.pdne.kinds import ARMS, EVOLVED, UNRELATED, UNRELATED_CHANNELS, effective
from brainless_engine.systems.pdne.wilson_cowan import signals


class Likeness(NamedTuple):
    """How one of the unrelated control's signals compares with the circuit's response to the same stimuli."""

    correlation_e: float
    correlation_i: float
    spectrum_shared: float  # the overlap of its power spectrum with that of the channel that it replaces


def evolved(cells: Sequence[Cell]) -> list[Cell]:
    """Select the cells of the evolved arm."""
    return [cell for cell in cells if cell.settings["arm"] == EVOLVED]


def unrelated(cells: Sequence[Cell]) -> list[Cell]:
    """Select the cells of the unrelated control."""
    return [cell for cell in cells if cell.settings["arm"] == UNRELATED]


def controls(cell: Cell, cells: Sequence[Cell]) -> list[Cell]:
    """Find the cells of other arms that match this cell in every setting that affects both, without duplicates."""
    own, found = effective(cell.settings), dict[tuple[object, ...], Cell]()
    for other in sorted(cells, key=lambda other: (ARMS.index(other.settings["arm"]), other.point != cell.point)):
        theirs = effective(other.settings)
        if [name for name, value in theirs.items() if own.get(name, value) != value] == ["arm"]:
            found.setdefault(tuple(theirs.items()), other)
    return list(found.values())


def likeness(cell: Cell) -> tuple[Likeness, ...]:
    """Compare each channel of an unrelated cell with the circuit, over the training and selection stimuli."""
    return _likeness(tuple(cell.values.items()))


@lru_cache(maxsize=256)  # a live view asks again with every block
def _likeness(values: tuple[tuple[str, Value], ...]) -> tuple[Likeness, ...]:
    def targets(arm: str) -> Floats:
        """Return an arm's targets after the warm-up, as [channel, stimulus, tick]."""
        settings: Settings = {**dict(values), "arm": arm}
        sets = [signals(settings[name], settings).targets for name in ("train", "select")]
        return np.concatenate(sets).swapaxes(0, 1)[..., settings["warmup"] :]

    own, true = targets(UNRELATED), targets(EVOLVED)
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant signal has neither figure
        correlations = np.corrcoef(own.reshape(2, -1), true.reshape(2, -1))[:2, 2:]
        shared = np.minimum(_spectra(own), _spectra(true)).sum(axis=1)
    return tuple(Likeness(*row) for row in np.column_stack([correlations, shared]).tolist())


def _spectra(targets: Floats) -> Floats:
    """Return the share of each channel's power that lies at each frequency above 0."""
    power = np.square(abs(np.fft.rfft(targets)[..., 1:])).sum(axis=1)
    return np.asarray(power / power.sum(axis=1, keepdims=True))


def unrelated_signals(evidence: Evidence) -> Finding:
    """Make the table that compares each unrelated control's signals with E and I."""
    found = []
    for cell in unrelated(evidence.cells):
        found += [(cell, name, *each) for name, each in zip(UNRELATED_CHANNELS, likeness(cell), strict=True)]
    words = (
        "Each signal's correlation with the true E and I, over all ticks of the training and selection stimuli."
        " spectrum_shared is the overlap of its power spectrum with that of E (fast) or I (slow); 1 means the same."
    )
    return Finding(evidence.frame(found, ["signal", *Likeness._fields]), words)
