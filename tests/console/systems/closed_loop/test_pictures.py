"""The worlds' pictures, against what the reference says that a trial showed."""

import pytest

from brainless_console.app.replay.animation import Moment
from brainless_console.render.canvas import Canvas
from brainless_console.systems.closed_loop.replay import REPLAY
from brainless_console.systems.closed_loop.worlds import WORLDS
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
    assert {"wall", *(task.name for task in (*PROBES, *PAPER))} <= WORLDS.keys() <= TASKS.keys()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", ["wall", *reference_probes.RECEPTORS])
def test_a_controller_in_the_networks_place_is_drawn_at_any_size(task):
    view = view_of(task, controller="null")
    for size in [(1, 1), (9, 1), (3, 2), (7, 3), (12, 40), (39, 10)]:
        for frame in (0, view.frames // 2, view.frames + 5):
            for panel in view.panels:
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
