import json
import shlex
import socket
import sys

import pytest

from brainless_engine.disk import state_folder
from brainless_engine.runs import control
from brainless_engine.runs.executors.setbacks import Setbacks
from brainless_engine.runs.options import Options, Slurm
from brainless_engine.runs.record import layout
from tests.engine.runs import rig
from tests.engine.runs.mock_slurm import MockSlurm
from tests.support import stopped, until

dask_config = pytest.importorskip("dask.config")
distributed = pytest.importorskip("distributed")
on_slurm = pytest.importorskip("brainless_engine.runs.executors.slurm")

NO_KEYS = distributed.Security(tls_ca_file="/my cert", tls_worker_cert="/my cert", tls_worker_key="/my key")
SLOW = rig.SLOW.format(seconds=0.02)
OTHER_CODE = """
from brainless_engine import environment
environment.source()["brainless_engine/patch.py"] = b"other"
from brainless_engine.systems.closed_loop.system import ClosedLoop
ClosedLoop.run = None
"""
OTHER_LIBRARY = "from brainless_engine import environment; environment.versions()['numpy'] = '9.9'\n"
IMPATIENT = """
import sys
if "brainless_engine.runs.supervisor_process" in sys.orig_argv:
    from brainless_engine.runs.executors import cluster
    from brainless_engine.runs.executors import members
    members.GRACE_SECONDS = cluster.CONNECT_SECONDS = 1
"""


@pytest.fixture(autouse=True)
def _loopback_only(tmp_path, customise, monkeypatch):
    customise(rig.LOOPBACK_ONLY)
    monkeypatch.setenv("DASK_CONFIG", str(tmp_path / "dask"))
    monkeypatch.chdir(tmp_path)
    yield
    assert not [path.read_text() for path in tmp_path.glob("*/*.breaches")]


def test_rows_match_threads_though_workers_die_and_a_stranger_joins(runs, tmp_path, undisturbed, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")  # Dask gives a task up at the first death
    with rig.dask(tmp_path) as dask:
        first, second = dask.worker(SLOW), dask.worker(SLOW)
        record = control.launch(rig.plan("blocks=400"), runs, Options(scheduler=dask.address))
        until(lambda: (status := record.status()).done and status.workers == 2)
        first.kill()
        done = record.status().done
        until(lambda: record.status().done > done)
        second.kill()
        until(lambda: "waiting for workers" in record.status().note)
        third = dask.worker(
            OTHER_LIBRARY + SLOW.replace("time.sleep", "__import__('os').path.exists('go') or time.sleep")
        )
        until(lambda: record.status().state == "running")
        dask.worker(OTHER_CODE)
        until(lambda: "is refused: it has other engine code" in record.log() or not record.status().active)
        (tmp_path / "worker-3" / "go").touch()
        assert stopped(record).state == "completed", record.log()
        assert third.poll() is None  # the user's own workers are left running
    assert "is refused" in record.log()
    assert rig.rows(record) == undisturbed(400)
    environments = [json.loads(path.read_text()) for path in record.path.glob("environments/*.json")]
    assert sorted(each["numpy"] == "9.9" for each in environments) == [False, True]
    assert not record.damage()


def test_refused_workers_a_workers_exception_and_a_lost_scheduler_are_explained(runs, tmp_path, customise):
    customise(rig.LOOPBACK_ONLY + IMPATIENT)
    with rig.dask(tmp_path) as dask:
        options, stranger = Options(scheduler=dask.address), dask.worker(OTHER_CODE)
        record = control.launch(rig.plan(), runs, options)
        status = stopped(record)
        assert (status.state, status.done) == ("failed", 0)
        assert "other engine code" in status.note
        assert not layout.parts(record.ledger(), "environments")
        stranger.kill()

        faulty = dask.worker(rig.SLOW.format(seconds="1 / 0"))
        control.resume(record, options)
        assert "ZeroDivisionError: division by zero\nin cell (falandays" in stopped(record).note
        faulty.kill()

        control.resume(record, options)
        until(lambda: "waiting for workers" in record.status().note)
        dask.scheduler.kill()
        assert f"lost the scheduler of {dask.address}" in stopped(record).note


def test_a_silent_scheduler_does_not_hold_up_a_pause_and_is_reported(runs, customise):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        options = Options(scheduler=f"127.0.0.1:{silent.getsockname()[1]}")
        record = control.launch(rig.plan(), runs, options)
        until(lambda: "connecting" in record.status().note)
        control.pause(record)
        assert stopped(record).state == "paused"
        customise(rig.LOOPBACK_ONLY + IMPATIENT)
        control.resume(record, options)
        assert "cannot reach the scheduler" in stopped(record).note


def test_tls_comes_from_dasks_configuration(runs, tmp_path, monkeypatch, undisturbed):
    made = distributed.Security.temporary()
    (cert := tmp_path / "cert.pem").write_text(made.tls_ca_file)
    (key := tmp_path / "key.pem").write_text(made.tls_client_key)
    roles = {role: {"key": str(key), "cert": str(cert)} for role in ("client", "scheduler", "worker")}
    comm = {"require-encryption": True, "default-scheme": "tls", "tls": {"ca-file": str(cert), **roles}}
    (tmp_path / "dask").mkdir()
    (tmp_path / "dask" / "tls.json").write_text(json.dumps({"distributed": {"comm": comm}}))
    with rig.dask(tmp_path) as dask:
        assert dask.address.startswith("tls://")
        dask.worker()
        record = control.launch(rig.plan(), runs, Options(scheduler=dask.address))
        assert stopped(record).state == "completed", record.log()
        assert rig.rows(record) == undisturbed(8)
        monkeypatch.setenv("DASK_CONFIG", str(tmp_path / "none"))
        control.extend(record, 9, options=Options(scheduler=dask.address))
        assert "cannot reach the scheduler" in stopped(record).note


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Mock commands whose jobs start at once on this machine, with the options of a run that uses them as `slurm`."""
    mock = MockSlurm(tmp_path / "slurm", monkeypatch)
    (mock.folder / "starts").touch()
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    mock.slurm = Slurm(interface=socket.if_nameindex()[0][1], cores=2, partition="short", walltime="00:10:00")
    assert mock.slurm.interface.startswith("lo")
    yield mock
    mock.kill()


def test_slurm_jobs_use_tls_and_are_replaced_and_cancelled(runs, tmp_path, slurm, customise, undisturbed, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "my state's $HOME"))
    customise(rig.LOOPBACK_ONLY + rig.SLOW.format(seconds="(3600 if blocks[0] > 9 else 0)"))
    record = control.launch(rig.plan("blocks=40"), runs, Options(slurm=slurm.slurm))
    until(lambda: not (status := record.status()).active or (status.done and status.job_note == "job 1 running"))
    assert [key.stat().st_mode & 0o777 for key in state_folder().rglob("key.pem")] == [0o600], record.log()
    customise(rig.LOOPBACK_ONLY)
    slurm.change(1, "TIMEOUT")
    slurm.kill()
    assert stopped(record).state == "completed", record.log()
    assert rig.rows(record) == undisturbed(40)
    script = (slurm.folder / "script").read_text()
    for part in ("#SBATCH -p short", "#SBATCH -t 00:10:00", "--cpus-per-task=2", " tls://127.0.0.1:", "--tls-key"):
        assert part in script
    until(lambda: not list(state_folder().glob("brainless-*")))
    assert slurm.states() == ["TIMEOUT", "CANCELLED"]


def test_slurms_refusal_stops_the_run(runs, slurm):
    slurm.fail("sbatch", "sbatch: error: invalid partition")
    status = stopped(control.launch(rig.plan(), runs, Options(slurm=slurm.slurm)))
    assert (status.state, status.note) == ("failed", "SLURM refused a job: sbatch: error: invalid partition")


def test_a_resume_clears_away_what_a_reboot_left_of_its_own_run_alone(slurm):
    (slurm.folder / "starts").unlink()
    earlier, other = (on_slurm.prepare_jobs(slurm.slurm, run, Setbacks()) for run in ("/runs/a", "/runs/b"))
    for jobs in (earlier, other):
        jobs.script.write_text(on_slurm.job_script(slurm.slurm, jobs.folder, "tls://127.0.0.1:1", NO_KEYS))
        jobs.tend()
    later = on_slurm.prepare_jobs(slurm.slurm, "/runs/a", Setbacks())
    until(lambda: not earlier.folder.exists())
    assert slurm.states() == ["CANCELLED", "PENDING"]
    for jobs in (earlier, other, later):
        jobs.close(30)


@pytest.mark.parametrize(
    ("configured", "expected"),
    [
        ({}, {"dashboard": False, "dashboard_address": "127.0.0.1:0"}),
        ({"port": 8786, "contact-address": "tls://head:8786"}, {"port": 8786, "contact_address": "tls://head:8786"}),
        ({"dashboard_address": ":8787"}, {"dashboard": True, "dashboard_address": "127.0.0.1:8787"}),
        ({"host": "0.0.0.0", "protocol": "tcp"}, {"host": None, "interface": "lo", "protocol": "tls"}),
    ],
)
def test_scheduler_options_are_used_but_never_open_the_scheduler_wider(configured, expected):
    with dask_config.set({"jobqueue.slurm.scheduler-options": configured}):
        assert on_slurm.scheduler_options(Slurm(interface="lo")).items() >= expected.items()


def test_every_path_in_the_job_script_is_one_word(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/my env/python")
    folders = {"log-directory": str(tmp_path / "my logs"), "local-directory": "/my scratch"}
    with dask_config.set({f"jobqueue.slurm.{name}": folder for name, folder in folders.items()}):
        words = shlex.split(on_slurm.job_script(Slurm(interface="lo"), tmp_path / "a", "tls://127.0.0.1:1", NO_KEYS))
    assert {"/my env/python", "/my scratch", "/my key", f"{tmp_path}/my logs/a-%J.err"} <= set(words)
