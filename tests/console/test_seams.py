"""What the console gives every system, tried on the lens since it is the quickest."""

import io
import threading
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

from brainless_console import api
from brainless_console.app.results import tabs
from brainless_console.commands import app
from brainless_console.report import document, parts
from brainless_console.systems import BLOCK
from brainless_console.systems.lens import views as lens_views
from brainless_engine import Run
from brainless_engine.analysis import catalogue, tables
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.results import Results
from brainless_engine.errors import BrainlessError
from brainless_engine.systems.analyses import Choice, View
from brainless_engine.systems.base import Column
from tests.console.app.driving import console
from tests.support import command, finished

PLAN = """
name = "two lenses"
blocks = 3
[models.lens]
[tasks.patches]
[conditions]
original = {}
long = { extent = 2 }
[contrasts]
primary = "long / original"
gap = "long - original"
"""


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    return finished(PLAN, tmp_path_factory.mktemp("runs"), workers=1)


def chosen(record, **asked):
    view = View(None, "", choices=(BLOCK, Choice("side", "", lambda evidence: ["Left", "Right"], free=True)))
    return catalogue.choose("sample", view, Answer(Results(record)), asked)


def test_evidence_is_the_record_block_by_block(record):
    evidence = Evidence(Results(record))
    slopes = tables.trials(record).query("condition == 'long'")["slope"].to_numpy()
    assert evidence.rows(evidence.cells[1])["slope"].tolist() == slopes[:, None].tolist()
    column, half = (
        Column("slope", float, "", jump=2),
        np.hypot(stats.t.ppf(0.975, 2) * stats.sem(slopes), 2 * np.log(20) / 3),
    )
    assert evidence.interval(slopes, column) == pytest.approx(slopes.mean() + half * np.array([0, -1, 1]))
    assert evidence.verdict(slopes, column)[1:] == pytest.approx(slopes.mean() + half * np.array([-1, 1]))
    assert np.isnan(evidence.interval([1, 2, np.nan], column)).all()


def test_a_views_choices_are_read_as_typed(record):
    assert chosen(record) == {"block": "0", "side": "Left"}
    assert chosen(record, block=" 2", side="RIGHT") == {"block": "2", "side": "Right"}
    assert chosen(record, side="middle")["side"] == "middle"
    for asked, said in (({"block": "3"}, "no block '3'"), ({"blok": "1"}, "no choice 'blok'")):
        with pytest.raises(BrainlessError, match=said):
            chosen(record, **asked)


def test_results_says_what_else_there_is(record):
    printed = command("results", record.path).stdout
    assert all(line in printed for line in ("--contrast gap\n", "--outcome slope, ", "--view lasting\n"))
    refused = command("results", record.path, "--view", "lastin")
    assert (refused.returncode, "lasting" in refused.stderr) == (2, True)


def test_every_system_has_the_promised_columns(record):
    tables.write_csv(tables.trials(record), file := io.StringIO())
    header, first = (line.split(",") for line in file.getvalue().splitlines()[:2])
    assert header[2:11] == [
        "condition",
        "block",
        "trial",
        "status",
        "raw",
        "normalised",
        "ticks",
        "scored_ticks",
        "calibration",
    ]
    assert first[7:11] == [""] * 4


def test_the_report_has_every_outcome_and_the_views(record, tmp_path, monkeypatch):
    monkeypatch.setattr(document, "can_print", lambda: False)
    (path,) = document.write_report(record, tmp_path / "report")
    parser, words = HTMLParser(), []
    parser.handle_data = words.append
    parser.feed(html := path.read_text(encoding="utf-8"))
    assert {f"patches: {name}" for name in record.plan().outcomes[1:]} <= set(words)
    assert html.count('<img class="view" src="data:image/svg+xml') == 1
    assert "Random streams" not in html


async def test_a_slow_tab_holds_up_no_other(record, monkeypatch):
    usual, released = tabs._make, threading.Event()

    def make(answer, tab):
        if tab.kind == "lasting":
            released.wait()
        return usual(answer, tab)

    monkeypatch.setattr(tabs, "_make", make)
    async with console(record.path.parent, record) as user:
        try:
            await user.sees("completed")
            await user.press("4")
            await user.sees("Working...")
            await user.press("v")
            await user.sees("retention")
        finally:
            released.set()
        await user.press("V")
        await user.sees("steeper above 1")
        await user.press("question_mark")
        await user.sees("a block is one patch")
        assert "null" not in user.screen.lower()


NEW_VIEW = """
from brainless_engine.figures.description import Axis, Intervals
from brainless_engine.systems.analyses import Finding, View


def make(answer):
    rows = {each.levels["condition"]: (each.value, each.low, each.high) for each in answer.results.cells(["slope"])}
    led = [(cell, *row) for cell, row in zip(answer.plan.cells, rows.values(), strict=True)]
    frame = answer.evidence.frame(led, ["mean", "low", "high"])
    return Finding(frame, "Some new words.", "A new title", [[Intervals(Axis("slope"), rows)]])


VIEW = View(make, "A new view", has_figure=True)
"""


async def test_one_new_file_is_a_view_everywhere(record, tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    (tmp_path / "novel.py").write_text(NEW_VIEW)
    monkeypatch.setattr(lens_views, "__path__", [*lens_views.__path__, str(tmp_path)])
    assert api.list_views(Run(record))["novel"] == "A new view"
    means = tables.trials(record).groupby("condition", sort=False)["slope"].mean()
    assert api.view(Run(record), "novel").frame()["mean"].tolist() == pytest.approx(means.tolist())
    assert "Some new words." in CliRunner().invoke(app, ["results", str(record.path), "--view", "novel"]).stdout
    monkeypatch.setattr(parts, "figures", lambda answer: [])  # those of the estimates take long to draw
    page, folder = api.report(Run(record), tmp_path / "report", "pdf")
    assert "A new title" in page.read_text(encoding="utf-8")
    assert next(folder.glob("*-novel.pdf")).read_bytes().startswith(b"%PDF")
    async with console(record.path.parent, record) as user:
        await user.sees("completed")
        await user.press("4")
        await user.sees("steeper above 1")
        await user.press("v")
        await user.sees("A new title", "original┤")
