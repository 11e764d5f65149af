"""The measures of spikes [frame, node], written from their definitions in plain NumPy and SciPy."""

from itertools import groupby
from math import nan

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import zeta


def slope(active, lag):
    before, after = active[:-lag], active[lag:]
    return np.polyfit(before, after, 1)[0] if len(before) > 1 and np.ptp(before) else nan


def branching_ratio(active):
    slopes, powers = np.array([slope(active, lag) for lag in range(1, 21)]), np.arange(20)
    if np.isnan(slopes).any():
        return nan

    def misfit(ratio):
        shape = ratio**powers
        return np.sum((slopes - max(0, slopes @ shape / (shape @ shape)) * shape) ** 2)

    grid = np.linspace(0, 2, 65)
    best = grid[np.argmin([misfit(ratio) for ratio in grid])]
    if best == 2 or slopes @ best**powers <= 0:
        return nan
    return minimize_scalar(misfit, bounds=(max(0, best - 1 / 32), best + 1 / 32), options={"xatol": 1e-10}).x


def exponent(values):
    if len(values) < 50 or min(values) == max(values):
        return nan
    logarithm = np.log(values).mean()
    with np.errstate(divide="ignore"):
        return minimize_scalar(
            lambda a: a * logarithm + np.log(zeta(a, min(values))),
            bounds=(1.0001, 700 / np.log(min(values) + 1)),
            options={"xatol": 1e-10},
        ).x


def avalanches(active):
    counts = np.floor(active + 0.5)
    median = np.median(counts[counts > 0]) if counts.any() else 0
    return [list(run) for above, run in groupby(counts, lambda count: count > median) if above]


def _entropy(*trains):
    shares = np.bincount(sum(train.astype(int) << place for place, train in enumerate(trains))) / len(trains[0])
    return -np.sum(shares[shares > 0] * np.log2(shares[shares > 0]))


def transfer_entropy(spikes, synapses):
    def along(source, destination):
        following, own, other = destination[1:], destination[:-1], source[:-1]
        return _entropy(following, own) - _entropy(own) - _entropy(following, own, other) + _entropy(own, other)

    fired = spikes.T >= 0.5
    found = [along(fired[j], fired[i]) - along(np.roll(fired[j], len(spikes) // 2), fired[i]) for i, j in synapses]
    return np.mean(found) if found and len(spikes) > 1 else nan


def of_spikes(spikes):
    spikes = spikes.astype(float)
    active, nodes = spikes.sum(axis=1), spikes.shape[1]
    covariance, runs = np.atleast_2d(np.cov(spikes.T, bias=True)), avalanches(active)
    return {
        "mean_rate": active.mean() / nodes,
        "silent_share": np.mean(~spikes.any(axis=0)),
        "saturated_share": np.mean(spikes.mean(axis=0) > 0.9),
        "fano_factor": active.var() / active.mean() if active.any() else nan,
        "susceptibility": nodes * np.var(active / nodes),
        "participation_ratio": np.trace(covariance) ** 2 / np.sum(covariance**2) if np.ptp(spikes, 0).any() else nan,
        "autocorrelation": slope(active, 1),
        "branching_ratio": branching_ratio(active),
        "avalanche_count": len(runs),
        "avalanche_size_exponent": exponent([sum(run) for run in runs]),
        "avalanche_duration_exponent": exponent([len(run) for run in runs]),
    }
