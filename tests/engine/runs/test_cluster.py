import json
import os
import signal
import socket
import sys
from contextlib import suppress

import pytest

from brainless_engine.runs import control, layout
from brainless_engine.runs.options import Options
from tests.engine.runs import rig
from tests.support import stopped, until

distributed = pytest.importorskip("distributed")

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
if "brainless_engine.runs.supervisor" in sys.orig_argv:
    from brainless_engine.runs import cluster
    cluster.GRACE_SECONDS = cluster.CONNECT_SECONDS = 1
"""


@pytest.fixture(autouse=True)
def _loopback_only(tmp_path, customise, monkeypatch):
    customise(rig.LOOPBACK_ONLY)
    monkeypatch.setenv("DASK_CONFIG", str(tmp_path / "dask"))
    monkeypatch.chdir(tmp_path)
    yield
    assert not [path.read_text() for path in tmp_path.glob("*/*.breaches")]


def test_rows_match_threads_though_workers_die_and_a_stranger_joins(runs, tmp_path, undisturbed):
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
    """Mock commands. A job is a process group on this machine, and its id is the group's."""
    folder = tmp_path / "bin"
    start = "subprocess.Popen(['sh', 'job.sh'], start_new_session=True, stdout=log, stderr=log).pid"
    submit = f"import subprocess; log = open('slurm.out', 'a'); print({start})"
    rig.program(folder, "sbatch", f'cp "$1" job.sh; {sys.executable} -S -c "{submit}" | tee -a jobs')
    rig.program(folder, "scancel", 'echo "$1" >> cancelled; kill -9 "-$1"')
    rig.program(folder, "squeue", "echo PENDING")
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT", "100ms")
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    settings = {"interface": socket.if_nameindex()[0][1], "cores": 2, "partition": "short", "walltime": "00:10:00"}
    assert settings["interface"].startswith("lo")
    yield Options(slurm=settings)
    for job in set(ids(tmp_path / "jobs")) - set(ids(tmp_path / "cancelled")):
        with suppress(ProcessLookupError):
            os.killpg(job, signal.SIGKILL)


def ids(path):
    return [int(line) for line in layout.remains(path).split()]


def test_slurm_jobs_use_tls_are_replaced_and_are_cancelled_at_the_end(runs, tmp_path, slurm, customise, undisturbed):
    customise(rig.LOOPBACK_ONLY + rig.SLOW.format(seconds="(3600 if blocks[0] > 9 else 0)"))
    record = control.launch(rig.plan("blocks=40"), runs, slurm)
    until(lambda: (status := record.status()).done or not status.active)
    customise(rig.LOOPBACK_ONLY)
    os.killpg(ids(tmp_path / "jobs")[0], signal.SIGKILL)  # its time is up
    assert stopped(record).state == "completed", record.log()
    assert rig.rows(record) == undisturbed(40)
    script = (tmp_path / "job.sh").read_text()
    for part in ("#SBATCH -p short", "#SBATCH -t 00:10:00", "--cpus-per-task=2", " tls://127.0.0.1:", "--tls-key"):
        assert part in script
    assert len(ids(tmp_path / "jobs")) == 2
    assert ids(tmp_path / "cancelled") == ids(tmp_path / "jobs")
    assert not list(layout.state_folder().rglob("*key*"))


@pytest.mark.parametrize(
    ("sbatch", "cause"),
    [
        (
            "echo 'sbatch: error: invalid partition' >&2; exit 1",
            "SLURM refused a job: sbatch: error: invalid partition",
        ),
        ("echo Submitted batch job 12", "jobs (12) ended without starting a worker"),
    ],
)
def test_slurm_jobs_that_never_work_stop_the_run_with_the_cause(runs, tmp_path, slurm, sbatch, cause):
    for name, script in {"sbatch": sbatch, "squeue": "", "scancel": ""}.items():
        rig.program(tmp_path / "bin", name, script)
    status = stopped(control.launch(rig.plan(), runs, slurm))
    assert status.state == "failed"
    assert cause in status.note
