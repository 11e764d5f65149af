import fcntl
import json
import os
import pty
import select
import signal
import subprocess
import termios

import pytest
from typer.testing import CliRunner

from brainless_console.commands import app, arguments
from brainless_engine import api
from brainless_engine.errors import BrainlessError
from brainless_engine.runs import control
from brainless_engine.runs.lookup import find, records
from brainless_engine.runs.record import layout
from tests.engine.runs import rig
from tests.support import COMMAND, command, finished, stopped, until


@pytest.fixture
def endless(runs, tmp_path, monkeypatch):
    """A run that never gets past its first unit."""
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", rig.customised(tmp_path / "site", rig.SLOW.format(seconds=3600)))
        record = control.launch(rig.plan(), runs)
    yield record
    rig.kill(record)


def test_a_detached_run_is_waited_for_extended_repaired_and_deleted(runs, tmp_path):
    (plan := tmp_path / "plan.toml").write_text(rig.PLAN)
    launched = json.loads(command("run", plan, "--detach", "--json", "--workers", 1).stdout)
    assert (launched["trials_total"], launched["pid"] > 0) == (64, True)
    plan.write_text(rig.PLAN.replace("[0.3, 1]", "[0.3, 1, 2]"))
    waited = command("wait", launched["run"], "--json")
    assert (waited.returncode, json.loads(waited.stdout)["trials_done"]) == (0, 64)

    extended = command("extend", "latest", "--plan", plan, "--blocks", 10, "--json")
    assert (extended.returncode, json.loads(extended.stdout)["trials_done"]) == (0, 120)

    record = find("latest", runs)
    (record.path / (name := layout.parts(record.ledger(), "trials")[0])).write_text("damage")
    plan.unlink()
    resumed = command("resume", record.id, "--json")
    assert (resumed.returncode, json.loads(resumed.stdout)["trials_done"]) == (0, 120)
    assert name in resumed.stderr

    unasked = command("delete", record.id, stdin=subprocess.DEVNULL)
    assert unasked.returncode == 2
    assert "--yes" in unasked.stderr
    assert CliRunner().invoke(app, ["delete", record.id], input="n\n").exit_code == 1
    assert records(runs)
    assert CliRunner().invoke(app, ["delete", record.id, "--yes"]).exit_code == 0
    assert not records(runs)


def test_resuming_a_finished_run_changes_nothing(runs):
    record = finished(rig.PLAN, runs)
    before = rig.files(record)
    resumed = command("resume", record.id, "--json")
    assert (resumed.returncode, json.loads(resumed.stdout)["state"]) == (0, "completed")
    assert rig.files(record) == before


def test_wait_pauses_on_ctrl_c_and_on_nothing_else(endless):
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        assert endless.status().active
        assert not (endless.path / layout.PAUSE).exists()
        with subprocess.Popen([*COMMAND, "wait", endless.id], stderr=subprocess.PIPE, text=True) as waiting:
            assert endless.id in waiting.stderr.readline()
            waiting.send_signal(number)
            said = waiting.stderr.read()
    assert (waiting.returncode, endless.status().state) == (130, "paused")
    assert f"resume {endless.id}" in said


def test_pause_returns_once_the_run_has_stopped_and_delete_waits_for_that(endless):
    refused = command("delete", endless.id, "--yes")
    assert refused.returncode == 2
    assert "pause it before you delete it" in refused.stderr
    paused = command("pause", endless.id, "--json")
    assert (paused.returncode, json.loads(paused.stdout)["state"], stopped(endless).state) == (0, "paused", "paused")


@pytest.mark.parametrize("words", [["wait", "latest"], []], ids=["follower", "console"])
def test_a_closed_terminal_ends_the_viewer_and_not_the_run(endless, words):
    def sighup_ignored():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    for arrange in (sighup_ignored, None):  # with no controlling terminal, SIGHUP never comes
        near, far = pty.openpty()
        termios.tcsetwinsize(far, (24, 80))
        ends = {"stdin": far, "stdout": far, "stderr": far}
        viewer = subprocess.Popen([*COMMAND, *words], start_new_session=True, preexec_fn=arrange, **ends)
        os.close(far)
        try:
            shown = bytearray()

            def drawn(near=near, shown=shown):
                shown.extend(os.read(near, 65536) if select.select([near], [], [], 0)[0] else b"")
                return b"small" in shown

            until(drawn)
            os.close(near)
            viewer.wait(30)
        finally:
            viewer.kill()
    assert endless.status().active


@pytest.mark.parametrize(
    ("scheduler", "slurm", "message"),
    [("", None, "needs an address"), (None, ["jobs"], "KEY=VALUE"), (None, [""], "interface"), (None, ["a=1"], "'a'")],
)
def test_cluster_options_never_fall_back_to_this_machine(scheduler, slurm, message):
    with pytest.raises(BrainlessError, match=message):
        api.launch("smoke", **arguments.where(None, scheduler, slurm))
