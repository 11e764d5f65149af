import pytest

from brainless_engine.runs import control, supervisor
from brainless_engine.runs.home import records
from brainless_engine.runs.options import Options, Order
from brainless_engine.runs.writer import Writer
from tests.engine.runs import rig
from tests.support import finished


@pytest.fixture
def inline(monkeypatch):
    """Supervisors run to their end in this process, which is quick and lets a test patch them."""

    def supervise(path, lock, status, options):
        Writer(path, {}).publish(status)
        supervisor.Supervisor(Order(record=path, options=options or Options(workers=1), ticket=None)).supervise()

    monkeypatch.setattr(control, "_supervise", supervise)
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
