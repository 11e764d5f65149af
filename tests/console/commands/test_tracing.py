import json

import numpy as np
import pytest
from typer.testing import CliRunner

from brainless_console.api import movie
from brainless_console.commands import app
from brainless_engine import Run
from brainless_engine.analysis import tables
from brainless_engine.errors import BrainlessError
from tests.replaying import FOUR, altered
from tests.support import command, finished

FIRST = ("--task", "tracking", "--condition", "both", "--at", "scale=0.3")


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    return finished(FOUR, tmp_path_factory.mktemp("runs"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--task", "pong"], "4 cells match; choose one with\n  --at scale=0.3 | 1\n  --condition both | targets"),
        (["--task", "png"], "no task 'png'. Did you mean 'pong'?"),
        (["--at", "scale=2"], "no scale '2'. Allowed: 0.3, 1"),
        (["--at", "leak=2"], "Allowed: model, task, scale, condition"),
        (["--at", "scale=1", "--at", "scale=0.3"], "--at scale=0.3 | 1"),
        ([*FIRST, "--trial", "2"], "no trial 2. Allowed: 0 to 1"),
        ([*FIRST, "-o", "."], "is a folder"),
        ([*FIRST, "-o", "absent/x.npz"], "absent is not a folder"),
        ([*FIRST, "--twin", "targets"], "are for a movie; add -o FILE.gif"),
        ([*FIRST, "-o", "x.gif", "--twin", "both"], "Allowed: condition=targets, scale=1"),
        ([*FIRST, "-o", "x.gif", "--end", "201"], "whole ticks from 0 to 200"),
        ([*FIRST, "-o", "x.gif", "--seconds", "nan"], "from 1 to 300 seconds"),
        ([*FIRST, "-o", "x.gif", "--panel", "port"], "Did you mean 'ports'?"),
    ],
)
def test_errors_list_the_choices(four, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    error = CliRunner().invoke(app, ["trace", str(four.path), *options]).exception
    assert isinstance(error, BrainlessError)
    assert message in str(error)
    assert not list(tmp_path.iterdir())


def test_a_file_is_replaced_only_by_force_and_a_difference_exits_with_1(four, tmp_path):
    path = tmp_path / "mine.npz"
    path.write_text("mine")
    refused = command("trace", four.path, *FIRST, "-o", path)
    assert (refused.returncode, path.read_text()) == (2, "mine")
    assert "--force" in refused.stderr
    done = command("trace", altered(four, tmp_path, seed=1).path, *FIRST, "-o", path, "--force")
    assert done.returncode == 1
    assert "The replay differs" in done.stdout
    with np.load(path) as saved:
        assert saved["raw"] != saved["recorded_raw"] == tables.trials(four).raw[0]


def test_a_movie_of_twins_is_the_one_that_python_makes(four, tmp_path):
    options = ["--twin", "scale=1", "--seconds", "1", "--json", "-o", str(tmp_path / "pair.GIF")]
    said = json.loads(CliRunner().invoke(app, ["trace", str(four.path), *FIRST, *options]).stdout)
    pair = [Run(four).replay(at={"task": "tracking", "condition": "both", "scale": scale}) for scale in (0.3, 1)]
    assert (said["raw"], said["twin"]["raw"]) == (pair[0].score, pair[1].score)
    assert movie(tmp_path / "mine", *pair, seconds=1).read_bytes() == (tmp_path / "pair.GIF").read_bytes()
    with pytest.raises(BrainlessError, match="exists"):
        movie(tmp_path / "mine.gif", *pair)
