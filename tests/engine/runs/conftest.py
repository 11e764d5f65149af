import pytest

from brainless_engine.runs import control, supervisor
from brainless_engine.runs.lookup import records
from tests.engine.runs import rig
from tests.support import finished, supervise_here


@pytest.fixture
def inline(monkeypatch):
    """Supervisors run to their end in this process, which is quick and lets a test patch them."""
    monkeypatch.setattr(control, "_supervise", supervise_here)
    monkeypatch.setattr(supervisor, "COMMIT_SECONDS", 0)


@pytest.fixture
def customise(tmp_path, monkeypatch, runs):
    """Code for the processes that start from now on. No supervisor outlives the test."""
    path = rig.customised(tmp_path / "site", "")
    monkeypatch.setenv("PYTHONPATH", path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    yield (tmp_path / "site" / "sitecustomize.py").write_text
    for record in records(runs):
        rig.kill(record)


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The rows of the first `blocks` blocks of the small plan, from one run that nothing happened to."""
    rows = rig.rows(finished(rig.PLAN, tmp_path_factory.mktemp("undisturbed"), "blocks=400", workers=1))
    return lambda blocks: {key: row for key, row in rows.items() if key[1] < blocks}
