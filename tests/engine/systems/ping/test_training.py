import numpy as np
import pytest

from brainless_engine.plan.files import PlanFile
from brainless_engine.systems import progress_curves
from brainless_engine.systems.ping import digits, training
from brainless_engine.systems.preparations import Job
from brainless_engine.systems.registry import defaults
from brainless_engine.systems.seeds import Seeds
from tests.engine.systems.ping.small import SMALL, arrays

SEEDS = Seeds(0, "test")
QUICK = {"train_rate": 200.0, "epochs": 4, "batch": 12, "learning_rate": 0.004, "train_strength": 0.3}


def job(folder, given=None, threads=1, **changes):
    np.savez(folder / "d.npz", **(given or arrays()))
    settings = {**defaults("ping", "mnist"), **SMALL, **QUICK, "data": str(folder / "d.npz"), **changes}
    preparation = training.preparation(settings, SEEDS, None)
    (needed,) = preparation.needs
    return preparation, Job({needed.file: digits.prepare(needed.signature)}, threads, folder / "checkpoint")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return training.prepare(*job(tmp_path_factory.mktemp("whole"), recipe="full"))


def test_training_learns_and_keeps_its_best_epoch(whole, tmp_path):
    made = training.load(whole)
    assert (np.diff(made.metrics[:, 0]) < 0).all()
    assert made.validation.max() > 0.8
    assert made.kept == made.validation.argmax() + 1 < 4
    stopped = training.load(training.prepare(*job(tmp_path, recipe="full", epochs=made.kept)))
    np.testing.assert_array_equal(made.weights[0], stopped.weights[0])
    assert min(each.min() for each in made.weights.matrices()) == 0


def test_threads_and_scoring_digits_change_no_bit(whole, tmp_path):
    other = arrays(test=30) | {"test_labels": np.zeros(30, np.uint8)}
    assert training.prepare(*job(tmp_path, other, threads=3, recipe="full")) == whole


@pytest.mark.parametrize("damaged", [False, True])
def test_an_interrupted_training_goes_on_to_the_same_bits(whole, tmp_path, monkeypatch, damaged):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    shares, (preparation, work) = [], job(tmp_path, recipe="full")

    def report(label, share, **series):
        shares.append(share)
        assert list(series) == ["epoch", "loss", "accuracy", "e_rate"]
        if len(shares) == 17:
            raise KeyboardInterrupt

    monkeypatch.setattr(progress_curves, "report", report)
    with pytest.raises(KeyboardInterrupt):
        training.prepare(preparation, work)
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 60)
    if damaged:
        work.checkpoint.write_bytes(work.checkpoint.read_bytes()[:-100])
    assert training.prepare(preparation, work) == whole
    assert shares[17] == (1 if damaged else 17) / 28


def test_the_recipes_have_their_stated_lengths():
    short, full = ({"recipe": name, "batch": 0, "epochs": 0} for name in ("short", "full"))
    assert [training.schedule(short, count) for count in (5600, 4000, 60_000)] == [(32, 6), (32, 8), (32, 1)]
    assert training.schedule(full, 5600) == (256, 50)


@pytest.mark.parametrize(
    ("overrides", "count"),
    [
        ([], 1),
        (["sweep.tau_gaba=[6, 9]", "sweep.input_rate=[10, 25]", "sweep.block_digits=[5, 6]"], 1),
        (["sweep.tau_gaba=[6, 9]", "train_strength=1"], 2),
        (["sweep.e_refractory=[12, 30]"], 2),
        (["sweep.e_refractory=[12, 30]", "retrain=false"], 1),
    ],
)
def test_cells_that_differ_only_in_their_trials_share_a_training(overrides, count):
    all_preparations = PlanFile.open("ping-loop", ["blocks=3", *overrides]).plan().all_preparations
    assert sorted(each.kind for _, each in all_preparations.values()) == ["digit"] + ["training"] * 3 * count
