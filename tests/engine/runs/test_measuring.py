"""Adding measures to a finished run."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import brainless_engine as brainless
from brainless_engine.analysis import tables
from brainless_engine.analysis.results import Results
from brainless_engine.errors import RecordError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control, measuring, work
from brainless_engine.runs.record import archive, layout
from tests.support import finished, reseal

PLAN = """
name = "x"
blocks = 12
[models.falandays]
nodes = 20
[tasks.tracking]
ticks = 100
[sweep]
scale = [0.3, 1]
[conditions]
adapting = {}
frozen = { adapt_weights = false }
[contrasts]
freezing = "frozen - adapting"
[refine]
rounds = 1
[precision]
width = 10
"""
pytestmark = pytest.mark.usefixtures("inline")


def faults(run):
    return [check for check in run.verify(None, workers=1) if check.faults]


def test_it_gives_the_rows_of_a_run_that_planned_them_and_then_verifies_extends_and_exports(runs, tmp_path):
    run = brainless.Run(finished(PLAN, runs))
    before = run.contrasts("raw")
    run.measure("Mean_Rate").measure("spectral_radius", "mean_rate").wait()
    planned = brainless.Run(finished(PLAN, runs, "measures=mean_rate,spectral_radius"))
    pd.testing.assert_frame_equal(run.trials(), planned.trials())
    assert not Results(run.record).sequential  # adding a measure is no second look at the score
    pd.testing.assert_frame_equal(run.contrasts("raw").drop(columns="undefined"), before)
    assert not (run.path / layout.MEASURING).exists()
    assert not faults(brainless.open_run(run.export(tmp_path / "x.zip")))

    run.extend(plan=PlanFile(PLAN, overrides=["blocks=14"])).wait()
    assert run.trials()["mean_rate"].notna().all()
    assert not faults(run)
    with pytest.raises(RecordError, match="lack fano_factor; add that with `measure`"):
        run.extend(plan=PlanFile(PLAN, overrides=["blocks=16", "measures=fano_factor"]))


def test_an_interruption_keeps_the_old_results_and_the_new_work(runs, monkeypatch):
    run, compute, computed = brainless.Run(finished(PLAN, runs)), work.compute, []
    before, ledger = run.trials(), run.record.ledger()

    def counting(unit):
        computed.append(len(unit.cells) * len(unit.blocks) * unit.trials)
        return compute(unit)

    check = measuring.check
    monkeypatch.setattr(work, "compute", counting)
    with monkeypatch.context() as patch:
        patch.setattr(measuring, "check", lambda *rows: (check(*rows), (run.path / layout.PAUSE).touch()))
        status = run.measure("mean_rate").status()
    assert (status.state, run.record.ledger()) == ("paused", ledger)
    assert "while adding mean_rate" in status.note
    assert 0 < status.done < status.total
    assert not faults(run)
    computed.clear()
    after = run.resume().wait().trials()
    assert sum(computed) == status.total - status.done
    pd.testing.assert_frame_equal(after.drop(columns="mean_rate"), before)
    assert after["mean_rate"].notna().all()


def test_a_score_that_comes_out_differently_stops_it_and_changes_nothing(runs):
    run = brainless.Run(finished(PLAN, runs))
    path = run.path / layout.parts(run.record.ledger(), "trials")[-1]
    table = pq.read_table(path)
    scores = [*table["raw"].to_pylist()[:-1], 0.125]
    pq.write_table(table.set_column(table.column_names.index("raw"), "raw", pa.array(scores)), path)
    reseal(run.record)
    ledger = run.record.ledger()
    with pytest.raises(RecordError, match=r"trial 3: raw is recorded as 0.125(?s:.*)No measure was added"):
        run.measure("mean_rate").wait()
    assert run.resume().status().state == "completed"
    assert run.record.ledger() == ledger


@pytest.mark.parametrize("name", ["format-1.zip", "format-2.zip"])
def test_a_released_record_gains_them(tmp_path, name):
    record = archive.unpack(Path(__file__).parent / "released" / name, tmp_path)
    before, version = tables.trials(record), record.header.version
    control.measure(record, ["mean_rate"])
    run = brainless.open_run(record.path).wait()
    pd.testing.assert_frame_equal(run.trials().drop(columns="mean_rate"), before)
    assert run.trials()["mean_rate"].between(0, 1).all()
    assert (run.record.header.version, faults(run)) == (version, [])


@pytest.mark.parametrize(
    ("names", "message"),
    [((), "name a measure to add: silent_share"), (("mean_rate",), "already"), (("fano",), "unknown measure 'fano'")],
)
def test_names_that_add_nothing_are_refused_and_leave_the_run_complete(runs, names, message):
    run = brainless.Run(finished(PLAN, runs, "measures=mean_rate"))
    with pytest.raises(RecordError, match=message):
        run.measure(*names)
    assert run.status().state == "completed"
