"""Whole runs: their rows depend on identity alone, and they agree with the study's reference."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import brainless_engine as brainless
from brainless_engine.analysis import tables
from brainless_engine.analysis.results import Results
from tests.benchmarks.timing import AVX2, cpu
from tests.support import finished

SMALL = ["refine.rounds=0", "blocks=5", "trials=3", "tasks.tracking.ticks=300", "tasks.pong.ticks=600"]
SCORES = """
from tests.engine.systems.direct import plan_of, rows
from brainless_engine.systems.closed_loop import loop
kernels, make = [], loop.kernel
loop.kernel = lambda *given: kernels.append(make(*given)) or kernels[-1]
conditions = [{}, {"adapt_weights": False}, {"blind_at": 900, "samples": 2}]
shared = rows(plan_of("tracking", conditions, "sorn", scale=0.7), range(3), 9)
alone = rows(plan_of("tracking", conditions[:2], nodes=200, dtype="float32"), range(3), 1)
print(shared["raw"].tobytes().hex() + alone["raw"].tobytes().hex())
assert len(kernels) == 2
print(sum(sum(each.stats.cache_misses.values()) for each in kernels))
"""


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return tables.trials(finished("weight-scale", tmp_path_factory.mktemp("runs"), *SMALL, workers=1))


@pytest.mark.parametrize("workers", [2, 5])
def test_rows_are_the_same_for_any_number_of_workers(small, runs, workers):
    assert len(small) == 112 * 15
    found = tables.trials(finished("weight-scale", runs, *SMALL, workers=workers))
    pd.testing.assert_frame_equal(found, small, check_exact=True)


def test_rows_are_the_same_whichever_cells_share_the_plan(small, runs):
    others = ["scale=[1, 0.5, 0.03]", "conditions.leaky.leak=0.6", "blocks=7", "trials=2"]
    found = tables.trials(finished("weight-scale", runs, *SMALL, *others))
    both = found.merge(small, on=["task", "scale", "condition", "block", "trial"])
    assert len(both) == 4 * 2 * 4 * 5 * 2
    for column in ("raw", "normalised", "ticks"):
        assert both[f"{column}_x"].equals(both[f"{column}_y"])


def scores(pytestconfig, **environment):
    """The bytes of some scores, and how many kernels a new process compiled for them."""
    options = {"env": os.environ | environment, "cwd": pytestconfig.rootpath, "text": True}
    return subprocess.check_output([sys.executable, "-c", SCORES], **options).split()


def test_a_second_process_does_not_compile_and_another_cpu_gives_the_same_bits(pytestconfig):
    first, _ = scores(pytestconfig)
    assert scores(pytestconfig) == [first, "0"]
    assert scores(pytestconfig, NUMBA_CPU_NAME="generic")[0] == first  # no wide vectors, and no fused multiply-add
    if "avx512" in cpu():  # AVX2 has tiles and shuffles of its own
        assert scores(pytestconfig, **AVX2)[0] == first


def test_a_float32_run_differs_from_float64_and_replays_and_verifies(runs):
    plan = brainless.make_plan(
        name="precision",
        models={"falandays": {}},
        tasks={"tracking": {"ticks": 400}},
        sweep={"dtype": ["float64", "float32"]},
        blocks=2,
        trials=8,
    )
    run = brainless.run(plan, runs=runs)
    trials = run.trials().set_index(["dtype", "block", "trial"])
    assert trials.calibration.nunique() == 1
    gaps = abs(trials.raw["float32"] - trials.raw["float64"])
    assert 0 < gaps.median() < 1e-6
    assert not any(check.faults for check in run.verify(sample=None))
    assert run.replay(block=1, trial=3, at={"dtype": "float32"}).matches


def test_the_weight_scale_study_agrees_with_its_reference(shared, runs):
    results = Results(finished("weight-scale", runs, "blocks=256", "refine.rounds=0"))
    reference = pd.read_csv(shared / "data" / "closed-loop" / "study-reference.csv")
    reference = reference[reference.scale.isin(results.plan.axes["scale"])]
    estimates = results.contrasts(["raw"], expressions={quantity: quantity for quantity in reference.quantity})
    ours = {(each.levels["task"], each.levels["scale"], each.name): results.series(each) for each in estimates}
    distances = {}
    for task, scale, quantity, mean, spread, blocks in reference.itertuples(index=False):
        values = ours[task, scale, quantity]
        error = np.sqrt(values.var(ddof=1) / len(values) + spread**2 / blocks)
        distances[task, scale, quantity] = abs(values.mean() - mean) / max(error, 5e-5)  # it has four decimals
    assert {task for task, *_ in distances} == set(results.plan.factors["task"])
    worst = max(distances, key=distances.get)
    print(f"the worst of {len(distances)}: {worst} at {distances[worst]:.2f} standard errors")
    assert distances[worst] < 4
