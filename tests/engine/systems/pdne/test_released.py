"""A record made by release 0.2.0, with all four arms and a quiet zero-shot stimulus. Never make it again."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from brainless_engine.analysis import consistency, tables
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.replay import replay
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.verify import verify
from brainless_engine.errors import RecordError
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.former_defaults import add_newer_parameters, with_former_defaults
from brainless_engine.runs import control
from brainless_engine.runs.record import archive
from tests.support import stopped

HERE = Path(__file__).parent


@pytest.fixture
def record(tmp_path):
    return archive.unpack(HERE / "release-0.2.0.zip", tmp_path)


def test_it_keeps_its_figures_and_says_why_they_decide_nothing(record):
    evidence = Evidence(Results(record))
    findings = {name: analysis.make(evidence) for name, analysis in record.plan().analyses.items()}
    then = pd.read_csv(HERE / "release-0.2.0-memory.csv").set_index("measure")["mean"]
    assert findings["memory"].frame.set_index("measure")["mean"][then.index].tolist() == pytest.approx(then.tolist())
    for words in ("is undecided.", "records up to release 0.2.0", "correlate up to 0.97"):
        assert words in findings["memory"].words
    assert findings["structure"].frame["statistic"].nunique() == 27
    assert "no variance floor or cap" in record.plan().system.scope(evidence.cells[0])


def test_it_verifies_and_replays(record):
    assert [check for check in verify(record, None, 1) if check.faults] == []
    assert replay(record, record.plan().cells[3], 0, 0).matches


@pytest.mark.parametrize("by_text", [False, True])
def test_it_extends_by_its_own_method_and_is_never_mixed_with_todays(record, by_text):
    with pytest.raises(RecordError, match="changes orient from false to true"):
        control.extend(record, 9, replace(record.plan_file(), overrides=["orient=true"]))
    control.extend(record, 9, PlanFile.open(record.path / "plan.toml") if by_text else None)
    assert stopped(record).state == "completed"
    added = tables.trials(record).query("block == 8")
    assert (len(added), "oriented_excess" in added) == (4, False)
    assert added["raw"].min() > 1000
    assert consistency.plans(record)[1] == []


@pytest.mark.parametrize(("arm", "signals"), [("evolved", "filters"), ("unrelated", "circuits")])
def test_its_text_states_the_former_values_that_have_an_effect(arm, signals):
    file = PlanFile(f'name = "old"\n[models.pdne]\narm = "{arm}"\n[tasks.wilson_cowan]\n')
    ran = file.plan()
    for name in ("orient", "variance_floor", "error_cap", "unrelated_signals"):
        del ran.cells[0].values[name]
    add_newer_parameters(ran)
    then = {"orient": False, "variance_floor": 0, "error_cap": 0, "unrelated_signals": signals}
    assert then.items() <= ran.cells[0].values.items()
    assert with_former_defaults(file, ran).plan() == ran
