"""The report and the systems' views from Python, against the commands and the manual."""

import io
import re
from pathlib import Path

import pandas as pd
import pytest

from brainless_console import api
from brainless_engine import BrainlessError, open_run
from tests.console.test_seams import PLAN
from tests.support import command, finished

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return open_run(finished(PLAN, tmp_path_factory.mktemp("runs"), workers=1).path)


def test_the_manuals_example_writes_a_report_and_draws_the_views(run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[-1], {"run": run})
    assert "steeper above 1" in capsys.readouterr().out
    assert "two lenses" in Path("study.html").read_text(encoding="utf-8")
    assert next(Path("study-figures").glob("*.pdf")).read_bytes().startswith(b"%PDF")
    with pytest.raises(BrainlessError, match="exists"):
        api.report(run, "study.html")
    assert [name for name in api.__all__ if f"`{name}(" not in PAGE] == []


def test_a_view_has_the_numbers_of_the_command(run):
    assert list(api.list_views(run)) == ["lasting"]
    printed = pd.read_csv(io.StringIO(command("results", run.path, "--view", "lasting", "--csv").stdout))
    numbers = api.view(run, " Lasting").frame().select_dtypes(float)
    assert numbers.size
    pd.testing.assert_frame_equal(numbers, printed[numbers.columns], check_dtype=False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: api.view(run, "lastin"), "Did you mean 'lasting'"),
        (lambda run: api.view(run, "lasting", {"Blok": 1}), "no choice 'blok'"),
        (lambda run: api.view(run, "lasting", "block=1"), "must be a dict"),
        (lambda run: api.view(run, "lasting", at={"condition": "long"}), "not with `at`"),
        (lambda run: api.report(run, figures="jpg"), "svg, pdf or png"),
        (lambda run: api.report("latest"), "give a run"),
    ],
)
def test_bad_input_names_its_cause(run, call, message):
    with pytest.raises(BrainlessError, match=message):
        call(run)
