"""A record made by release 0.2.0, with all four arms and a quiet zero-shot stimulus. Never make it again."""

from pathlib import Path

import pandas as pd
import pytest

from brainless_engine.analysis import tables
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.replay import replay
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.verify import verify
from brainless_engine.errors import RecordError
from brainless_engine.runs import archive, control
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


def test_it_extends_by_its_own_method_and_is_never_mixed_with_todays(record):
    with pytest.raises(RecordError, match=r"changes (orient|variance_floor|error_cap|unrelated_signals) from"):
        control.extend(record, 9, record.plan_file())
    control.extend(record, 9)
    assert stopped(record).state == "completed"
    added = tables.trials(record).query("block == 8")
    assert (len(added), "oriented_excess" in added) == (4, False)
    assert added["raw"].min() > 1000
