"""Searches that run on a cluster, or whose candidates need preparations of their own."""

from pandas.testing import assert_frame_equal

import brainless_engine as brainless
from brainless_engine import Run
from brainless_engine.runs import control
from brainless_engine.runs.options import Options
from tests.engine.runs import rig
from tests.engine.runs.conftest import customise  # noqa: F401
from tests.engine.runs.test_cluster import _loopback_only  # noqa: F401
from tests.support import finished, stopped

PLAN = """
name = "small"
blocks = 2
trials = 2
[models.falandays]
nodes = 20
[tasks.tracking]
ticks = 60
[search]
points = 16
fresh_blocks = 4
[search.space]
leak = { from = 0, to = 1 }
ticks = { from = 20, to = 60 }
warmup = { from = 0, to = 50 }
ports = ["fixed", "bernoulli"]
"""


def test_a_cluster_gives_the_same_search_and_a_plain_plan_the_same_candidate(runs, tmp_path):
    here = Run(finished(PLAN, runs, workers=1))
    with rig.dask(tmp_path) as dask:
        dask.worker()
        record = control.launch(brainless.PlanFile(PLAN), runs, Options(scheduler=dask.address))
        assert stopped(record).state == "completed", record.log()
    assert_frame_equal(Run(record).trials(), here.trials())

    tried = here.trials().query("generation == 1")
    unfit = here.trials().query("warmup >= set_ticks")
    assert unfit.error.str.contains("warmup must be below ticks").all()
    assert len(unfit) == here.status().failed > 0

    last = tried[tried.candidate == tried.query("status == 'completed'").candidate.max()]
    values = {name.removeprefix("set_"): last[name].iloc[0] for name in ("leak", "set_ticks", "warmup", "ports")}
    plain = brainless.PlanFile(PLAN.partition("[search]")[0])
    again = brainless.evaluate(plain, values, partition="development/search/0/1")
    assert again.normalised.tolist() == last.normalised.tolist()
