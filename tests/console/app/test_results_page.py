import asyncio
import math
import shutil
import threading
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from scipy import stats

from brainless_console.app.results import tabs
from brainless_console.app.results.content import Content
from brainless_console.app.table import Table
from brainless_console.app.widgets import Chart
from brainless_engine import Run
from brainless_engine.analysis import tables
from brainless_engine.runs import control
from brainless_engine.runs.record import Record
from tests.console.app.driving import console
from tests.support import finished

GRID = """
name = "grid"
blocks = 4
trials = 2
[models.falandays]
nodes = 32
[tasks.tracking]
ticks = 200
[tasks.cartpole]
[sweep]
scale = [0, 0.1, 1]
leak = [0.25, 0.5]
[conditions]
both = {}
targets = { adapt_weights = false }
[contrasts]
primary = "targets - both"
"""
FAILING = """
name = "failing"
blocks = 3
trials = 1
[models.falandays]
weight_rate = 100
[tasks.tracking]
"""


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    return finished(GRID, tmp_path_factory.mktemp("runs"))


def differences(record, task, outcome="raw", scale=1, leak=0.5):
    """targets - both in each block, from the trial rows."""
    rows = tables.trials(record).query("task == @task and scale == @scale and leak == @leak")
    means = rows.pivot_table(outcome, "block", "condition")
    return means["targets"] - means["both"]


def row(values):
    """Student's t interval, with Tracking's guard."""
    half = math.hypot(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values), math.log(20) * 0.25 / len(values))
    low, high = values.mean() - half, values.mean() + half
    return f"{values.mean():+.3f}    [{low:+.3f}, {high:+.3f}]"


async def results(user):
    await user.sees("completed")
    await user.press("4")
    await user.sees("Plot", "block")


async def test_the_table_holds_the_right_numbers_down_to_the_trials(grid):
    expected = differences(grid, "tracking")
    async with console(grid.path.parent, grid) as user:
        await results(user)
        await user.sees("tracking: primary = targets - both", "4 blocks, 95% guarded intervals")
        await user.press("enter")
        await user.sees(f"1      0.5   {row(expected)}")
        await user.press("end", "enter")
        await user.sees(*(f"{value:.6g}" for value in expected))
        await user.press("down", "enter")
        trials = tables.trials(grid).query("task == 'tracking' and scale == 1 and leak == 0.5 and block == 1")
        await user.sees("Trials of block 1", *(f"{value:.6g}" for value in trials["raw"]))


async def test_a_sorted_table_still_leads_to_the_blocks_of_its_row(grid):
    means = {(s, k): differences(grid, "tracking", scale=s, leak=k).mean() for s in (0, 0.1, 1) for k in (0.25, 0.5)}
    async with console(grid.path.parent, grid) as user:
        await results(user)
        await user.press("enter")
        for arrow, pick in (("▲", min), ("▼", max)):
            await user.press("S", *"est", "enter")
            await user.sees(f"estimate{arrow}")
            await user.press("enter")
            await user.sees("scale {}, leak {}".format(*pick(means, key=means.get)))
            await user.press("escape")


async def test_a_slow_picture_is_not_titled_before_it_is_drawn(grid, monkeypatch):
    began, released, drawing = threading.Event(), threading.Event(), Content.drawing

    def slowly(content, width, height):
        began.set()
        released.wait(60)
        return drawing(content, width, height)

    async with console(grid.path.parent, grid) as user:
        await results(user)
        await user.sees("tracking: primary", "* clearly not 0")
        monkeypatch.setattr(Content, "drawing", slowly)
        await user.press("t")
        await user.until(began.is_set)
        meanwhile = user.screen
        released.set()
        assert "cartpole: primary" not in meanwhile
        await user.sees("cartpole: primary", "* clearly not 1")


async def test_null_adjusted_scores(grid):
    async with console(grid.path.parent, grid) as user:
        await results(user)
        await user.press("t")
        await user.sees("▶ cartpole: Geometric mean steps")
        await user.press("space")
        await user.sees("steps until the pole falls, geometric mean", "above 1: 'targets' is higher")
        await user.press("a", "a", "enter")
        await user.sees("cartpole: contrasts", "null-adjusted")
        view = user.app.screen.content
        assert view.estimates[-1].value == pytest.approx(differences(grid, "cartpole").mean() / (15000 - 21.9609375))
        await user.press("v", "v")
        await user.sees("21.96 ", "empirical")


async def test_heatmap_axis_and_fixed_level(grid):
    async with console(grid.path.parent, grid) as user:
        await results(user)
        await user.sees("↑ leak", "→ scale")  # two axes open as a heatmap
        await user.press("V")
        await user.sees("● leak 0.25  ▲ leak 0.5")
        await user.press("full_stop")
        await user.sees("● leak 0.25  ⠐⠐ 1 more")
        await user.press("comma", "x")
        await user.sees("→ leak", "scale 0.1")
        await user.press("x", "v")
        await user.sees("* clearly not 0")
        top = next(line for line in user.screen.splitlines() if line.lstrip().startswith("0.5 "))
        expected = [f"{differences(grid, 'tracking', scale=scale).mean():+.3f}" for scale in (0, 0.1, 1)]
        assert top.replace("*", "").split()[1:] == expected
        await user.press("V", "f", "down", "enter")
        await user.sees("tracking, scale 0: primary")
        await user.press("n")
        await user.write("scale[1] - scale[0]")
        await user.sees("tracking: scale[1] - scale[0]")  # across scales, so not at scale 0


async def test_a_new_contrast_needs_no_new_run(grid):
    async with console(grid.path.parent, grid, (200, 50)) as user:
        await results(user)
        await user.press("n")
        await user.write("both - targetz")
        await user.sees("Did you mean 'targets'?")
        await user.write("both - targets")
        await user.sees("all tasks: both - targets", "▶ tracking: mean cosine", "cartpole: steps until")
        await user.press("space")
        await user.sees(row(-differences(grid, "tracking")), "above 0: 'both' is higher")


async def test_saving_writes_full_precision_and_never_overwrites(grid, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with console(grid.path.parent, grid) as user:
        await results(user)
        for name in ("a.csv", "a.svg", "a.pdf", "a.tex"):
            await user.press("s")
            await user.write(name)
            await user.until(Path(name).exists)
        await user.press("s")
        await user.write("a.csv")
        await user.sees("a.csv exists")
        await user.write("~no-such-user/a.csv")
        await user.sees("is not a folder")
    assert pd.read_csv("a.csv")["estimate"].iloc[-1] == pytest.approx(differences(grid, "tracking").mean(), rel=1e-13)
    assert "tracking:" in "".join(ElementTree.parse("a.svg").getroot().itertext())
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")
    assert r"\toprule" in Path("a.tex").read_text()


async def test_overlay(grid, runs):
    shutil.copytree(grid.path, runs / grid.id)
    other = finished(GRID, runs, "seed=1", "name=other")
    async with console(runs, grid, (200, 50)) as user:
        await results(user)
        await user.press("space", "o", "enter")
        await user.sees("run B: other", *(row(differences(each, "tracking")) for each in (grid, other)))
        await user.press("o")
        await user.until(lambda: "run B" not in user.screen)


async def test_a_run_deleted_elsewhere_is_not_called_damaged(grid, runs):
    copy = Record(shutil.copytree(grid.path, runs / grid.id))
    async with console(runs, copy) as user:
        await results(user)
        control.delete(copy)
        await user.sees("No run is selected", "deleted")


async def test_an_edge_never_shows_part_of_a_number_and_hidden_words_are_marked(grid):
    async with console(grid.path.parent, grid) as user:
        await results(user)
        await user.pilot.resize_terminal(30, 14)
        await user.sees("… w shows the rest")
        await user.press("enter")
        table = user.app.screen.query_one(Table)
        whole = {word for cells in table.grid.rows for cell in cells for word in cell.split()}
        shown = set()
        for _ in range(6):
            await user.press("right")
            shown |= {word for y in (1, 2, 3) for word in table.render_line(y).text.replace("▶", "").split()}
        assert shown - whole == {"…"}


async def test_a_split_estimate_leads_only_to_its_own_trials(runs):
    plan = FAILING.replace("tasks.tracking", "tasks.delayed_cue")
    record = finished(plan, runs, "weight_rate=1", "trials=12", "delays=[0, 8]", "analysis.by=delay")
    async with console(runs, record) as user:
        await results(user)
        await user.press("enter", "enter", "enter")
        await user.sees("Trials of block 0")
        expected = tables.trials(record).query("block == 0 and delay == 0")["trial"].tolist()
        assert [each.trial for each in user.app.screen.trials] == expected
        assert 0 < len(expected) < 12


async def test_a_running_analysis_does_not_keep_the_table_of_another_outcome(grid, monkeypatch):
    async with console(grid.path.parent, grid) as user:
        await results(user)
        page = user.app.screen
        await user.press("V", "V")
        await user.until(lambda: page.content.shown)
        monkeypatch.setattr(page.tabs, "_work_out", lambda *_: asyncio.sleep(0))  # as if it were slow
        monkeypatch.setattr(type(page.live.answer.results.means), "provisional", True, raising=False)
        await user.press("a")
        await user.sees("provisional; Working...")


async def test_failed_trials_are_shown_and_never_averaged(runs):
    async with console(runs, finished(FAILING, runs)) as user:
        await user.sees("completed, 3 failed", "Nothing to draw", "overflowed")
        await results(user)
        await user.press("b", "enter")
        await user.sees("complete blocks only", "0 blocks")
        await user.press("enter", "enter")
        await user.sees("failed  ", "Replay this trial")


async def test_one_cell_and_one_block(runs):
    record = finished(FAILING, runs, "weight_rate=1", "blocks=1")
    async with console(runs, record) as user:
        await user.sees("1 block, no intervals", "●", f"{tables.trials(record)['raw'][0]:.3f}")


async def test_looks_and_resizing(grid, runs):
    async with console(runs, grid) as user:
        await user.sees("guarded")
        await user.looks_like("monitor")
        await user.pilot.resize_terminal(200, 50)
        await user.sees("tracking: primary", "cartpole: primary")
        await results(user)
        for size in ((30, 8), (80, 24)):
            await user.pilot.resize_terminal(*size)
        await user.looks_like("summary")
        await user.press("c")
        await user.looks_like("results")


async def test_help_palette_theme_and_ascii(grid, runs):
    async with console(runs, grid) as user:
        await results(user)
        await user.press("question_mark")
        await user.sees("Help: Results", "Help for this page")
        await user.press("escape", "ctrl+t", "ctrl+p", *"next task")
        await user.sees("Key: t")
        await user.press("enter")
        await user.sees("cartpole: primary")
        assert not user.screen.isascii()
        await user.press("ctrl+p", *"ascii")
        await user.sees("ASCII drawing")
        await user.press("enter")
        await user.until(lambda: user.screen.isascii())
    async with console(runs, grid) as user:  # both are remembered
        await user.sees("guarded")
        assert user.screen.isascii()
        assert not user.app.current_theme.dark


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_a_key_draws_its_picture_once_and_a_closing_dialog_draws_none(grid, size, monkeypatch):
    drawn, make = [], Chart._make
    monkeypatch.setattr(Chart, "_make", staticmethod(lambda *given: drawn.append(given[1]) or make(*given)))
    async with console(grid.path.parent, size=size) as user:
        await results(user)
        for keys, count in (("c", 1), ("c", 1), (["space"], 1), ("?q", 0)):
            await user.pilot.pause(0.2)
            drawn.clear()
            await user.press(*keys)
            await user.pilot.pause(0.2)
            assert drawn == [user.app.screen.query_one(Chart).size] * count


async def test_a_view_that_is_slow_for_one_run_does_not_hold_up_that_of_another(grid, tmp_path, monkeypatch):
    copy, release, make = shutil.copytree(grid.path, tmp_path / "copy"), threading.Event(), tabs._make

    def slow(answer, tab):
        if answer.results.record.path == grid.path:
            release.wait()
        return make(answer, tab)

    monkeypatch.setattr(tabs, "_make", slow)
    monkeypatch.setattr("brainless_console.app.results.page.opening_view", lambda answer: "calibration")
    async with console(grid.path.parent) as user:
        try:
            await user.sees("completed")
            await user.press("4")
            await user.sees("Working...")
            user.app.select(Run(Record(copy)))
            await user.sees("null_mean")
        finally:
            release.set()
