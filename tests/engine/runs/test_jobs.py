import os
import re
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainless_engine.errors import BrainlessError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs.executors import cleanup, jobs, setbacks
from brainless_engine.runs.executors.setbacks import MOST_IN_A_ROW, Setbacks
from brainless_engine.runs.options import Slurm
from brainless_engine.runs.record.job_status import SlurmJob, describe_jobs, describe_leftovers
from brainless_engine.runs.record.status import Status
from tests.engine.runs import rig
from tests.engine.runs.mock_slurm import MockSlurm
from tests.support import until

DOWN = "slurm_load_jobs error: Unable to contact slurm controller (connect failure)"


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cleanup, "RETRY_SECONDS", 0.05)
    monkeypatch.setattr(cleanup, "MOST_TRIES", 2000)
    return MockSlurm(tmp_path / "slurm", monkeypatch)


@pytest.fixture
def progress():
    return Setbacks()


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "my state" / "brainless-1").mkdir(parents=True)
    (folder / "key.pem").write_text("secret")
    (folder / "job.sh").write_text(f"#SBATCH --job-name={folder.name}\n")
    return folder


@pytest.fixture
def start(slurm, folder, progress):
    """Makes a run's jobs, and tends them once."""
    made = []

    def start(**settings):
        made.append(jobs.Jobs(Slurm(interface="lo", **settings), folder, None, progress))
        made[0].tend()
        return made[0]

    yield start
    slurm.recover()
    made[0].close(30)


def end_all(slurm, kept, state, reason="None"):
    for job in kept.shown:
        slurm.change(job.id, state, reason)
    kept.tend()


@pytest.mark.parametrize("state", ["TIMEOUT", "FAILED", "PREEMPTED"])
def test_jobs_are_replaced_for_as_long_as_work_gets_done(slurm, start, progress, state):
    kept = start(jobs=2)
    for _ in range(11):
        progress.note_progress()
        end_all(slurm, kept, state)
    assert slurm.states() == [state] * 22 + ["PENDING"] * 2


@pytest.mark.parametrize(
    ("state", "rounds", "message"),
    [
        ("TIMEOUT", 2, "Raise the SLURM setting walltime, now 01:00:00"),
        ("OUT_OF_MEMORY", 3, "^out of memory: .*Raise the SLURM setting memory, now 8GB, or lower cores, now 8"),
        ("FAILED", 3, r"job 9 ended \(FAILED\). No output of it is in "),
        ("CANCELLED", 10, r"10 jobs in a row did no work. Last of all, job 37 ended \(CANCELLED\)"),
    ],
)
def test_jobs_that_do_no_work_stop_the_run_and_those_that_end_together_count_once(slurm, start, state, rounds, message):
    kept = start(jobs=4)
    for _ in range(rounds - 1):
        end_all(slurm, kept, state)
    with pytest.raises(BrainlessError, match=message):
        end_all(slurm, kept, state)


def test_a_failed_jobs_last_error_is_quoted(slurm, start, tmp_path):
    kept = start()
    (tmp_path / "slurm-3.out").write_text("Traceback\nModuleNotFoundError: No module named 'distributed'\nEnd worker\n")
    end_all(slurm, kept, "FAILED")
    end_all(slurm, kept, "COMPLETED")
    with pytest.raises(BrainlessError, match=r"NonZeroExitCode.*slurm-3.out, says: ModuleNotFoundError: No module"):
        end_all(slurm, kept, "FAILED", "NonZeroExitCode")


def test_jobs_that_cannot_reach_the_scheduler_point_to_the_interface(slurm, start, tmp_path):
    kept = start()
    (tmp_path / "slurm-3.out").write_text("INFO - Timed out starting worker\nINFO - End worker\n")
    for _ in range(2):
        end_all(slurm, kept, "FAILED")
    with pytest.raises(BrainlessError, match="Check that the nodes reach this machine on the interface lo"):
        end_all(slurm, kept, "FAILED")


def test_a_bad_node_does_not_stop_a_run_whose_older_job_still_computes(slurm, start):
    kept = start(jobs=2)
    slurm.change(1, "RUNNING")
    for job in range(2, 8):
        slurm.change(job, "FAILED")
        kept.tend()
    assert describe_jobs(kept.shown) == "job 1 running; job 8 pending"


def test_a_job_is_replaced_once_slurm_has_forgotten_it_but_not_before_it_is_first_listed(slurm, start):
    kept = start(jobs=2)
    slurm.change(2, "")
    kept.tend()
    assert [job.id for job in kept.shown] == ["1", "2"]
    slurm.change(1, "")
    kept.tend()
    assert [job.id for job in kept.shown] == ["2", "3"]


def test_a_job_with_a_worker_is_not_replaced_though_squeue_leaves_it_out(slurm, start):
    kept = start()
    end_all(slurm, kept, "RUNNING")
    kept.note_workers({"1"})
    end_all(slurm, kept, "")
    assert describe_jobs(kept.shown) == "job 1 running"


def test_jobs_on_another_of_a_sites_clusters_are_followed_and_cancelled_there(slurm, start, monkeypatch):
    monkeypatch.setenv("SBATCH_CLUSTERS", "north")
    kept = start()
    end_all(slurm, kept, "RUNNING")
    assert describe_jobs(kept.shown) == "job 1 running"
    kept.close(30)
    assert slurm.states() == ["CANCELLED"]


def test_a_job_that_cannot_be_cleared_from_its_node_is_replaced(slurm, start, monkeypatch):
    kept = start()
    end_all(slurm, kept, "COMPLETING")
    assert slurm.states() == ["COMPLETING"]
    monkeypatch.setattr(jobs, "LAG_SECONDS", 0)
    kept.tend()
    kept.tend()
    assert slurm.states() == ["COMPLETING", "PENDING"]


@pytest.mark.parametrize(
    ("reason", "advice"),
    [
        ("PartitionTimeLimit", "Lower walltime"),
        ("QOSMaxWallDurationPerJobLimit", "Lower walltime"),
        ("AssocMaxCpuPerJobLimit", "Change cores"),
        ("QOSMaxMemoryPerNode", "Change cores, memory"),
        ("QOSMinGRES", "Change cores"),
        ("InvalidAccount", "Choose another account"),
        ("PartitionDown", "Choose another partition"),
    ],
)
def test_jobs_that_can_never_start_stop_the_run_with_slurms_reason(slurm, start, reason, advice):
    kept = start(jobs=2)
    end_all(slurm, kept, "PENDING", reason)
    with pytest.raises(BrainlessError, match=rf"partition main: jobs 1, 2 pending \({reason}\). {advice}"):
        kept.tend()


@pytest.mark.parametrize(
    ("reason", "partition"),
    [
        *((reason, "main") for reason in ("Resources", "QOSMaxCpuPerUserLimit", "AssocGrpCpuLimit", "JobHeldUser")),
        ("ReqNodeNotAvail, Reserved for maintenance", "main"),
        ("PartitionDown", "main"),  # after a job has run
        ("PartitionTimeLimit", "debug,main"),
    ],
)
def test_jobs_that_may_yet_start_are_waited_for_and_say_why(slurm, start, reason, partition):
    kept = start()
    end_all(slurm, kept, "RUNNING")
    slurm.change(1, "PENDING", reason, partition)
    for _ in range(3):
        kept.tend()
    assert kept.shown == (SlurmJob(id="1", state="pending", reason=reason),)


def test_a_silent_controller_is_waited_out_and_a_job_that_it_took_in_silence_is_adopted(slurm, start, monkeypatch):
    kept = start()
    monkeypatch.setattr(jobs, "FIRST_ANSWER_SECONDS", 0)
    slurm.fail("squeue", DOWN)
    kept.tend()
    assert (kept.trouble, describe_jobs(kept.shown)) == (f"SLURM does not answer: {DOWN}", "job 1 unknown (no answer)")
    slurm.recover()
    (slurm.folder / "slow").touch()
    end_all(slurm, kept, "CANCELLED")
    assert "Socket timed out" in kept.trouble
    kept.tend()
    assert (kept.trouble, describe_jobs(kept.shown)) == ("", "job 2 pending (Priority)")
    assert slurm.states() == ["CANCELLED", "PENDING"]


def test_a_controller_that_never_answers_stops_the_run_and_leaves_nothing(slurm, start, folder, monkeypatch):
    for name in ("squeue", "scancel"):
        slurm.fail(name, DOWN)
    kept = start()
    monkeypatch.setattr(jobs, "FIRST_ANSWER_SECONDS", 0)
    with pytest.raises(BrainlessError, match=re.escape(DOWN)):
        kept.tend()
    kept.close(30)
    assert not folder.exists()


def test_a_refusal_stops_the_run_unless_it_is_of_one_job_too_many(slurm, start):
    kept = start(jobs=2)
    slurm.fail("sbatch", "sbatch: error: QOSMaxSubmitJobPerUserLimit")
    slurm.change(1, "CANCELLED")
    slurm.change(2, "RUNNING")
    for state in ("RUNNING", "TIMEOUT"):
        slurm.change(2, state)
        for _ in range(3):
            kept.tend()
    assert "QOSMaxSubmitJobPerUserLimit" in kept.trouble
    slurm.fail("sbatch", "sbatch: error: Invalid account")
    kept.tend()
    with pytest.raises(BrainlessError, match="SLURM refused a job: sbatch: error: Invalid account"):
        kept.tend()


def test_the_users_variables_do_not_hide_or_redirect_the_jobs(slurm, start, folder, monkeypatch):
    for name in ("SQUEUE_PARTITION", "SCANCEL_PARTITION", "SBATCH_PARTITION", "SBATCH_JOB_NAME"):
        monkeypatch.setenv(name, "other")
    (slurm.folder / "jobs" / "1").write_text("1|RUNNING|main|None|another job|of the user's\n")
    kept = start(partition="main")
    kept.tend()
    assert describe_jobs(kept.shown) == "job 2 pending (Priority)"
    kept.close(30)
    assert slurm.states() == ["RUNNING", "CANCELLED"]
    assert (slurm.folder / "jobs" / "2").read_text() == f"2|CANCELLED|main|Priority|{folder.name}\n"


def test_jobs_that_cannot_be_cancelled_are_named_and_are_cancelled_later(slurm, start, folder):
    kept = start(jobs=2)
    status = Status.starting(PlanFile(rig.PLAN).plan())
    status.jobs, status.job_folder = list(kept.shown), str(folder)
    slurm.fail("scancel", DOWN)
    kept.close(0)
    until(lambda: not (folder / "key.pem").exists())
    paused = status.stopped("paused", "paused on request")
    assert paused.note.startswith("paused on request\nThe cleanup of SLURM jobs 1, 2 ")
    assert paused.note.endswith(f"scancel --name=brainless-1; rm -r '{folder}'")
    assert (paused.jobs, paused.job_folder) == ([], "")  # so an export holds no path
    slurm.recover()
    until(lambda: not folder.exists())
    assert slurm.states() == ["CANCELLED"] * 2
    assert status.stopped("paused", "paused on request").note == "paused on request"


def test_a_status_from_elsewhere_cannot_have_another_folder_offered_for_removal(tmp_path):
    assert describe_leftovers([], str(tmp_path)) == ""


def test_the_cleanup_outlives_kill_9(slurm, folder):
    code = (
        "import os, pathlib, sys; from brainless_engine.runs.executors.cleanup import Cleanup; "
        "kept = Cleanup(pathlib.Path(sys.argv[1])); kept.expect_jobs(settled=True); os.killpg(0, 9)"
    )
    subprocess.run(["sbatch", folder / "job.sh"], check=True)
    killed = subprocess.run([sys.executable, "-c", code, os.fspath(folder)], start_new_session=True, check=False)
    assert killed.returncode == -signal.SIGKILL
    until(lambda: not folder.exists())
    assert slurm.states() == ["CANCELLED"]


def test_a_long_list_of_jobs_is_cut_short():
    listed = [SlurmJob(id=str(number), state="running") for number in range(100)]
    assert describe_jobs(listed) == "jobs 0, 1, 2, 3, 4, 5, 6, 7 and 92 more running"


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 6)), max_size=12))
def test_only_rounds_in_a_row_without_progress_are_fatal_however_many_workers_each_has(rounds):
    counted, fruitless = Setbacks(), 0
    with pytest.MonkeyPatch.context() as monkeypatch:
        clock = iter(range(1000)).__next__
        monkeypatch.setattr(setbacks, "time", type("Clock", (), {"monotonic": clock}))
        for worked, workers in rounds:
            began = [clock() for _ in range(workers)]
            if worked:
                counted.note_progress()
            fruitless = 0 if worked else fruitless + 1
            verdicts = {counted.is_fatal("job failed", moment) for moment in began}
            assert verdicts == {fruitless >= MOST_IN_A_ROW["job failed"]}


@pytest.mark.parametrize(("seconds_apart", "fatal"), [(60, True), (3600, False)])
def test_running_out_of_memory_is_fatal_despite_progress_unless_it_is_rare(monkeypatch, seconds_apart, fatal):
    now, counted = [0], Setbacks()
    monkeypatch.setattr(setbacks, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    for _ in range(3):
        began = now[0] = now[0] + 1
        counted.note_progress()
        now[0] += seconds_apart
        verdict = counted.is_fatal("memory", began)
    assert verdict == fatal
