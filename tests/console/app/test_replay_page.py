import asyncio
import json
import math

import numpy as np
import pytest
from PIL import Image

from brainless_console.api import movie
from brainless_console.app.app import TrialId
from brainless_console.app.replay.animation import Moment
from brainless_console.render.canvas import Canvas
from brainless_console.render.text import number
from brainless_console.systems.closed_loop.replay import REPLAY
from brainless_engine import Run
from brainless_engine.analysis import tables
from brainless_engine.analysis.replay import replay
from tests.console.app.driving import console
from tests.replaying import FAILING, FOUR, altered, cell_at
from tests.support import command, finished


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    return finished(FOUR, tmp_path_factory.mktemp("runs"))


def recorded(record, *levels, block=0, trial=0):
    return tables.trials(record, cell_at(record, *levels).id).raw[2 * block + trial]


async def test_step_scrub_and_play(four):
    arrays = replay(four, cell_at(four, "tracking"), 0, 0).arrays
    async with console(four.path.parent, four) as user:
        await user.press("5")
        await user.sees(f"The replayed score, {number(recorded(four, 'tracking'))}, equals the recorded one")
        await user.press("pagedown", "right", "right", "left")
        error = math.degrees(math.remainder(arrays["world_heading"][11] - arrays["world_stimulus"][11], math.tau))
        await user.sees(
            "tick  11 of 200",
            f"heading {error:+z4.0f} deg",
            f"{arrays['spikes'][10].sum()} of 64 nodes fire",
            f"Weights mean {number(arrays['weights'][11].mean())}",
            f"Targets mean {number(arrays['targets'][11].mean())}",
        )
        await user.looks_like("replay")
        await user.press("g")
        await user.write("201")
        await user.sees("from 0 to 200", "! the tick")
        await user.write("150")
        await user.sees("tick 150 of 200")
        await user.press("up", "up", "space")
        await user.sees("Ended     120 frames/s  tick 200 of 200")

        player = user.app.screen.player
        await user.pilot.click("#timeline", offset=(10, 0))
        assert player.frame == 0
        await user.press(*["down"] * 3, "space")
        await user.until(lambda: player.frame > 1)
        await user.press("1")
        frame = player.frame
        await asyncio.sleep(0.3)
        assert (player.playing, player.frame) == (False, frame)


async def test_choose_a_trial_with_its_twin_and_save_what_trace_saves(four, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with console(four.path.parent, four) as user:
        await user.press("5")
        await user.sees("equals the recorded one")
        await user.press("c", "down", "down", "enter", "down", "enter", "enter")
        await user.write("1")
        await user.sees("Block 1, trial 0 of cartpole, scale 1, both", "equals")
        await user.press("right", "full_stop", "t", "enter")
        scores = [recorded(four, "cartpole", 1.0, condition, block=1) for condition in ("both", "targets")]
        await user.sees(
            f"{number(scores[0])}, as recorded  both",
            f"{number(scores[1])}, as recorded  targets",
            f"1 of {max(scores):.0f} + 1 frames",
        )
        views = user.app.screen.player.animations
        top = max(np.percentile(view.replay.arrays["targets"], 95, axis=1).max() for view in views)
        assert any(line.split().count(number(top)) == 2 for line in user.screen.splitlines())
        await user.press("left")
        assert user.app.screen.player.frame == 24

        await user.press("s", "enter")
        await user.write("shown")
        await user.until(lambda: len(list(tmp_path.glob("*.npz"))) == 2)
        before = (tmp_path / "shown.npz").stat().st_ino
        await user.press("s", "enter")
        await user.write("shown")
        await user.sees("shown.npz exists")
        await user.press("n")
        await user.sees("trial0.npz")
        await user.press("n")
        assert (tmp_path / "shown.npz").stat().st_ino == before

        await user.press("n")
        await user.sees(f"{number(recorded(four, 'cartpole', 1.0, 'targets', block=1, trial=1))}, as recorded  targets")
        await user.sees("Block 1, trial 1")

    done = command("trace", four.path, "--task=cartpole", "--condition=both", "--at=scale=1", "--block=1", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["raw"], report["matches"]) == (0, scores[0], True)
    with np.load(report["file"]) as traced, np.load("shown.npz") as saved:
        np.testing.assert_equal(dict(traced), views[0].replay.arrays)
        np.testing.assert_equal(dict(saved), views[0].replay.arrays)


async def test_a_trial_sent_from_results_survives_zoom_resize_and_ascii(four):
    cell = cell_at(four, "pong", 1.0, "targets")
    arrays = replay(four, cell, 1, 1).arrays
    tally = f"hits {arrays['world_hits'][-1]:.0f}, misses {arrays['world_misses'][-1]:.0f}"
    async with console(four.path.parent, four) as user:
        await user.app.replay(TrialId(cell.id, 1, 1))
        await user.sees("Block 1, trial 1 of pong, scale 1, targets", "hits 0, misses 0")
        await user.press("z", "z")
        await user.until(lambda: "World" not in user.screen)
        await user.press("end", "z", "z", "z")
        await user.sees(tally, "Targets")
        await user.pilot.resize_terminal(200, 50)
        await user.sees(tally, "frames 785–900")
        user.app.toggle_ascii()
        await user.until(lambda: user.screen.isascii() and "frames 883-900" in user.screen)  # a frame to a column


async def test_the_other_pictures_and_a_movie_of_those_on_show(four, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    played = replay(four, cell_at(four, "tracking"), 0, 0)
    async with console(four.path.parent, four) as user:
        await user.press("5")
        await user.sees("equals the recorded one")
        await user.press("pagedown", "v")
        lit, (e1, e2) = np.count_nonzero(played.arrays["receptors"][9]), played.arrays["effectors"][9]
        await user.sees("Ports", f"Receptors {lit} of 62 lit", f"Effectors e1 {e1:.2f}, e2 {e2:.2f}")
        await user.press("v")
        await user.sees("Inputs", f"Membranes mean {number(played.arrays['membranes'][9].mean())}")
        await user.press("m")
        await user.sees("Save a movie of inputs and ports")
        for box, text in zip(user.app.screen.query("Input"), ["shown", "12", "10", "1"], strict=True):
            box.value = text
        await user.press("enter")
        await user.sees("from 0 to 200, in that order")
        user.app.screen.query("Input")[1].value = "5"
        await user.press("enter")
        await user.until((tmp_path / "shown.gif").exists)
        await user.sees("Saved")
    same = movie("same", played, start=5, end=10, seconds=1, panels=["inputs", "ports"])
    assert same.read_bytes() == (tmp_path / "shown.gif").read_bytes()
    with Image.open(same) as opened:
        assert opened.n_frames == 6


async def test_failed_and_differing_trials_say_so(four, runs, tmp_path):
    async with console(runs) as user:
        await user.press("5")
        await user.sees("No run is open")
        user.app.select(Run(finished(FAILING, runs)))
        await user.press("1", "5")
        await user.sees("fails, as recorded: the network's state overflowed")
        await user.press("end")
        await user.sees("Weights not finite")
        user.app.select(Run(altered(four, tmp_path, seed=1)))
        await user.press("1", "5")
        await user.sees("DIFFERS from the record")
        await user.press("i")
        await user.sees("Recorded with:", "Replayed with:")


def test_the_raster_is_the_spikes(four):
    view = REPLAY(replay(four, cell_at(four, "tracking"), 0, 0))
    canvas = Canvas(50, 65, coarse=True)
    view.draw("spikes", canvas, Moment(60), [view])
    np.testing.assert_array_equal(canvas.characters[1:] == "*", view.replay.arrays["spikes"][50:100].T)
    canvas = Canvas(25, 17)
    view.draw("spikes", canvas, Moment(60), [view])
    codes = np.array([[ord(c) - 0x2800 if c > "│" else 0 for c in row] for row in canvas.characters[1:]])
    for bit, (row, column) in enumerate([(0, 0), (1, 0), (2, 0), (0, 1), (1, 1), (2, 1), (3, 0), (3, 1)]):
        np.testing.assert_array_equal(codes >> bit & 1, view.replay.arrays["spikes"][50 + column : 100 : 2, row::4].T)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", ["tracking", "pong", "cartpole", "delayed_cue"])
def test_every_panel_draws_at_any_size(four, task):
    view = REPLAY(replay(four, cell_at(four, task), 0, 0))
    for panel in {name for names in view.panel_sets for name in names}:
        for size in [(1, 1), (9, 1), (3, 2), (7, 3), (12, 40), (98, 30)]:
            for moment in (Moment(0), Moment(view.frames // 2, 4000), Moment(view.frames + 5)):
                canvas = Canvas(*size)
                view.draw(panel, canvas, moment, [view])
        assert str(canvas).startswith(panel.title())
        assert (canvas.characters[1:] != " ").sum() > 10
