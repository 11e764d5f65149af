import pytest

from brainless_engine.runs import control, queue
from brainless_engine.runs.options import Options
from tests.engine.runs import rig
from tests.support import stopped, until


def claim(run, cores, workers):
    return queue.CoreRequest(run=run, cores=cores, workers=workers)


@pytest.mark.parametrize(
    ("earlier", "mine", "behind"),
    [
        ([], ({0, 1}, 2), ""),
        ([({0, 1}, 1)], ({0, 1}, 1), ""),
        ([({0, 1}, 2)], ({0, 1}, 1), "a"),
        ([({0, 1}, 1), ({0, 1}, 2)], ({0, 1}, 1), "ab"),
        ([({0}, 1)], ({1}, 1), ""),
        ([({0}, 1)], ({0, 1}, 1), ""),
        ([({0, 1, 2, 3}, 4)], ({0}, 1), "a"),
        ([({0, 1, 2, 3}, 3)], ({0}, 1), ""),
        ([({0, 1, 2, 3}, 1), ({0}, 1)], ({0}, 1), "b"),
    ],
)
def test_runs_wait_only_where_their_workers_do_not_fit(earlier, mine, behind):
    claims = [claim(run, *each) for run, each in zip("abc", earlier, strict=False)]
    assert "".join(each.run for each in queue.runs_in_the_way(claim("me", *mine), claims)) == behind


def test_runs_go_in_order_and_neither_a_paused_nor_a_dead_one_blocks(runs, customise):
    customise(rig.SLOW.format(seconds=3600))
    first, second, third = (control.launch(rig.plan(), runs) for _ in range(3))
    until(lambda: second.status().note.endswith(f"behind {first.id}"))
    until(lambda: third.status().note.endswith(f"behind {first.id} and 1 more"))
    until(lambda: first.status().state == "running")
    assert second.status().state == third.status().state == "queued"
    control.pause(second)
    assert stopped(second).state == "paused"
    until(lambda: third.status().note.endswith(f"behind {first.id}"))
    rig.kill(first)
    until(lambda: third.status().state == "running")


def test_each_state_folder_has_its_own_queue(monkeypatch, tmp_path):
    with queue.ticket("a", Options(workers=1024)) as first, queue.ticket("b", Options()) as second:
        assert queue.waiting_reason(first.path) is None
        assert "behind a" in queue.waiting_reason(second.path)
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other"))
        with queue.ticket("c", Options()) as third:
            assert queue.waiting_reason(third.path) is None


def test_a_state_folder_that_cannot_be_made_stops_no_run(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    with queue.ticket("a", Options()) as ticket:
        assert ticket is None
