"""The Lens page, by keyboard, at 80 by 24."""

import threading
from contextlib import asynccontextmanager

import numpy as np
from PIL import Image

from brainless_console.systems.lens.exercises import EXERCISES
from brainless_console.systems.lens.scene import OUTLINE, pixels
from brainless_engine.plan.files import PlanFile
from brainless_engine.systems.lens import bench
from brainless_engine.systems.lens.scene import Patch, painted
from tests.console.app.driving import console
from tests.support import finished


@asynccontextmanager
async def lens(runs, size=(80, 24)):
    async with console(runs, size=size) as user:
        await user.press("6")
        await user.sees("original 0.")
        yield user


async def reads(user, *texts):
    """The guide's lines, wherever they wrap."""
    await user.until(lambda: all(text in " ".join(user.screen.split("\n")[-3:-1]) for text in texts))


async def test_the_five_exercises(runs):
    async with lens(runs) as user:
        await user.looks_like("lens")
        await user.press("x", "enter")
        await reads(user, "1. Waiting, 1 of 2", "Press Home")
        await user.press("home")
        await user.until(lambda: user.app.screen.tick > 0)
        await user.press(*">" * 8)
        await reads(user, "A at 0.339")
        await user.press("enter", "j")
        await reads(user, "A is still 0.0721: 21% of its value")
        await user.sees("tick 200, waiting", "A 0.0721    original 0.0721")

        await user.press("enter", *"eeeeelllj")
        await reads(user, "A is 11.6 times", "S is 0.422 times")
        await user.sees("extent 0.5", "leak 0.25", "S 0.0251    original 0.0594", "peak 0.214")
        await user.press("enter", "t")
        await user.write("2")
        await reads(user, "2 of 2", "Raise the leak")
        await user.press(*"LLL")
        await reads(user, "Retention is 3.5 times", "peak S is 19% lower", "is 1.39 times")
        await user.press("v", "v")
        await user.sees("Slope S 0.0826, peak 0.422")

        await user.press("enter", "w")
        await reads(user, "now 0.0785, against the original's 0.0567")
        await user.sees("160 presentations", "0  0.692", "1  0.145", "cos(w,x) 0.979")
        await user.press("enter", "p")
        await reads(user, "only 0.0164, against the original's 0.0541")

        await user.press("enter", "p", "p")
        await reads(user, "the soma's peak is 0.")
        await user.sees("x 0.000 0.000 0.000 0.000", "all 0", "A 0 ", "cos(w,x)\n")
        await user.press("enter", "m")
        await reads(user, "0.9 to each branch", "soma peak of 0.178")

        await user.press("enter", "c", "D")
        await reads(user, "At delay 28", "the excess is 0.")
        await user.press("enter", "r")
        await reads(user, "at 0.0595 at tick 300", "the excess is 0.")
        await user.press("enter", "a")
        await reads(user, "0.00374 for context", "0.00638 for the return")
        await user.press("enter", "l", "l")
        await reads(user, "sustains itself", "3.20 at tick 400 to 3.89", "Enter: finish")
        await user.press("enter")
        await reads(user, "New here?")


async def test_enter_alone_walks_the_exercises_and_every_step_fits(runs):
    async with lens(runs) as user:
        await user.press("x", "enter")
        for exercise in EXERCISES:
            for step in exercise.steps:
                await reads(user, step.ask, "does it for you.")
                await user.press("enter")
                await reads(user, step.tell(step.bench), "Enter: ")
                await user.press("enter")
        await reads(user, "New here?")


async def test_controls_keep_their_ranges_and_the_cursor(runs):
    async with lens(runs) as user:
        await user.press("j", ".", ".", ",", "right", "down", "w", *"eeeeee")
        await user.sees("tick 201", "patch (25, 7)", "The extent must be", "to 2.5.")
        user.app.clear_notifications()
        await user.press("m")
        await user.sees("160 presentations", "m brightness")
        await user.press("t")
        await user.write("nan")
        await user.sees("extent must be a number from 0.5 to 2.5, not nan")
        await user.press("escape", "W")
        await user.sees("Weights 0 presentations", "extent 0.5")
        await user.press("0", "p", "p", "w")
        await user.sees("extent 1 ", "tick 201", "Nothing is learned here")
        await user.press("i")
        await user.sees("the cell never fires")
        await user.press("escape", "end", ",", "space")
        await user.until(lambda: user.app.screen.tick == 480 and not user.app.screen.playing)


async def test_keys_work_while_the_cable_compiles(runs, monkeypatch):
    ready, simulate = threading.Event(), bench.simulate
    monkeypatch.setattr(bench, "simulate", lambda *given: ready.wait(60) and simulate(*given))
    async with console(runs) as user:
        await user.press("6", "w", "j", "x", "enter", "escape", "w", "j")
        await user.sees("Preparing the cable", "160 presentations")
        ready.set()
        await user.sees("tick 200", "peak 0.0785")


async def test_a_picture_and_the_settings_become_a_plan(runs, tmp_path):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (12, 12), np.uint8)).save(path := tmp_path / "[b].png")
    async with lens(runs) as user:
        await user.press("E", "w", "o", "z", "enter")
        await user.sees("exist", "Your own picture")
        user.app.screen.query_one("Input").value = str(path)
        await user.press("enter")
        await user.sees("central 67%", "[b].png")
        await user.press("s")
        await user.sees("The plan runs on all")
        await user.until(lambda: user.app.screen.draft)
        settings = PlanFile(user.app.screen.draft.text).plan().cells[1].settings
        assert (settings["extent"], settings["picture"]) == (1.1, str(path))
        assert settings["weights"] == bench.Bench().adapted().weights


async def test_any_size_is_drawn_and_ascii_needs_no_other_characters(runs):
    async with lens(runs, (200, 50)) as user:
        await user.sees("▀" * 96, "longer branches hold more charge", "ratio 1.00")
        await user.pilot.click("Scene", (40, 20))
        await user.sees("patch (16, 16)")
        for size in ((50, 10), (20, 5), (120, 35), (80, 24)):
            await user.pilot.resize_terminal(*size)
            await user.press("E", "v")
        user.app.toggle_ascii()
        await user.sees("==========", "extent 1.4")
        await user.until(lambda: user.screen.isascii())


async def test_a_bars_shade_follows_its_voltage_on_one_scale(runs):
    async with lens(runs) as user:
        shades = {}
        for key in (".", "j"):  # at tick 111, then 200
            await user.press(key)
            pane, page = user.app.screen.query_one("#inside"), user.app.screen
            roots = np.sqrt(page.bench.current.voltages / page.bench.current.voltages.max())[page.tick]
            for branch in range(4):
                styles = [style for text, style, _ in pane.render_line(1 + branch) for _ in text]
                for style, root in zip(styles[2:24:3], roots[8 * branch :][7::-1], strict=True):
                    shades.setdefault(round(8 * root), set()).add(style.color.triplet)
        assert [len(colours) for colours in shades.values()] == [1] * len(shades)
        assert len(set.union(*shades.values())) == len(shades) > 5


def test_the_outline_lies_just_outside_the_patch():
    ring = np.zeros((32, 48), bool)
    ring[5:15, 23:33], ring[6:14, 24:32] = True, False
    assert np.array_equal(pixels(painted(), Patch(24, 6), 1) == OUTLINE, ring)
    assert (pixels(painted(), Patch(0, 0), 2) == OUTLINE).sum() == 33


async def test_a_run_shows_its_answer_and_replays_a_patch(runs):
    async with console(runs, finished("lens", runs, workers=1)) as user:
        await user.press("4")
        await user.sees("a short_tight  5.01       0.513", "does not mean a steeper slope")
        await user.press("5")
        await user.sees("equals the recorded", "Inside tick   0, rest", "Patch (8, 0)")
        await user.press("t", "enter")
        await user.until(lambda: user.screen.count("┘") == 2)  # both have their last branch


async def test_the_pulses_and_the_rate_are_typed_and_other_patches_are_learned_from(runs):
    async with lens(runs) as user:
        await user.press("r", "P")
        await user.sees("Context size", "Return duration")
        await user.press("tab", "tab")
        await user.write("100")
        await user.sees("tick 110, input")
        await user.press("comma")
        await user.sees("tick 109, return")
        await user.press("I", "tab")
        await user.write("150")
        await user.sees("must be at most 150")
        await user.press("escape", "n")
        await user.sees("160 presentations")
        assert user.app.screen.bench.weights == bench.Bench().adapted_to_others().weights
