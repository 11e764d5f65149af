"""Runs on a real SLURM, which `make slurm-test` starts on loopback.

It needs root, and SLURM's shortest time limit is a minute, so its name keeps it out of `make test`.
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from brainless_engine.disk import state_folder
from brainless_engine.runs import control
from brainless_engine.runs.options import Options
from tests.engine.runs import rig
from tests.engine.runs.conftest import customise, undisturbed  # noqa: F401
from tests.support import command, stopped, until

if "TEST_SLURM" not in os.environ:  # these tests cancel jobs and stop the controller
    pytest.skip("only for the cluster that `make slurm-test` starts", allow_module_level=True)

CLUSTER = Path(os.environ["TEST_SLURM"])
MANUAL = (Path(__file__).parents[2] / "docs" / "servers.md").read_text()
# Each unit of work is one block, which takes some seconds and no processor time until there is a file called `go`.
SLEEPY = """
import os, sys, time
if "brainless_engine.runs.supervisor_process" in sys.orig_argv:
    from brainless_engine.runs import schedule
    schedule.UNIT_BYTES = 0
elif "--multiprocessing-fork" in sys.orig_argv:
    from brainless_engine.runs import work
    usual = work._run
    def run(unit):
        os.path.exists("go") or time.sleep({seconds})
        return usual(unit)
    work._run = run
"""
# As on a busy shared disk, so that the supervisor cannot win a race with the end of its job.
SLOW_TO_SAVE = """
import sys, time
if "brainless_engine.runs.supervisor_process" in sys.orig_argv:
    from brainless_engine.runs.record.status import Status
    usual_stopped = Status.stopped
    Status.stopped = lambda *arguments: time.sleep(8) or usual_stopped(*arguments)
"""


@pytest.fixture
def launch(tmp_path, runs, monkeypatch, customise, undisturbed):  # noqa: F811 - the last compiles the kernels
    monkeypatch.setenv("DASK_CONFIG", str(tmp_path / "dask"))
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    def launch(seconds=4, code="", **settings):
        customise(SLEEPY.format(seconds=seconds) + code)
        options = Options(slurm={"interface": "lo", "cores": 1, "memory": "2GB"} | settings)
        return control.launch(rig.plan("blocks=400"), runs, options)

    return launch


def slurm(*words):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE", "SCANCEL"))}
    return subprocess.run(words, capture_output=True, text=True, check=True, env=environment).stdout.strip()


def listening_hosts():
    sockets = slurm("ss", "--no-header", "--listening", "--tcp", "--numeric").splitlines()
    return {line.split()[3].rpartition(":")[0] for line in sockets}


def job_name(record):
    return until(lambda: re.search(r"jobs are named ([\w-]+)", record.log()))[1]


def ends(record):
    """How the run's jobs ended, by SLURM's own log."""
    return re.findall(rf"Name={job_name(record)} JobState=(\w+)", (CLUSTER / "jobs.txt").read_text())


def watch(record, condition, seconds=180):
    """Wait for a status that meets the condition, in a run that must not stop meanwhile."""
    deadline = time.monotonic() + seconds
    while not condition(status := record.status()):
        assert status.active, record.log()
        assert time.monotonic() < deadline, record.log()
        time.sleep(0.25)
    return status


def finish(record):
    Path("go").touch()
    assert stopped(record).state == "completed", record.log()
    assert_nothing_left(record)
    return rig.rows(record)


def assert_nothing_left(record):
    until(lambda: not list(state_folder().glob("brainless-*")))
    assert not slurm("squeue", "--noheader", "--states=pending,running", f"--name={job_name(record)}")


def failure(record, seconds=120):
    status = watch(record, lambda status: not status.active, seconds)
    assert status.state == "failed"
    assert_nothing_left(record)
    return status.note


@contextmanager
def controller(how):
    pid = int((CLUSTER / "slurmctld.pid").read_text())
    os.kill(pid, signal.SIGSTOP if how == "stalled" else signal.SIGTERM)
    try:
        if how == "down":
            until(lambda: not slurm("ss", "--no-header", "--listening", "--tcp", "sport = 6817"))
        yield
    finally:
        if how == "stalled":
            os.kill(pid, signal.SIGCONT)
        else:
            slurm(Path(__file__).with_name("cluster.sh"), "start-controller")


def test_four_jobs_each_pass_three_time_limits(launch, undisturbed):  # noqa: F811
    record = launch(jobs=4, walltime="00:01:00")
    status = watch(record, lambda _: ends(record).count("TIMEOUT") >= 12, 600)
    assert 0 < status.done < status.total
    assert listening_hosts() == {"127.0.0.1"}
    assert finish(record) == undisturbed(400)


def test_work_that_is_longer_than_the_time_limit_stops_the_run(launch):
    record = launch(seconds=3600, walltime="00:01:00")
    assert "Raise the SLURM setting walltime, now 00:01:00" in failure(record, 400)
    assert ends(record) == ["TIMEOUT"] * 3  # the first finished the calibration


@pytest.mark.parametrize("memory", ["50MB", "300MB"])
def test_too_little_memory_stops_the_run_and_names_the_setting(launch, memory):
    note = failure(launch(seconds=0.1, memory=memory), 240)
    assert note.startswith("out of memory")
    assert f"Raise the SLURM setting memory, now {memory}" in note


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"partition": "debug"}, r"job \d+ pending \(PartitionTimeLimit\). Lower walltime"),
        ({"partition": "closed", "jobs": 2}, r"jobs \d+, \d+ pending \(PartitionDown\). Choose another partition"),
        ({"partition": "small", "cores": 2}, r"job \d+ pending \(PartitionConfig\). Change cores"),
        ({"partition": "absent"}, "SLURM refused a job: .*Invalid partition name"),
        ({"memory": "100GB"}, "SLURM refused a job: .*Memory specification can not be satisfied"),
    ],
)
def test_jobs_that_can_never_start_stop_the_run_with_slurms_reason(launch, settings, expected):
    assert re.search(expected, failure(launch(**settings)))


def test_jobs_that_fail_stop_the_run_with_their_last_error(launch, monkeypatch):
    monkeypatch.setenv("DASK_JOBQUEUE__SLURM__PYTHON", "/absent/python")
    note = failure(launch())
    assert "(FAILED, NonZeroExitCode)" in note
    assert "/absent/python: No such file" in note
    assert Path(re.search(r"Its output, (.*?), says", note)[1]).exists()


def test_workers_that_are_killed_within_their_job_stop_the_run(launch):
    """As the kernel does where SLURM enforces its memory limit."""
    note = failure(launch(seconds="os.kill(os.getpid(), 9)"), 300)
    assert "may be out of memory. Raise the SLURM setting memory, now 2GB" in note
    assert "killed by signal 9" in note


def test_jobs_that_cannot_reach_the_scheduler_stop_the_run(launch, monkeypatch):
    monkeypatch.setenv("DASK_JOBQUEUE__SLURM__SCHEDULER_OPTIONS", "{'contact_address': 'tls://127.0.0.1:18787'}")
    monkeypatch.setenv("DASK_JOBQUEUE__SLURM__DEATH_TIMEOUT", "2")
    assert "Check that the nodes reach this machine on the interface lo" in failure(launch())


def test_a_stall_of_the_controller_while_a_job_is_replaced_is_waited_out(launch, undisturbed):  # noqa: F811
    record = launch()
    (job,) = watch(record, lambda status: status.done).jobs
    slurm("scancel", job.id)
    with controller("stalled"):
        time.sleep(40)
        watch(record, lambda status: "SLURM does not answer" in status.note)
    assert finish(record) == undisturbed(400)


def test_a_pending_job_shows_why_it_waits_and_is_replaced_when_cancelled(launch, undisturbed):  # noqa: F811
    other = slurm("sbatch", "--parsable", "--partition=small", "--wrap", "sleep 600")
    until(lambda: slurm("squeue", "--noheader", "--states=running", f"--jobs={other}"))
    record = launch(partition="small")
    (job,) = watch(record, lambda status: status.jobs and status.jobs[0].reason == "Resources").jobs
    assert f"job {job.id} pending (Resources)" in command("status", record.path).stdout
    slurm("scancel", job.id)
    watch(record, lambda status: status.jobs and status.jobs[0].id != job.id)
    slurm("scancel", other)
    assert finish(record) == undisturbed(400)


def test_the_manuals_batch_script_pauses_at_its_time_limit(tmp_path, runs, monkeypatch, customise):  # noqa: F811
    customise(rig.SLOW.format(seconds=3600) + SLOW_TO_SAVE)
    record = control.launch(rig.plan(), runs, Options(workers=1))
    control.pause(record)
    stopped(record)
    (tmp_path / "job.sh").write_text(re.search(r"```sh\n(#!/bin/sh\n#SBATCH.*?)```", MANUAL, re.DOTALL)[1])
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    job = slurm("sbatch", "--parsable", "--time=1", "--cpus-per-task=1", "job.sh")
    until(lambda: record.status().active)
    while (state := slurm("squeue", "--noheader", "--states=all", f"--jobs={job}", "--format=%T")) != "TIMEOUT":
        assert state in ("RUNNING", "COMPLETING")
        time.sleep(0.5)
    assert record.status().state == "paused"  # already, since a site's SLURM kills whatever outlives its job


def test_the_manuals_dask_worker_listens_on_one_interface(tmp_path):
    with rig.dask(tmp_path) as dask, (log := tmp_path / "worker.txt").open("w") as output:
        line = re.search(r"^dask worker .*", MANUAL, re.MULTILINE)[0]
        words = line.replace("tls://HOST:8786", dask.address).replace("ib0", "lo").split()
        worker = subprocess.Popen([sys.executable, "-m", *words, "--local-directory", tmp_path], stderr=output)
        try:
            until(lambda: "Registered to" in log.read_text())
            assert listening_hosts() == {"127.0.0.1"}
        finally:
            worker.terminate()
            worker.wait()


def test_a_pause_while_the_controller_is_down_names_the_jobs_and_cancels_them_later(launch):
    record = launch(partition="small", jobs=2)
    jobs = watch(record, lambda status: status.done).jobs
    with controller("down"):
        control.pause(record)
        status = stopped(record)
        assert status.state == "paused"
        assert f"jobs {jobs[0].id}, {jobs[1].id}" in status.note
        assert f"scancel --name={job_name(record)}" in status.note
        assert not list(state_folder().rglob("*.pem"))
    assert_nothing_left(record)


def test_after_kill_9_the_jobs_and_the_key_are_removed(launch):
    record = launch(partition="small", jobs=2)
    watch(record, lambda status: sorted(job.state for job in status.jobs) == ["pending", "running"])
    assert list(state_folder().rglob("key.pem"))
    rig.kill(record)
    assert_nothing_left(record)
    assert record.status().state == "interrupted"
    assert "cleanup" not in record.status().note


def test_the_users_environment_and_dasks_configuration(launch, tmp_path, monkeypatch, undisturbed):  # noqa: F811
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "my state's $HOME"))
    for name in ("SQUEUE_PARTITION", "SCANCEL_PARTITION", "SBATCH_PARTITION"):
        monkeypatch.setenv(name, "closed")
    monkeypatch.setenv("SBATCH_JOB_NAME", "mine")
    folders = {"log-directory": str(tmp_path / "job logs"), "local-directory": str(tmp_path / "spill over")}
    settings = {"scheduler-options": {"port": 18786}, "job-extra-directives": ["-J mine"], **folders}
    (tmp_path / "dask").mkdir()
    (tmp_path / "dask" / "jobqueue.json").write_text(json.dumps({"jobqueue": {"slurm": settings}}))
    record = launch(partition="main")
    (job,) = watch(record, lambda status: status.done and status.jobs[0].state == "running").jobs
    assert "tls://127.0.0.1:18786" in (tmp_path / "job logs" / f"{job_name(record)}-{job.id}.err").read_text()
    assert (tmp_path / "spill over").is_dir()
    assert finish(record) == undisturbed(400)
    assert until(lambda: ends(record)) == ["CANCELLED"]
