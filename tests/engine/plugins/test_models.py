"""The tutorial's model in the loop's lanes, against NumPy for one trial."""

import numpy as np
import pytest

from brainless_engine import plugins
from brainless_engine.errors import BrainlessError
from tests.engine.plugins import tutorial
from tests.engine.systems import direct, reference

# With noise, and a parameter that can make its state overflow.
MODEL = tutorial.MODEL.replace("+ sensory[node]", "+ sensory[node] + net.noise[node] - net.drain * 1e308")
MODEL = MODEL.replace("parameters=[", "noisy=True, parameters=[Parameter('drain', 0.0, 'Ruins it', 0, 1),")
PERTURBED = {"lesion_at": 5, "lesion_until": 25, "swap_at": 3, "sensor_loss_at": 15, "sensor_noise": 0.5}
CONDITIONS = (
    {"samples": 1},
    {"adapt_weights": False, "rate": 0.1, "scale": 0.5},
    {"freeze_plasticity_at": 20, "retained": 0.5, "cue_ticks": 30, **PERTURBED},
    {"drain": 1},
)


def plain(plan, cell, trial):
    """The delayed cue's score, and the final targets and weights."""
    values, system = cell.values, plan.system
    mask, weights, inputs, outputs, *_ = system.wiring(cell, 0, plan.seeds)
    _, cue, delay = system.draws(cell, 0, trial, plan.seeds).astype(int)
    noise = plan.seeds.generator("drive", system.streams(cell, 0, trial)["drive"])
    weights, targets, membrane, spikes = weights * values["scale"], np.full(24, 2.0), np.zeros(24), np.zeros(24)
    votes, asked = np.zeros(2), values["cue_ticks"] + delay
    lesion, loss, hiss = (
        reference.stream(*plan.seeds, name, values["mechanism_key"], "delayed_cue", 0, trial)
        for name in ("lesion", "sensor-loss", "sensor-noise")
    )
    whole, kept = reference.spared(lesion, 24, 0.25), reference.spared(loss, 3, 0.5)
    normals = reference.split_mix_normals(int(hiss.bit_generator.random_raw()))
    for tick in range(asked + 8):
        lesioned, lost, swapped = (
            reference.in_force(values, name, tick + 1) for name in ("lesion", "sensor_loss", "swap")
        )
        receptors = np.eye(3)[cue - 1] * (tick < values["cue_ticks"]) + np.eye(3)[2] * (tick >= asked)
        sensory = inputs @ ((receptors + values["sensor_noise"] * np.fromiter(normals, float, 3)) * (kept | (not lost)))
        level = values["retained"] * membrane + sensory + noise.standard_normal(24) + weights @ spikes
        previous, spikes = spikes, 1.0 * (level >= targets)
        membrane, spikes = level * (1 - spikes), spikes * (whole | (not lesioned))
        if not 0 < values["freeze_plasticity_at"] <= tick + 1:
            weights = weights + values["adapt_weights"] * values["rate"] * mask * spikes[:, None] * (previous - weights)
            targets = targets + values["rate"] * (spikes - 0.1)
        votes += (tick >= asked) * spikes @ outputs[:, :: -1 if swapped else 1]
    return float(cue == 1 + (votes[1] > votes[0])), targets, weights[mask]


@pytest.fixture
def _loaded(tmp_path):
    (tmp_path / "hebb.py").write_text(MODEL)
    assert plugins.load(tmp_path / "hebb.py") == ("hebb",)


@pytest.mark.usefixtures("_loaded")
def test_trials_of_unequal_length_share_lanes_and_match_numpy():
    plan = direct.plan_of("delayed_cue", CONDITIONS, "hebb", nodes=24)
    rows = direct.rows(plan, [0], 5)
    for cell in plan.cells[:3]:
        assert rows["raw"][0, cell.id].tolist() == [plain(plan, cell, trial)[0] for trial in range(5)]
        row = {"block": 0, "trial": 4, "ticks": rows["ticks"][0, cell.id, 4]}
        arrays = plan.system.replay(cell, row, plan.seeds, {}, lambda share: None)
        _, targets, weights = plain(plan, cell, 4)
        np.testing.assert_allclose(arrays["targets"][-1], targets)
        np.testing.assert_allclose(arrays["weights"][-1], weights)
    longest = int(rows["ticks"][0, 0].argmax())
    assert rows["mean_target"][0, 0, longest] == pytest.approx([plain(plan, plan.cells[0], longest)[1].mean()])
    assert all("overflowed" in error for error in rows["error"][0, 3])


@pytest.mark.usefixtures("_loaded")
def test_it_is_paired_with_falandays():
    ours, theirs = (direct.plan_of("pong", model=model) for model in ("hebb", "falandays"))
    wirings = (plan.system.wiring(plan.cells[0], 3, plan.seeds) for plan in (ours, theirs))
    np.testing.assert_equal(*wirings)


def test_a_rule_that_a_model_lacks_cannot_be_frozen(tmp_path):
    text = 'from brainless_engine.plugins import Model\nM = Model(name="hebb", help="x", step=lambda n, s, p, o: None)'
    (tmp_path / "hebb.py").write_text(text)
    plugins.load(tmp_path / "hebb.py")
    for setting in ({"adapt_weights": False}, {"freeze_weights_at": 5}):
        with pytest.raises(BrainlessError, match="has an effect in no cell"):
            direct.plan_of("pong", [setting], "hebb")


@pytest.mark.usefixtures("_loaded")
def test_each_borrowed_parameter_of_the_wiring_can_be_varied():
    changes = {"ports": "bernoulli", "link_probability": 0.3, "input_weight": 1.0, "weight_init": "legacy_normal"}
    conditions = [{}, *({name: value} for name, value in changes.items())]
    ours, theirs = (direct.plan_of("tracking", conditions, model) for model in ("hebb", "falandays"))
    for pair in zip(ours.cells, theirs.cells, strict=True):
        np.testing.assert_equal(*(ours.system.wiring(cell, 0, ours.seeds) for cell in pair))
