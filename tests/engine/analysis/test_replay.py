import json
import math

import numpy as np
import pytest

from brainless_engine import environment
from brainless_engine.analysis import tables
from brainless_engine.analysis.replay import replay
from brainless_engine.analysis.twins import twins
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.picking import cells_at, picked_levels
from brainless_engine.runs.outputs import destination
from brainless_engine.runs.record import layout
from tests.replaying import FAILING, FOUR, altered, cell_at
from tests.support import finished


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    return finished(FOUR, tmp_path_factory.mktemp("runs"))


def test_every_trial_of_every_task_replays_to_its_recorded_score(four):
    for cell in four.plan().cells:
        rows = tables.trials(four, cell.id)
        assert len(rows) == 4
        for row in rows.itertuples():
            found = replay(four, cell, row.block, row.trial)
            assert (found.score, found.recorded, found.matches) == (row.raw, row.raw, True)
            assert len(found.arrays["effectors"]) == row.ticks


def test_a_failed_trial_fails_again(runs):
    record = finished(FAILING, runs)
    found = replay(record, record.plan().cells[0], 0, 0)
    assert math.isnan(found.score)
    assert found.matches
    assert "fails, as the recorded trial did: the network's state overflowed" in found.verdict
    assert np.isfinite(found.arrays["weights"]).all(axis=1)[[0, -1]].tolist() == [True, False]


def test_a_difference_names_both_environments(four, tmp_path, monkeypatch):
    record = altered(four, tmp_path, seed=1)
    here = environment.versions()
    monkeypatch.setattr(environment, "versions", lambda: here | {"numpy": "99.0"})
    found = replay(record, cell_at(record, "tracking"), 0, 0)
    headline, recorded, replayed = found.verdict.splitlines()
    assert not found.matches
    assert f"gives {found.score!r}, and the record has {float(tables.trials(four).raw[0])!r}" in headline
    assert f"numpy {np.__version__}," in recorded
    assert "numpy 99.0," in replayed


def test_changed_dynamics_are_refused_only_where_they_are_used(four, monkeypatch):
    stored = four.stored_plan().dynamics
    monkeypatch.setattr(layout, "dynamics", lambda plan: stored | {"pong": 99})
    with pytest.raises(BrainlessError, match="of pong, and this installation has version 99"):
        replay(four, cell_at(four, "pong"), 0, 0)
    assert replay(four, cell_at(four, "tracking"), 0, 0).matches


@pytest.mark.parametrize(("block", "trial", "message"), [(2, 0, "no block 2"), (0, -1, "no trial -1")])
def test_a_place_outside_the_plan(four, block, trial, message):
    with pytest.raises(BrainlessError, match=f"{message}. Allowed: 0 to 1"):
        replay(four, four.plan().cells[0], block, trial)


def test_a_block_that_is_still_to_come(four, tmp_path):
    record = altered(four, tmp_path, blocks=3)
    with pytest.raises(BrainlessError, match=r"block 2 of .* has not been run yet"):
        replay(record, record.plan().cells[0], 2, 0)


def test_saving_keeps_every_array_and_any_file_that_is_there(four, tmp_path):
    found, path = replay(four, cell_at(four, "pong"), 1, 0), destination(tmp_path / "scale-0.3", ".npz")
    assert path.name == "scale-0.3.npz"
    path.write_text("mine")
    with pytest.raises(FileExistsError):
        found.save(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]
    found.save(path, overwrite=True)
    with np.load(path, allow_pickle=False) as saved:
        np.testing.assert_equal(dict(saved), found.arrays)
        assert json.loads(saved["about"].item())["cell"]["task"] == "pong"


def test_levels_are_read_loosely_and_twins_differ_in_one_factor(four):
    plan = four.plan()
    (cell,) = cells_at(plan, picked_levels(plan, {"task": " Pong", "scale": "3e-1", "condition": "both"}))
    assert cell is cell_at(four, "pong", 0.3, "both")
    assert list(twins(plan, cell).items()) == [
        (("condition", "targets"), cell_at(four, "pong", 0.3, "targets")),
        (("scale", 1.0), cell_at(four, "pong", 1.0, "both")),
    ]
