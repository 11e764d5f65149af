"""Finds an evolved cell's controls, and measures how much the unrelated control's signals resemble the true ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.analyses import Evidence, Finding
from brainless_engine.systems.base import Cell
from brainless_engine.systems.pdne.channels import channels, expected_signs, label
from brainless_engine.systems.pdne.kinds import ARMS, EVOLVED, UNRELATED, WILSON_COWAN, effective
from brainless_engine.systems.pdne.targets import Targets, targets_of


class Likeness(NamedTuple):
    """How one of the unrelated control's signals compares with the true responses to the same stimuli."""

    correlations: list[float]  # with each true channel
    spectrum_shared: float  # the overlap of its power spectrum with that of the channel that it replaces


def evolved(cells: Sequence[Cell]) -> list[Cell]:
    """Select the cells of the evolved arm."""
    return [cell for cell in cells if cell.settings["arm"] == EVOLVED]


def testable(cells: Sequence[Cell]) -> list[Cell]:
    """Select the evolved cells that have expected signs, without which there is no memory to test."""
    return [cell for cell in evolved(cells) if expected_signs(cell.settings)]


def unrelated(cells: Sequence[Cell]) -> list[Cell]:
    """Select the cells of the unrelated control."""
    return [cell for cell in cells if cell.settings["arm"] == UNRELATED]


def controls(cell: Cell, cells: Sequence[Cell]) -> list[Cell]:
    """Find the cells of other arms that match this cell in every setting that affects both, without duplicates."""
    own, found = effective(cell), dict[tuple[object, ...], Cell]()
    for other in sorted(cells, key=lambda other: (ARMS.index(other.settings["arm"]), other.point != cell.point)):
        theirs = effective(other)
        differing = [name for name, value in theirs.items() if own.get(name, value) != value]
        if other.task_kind == cell.task_kind and differing == ["arm"]:
            found.setdefault(tuple(theirs.items()), other)
    return list(found.values())


def likeness(targets: Targets) -> list[Likeness]:
    """Compare each of the unrelated control's signals with the true ones, over the training and selection stimuli."""

    def signals(arm: str) -> Floats:
        """Return an arm's targets after the warm-up, as [channel, stimulus, tick]."""
        sets = [targets.of_arm(name, arm).targets for name in ("train", "select")]
        return np.concatenate(sets).swapaxes(0, 1)[..., targets.settings["warmup"] :]

    own, true = signals(UNRELATED), signals(EVOLVED)
    known, count = ~np.isnan(true[0]), len(true)
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant signal has neither figure
        correlations = np.corrcoef(own[:, known], true[:, known])[:count, count:]
        shared = np.minimum(_spectra(own), _spectra(true)).sum(axis=1)
    return list(map(Likeness, correlations.tolist(), shared.tolist()))


def targets_in(evidence: Evidence, cell: Cell) -> Targets:
    """Return the targets of one cell of a run."""
    return targets_of(cell, evidence.prepared(cell))


def signal_names(cell: Cell) -> Sequence[str]:
    """Name the signals that a cell's networks predict. Those of the unrelated control are not the true channels."""
    names = channels(cell.settings)
    if not unrelated([cell]):
        return list(map(label, names))
    return ("fast", "slow") if cell.task_kind == WILSON_COWAN.name else [f"unrelated {name}" for name in names]


def _spectra(targets: Floats) -> Floats:
    """Return the share of each channel's power that lies at each frequency above 0."""
    centred = np.nan_to_num(targets - np.nanmean(targets, axis=2, keepdims=True))
    power = np.square(abs(np.fft.rfft(centred)[..., 1:])).sum(axis=1)
    return np.asarray(power / power.sum(axis=1, keepdims=True))


def unrelated_signals(evidence: Evidence) -> Finding:
    """Make the table that compares each unrelated control's signals with the true ones."""
    cells, found = unrelated(evidence.cells), []
    names = list(dict.fromkeys(name for cell in cells for name in channels(cell.settings)))
    for cell in cells:
        for signal, each in zip(signal_names(cell), likeness(targets_in(evidence, cell)), strict=True):
            own = dict(zip(channels(cell.settings), each.correlations, strict=True))
            found.append((cell, signal, *(own.get(name, np.nan) for name in names), each.spectrum_shared))
    words = (
        "Each signal's correlation with each true channel, over all ticks of the training and selection stimuli."
        " spectrum_shared is the overlap of its power spectrum with that of the channel that it replaces; 1 means the"
        " same."
    )
    header = ["signal", *(f"correlation_{name}" for name in names), "spectrum_shared"]
    return Finding(evidence.frame(found, header), words)
