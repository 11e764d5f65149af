"""Records saved by a release open, whole, in every later one. Never make the files in `released/` again.

Each is an exported record, less its copy of the engine's source.
"""

import json
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from brainless_engine.analysis import consistency, tables
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.verify import verify
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.runs.record import Record, archive, layout
from tests.engine.runs import rig
from tests.support import reseal, stopped

RELEASED = Path(__file__).parent / "released"


@pytest.fixture(params=sorted(path.name for path in RELEASED.glob("format-*.zip")))
def record(request, tmp_path):
    return archive.unpack(RELEASED / request.param, tmp_path)


def test_it_gives_the_figures_that_it_gave_then(record):
    then = pd.read_csv(RELEASED / f"format-{record.header.version}.csv")
    now = tables.cells(record.plan(), Results(record).cells()).query("outcome == 'normalised'")
    for column in then:
        assert now[column].tolist() == pytest.approx(then[column].tolist())


def test_it_verifies_and_its_plan_is_still_valid(record):
    assert [check for check in verify(record, 1, 2) if check.faults] == []
    assert record.plan_file().plan().expected_total == record.status().done


def test_it_extends_though_it_lacks_a_newer_parameter(record):
    before = tables.trials(record)
    for path in record.path.glob("plan*.json"):
        stored = json.loads(path.read_text())
        for cell in stored["plan"]["cells"]:
            del cell["values"]["blind_at"]
        path.write_text(json.dumps(stored))
    reseal(record)
    record = Record(record.path)
    control.extend(record, 9, record.plan_file())
    assert stopped(record).state == "completed"
    pd.testing.assert_frame_equal(tables.trials(record).query("block < 8").reset_index(drop=True), before)


def test_its_refinement_adds_no_revision_that_its_own_format_lacks(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "Header", partial(layout.Header, version=1))
    monkeypatch.setattr(control, "_supervise", lambda *arguments: None)
    refining = ["contrasts.p=targets - both", "refine.rounds=3", "refine.points=1", "refine.rule=published"]
    record = control.launch(rig.plan(*refining), tmp_path)
    monkeypatch.undo()
    control.resume(record)
    assert (stopped(record).state, record.header.version) == ("completed", 1)
    stored = [json.loads(record.read(layout.plan_file(number, ".json"), record.ledger())) for number in range(1, 5)]
    assert [len(each["plan"]["cells"]) for each in stored] == [4, 6, 8, 10]


def test_an_extension_keeps_the_former_defaults_that_its_plan_does_not_name(tmp_path):
    record = archive.unpack(RELEASED.parents[1] / "analysis" / "decided-by-0.2.0.zip", tmp_path)
    old, as_written = record.plan(), PlanFile((record.path / "plan.toml").read_text())
    control.extend(record, 41, as_written)
    assert stopped(record).state == "completed"
    new = record.plan()
    assert (new.refine, new.precision, new.claims) == (old.refine, old.precision, old.claims)
    assert (new.refine.rule, new.precision.outcome, new.claims["early"].outcome) == ("published", "raw", "raw")
    assert record.analysis().interval == "guarded"
    assert consistency.plans(record)[1] == []


def test_a_stored_interval_that_was_never_a_default_is_caught(record):
    for path in record.path.glob("plan*.json"):
        stored = json.loads(path.read_text())
        stored["plan"]["analysis"]["interval"] = "percentile"
        path.write_text(json.dumps(stored))
    reseal(record)
    assert "differ in their analysis" in consistency.plans(Record(record.path))[1][0]
