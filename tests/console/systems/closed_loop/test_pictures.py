"""The worlds' pictures, against what the reference says that a trial showed."""

import numpy as np
import pytest

from brainless_console.app.replay.animation import Moment
from brainless_console.render.canvas import Canvas
from brainless_console.systems.closed_loop.probes import PICTURES
from brainless_console.systems.closed_loop.replay import REPLAY
from brainless_engine.analysis.replay import Replay
from brainless_engine.systems.closed_loop.tasks import PAPER, PROBES, TASKS
from tests.engine.systems import reference, reference_probes
from tests.engine.systems.direct import plan_of, rows


def view_of(task, **settings):
    plan = plan_of(task, **settings)
    arrays = plan.system.replay(plan.cells[0], {"block": 0, "trial": 1, "ticks": 1}, plan.seeds, {}, lambda share: None)
    assert arrays["raw"] == rows(plan, [0], 2)["raw"][0, 0, 1]
    return REPLAY(Replay(plan.cells[0], 0, 1, arrays, "", []))


def drawn(view, panel="world", size=(98, 30), moment=None):
    view.draw(panel, canvas := Canvas(*size), moment or Moment(view.frames), [view])
    return str(canvas)


def test_every_task_has_a_picture():
    assert all(task.picture for task in (TASKS["cartpole"], *PAPER))
    assert PICTURES.keys() == {task.name for task in PROBES}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", ["wall", *reference_probes.RECEPTORS])
def test_a_controller_in_the_networks_place_is_drawn_at_any_size(task):
    view = view_of(task, controller="null")
    for size in [(1, 1), (9, 1), (3, 2), (7, 3), (12, 40), (39, 10)]:
        for frame in (0, view.frames // 2, view.frames + 5):
            for panel in {name for names in view.panel_sets for name in names}:
                drawn(view, panel, size, Moment(frame))
    assert drawn(view, "spikes").startswith("Effectors of the null controller")
    assert "no network" in drawn(view, "weights")


def test_a_probe_is_drawn_as_it_was_shown():
    view = view_of("context_integration")
    rng = reference.stream(0, "development", "world", "paired-worlds", "context_integration", 0, 1)
    shown, label = reference_probes.context_integration(rng, view.replay.cell.values)
    picture = drawn(view)
    for pair, name in enumerate(["context", "train 1", "train 2"]):
        assert f"{name} {''.join('·12'[int(a + 2 * b)] for a, b in shown[:, 2 * pair : 2 * pair + 2])}" in picture
    assert f"answer {label}, from train {1 + shown[0, 1]:.0f}" in drawn(view, size=(39, 11))
    assert (": right" in picture) == (": right" in drawn(view, size=(39, 6))) == bool(view.replay.score)
    assert "chose" in drawn(view, size=(39, 6))


def test_reversal_marks_the_rounds_that_are_scored():
    view = view_of("reversal_adaptation", rounds=48, reversal_range=[20, 20], controller="null")
    lines = {line[:8].strip(): line[8:56] for line in drawn(view).splitlines()}
    assert lines["scored"] == "·" * 19 + "─" * 16 + "·" * 13
    assert lines["right"][19:35].count("+") / 16 == view.replay.score


def test_ports_and_inputs_have_each_group_of_nodes_under_its_label():
    view = view_of("tracking", ticks=60, link_probability=0.05)
    spikes, fed, outputs = (view.arrays[name] for name in ("spikes", "input_weights", "effector_nodes"))
    groups = {"e1": outputs[:, 0], "e2": outputs[:, 1], "in": fed.any(axis=1) & ~outputs.any(axis=1)}
    groups["no"] = ~np.any(list(groups.values()), axis=0)
    pictures = [Canvas(3 + width, 1 + np.sum(list(groups.values())), coarse=True) for width in (60, 62)]
    for panel, canvas in zip(("ports", "inputs"), pictures, strict=True):
        view.draw(panel, canvas, Moment(60), [view])
    rows = np.hstack([canvas.characters[1:, 3:] == "*" for canvas in pictures])
    starts = np.flatnonzero(pictures[0].characters[1:, 0] != " ")
    assert [line[:2] for line in str(pictures[0]).splitlines()[1:] if line[0] != " "] == list(groups)
    for own, members in zip(np.split(rows, starts[1:]), groups.values(), strict=True):
        assert sorted(own.tolist()) == sorted(np.hstack([spikes.T, fed != 0])[members].tolist())


def test_a_receptors_bar_is_as_high_as_its_value():
    view = view_of("tracking", ticks=60, randomize_start=False)
    view.draw("receptors", canvas := Canvas(62, 21, coarse=True), Moment(1), [view])
    heights = (canvas.characters[1:] == "*").sum(axis=0)
    assert heights.tolist() == np.round(20 * reference.tracking_sensors(np.pi / 2, 0)).tolist()
    assert heights.max() == 20


def test_an_intervention_is_marked_where_it_begins_and_ends():
    view = view_of("tracking", ticks=60, swap_at=11, swap_until=31)
    assert [frame for frame in range(70) if view.in_force(frame) == ["swap"]] == list(range(11, 31))
    view.draw("spikes", canvas := Canvas(60, 9, coarse=True), Moment(1), [view])
    assert np.flatnonzero(canvas.characters[1] == "┊").tolist() == [10, 30]
    assert drawn(view, "weights").splitlines()[1].count("┊") == 2
