"""The probes, wall avoidance and the tasks' options, against plain NumPy; and the settings that they refuse."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_engine.plan.faults import PlanError
from brainless_engine.systems.closed_loop.tasks import TASKS
from brainless_engine.systems.closed_loop.tasks.probes import PROBES
from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of, rows

SPAN, GAP = st.integers(1, 4), st.integers(0, 5)
LASTING, SHOWN = st.sampled_from(["transient", "persistent", "hidden"]), st.sampled_from(["visible", "hidden"])
TRAIN = {
    "pulse_count": st.sampled_from([10, 20, 50]),
    "evidence_fraction": st.sampled_from([0.2, 0.6, 0.8]),
    "pulse_ticks": SPAN,
}
OPTIONS = {
    "delayed_cue": {"delays": st.lists(GAP, min_size=1, max_size=3, unique=True), "cue_mode": LASTING},
    "recall_interference": {
        "delay": st.integers(32, 40),
        "distractors": st.integers(1, 3),
        "distractor_ticks": st.integers(1, 9),  # wide ones overlap
        "distractor_mode": st.sampled_from(["random", "matched", "opposite", "absent"]),
        "cue_mode": LASTING,
    },
    "delayed_xor": {"gap": GAP, "cue_mode": LASTING},
    "evidence_accumulation": TRAIN | {"input_mode": SHOWN},
    "context_integration": TRAIN
    | {"context_mode": LASTING, "congruency": st.sampled_from(["mixed", "congruent", "conflicting"])},
    "temporal_order": {"gap": GAP, "terminal_ticks": SPAN, "input_mode": SHOWN},
    "reversal_adaptation": {
        "rounds": st.just(48),
        "reversal_range": st.sampled_from([[2, 2], [33, 33], [5, 30]]),
        "feedback_ticks": SPAN,
        "feedback_mode": SHOWN,
    },
}


@pytest.mark.parametrize("name", OPTIONS)
@settings(max_examples=25)
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_a_probe_shows_and_scores_what_its_definition_says(name, data, seed):
    spans = {p.name: SPAN for p in TASKS[name].parameters if p.name in ("cue_ticks", "response_ticks")}
    task, values = TASKS[name], plan_of(name, **data.draw(st.fixed_dictionaries(OPTIONS[name] | spans))).cells[0].values
    expected = reference.WORLDS[name](np.random.default_rng(seed), values)
    draws, world = task.draw(np.random.default_rng(seed), values), task.worlds([values])[0]
    task.start(world, draws)
    assert len(draws) <= task.draw_count(values)
    frames = next(expected)
    for tick, effectors in enumerate(np.random.default_rng(seed).integers(0, 3, (task.most_ticks(values), 2)) / 2, 1):
        task.sense(world, 0, receptors := np.zeros(task.receptors))
        assert receptors.tolist() == frames[0].tolist()
        if task.act(world, *effectors, draws):
            with pytest.raises(StopIteration) as end:
                expected.send(effectors)
            assert end.value.value == (task.score(world), tick)
            return
        frames = expected.send(effectors)
    pytest.fail("it outlasted its longest trial")


@pytest.mark.parametrize(
    ("task", "conditions"),
    [
        ("recall_interference", [{"delay": 50}, {"cue_mode": "persistent"}, {"distractors": 0, "delay": 0}]),
        ("delayed_xor", [{"gap": 0}, {"gap": 9, "scale": 0.5}, {"cue_mode": "hidden"}]),
        ("evidence_accumulation", [{}, {"pulse_ticks": 2}, {"input_gain": 3}]),
        ("context_integration", [{}, {"context_mode": "persistent"}, {"shuffle_at": 3}]),
        ("temporal_order", [{}, {"terminal_ticks": 1}, {"gap": 20}]),
        ("reversal_adaptation", [{"rounds": 48, "reversal_range": [9, 9], "cue_ticks": 2, "feedback_ticks": 1}]),
        ("wall", [{"ticks": 250}, {"ticks": 250, "adapt_weights": False}, {"ticks": 40, "input_gain": 0.17}]),
        ("pong", [{"ticks": 420, "sensory_gain": 2.5}]),
        ("cartpole", [{"initial_ranges": [1, 1, -0.5, 0, 0, 0, 0.1, 0.3]}]),
        (
            "tracking",
            [
                {"ticks": 60} | each
                for each in (
                    {"randomize_start": False},
                    {"randomize_start": False, "phi0": 1.2, "direction0": -1},
                    {"theta0": 7.0, "sensory_gain": 0.6},
                    {"phi0": [-0.5], "direction0": 1},
                    {"eye_offset_deg": 17.5, "sensor_offsets_deg": [-150, -40.5, -3, 0, 22, 90], "sensory_gain": 4},
                )
            ],
        ),
    ],
)
def test_trials_on_the_lanes_match_the_reference(task, conditions):
    plan = plan_of(task, conditions, nodes=30)
    found = rows(plan, [2], 4)
    expected = np.array(
        [[reference.trial(task, cell.values, *plan.seeds, 2, trial) for trial in range(4)] for cell in plan.cells]
    )
    np.testing.assert_allclose(found["raw"][0], expected[..., 0], rtol=0, atol=1e-12)
    np.testing.assert_array_equal(found["ticks"][0], expected[..., 1])


def test_a_probe_ignores_a_models_settings_that_have_the_names_of_other_probes():
    task, values = TASKS["temporal_order"], plan_of("temporal_order").cells[0].values
    mixed = values | {"delays": (9,), "rounds": 3, "pairs": 2, "feedback_ticks": 5}
    assert (task.most_ticks(mixed), task.worlds([mixed])) == (40, task.worlds([values]))


def test_the_probes_share_their_kernels():
    worlds = [task.worlds([plan_of(task.name).cells[0].values]) for task in PROBES]
    assert len({(task.code, world.dtype) for task, world in zip(PROBES, worlds, strict=True)}) == 1


@pytest.mark.parametrize(
    ("task", "given", "message"),
    [
        ("recall_interference", {"delay": 31}, "delay: must be at least 32"),
        ("recall_interference", {"distractors": 7}, "must be at least 36 with distractors = 7"),
        ("recall_interference", {"distractors": 0, "distractor_ticks": 2}, "needs distractors above 0"),
        ("evidence_accumulation", {"evidence_fraction": 0.3}, "whole number above 16 and below 32, not 20.8"),
        ("evidence_accumulation", {"evidence_fraction": 0}, "not 16"),
        ("context_integration", {"evidence_fraction": 1}, "not 32"),
        ("context_integration", {"pulse_ticks": 100_000}, "pulse_ticks: makes a trial of 3,200,016 ticks"),
        ("reversal_adaptation", {"rounds": 78}, "from 2 to rounds - 15 = 63, not .32, 64."),
        ("reversal_adaptation", {"reversal_range": [9, 8]}, "in order"),
        ("reversal_adaptation", {"reversal_range": [8.5, 9]}, "whole"),
        ("reversal_adaptation", {"reversal_range": [8]}, "two"),
        ("cartpole", {"initial_ranges": [0, 1]}, "must be 8 numbers"),
        ("cartpole", {"initial_ranges": [1, 0, 0, 0, 0, 0, 0, 0]}, "the lowest and then the highest"),
        ("tracking", {"theta0": [0, 1]}, "must be one angle"),
    ],
)
def test_settings_that_do_not_fit_are_refused(task, given, message):
    with pytest.raises(PlanError, match=message):
        plan_of(task, **given)


@pytest.mark.parametrize(
    ("task", "released", "change"),
    [
        ("tracking", {"ticks": 2000, "warmup": 0, "stimulus_speed": 1, "turn_rate": 10}, {"randomize_start": False}),
        ("pong", {"ticks": 7200, "warmup": 0}, {"sensory_gain": 2}),
        ("cartpole", {"ticks": 15000}, {"initial_ranges": [0] * 8}),
        ("delayed_cue", {"delays": (8, 32, 128), "cue_ticks": 8, "response_ticks": 8}, {"cue_mode": "hidden"}),
    ],
)
def test_later_options_enter_a_calibration_only_when_changed(task, released, change):
    plan = plan_of(task, [{}, {"controller": "oracle"}, change])
    usual, oracle, changed = (plan.system.preparation(cell).signature["options"] for cell in plan.cells)
    assert usual == oracle == released
    assert changed.keys() - usual.keys() == change.keys()


@pytest.mark.parametrize(
    ("task", "network"),
    [
        ("tracking", {"nodes": 200, "input_weight": 0.75}),
        ("pong", {"nodes": 500, "input_weight": 2.75, "target_rate": 0.1}),
        ("wall", {"nodes": 200, "input_weight": 4}),
    ],
)
def test_a_preset_of_the_paper_is_its_task_with_that_network(task, network):
    named, spelt = plan_of(f"{task}_2024", ticks=400), plan_of(task, ticks=400, **network)
    assert named.cells[0].values == spelt.cells[0].values
    np.testing.assert_array_equal(rows(named, [0], 5)["raw"], rows(spelt, [0], 5)["raw"])  # 5 need no narrow kernel
