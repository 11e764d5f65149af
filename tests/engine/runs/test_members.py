"""How a run meets Dask's workers. Scheduler and workers live in this process, on loopback."""

import socket
import threading
import time
from concurrent.futures import wait

import pytest

from brainless_engine.errors import BrainlessError
from brainless_engine.runs import executors
from brainless_engine.runs.options import Options
from brainless_engine.systems import progress_curves
from tests.support import until

distributed = pytest.importorskip("distributed")

from brainless_engine.runs.executors import cluster, members  # noqa: E402

RELEASE = threading.Event()
LOCAL = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "processes": False}


def hold(share):
    """Work that reports how far it is, and does not finish."""
    progress_curves.report("training", share, step=[0])
    RELEASE.wait(60)


@pytest.fixture
def dask(monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "ROSTER_SECONDS", 0.02)
    monkeypatch.setattr(members, "GRACE_SECONDS", 0.1)
    monkeypatch.setattr(members, "FULL_SECONDS", 0.1)
    settings = {"temporary-directory": str(tmp_path), "distributed.worker.profile.enabled": False}
    RELEASE.clear()
    with (
        pytest.importorskip("dask").config.set(settings),
        distributed.LocalCluster(
            n_workers=0,
            threads_per_worker=1,
            memory_limit=0,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address="127.0.0.1:0",
            **LOCAL,
        ) as made,
    ):
        yield made
        RELEASE.set()


@pytest.fixture
def workers(dask):
    with executors.workers(Options(scheduler=dask.scheduler_address), None) as hired:
        yield hired


def join(dask, **options):
    async def start():
        pages = {"dashboard_address": "127.0.0.1:0"}
        return await distributed.Worker(dask.scheduler_address, **{"nthreads": 1, **pages, **options})

    return dask.sync(start)


def leave(dask, worker):
    dask.sync(worker.close, executor_wait=False)


def failure(workers):
    with pytest.raises(BrainlessError) as caught:
        until(lambda: not workers.roster())
    return str(caught.value)


def test_an_adaptive_cluster_grows_from_nothing_with_the_work_that_is_left_and_shrinks_again(dask):
    dask.adapt(minimum=0, maximum=3, interval="20ms", wait_count=25)
    with executors.workers(Options(scheduler=dask.scheduler_address), None) as workers:
        until(lambda: workers.roster().size)
        until(lambda: workers.roster(seconds_left=3600).size == 3)
    until(lambda: not dask.scheduler.workers)
    assert not dask.scheduler.tasks


def test_a_worker_that_cannot_be_called_back_is_named_and_holds_up_no_other(dask, workers, caplog, monkeypatch):
    caplog.set_level("INFO", "supervisor")
    dask.scheduler.rpc.timeout = 0.2
    good = join(dask, host="127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        hidden = join(dask, host="127.0.0.1", contact_address=address)
        until(lambda: f"worker {address} is refused: the scheduler cannot connect to it" in caplog.text)
        until(lambda: workers.roster().size == 1)
        assert workers.executor.submit(abs, -2).result(60) == 2
        leave(dask, good)
        assert f"every worker was refused; {address} because the scheduler cannot connect" in failure(workers)
        leave(dask, hidden)


def test_a_worker_that_dask_pauses_for_good_gives_its_work_back_and_alone_is_out_of_memory(dask, workers):
    full, other = (join(dask, host="127.0.0.1", memory_limit="1TB") for _ in range(2))
    until(lambda: workers.roster().size == 2)
    futures = [workers.executor.submit(time.sleep, 0.3) for _ in range(12)]
    until(lambda: len(full.state.tasks) > 1)
    full.memory_manager.memory_limit = 1000
    until(lambda: all(future.done() for future in futures) and workers.roster().size == 1)
    assert not any(future.exception() for future in wait(futures, 0).done if not future.cancelled())
    leave(dask, other)
    note = failure(workers)
    assert note.startswith("out of memory")
    assert "--memory-limit" in note
    leave(dask, full)


def test_a_task_that_dask_gives_up_while_its_result_is_fetched_is_handed_back(dask, workers):
    """Its first worker leaves between finishing and delivering it, and its second dies under it."""
    three = [join(dask, host="127.0.0.1") for _ in range(3)]
    until(lambda: workers.roster().size == 3)
    dask.scheduler.allowed_failures, usual = 0, dask.scheduler.handlers["gather"]

    async def gather(keys):
        RELEASE.clear()
        await next(worker for worker in three if keys[0] in worker.data).close(executor_wait=False)
        return await usual(keys)

    dask.scheduler.handlers["gather"] = gather
    RELEASE.set()
    future = workers.executor.submit(hold, 0.1)
    until(lambda: not RELEASE.is_set() and len(dask.scheduler.workers) == 2 and len(workers.reports) == 2)
    second = until(lambda: next((each for each in dask.scheduler.workers.values() if each.processing), None))
    dask.sync(dask.scheduler.remove_worker, second.address, stimulus_id="death", close=False)
    until(future.done)
    assert future.cancelled()
    for worker in three:
        leave(dask, worker)


def test_workers_that_their_nanny_kills_for_memory_stop_the_run(dask, workers):
    worker = join(dask, host="127.0.0.1")
    until(lambda: workers.roster().size)
    for pid in (1, 2, 3):  # the later two never join
        event = {"worker": worker.address, "pid": pid, "rss": 290e6}
        dask.loop.add_callback(dask.scheduler.log_event, "worker-restart-memory", event)
    assert "out of memory: a worker was killed as it reached 290 MB" in failure(workers)
    leave(dask, worker)


@pytest.mark.parametrize("checkpoint", [False, True])
def test_work_that_outlasts_every_worker_stops_the_run_unless_it_has_a_checkpoint(dask, workers, checkpoint):
    def one_life(share):
        worker = join(dask, host="127.0.0.1")
        until(lambda: workers.roster().size)
        future = workers.executor.submit(hold, share)
        until(lambda: workers.reports).clear()
        leave(dask, worker)
        return future

    for life in range(1, 5):
        until(one_life(life / 10 if checkpoint else 0.1).cancelled)
    last = one_life(0.5 if checkpoint else 0.1)
    if checkpoint:
        until(last.cancelled)
        assert workers.roster().size == 0
    else:
        assert failure(workers).startswith("4 workers in a row died before any work was finished")
