import os

import pytest

from brainless_engine.runs import control, logout
from tests.engine.runs import rig
from tests.support import stopped

SESSION = "0::/user.slice/user-1000.slice/session-4.scope"
DESKTOP = "0::/user.slice/user-1000.slice/user@1000.service/app.slice/terminal.scope"


@pytest.fixture
def systemd(tmp_path, monkeypatch):
    def mock(group=SESSION, kills="b true", only="as 0", excluded="as 0", linger="yes", scopes=True):
        folder = tmp_path / "bin"
        rig.program(folder, "busctl", f"printf '%s\\n' '{kills}' '{only}' '{excluded}'")
        rig.program(folder, "loginctl", f"echo Linger={linger}")
        scope = f'echo "$@" >> {tmp_path}/scopes; while [ "$1" != -- ]; do shift; done; shift; exec "$@"'
        rig.program(folder, "systemd-run", scope if scopes else "echo Failed to connect to bus >&2; exit 1")
        (tmp_path / "cgroup").write_text(group)
        monkeypatch.setattr(logout, "CGROUP", tmp_path / "cgroup")
        monkeypatch.setattr(os, "getuid", lambda: 1000)
        monkeypatch.setenv("LOGNAME", "me")
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    return mock


@pytest.mark.parametrize(
    ("machine", "scoped", "warning"),
    [
        ({"group": "0::/"}, False, None),
        ({"kills": "b false", "linger": "no"}, False, None),
        ({}, True, None),
        ({"linger": "no"}, True, "loginctl enable-linger"),
        ({"scopes": False}, False, "stay logged in"),
        ({"excluded": 'as 2 "root" "me"', "only": 'as 1 "me"'}, False, None),
        ({"only": 'as 1 "someone"'}, False, None),
        ({"only": 'as 1 "me"', "kills": "b false"}, True, None),
        ({"group": DESKTOP, "kills": "b false", "linger": "no"}, True, "loginctl enable-linger"),
    ],
)
def test_a_run_is_sheltered_or_the_user_is_told(systemd, machine, scoped, warning):
    systemd(**machine)
    assert bool(logout.protection().prefix) == scoped
    assert warning in logout.warning() if warning else logout.warning() is None


def test_the_supervisor_starts_in_a_scope_of_its_own(systemd, runs, tmp_path):
    systemd()
    assert stopped(control.launch(rig.plan(), runs)).state == "completed"
    last = (tmp_path / "scopes").read_text().splitlines()[-1]
    assert last.startswith("--user --scope")
    assert "runs.supervisor" in last
