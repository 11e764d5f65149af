"""Whole runs of small networks."""

import numpy as np
import pytest

from brainless_engine.runs import schedule
from brainless_engine.systems.ping.system import Ping
from tests.engine.systems.ping.small import arrays
from tests.support import finished

TINY = "e_cells=8", "i_cells=4", "duration=20", "epochs=1", "trials=2", "block_digits=2", "sweep.ei_strength=[0,1]"


@pytest.fixture
def data(tmp_path):
    np.savez(tmp_path / "digits.npz", **arrays(train=20))
    return f"data={tmp_path / 'digits.npz'}"


@pytest.mark.parametrize(("workers", "trained"), [(1, [1, 2, 3, 4, 5]), (2, [1, 3, 3, 5, 5])])
def test_a_block_is_run_without_waiting_for_later_trainings(data, tmp_path, monkeypatch, workers, trained):
    monkeypatch.setattr(schedule, "SLOW", 0)
    made, run = {}, Ping.run

    def counting(self, cells, blocks, *others):
        made.update(dict.fromkeys(blocks, len(list(tmp_path.glob("runs/*/trainings/*.npz")))))
        return run(self, cells, blocks, *others)

    monkeypatch.setattr(Ping, "run", counting)
    finished("ping-loop", tmp_path / "runs", *TINY, data, "trainings=per_block", workers=workers)
    assert [made[block] for block in range(5)] == trained
