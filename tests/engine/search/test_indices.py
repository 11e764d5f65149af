"""Sobol indices from noisy scores, against SciPy and closed forms."""

import numpy as np
import pytest
from scipy import stats

from brainless_engine.analysis import sensitivity
from tests.engine.search import known


def ishigami(a, b, c):
    return np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)


def saltelli(rng, groups, rows, blocks, noise):
    """Return scores [row, point, block] of Ishigami's function, and each row's group."""
    a, b = np.hsplit(np.vstack([stats.qmc.Sobol(6, rng=rng).random(rows) for _ in range(groups)]), 2)
    points = np.stack([a, b, *(np.where(np.arange(3) == each, b, a) for each in range(3))], axis=1)
    scores = ishigami(*np.moveaxis(np.pi * (2 * points - 1), -1, 0))[..., None]
    return scores + noise * rng.standard_normal((groups * rows, 5, blocks)), np.arange(groups).repeat(rows)


def test_without_noise_the_indices_are_scipys():
    scores, groups = saltelli(np.random.default_rng(0), 16, 256, 1, 0)
    a, b, *mixed = scores[..., 0].T
    theirs = stats.sobol_indices(func={"f_A": a[None], "f_B": b[None], "f_AB": np.array(mixed)[:, None]}, n=len(a))
    ours = sensitivity.of_saltelli(scores, groups)
    assert ours.first[:, 0] == pytest.approx(theirs.first_order, abs=0.01)
    assert ours.total[:, 0] == pytest.approx(theirs.total_order, abs=0.01)


def coverage(found, first, total):
    ends, truth = np.array(found), np.array([first, total])
    return ((ends[..., 1] <= truth) & (truth <= ends[..., 2])).mean(axis=0)


def test_a_searchs_intervals_cover_under_noise_as_large_as_the_signal():
    rng = np.random.default_rng(1)
    found = [sensitivity.of_saltelli(*saltelli(rng, 16, 8, 2, 4)) for _ in range(150)]
    assert coverage(found, known.FIRST, known.TOTAL).min() >= 0.9


@pytest.mark.parametrize("blocks", [4, 16])
def test_a_grids_intervals_cover_and_its_noise_is_no_interaction(blocks):
    rng, levels = np.random.default_rng(2), np.array([-1.0, 0, 1])
    a, b, _ = np.meshgrid(levels, levels, levels, indexing="ij")
    means, parts = a + a * b, np.array([2 / 3, 4 / 9])
    found = [sensitivity.of_grid(means[..., None] + rng.standard_normal((3, 3, 3, blocks))) for _ in range(400)]
    first, both = parts / parts.sum()
    assert coverage(found, [first, 0, 0], [1, both, 0]).min() >= 0.92
    assert np.median([each.total[2, 0] for each in found]) < 0.02
