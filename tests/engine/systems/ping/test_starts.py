"""Trainings that start from other weights, or change only some."""

import io
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest

from brainless_engine import api
from brainless_engine.analysis import tables
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.verify import verify
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs.record import archive
from brainless_engine.systems.ping.block import training_of
from tests.engine.systems.ping.small import arrays
from tests.support import finished

BARE = 'name = "bare"\npartition = "ping-readout-v1"\n[models.ping]\n[tasks.mnist]\n'
TINY = "e_cells=20", "duration=30", "epochs=2", "batch=10", "blocks=2", "trials=5", "block_digits=5", "input_weight=6"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("starts")
    np.savez(folder / "digits.npz", **arrays(train=40))
    (folder / "bare.toml").write_text(BARE)
    return folder


def ran(folder, plan, *overrides):
    return finished(plan, folder / "runs", *TINY, f"data={folder / 'digits.npz'}", *overrides)


def checked(folder, *overrides):
    return api.check(PlanFile(BARE, overrides=[*TINY, f"data={folder / 'digits.npz'}", *overrides]))


def weights(record, block, condition="default"):
    plan = record.plan()
    (cell,) = (cell for cell in plan.cells if cell.condition == condition)
    with np.load(io.BytesIO(record.prepared(cell, block)[training_of(cell, plan.seeds, block).file])) as saved:
        return saved["w_in"], saved["w_out"]


@pytest.fixture(scope="module")
def first(folder):
    return ran(folder, "ping-readout")


def test_a_new_readout_keeps_the_input_weights_of_its_blocks_pretraining(first):
    assert len(list(first.path.glob("trainings/*"))) == 2 * 2
    for block in range(2):
        old, new = (weights(first, block, name) for name in ("old_readout", "new_readout"))
        np.testing.assert_array_equal(new[0], old[0])
        assert (new[1] != old[1]).any()
    assert (weights(first, 0, "new_readout")[0] != new[0]).any()


def test_a_run_and_a_file_start_a_training_as_a_pretraining_does(folder, first):
    old = [weights(first, block, "without_loop") for block in range(2)]
    np.savez(folder / "stack.npz", W_in=[each[0] for each in old], w_out=np.array([each[1] for each in old], float))
    (further,) = (cell.values for cell in first.plan().cells if cell.condition == "new_readout")
    same = "train_weights=readout", "train_strength=1", f"learning_rate={further['learning_rate']}"
    for start in ([f"start={first.path}", "start_condition=without_loop"], [f"start={folder / 'stack.npz'}"]):
        later = ran(folder, str(folder / "bare.toml"), *same, *start)
        for block in range(2):
            np.testing.assert_array_equal(weights(later, block)[1], weights(first, block, "new_readout")[1])


def test_untouched_weights_give_the_earlier_trials_and_the_record_needs_the_run_no_more(folder, first):
    copy = shutil.copytree(first.path, folder / "private" / first.id)
    start = f"start={copy}", "start_condition=old_readout", "train_weights=none"
    later = ran(folder, str(folder / "bare.toml"), *start)
    shutil.rmtree(copy)
    columns = ["block", "trial", "digit", "answer", "e_rate"]
    expected = tables.trials(first).query("condition == 'without_loop'")[columns].reset_index(drop=True)
    pd.testing.assert_frame_equal(tables.trials(later)[columns], expected)
    assert later.plan().analyses["training"].make(Evidence(Results(later))).frame.empty
    exported = api.Run(later).export(folder / "public.zip")
    with zipfile.ZipFile(exported) as content:
        assert not [name for name in content.namelist() if str(folder).encode() in content.read(name)]
    assert [check for check in verify(archive.unpack(exported, folder / "private"), None, 1) if check.faults] == []


def test_a_matrix_that_the_file_lacks_is_drawn_and_only_the_chosen_one_is_trained(folder):
    w_out = np.random.default_rng(0).random((20, 10), np.float32)
    np.savez(folder / "readout.npz", w_out=w_out)
    plan, start = str(folder / "bare.toml"), f"start={folder / 'readout.npz'}"
    drawn = weights(ran(folder, plan, "trainings=shared", "train_weights=none"), 0)
    trained = weights(ran(folder, plan, "trainings=shared", "train_weights=input", start), 0)
    np.testing.assert_array_equal(trained[1], w_out)
    assert 0 < np.abs(trained[0] - drawn[0]).max() < 0.01  # eight steps of Adam


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"w": np.ones((784, 20))}, "no array w_in"),
        ({"w_in": np.ones(3)}, r"shape \(3,\)"),
        ({"w_in": np.ones((2, 20, 784))}, "is 20 × 784, and must be .pixel, E cell.. The data has 784 pixels"),
        ({"w_out": np.ones((2, 20, 3))}, "is 20 × 3, .* 10 classes, and e_cells is 20"),
        ({"w_out": np.ones((20, 10))}, "weights for 1 of the 2 blocks"),
        ({"w_out": np.ones((2, 20, 10)), "w_in": np.ones((784, 20))}, "hold 2 and 1 networks"),
        ({"w_out": -np.ones((20, 10))}, "cannot be below 0"),
        ({"w_out": np.full((20, 10), np.nan)}, "finite"),
        ({"w_out": np.full((20, 10), 1e300)}, "the limit is"),
        ({"w_out": np.array([{}])}, "never loaded"),
    ],
)
def test_a_wrong_file_is_refused_by_its_cause(folder, tmp_path, given, words):
    np.savez(tmp_path / "w.npz", **given)
    with pytest.raises(BrainlessError, match=words):
        checked(folder, f"start={tmp_path / 'w.npz'}")


def test_a_run_is_refused_if_it_is_ambiguous_or_has_seen_the_scoring_digits(folder, first, tmp_path):
    given, start = arrays(train=40), (f"start={first.path}", "start_condition=new_readout")
    np.savez(
        tmp_path / "swapped.npz",
        **{
            f"{a}_{kind}": given[f"{b}_{kind}"]
            for a, b in (("train", "test"), ("test", "train"))
            for kind in ("images", "labels")
        },
    )
    assert f"w_in and w_out start from {first.id}: 2 of its 2" in checked(folder, *start).data[0]
    cases = {
        start[:1]: "2 trainings in each block. Set start_condition",
        (start[0], "start_condition=other"): "has no condition other",
        (*start, "blocks=3"): "weights for 2 of the 3 blocks",
        (*start, f"data={tmp_path / 'swapped.npz'}"): "learned from 40 of the digits that this run scores on",
        ("start=latest",): "neither the folder of a run nor the id of one",
        ("ei_strength=1", "loop_at=30"): "before the trial's end",
        ("ei_strength=1", "loop_at=10", "loop_until=10"): "after loop_at",
    }
    for overrides, words in cases.items():
        with pytest.raises(BrainlessError, match=words):
            checked(folder, *overrides)
