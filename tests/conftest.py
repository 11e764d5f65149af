import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import SHARED

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# Tests share compiled kernels with each other, and nothing with the user's own runs.
os.environ.setdefault("BRAINLESS_CACHE", str(Path(__file__).parents[1] / ".pytest_cache" / "brainless"))
os.environ["OPENBLAS_NUM_THREADS"] = "1"
gc.set_threshold(50_000)  # as in a supervisor; the usual 700 slows compiling, which makes many objects

# Under nohup, the commands that tests hang up on would inherit the deafness. A handler is not inherited.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


@pytest.fixture(autouse=True, scope="session")
def _isolated_session(tmp_path_factory):
    """For the fixtures that outlive a test, which would otherwise join the user's own queue."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        _isolate(tmp_path_factory.mktemp("session"), monkeypatch)
        yield


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    _isolate(tmp_path, monkeypatch)


def _isolate(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    for name in ("DBUS_SYSTEM_BUS_ADDRESS", "DBUS_SESSION_BUS_ADDRESS"):  # nor do they ask the real systemd anything
        monkeypatch.setenv(name, f"unix:path={tmp_path}/no-bus")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setenv("BRAINLESS_RUNS", str(tmp_path / "runs"))
    for name in ("NO_COLOR", "FORCE_COLOR", "BRAINLESS_ASCII", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def runs(tmp_path):
    return tmp_path / "runs"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("this needs reference data that is not distributed with the project")
    return SHARED
