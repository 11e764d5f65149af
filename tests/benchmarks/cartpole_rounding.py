"""Measures how long a CartPole trial stays the same when its arithmetic is rounded differently.

python -m tests.benchmarks.cartpole_rounding

The engine's trials are computed again in plain NumPy, in two ways that are the same on paper: with the network's sums
in another order, and with the pole's two squares multiplied out from the left.
"""

import math
from itertools import pairwise
from unittest import mock

import numpy as np

from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of, rows

BLOCKS, TRIALS = 4000, 4
LENGTHS = (100, 300, 400, 500, 700, 1000)  # the edges of the groups, in steps
SAMPLE = 30  # trials of each group


def cartpole(rng, settings, states, regrouped):
    """The reference's task, which also keeps its states."""
    state = np.array([rng.uniform(low, high) for low, high in np.reshape(settings["initial_ranges"], (4, 2))])
    for step in range(1, settings["ticks"] + 1):
        states.append(state)
        frames = np.zeros((24, 8))
        for k, (value, reach) in enumerate(zip(state, (2.4, 2, 0.2095, 2), strict=True)):
            frames[: 3 * min(8, math.ceil(8 * abs(value) / reach)) : 3, 2 * k + (value > 0)] = 1
        left, right = yield frames
        _, velocity, angle, spin = state
        sin, cos = math.sin(angle), math.cos(angle)
        swing, tilt = (0.05 * spin * spin, 0.1 * cos * cos) if regrouped else (0.05 * spin**2, 0.1 * cos**2)
        push = ((10 if right > left else -10) + swing * sin) / 1.1
        turning = (9.8 * sin - push * cos) / (0.5 * (4 / 3 - tilt / 1.1))
        state = state + 0.02 * np.array([velocity, push - 0.05 * turning * cos / 1.1, spin, turning])
        if abs(state[0]) > 2.4 or abs(state[2]) > 0.2095:
            return step, step
    return settings["ticks"], settings["ticks"]


def angles(plan, block, trial, regrouped):
    """The pole's angle at each step. The network's sums are those of a matrix product."""
    states = []
    world = {"cartpole": lambda rng, settings: cartpole(rng, settings, states, regrouped)}
    with mock.patch.dict(reference.WORLDS, world), mock.patch.object(reference, "ordered", np.matmul):
        reference.trial("cartpole", plan.cells[0].settings, plan.seed, plan.partition, block, trial)
    return np.array(states)[:, 2]


if __name__ == "__main__":
    plan = plan_of("cartpole", scale=0.1, adapt_weights=False, ports="bernoulli", ticks=LENGTHS[-1] + 1)
    lengths = rows(plan, range(BLOCKS), TRIALS)["raw"][:, 0]
    print(f"{(lengths > 300).mean():.1%} of {lengths.size:,} trials last over 300 steps")
    rates, partings = [], []
    for low, high in pairwise(LENGTHS):
        places = np.argwhere((low < lengths) & (lengths <= high))[:SAMPLE].tolist()
        summed = regrouped = 0
        for block, trial in places:
            ours, theirs = (angles(plan, block, trial, each) for each in (False, True))
            summed += len(ours) != lengths[block, trial]
            regrouped += len(theirs) != lengths[block, trial]
            gap = np.abs(ours[: len(theirs)] - theirs[: len(ours)])
            if gap.max() > 1e-3:
                start, end = np.argmax(gap > 1e-13), np.argmax(gap > 1e-8)
                rates.append(np.log(gap[end] / gap[start]) / (end - start))
                partings.append(np.argmax(gap > 1e-3))
        print(
            f"{low + 1} to {high} steps: of {len(places)} trials, the length changes in {summed} with other sums,"
            f" and in {regrouped} with the squares regrouped too",
            flush=True,
        )
    upright = math.log(1 + 0.02 * math.sqrt(9.8 / (0.5 * (4 / 3 - 0.1 / 1.1))))
    print(
        f"The gap in angle grows by {math.expm1(np.median(rates)):.2%} a step; theory gives {math.expm1(upright):.2%}"
    )
    print(f"It passes 0.001 radians at step {min(partings)} at the earliest, and {np.median(partings):.0f} typically")
