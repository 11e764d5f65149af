"""Figures of a real run, from the command and from Python."""

import numpy as np
import pytest

from brainless_console import api
from brainless_engine import BrainlessError, Run
from tests.printed import layout_faults
from tests.support import command, finished

pytest.importorskip("matplotlib")

GRID = """name = "grid"
blocks = 3
trials = 1
[models.falandays]
[tasks.tracking]
ticks = 200
[sweep]
scale = [0, 0.1, 1, 3]
leak = [0.1, 0.2, 0.3, 0.4, 0.5]
threshold = [1.5, 2, 2.5, 3, 4]
[conditions]
both = {}
'5%_&' = { adapt_weights = false }
[contrasts]
primary = '"5%_&" - both'
"""


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    return Run(finished(GRID, tmp_path_factory.mktemp("runs")))


@pytest.fixture(scope="module")
def lens(tmp_path_factory):
    return Run(finished("lens", tmp_path_factory.mktemp("runs")))


def texts(figure):
    return [text.get_text().replace("\n", " ") for text in figure.texts]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"view": "plot", "table": "cells"},
        {"view": "plot", "at": {"leak": [0.1, 0.2], "threshold": [2, 3, 4]}, "bands": True, "width": "single"},
        {"view": ["heatmap", "importance"]},
    ],
)
def test_figures_of_a_grid_have_no_overlapping_or_clipped_label(grid, options):
    assert layout_faults(api.figure(grid, **options)) == []


def test_a_plot_has_the_tables_numbers_and_names_the_levels_that_it_holds(grid):
    at = {"scale": 1, "threshold": 2}
    figure = api.figure(grid, contrast="primary", at=at)
    (axes,) = figure.axes
    table = grid.contrasts("raw", at=at)
    np.testing.assert_allclose(axes.lines[0].get_ydata(), table["estimate"])
    np.testing.assert_allclose(np.array(axes.collections[0].get_segments())[:, :, 1], table[["low", "high"]])
    assert texts(figure) == ['tracking, scale 1, threshold 2: "5%_&" − both']
    assert "3 blocks" in figure.caption
    assert "Falandays, Nguyen and Spivey" in figure.caption


def test_a_heatmap_names_the_level_that_it_passes_through(grid):
    cells = grid.cells("raw", at={"condition": "both"})
    best = cells.loc[cells["mean"].idxmax()]
    figure = api.figure(grid, view="heatmap", table="cells", along="threshold", at={"condition": "both"})
    assert figure.axes[0].get_xlabel() == "threshold"
    assert texts(figure) == [f"tracking, leak {best['leak']:g}, both"]
    assert figure.axes[0].collections[0].get_array().max() == pytest.approx(best["mean"])


def test_three_axes_are_ranked(grid):
    (axes,) = api.figure(grid, table="cells").axes
    means = grid.cells("raw")["mean"].sort_values(ascending=False).tolist()
    np.testing.assert_allclose(axes.lines[0].get_xdata(), [*means[:20], means[-1]])
    assert axes.get_yticklabels()[0].get_text().startswith("1. ")


def test_the_leading_view_is_the_default_and_its_title_can_go(lens):
    figure = api.figure(lens)
    assert layout_faults(figure) == []
    assert texts(figure)[0].startswith("Retention and slope")
    assert not texts(api.figure(lens, title=""))[0].startswith("Retention and slope")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"view": "heatmp"}, "Did you mean 'heatmap'"),
        ({"view": "pairing"}, "is a table"),
        ({"view": "importance", "at": {"leak": 0.1}}, "goes with --choose"),
        ({"view": "importance", "choose": {"off": "x"}}, "no choice 'off'"),
        ({"choose": {"block": 1}}, "no choice 'block'"),
        ({"along": "nodes"}, "no axis 'nodes'"),
        ({"view": "heatmap", "at": {"leak": 0.1, "scale": 1}}, "needs two axes"),
        ({"path": "a.jpg"}, "not .jpg"),
    ],
)
def test_a_wrong_request_names_its_cause(grid, options, words):
    with pytest.raises(BrainlessError, match=words):
        api.figure(grid, **options)


def test_the_command_writes_what_python_draws_and_keeps_a_file_that_is_there(grid, tmp_path):
    arguments = "figure", grid.path, "--view", "importance", "-o", tmp_path / "a.SVG", "--width", "120"
    done = command(*arguments)
    assert (done.returncode, done.stdout.strip()) == (0, str(tmp_path / "a.SVG")), done.stderr
    drawn = api.figure(grid, tmp_path / "b.svg", view="importance", width=120)
    assert done.stderr.strip() == drawn.caption
    assert (tmp_path / "a.SVG").read_bytes() == (tmp_path / "b.svg").read_bytes()
    with pytest.raises(BrainlessError, match="exists"):
        api.figure(grid, tmp_path / "b.svg")


def test_results_prints_a_table_for_a_paper(grid):
    done = command("results", grid.path, "--markdown", "--at", "scale=1", "--at", "leak=0.1", "--at", "threshold=2")
    _, _, *rows, _, caption = done.stdout.splitlines()
    means = grid.cells("raw", at={"scale": 1, "leak": 0.1, "threshold": 2})["mean"]
    np.testing.assert_allclose([float(row.split("|")[2].replace("−", "-")) for row in rows], means, atol=0.05)
    assert "scale: 1; leak: 0.1; threshold: 2" in caption


def test_the_report_takes_choices_and_refuses_wrong_ones(grid, tmp_path):
    with pytest.raises(BrainlessError, match="importance: no of 'x'"):
        api.report(grid, tmp_path / "a.html", choose={"importance.of": "x"})
    assert not list(tmp_path.glob("*.html"))
    (path,) = api.report(grid, tmp_path / "a.html", choose={"of": "5%_&"})
    assert "5%_&amp;: what matters" in path.read_text(encoding="utf-8")
