"""A plug-in task with more than two effectors, an array in its world and noise in its senses."""

import numpy as np
import pytest
from scipy.stats import kstest

from brainless_console.app.replay.animation import Moment
from brainless_console.render.canvas import Canvas
from brainless_console.systems.closed_loop.replay import REPLAY
from brainless_engine import plugins
from brainless_engine.analysis.replay import Replay
from brainless_engine.errors import BrainlessError
from brainless_engine.runs.local_files import fitted
from brainless_engine.systems.closed_loop import null
from brainless_engine.systems.closed_loop.tasks import TASKS
from tests.engine.plugins import tutorial
from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of, prepared, rows

TASK = """import numpy as np
from brainless_engine.plugins import Task, ticks
def draw(rng, settings): return rng.random(6)
def start(world, draws): world.food[:] = draws.reshape(2, 3)
def sense(world, frame, receptors, noise):
    for patch in range(3):
        receptors[patch] = 3 * world.food[0, patch] + noise[patch]
def act(world, effectors, draws):
    for patch in range(3):
        world.eaten += effectors[patch] * world.food[1, patch]
        world.food[0, patch] += 0.01 * draws[-1] - 0.02 * effectors[patch]
def score(world): return world.eaten / world.ticks
given = {{}}
{}
USUAL = dict(name="forage", help="Eat", parameters=[ticks(40)], receptors=3, effectors=3, frames=2, noise=3, best=6)
USUAL |= dict(state=["eaten"], arrays=dict(food=(2, 3)), score_help="s", draw=draw, start=start, sense=sense, act=act)
FORAGE = Task(**USUAL | dict(score=score) | given)
"""
EMPTY = "def start(world, draws): pass\ndef act(world, effectors, draws): pass\n"  # which are quicker to compile
SENSE = "def sense(world, frame, receptors, noise):\n    "


def load(folder, change=""):
    (folder / "forage.py").write_text(TASK.format(change))
    plugins.load(folder / "forage.py")


def plain(plan, trial):
    """The score, and the food after each tick."""
    settings, rng = plan.cells[0].settings, reference.stream(*plan.seeds, "world", "paired-worlds", "forage", 0, trial)
    normals = reference.split_mix_normals(int(rng.bit_generator.jumped().random_raw()) >> 11)
    wiring, draws = plan.system.wiring(plan.cells[0], 0, plan.seeds), rng.random(6)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reference, "wire", lambda *_: (*wiring[:4], np.ones(64)))
        next(network := reference.falandays(None, settings, 3, None))
    foods, eaten = [draws.reshape(2, 3)], 0.0
    for _ in range(40):
        sensed = (3 * foods[-1][0] + np.fromiter(normals, float, 3) for _ in range(2))
        effectors = sum(network.send((each, True, True, 1)).spikes @ wiring.outputs / 6 for each in sensed)
        eaten += effectors @ foods[-1][1]
        foods.append(foods[-1] + [0.01 * draws[-1] - 0.02 * effectors, np.zeros(3)])
    return eaten / 40, foods


def test_its_trials_replay_and_null_are_those_of_plain_numpy(tmp_path):
    load(tmp_path)
    plan = plan_of("forage")
    scores = rows(plan, [0], 10)["raw"].ravel()
    np.testing.assert_allclose(scores, [plain(plan, trial)[0] for trial in range(10)], rtol=1e-12)
    assert len(set(scores)) == 10
    arrays = plan.system.replay(
        plan.cells[0], {"block": 0, "trial": 9, "ticks": 40}, plan.seeds, {}, lambda share: None
    )
    np.testing.assert_allclose(arrays["world_food"], plain(plan, 9)[1], atol=1e-12)
    assert (arrays["raw"], arrays["effectors"].shape) == (scores[9], (40, 3))
    animation = REPLAY(Replay(plan.cells[0], 0, 9, arrays, "", []))
    for panel, label in {"world": "food[1, 2]", "effectors": "e3", "ports": "e3", "inputs": "e3"}.items():
        animation.draw(panel, canvas := Canvas(60, 20), Moment(30), [animation])
        assert label in str(canvas)
    # One effector at random eats food that is uniform from 0 to 1.
    assert null.calibrate(plan.system.preparation(plan.cells[0])).null_mean == pytest.approx(0.5, abs=0.02)


def test_its_noise_is_standard_normal_and_new_in_each_frame(tmp_path):
    load(tmp_path, EMPTY + SENSE + "for place in range(3): receptors[place] = noise[place]")
    cell = plan_of("forage").cells[0]
    task, seen = TASKS[cell.task_kind], np.zeros((1000, 2, 3))
    task.start(world := task.worlds([cell.settings])[0], task.draw(np.random.default_rng(1), cell.settings))
    for tick, frame in np.ndindex(1000, 2):
        world.tick = tick
        task.sense(world, frame, seen[tick, frame])
    assert kstest(seen.ravel(), "norm").pvalue > 0.001
    assert abs(np.corrcoef(seen.reshape(500, -1).T) - np.eye(12)).max() < 0.2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (SENSE + "world.food[0, 0] = 1.0", "line 17: sense may not change the world"),
        (SENSE + "world.food[0][0] = 7.0", "may not change the world's arrays"),
        (SENSE + "noise[0] = 1.0", "line 17: this array can only be read"),
        ("def start(world, draws): world.food[2, 0] = 1.0", "index 2 is outside food, which has 0 to 1"),
        ("def start(world, draws): world.food[0, 0] = np.nan", "array becomes nan"),
        ("def start(world, draws): world.food = world.food", r"write world.food\[:\]"),
        ("def act(world, e1, e2, draws): pass", r"act must be a function of \(world, effectors, draws\)"),
        ("def sense(world, frame, receptors): pass", r"function of \(world, frame, receptors, noise\)"),
        ("given = dict(null=lambda draw: (draw, 0.0))", "null must return a tuple of 3 floats"),
        ("given = dict(arrays=dict(food=(99, 99)))", "the limit is 4,096"),
        ("given = dict(arrays=dict(eaten=2))", "the name 'eaten' is taken"),
        ("given = dict(effectors=1)", "effectors"),
    ],
)
def test_a_mistake_is_named(tmp_path, change, message):
    with pytest.raises(BrainlessError, match=message):
        load(tmp_path, EMPTY + change)


def test_a_plugin_model_takes_a_files_wiring_with_all_the_effectors(tmp_path):
    load(tmp_path, EMPTY + SENSE + "pass")
    (tmp_path / "hebb.py").write_text(tutorial.MODEL)
    plugins.load(tmp_path / "hebb.py")
    np.savez(path := tmp_path / "net.npz", weights=[[0, 2, 0], [0, 0, 3], [4, 0, 0]], inhibitory=[0, 0, 1])
    plan = fitted(plan_of("forage", model="hebb", wiring=str(path), effector_nodes="2; 1; 0"))
    wiring = plan.system.wiring(plan.cells[0], 0, plan.seeds, prepared=prepared(plan.system, plan.cells))
    assert wiring.weights.tolist() == [[0, 2, 0], [0, 0, -3], [4, 0, 0]]
    assert wiring.outputs.argmax(axis=0).tolist() == [2, 1, 0]
