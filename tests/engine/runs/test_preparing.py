"""Preparations and courses, whatever the system."""

import math
from dataclasses import replace

import pytest

from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import executors, work
from brainless_engine.runs.options import Options
from brainless_engine.runs.schedule import Schedule
from brainless_engine.systems import progress_curves
from brainless_engine.systems.preparations import Preparation
from tests.engine.runs import rig
from tests.support import until

DATA = Preparation("dataset", {"path": "here"}, local=True)
FIT = Preparation("fit", {"epochs": 1}, needs=(DATA,))


@pytest.fixture
def plan():
    return PlanFile.open("lens").plan()


def test_a_preparation_comes_after_those_that_it_needs(plan, monkeypatch):
    monkeypatch.setattr(type(plan.system), "preparations", lambda *given: [FIT])
    assert list(replace(plan).all_preparations) == [DATA.file, FIT.file]


def test_the_cache_goes_by_content_and_never_holds_the_users_files(plan, monkeypatch, tmp_path):
    made = []

    def prepare(self, preparation, job):
        made.append(preparation.kind)
        return b"from " + b"".join(job.inputs.values())

    monkeypatch.setattr(type(plan.system), "prepare", prepare)
    monkeypatch.setenv("BRAINLESS_CACHE", str(tmp_path / "cache"))
    moved = replace(FIT, needs=(replace(DATA, signature={"path": "there"}),))
    for fit, data in ((FIT, b"a"), (moved, b"a"), (FIT, b"b")):
        assert work.prepare(plan.cells[0], fit, {fit.needs[0].file: data}, 1) == (fit.file, b"from " + data)
        work.prepare(plan.cells[0], DATA, {}, 1)
    assert made == ["fit", "dataset", "dataset", "fit", "dataset"]


def test_a_workers_course_arrives_thinned_with_both_ends():
    steps = list(range(1000))
    with executors.workers(Options(workers=1), None) as workers:
        workers.executor.submit(progress_curves.report, "fit", 1, step=steps, loss=[math.nan, *steps[1:]]).result()
        progress_curves.report("from no worker", 1, step=steps)
        (course,) = workers.reports
    assert len(course.series["step"]) == progress_curves.MOST_POINTS
    assert (course.series["loss"][0], course.series["loss"][-1]) == (None, 999)


def test_a_course_arrives_from_a_cluster(tmp_path):
    with rig.dask(tmp_path) as cluster:
        cluster.worker()
        with executors.workers(Options(scheduler=cluster.address), None) as workers:
            until(lambda: workers.roster().size)
            workers.executor.submit(progress_curves.report, "fit", 1, step=[0, 1], loss=[2, math.inf]).result()
            assert until(lambda: workers.reports)[0].series == {"step": [0, 1], "loss": [2, None]}


def test_the_time_left_counts_the_trainings_that_are_still_to_come():
    plan = PlanFile.open("ping-loop").plan()
    trainings = {name: each.seconds for name, (_, each) in plan.all_preparations.items() if each.block is not None}
    ledger = dict.fromkeys(plan.all_preparations.keys() - list(trainings)[1:], "")
    assert Schedule(plan).seconds_to_prepare(ledger) == pytest.approx(4 * min(trainings.values()))
    assert Schedule(plan).seconds_to_prepare(ledger) > Schedule(plan).seconds_left
