"""Measures and interventions join the loop through its hooks, and only where they are used."""

import numpy as np
import pytest

from brainless_engine.kernels.lanes import compiled
from brainless_engine.systems.closed_loop import loop
from brainless_engine.systems.closed_loop.batch import Batch
from brainless_engine.systems.closed_loop.hooks import IDLE, Hooks
from brainless_engine.systems.closed_loop.interventions import BLIND, SHUFFLE
from brainless_engine.systems.closed_loop.lineup import Lineup
from brainless_engine.systems.closed_loop.measures import SAMPLES
from brainless_engine.systems.closed_loop.measures.measure import Measure
from tests.engine.systems.direct import plan_of


def counter(column):
    @compiled
    def count(calls, now, lane):
        calls[now.trials.lanes[lane], column] += 1

    return count


@compiled
def count_steps(calls, now):
    for trial in now.trials.lanes:
        if trial != IDLE:
            calls[trial, 2] += 1


def test_a_new_measure_is_called_at_every_point_of_every_trial(tmp_path, monkeypatch):
    monkeypatch.setenv("BRAINLESS_CACHE", str(tmp_path))  # the cache's key does not cover this file
    calls = Measure(
        state=lambda setup: np.zeros((len(setup.trials.worlds), 5), np.int64),
        hooks=lambda model, task: Hooks(
            counter(0), counter(1), stepped=count_steps, acted=counter(3), ended=counter(4)
        ),
    )
    plan = plan_of("cartpole", model="sorn")
    batch = Batch(Lineup(plan.cells), 0, range(20), plan.seeds)
    running, _ = batch.loop([calls])
    running.advance()
    ticks, frames = running.trials.worlds["tick"], batch.task.frames
    assert len(set(ticks)) > 1
    assert frames > 1
    assert running.states[calls].tolist() == [[1, each * frames, each * frames, each, 1] for each in ticks]


@pytest.mark.parametrize(
    ("conditions", "parts"),
    [([{}], []), ([{}, {"samples": 2}], [SAMPLES]), ([{"shuffle_at": 5}, {"blind_at": 9}], [BLIND, SHUFFLE])],
)
def test_a_kernel_holds_only_what_its_cells_use(monkeypatch, conditions, parts):
    asked = []
    monkeypatch.setattr(loop, "_kernel", lambda model, task, hooks, *rest: asked.append(hooks) or (lambda *_: False))
    plan = plan_of("tracking", conditions)
    Batch(Lineup(plan.cells), 0, range(2), plan.seeds).rows()
    assert asked == [tuple(part.hooks for part in parts)]
