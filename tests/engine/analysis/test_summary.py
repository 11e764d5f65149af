"""The lines with which results open say what the verdicts say, and no more."""

import re
from math import nan

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from brainless_console import api
from brainless_console.commands import app
from brainless_console.render.terminal import draw_panel
from brainless_console.views import show
from brainless_engine import Run
from brainless_engine.analysis.means import BlockMeans
from brainless_engine.analysis.plots import picture
from brainless_engine.analysis.sentences import figures
from brainless_engine.analysis.summary import summarise
from brainless_engine.systems.analyses import Verdict
from tests.support import finished

SCALES = [0, 0.1, 0.3, 1, 3]
PLAN = f"""
name = "asked"
question = "Does <b>freezing</b> help?"
blocks = 8
trials = 1
[models.falandays]
nodes = 32
[tasks.tracking]
ticks = 200
[sweep]
scale = {SCALES}
[conditions]
both = {{}}
targets = {{ adapt_weights = false }}
[contrasts]
primary = "targets - both"
"""
VERDICTS = {
    1: Verdict(1, 0.1, 0.3),
    -1: Verdict(-1, -0.3, -0.1),
    0: Verdict(0, -0.1, 0.201),
    None: Verdict(0, nan, nan),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return Run(finished(PLAN, tmp_path_factory.mktemp("runs")))


def finding(answer, sides):
    for estimate, side in zip((each for each in answer.estimates if each.contrast), sides, strict=True):
        estimate.verdict = VERDICTS[side]
    (line,) = summarise(answer).lines
    return line.finding


def read(sentence, word):
    """The scales at which a reader would take the sentence to say 'higher', or 'lower'."""
    if not (clause := re.search(rf"{word}( for 'targets' than 'both')? (.*?)(, and |;|\.$)", sentence)):
        return []
    numbers = list(map(float, re.findall(r"\d[\d.]*", clause[2])))
    if "from" in clause[2]:
        return [scale for scale in SCALES if numbers[0] <= scale <= numbers[1]]
    return SCALES if "every" in clause[2] else numbers


@pytest.fixture(scope="module")
def answer(run):
    return run.select(None)


@given(st.lists(st.sampled_from(list(VERDICTS)), min_size=5, max_size=5))
@settings(max_examples=300, derandomize=True, deadline=None)
def test_a_side_is_named_exactly_where_the_verdict_is_on_it(answer, sides):
    sentence = finding(answer, sides)
    for word, sign in (("higher", 1), ("lower", -1)):
        assert read(sentence, word) == [scale for scale, side in zip(SCALES, sides, strict=True) if side == sign]
    assert ("no verdict" in sentence) == (None in sides)
    assert ("no difference larger than 0.21" in sentence) == (0 in sides and not {1, -1} & set(sides))


def test_levels_that_were_left_out_are_not_spoken_for(run):
    picked = run.select(None, at={"scale": [0, 0.3, 3]})
    assert finding(picked, [1, 1, 1]).endswith("at scale 0, 0.3, 3.")
    assert summarise(picked).limits == ["Only at scale 0, 0.3, 3."]


def test_cells_are_summarised_by_their_range_and_a_pick(run):
    means = run.trials().groupby(["scale", "condition"]).raw.mean()
    (line,) = summarise(run.select(None), "").lines
    assert f"from {means.min():.3g} to {means.max():.3g} over 10 cells" in line.finding
    assert "Picked as highest: scale {:g}, {}".format(*means.idxmax()) in line.finding


@pytest.mark.parametrize(
    ("values", "written"),
    [
        ((0.47123, 0.4, 1234.5), ["0.471", "0.4", "1,234"]),
        ((1.004, 1.0004, 1.008, 1), ["1.004", "1.0004", "1.008", "1"]),
        ((199.96, 200), ["199.96", "200"]),
        ((0.1 + 0.2, 0.3, nan), ["0.3", "0.3", "nan"]),
    ],
)
def test_numbers_that_differ_are_not_written_alike(values, written):
    assert figures(*values) == written


def test_leaving_out_undefined_blocks_is_said(run):
    answer = run.select(None, outcome="raw", complete_blocks=True)
    assert not summarise(answer).limits
    answer.estimates[-1].undefined = 1
    assert "selected sample" in summarise(answer).limits[0]


def test_a_table_from_python_carries_the_warning_of_an_unfinished_run(run, monkeypatch):
    monkeypatch.setattr(BlockMeans, "provisional", True)
    with pytest.warns(UserWarning, match="provisional"):
        assert "Provisional" in api.markdown(run.cells("raw"))


def test_the_command_python_and_the_report_open_with_the_same_lines(run, tmp_path):
    said = api.summary(run)
    question, line, sides = said.splitlines()
    assert question == "Does <b>freezing</b> help?"
    assert sides == "'targets' has adapt_weights false; 'both' has adapt_weights true."
    printed = CliRunner().invoke(app, ["results", str(run.path)]).stdout
    assert printed.split()[1 : 1 + len(said.split())] == said.split()
    (report,) = api.report(run, tmp_path / "report.html")
    assert line.partition(": ")[2] in report.read_text().partition("<nav>")[0].replace("&#39;", "'")


def test_a_contrast_with_no_axis_is_drawn_over_the_means_that_it_compares(run):
    means = run.trials().query("scale == 1").groupby("condition").raw.mean()
    panel = picture(run.select(None).pick("tracking", ["primary"], {"scale": 1}))
    assert {name: span[0] for name, span in panel.context.rows.items()} == pytest.approx(means.to_dict())
    for height in range(4, 20):
        drawn = draw_panel(panel, 80, height).plain
        assert len(drawn.splitlines()) <= height
        assert ("targets┤" in drawn and "both┤" in drawn) == (height >= 11)


def test_a_distribution_names_the_score_that_it_shows(run):
    ((plot,),) = show(run.select(None), "distribution").figure
    assert plot.x.label == "mean cosine between heading and stimulus"


def test_a_ranking_gives_its_means_before_its_levels(run):
    ranking = show(run.select(None), "ranking").table
    assert list(ranking.columns[:4]) == ["rank", "mean", "low", "high"]
    assert ranking["mean"][0] == pytest.approx(run.trials().groupby(["scale", "condition"]).raw.mean().max())
