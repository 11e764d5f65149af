"""`check`, `run`, `status` and `results`, as a script would use them."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support import COMMAND, command

HOSTILE = r"""
name = "../[bold red]x[/] \u001b]0;title\u0007 :smile:"
question = "[link=a]q[/link] \u001b[2J \u009b2J \u202e [/nothing]"
blocks = 3
trials = 2
models."m[red]" = { kind = "falandays", nodes = 12 }
tasks."t[/b]/../u" = { kind = "delayed_cue" }
sweep.scale = [0, 1]
conditions = { "a[/i]" = {}, 'b,"c"' = { adapt_weights = false } }
contrasts."k[/]" = "'b,\"c\"' - 'a[/i]'"
"""


@pytest.fixture(scope="module")
def launched(tmp_path_factory):
    """The object that `run --json` printed for the smoke plan."""
    done = command("run", "smoke", "--set", "blocks=9", "--json", "--runs", tmp_path_factory.mktemp("runs"))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_check_counts_the_work_and_makes_no_record(runs):
    found = json.loads(command("check", "weight-scale", "--set", "blocks=256", "--json").stdout)
    assert (found["cells"], found["trials_total"]) == (176, 176 * 256 * 4)
    assert not runs.exists()


@pytest.mark.parametrize("verb", ["check", "run"])
def test_a_bad_plan_exits_with_2_and_all_its_faults_on_standard_error(tmp_path, runs, verb):
    (tmp_path / "bad.toml").write_text('name = "x"\n[models.falandays]\n"leek\\u001b[2J" = 1\n[tasks.pang]\n')
    done = command(verb, "bad.toml", "--set", "blocks=0", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert [line.split(": ")[0] for line in done.stderr.splitlines()] == ["--set blocks=0", "bad.toml:3", "bad.toml:4"]
    assert "\x1b" not in done.stderr
    assert not runs.exists()


def test_run_and_status_print_the_promised_object(launched):
    status = json.loads(command("status", launched["run"], "--json").stdout)
    for found in (launched, status):
        assert (found["state"], found["trials_done"], found["trials_total"]) == ("completed", 216, 216)
        assert "pid" not in found
    listed = json.loads(command("status", "--json", "--runs", Path(launched["run"]).parent).stdout)
    assert [each["run"] for each in listed] == [launched["run"]]


def test_csv_and_json_carry_the_same_numbers_as_the_trials(launched):
    def read(*options):
        return pd.read_csv(io.StringIO(command("results", launched["run"], "--csv", *options).stdout))

    means = read("--table", "trials").groupby(["task", "scale", "condition"]).raw.mean().unstack("condition")
    contrasts = read("--contrast", "both - targets", "--outcome", "raw").set_index(["task", "scale"])
    assert contrasts.estimate.to_dict() == pytest.approx((means.both - means.targets).to_dict(), abs=1e-14)
    cells = json.loads(command("results", launched["run"], "--json", "--outcome", "raw").stdout)
    found = {(cell["task"], cell["scale"], cell["condition"]): cell["mean"] for cell in cells}
    assert found == pytest.approx(means.stack().to_dict(), abs=1e-14)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--contrast", "target - both"], "Did you mean 'targets'?"),
        (["--outcome", "rw"], "Did you mean 'raw'?"),
        (["--csv", "--json"], "not both"),
        (["--table", "blocks"], "cells, contrasts"),
    ],
)
def test_a_bad_request_exits_with_2(launched, options, message):
    done = command("results", launched["run"], *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_an_unknown_run_exits_with_2():
    done = command("status", "nothing")
    assert (done.returncode, "no run 'nothing'" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--table", "trials", "--csv"],
        ["--table", "calibration", "--json"],
    ],
)
def test_a_closed_pipe_ends_the_command_quietly(launched, options):
    reader, writer = os.pipe()
    os.close(reader)
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with os.fdopen(writer, "wb") as closed:
        done = subprocess.run(
            [*COMMAND, "results", launched["run"], *options], stdout=closed, stderr=subprocess.PIPE, env=buffered
        )
    assert done.stderr == b""


def test_hostile_names_stay_text(tmp_path, runs):
    (tmp_path / "plan.toml").write_text(HOSTILE)
    wide = {"env": os.environ | {"COLUMNS": "200"}}
    for arguments in (["check", tmp_path / "plan.toml"], ["run", tmp_path / "plan.toml"], ["status", "latest"]):
        done = command(*arguments, **wide)
        assert done.returncode == 0, done.stderr
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\x9b\u202e")
        for text in ("[bold red]x[/]", ":smile:", "[link=a]q[/link]", "t[/b]/../u"):
            assert text in done.stdout
    assert [path.parent for path in tmp_path.rglob("record.json")] == list(runs.glob("[0-9]*-bold-red-x-*"))
    cells = pd.read_csv(io.StringIO(command("results", "--csv").stdout))
    assert set(cells.condition) == {"a[/i]", 'b,"c"'}


@pytest.mark.parametrize("verb", ["--help", "check", "status"])
def test_quick_commands_load_neither_numba_nor_textual(launched, verb):
    arguments = {"check": ["smoke"], "status": [launched["run"]]}.get(verb, [])
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], verb, *arguments], capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numba", "llvmlite", "textual", *["numpy"] * (verb == "--help")}


def test_a_home_folder_that_does_not_exist_is_only_a_name():
    assert "no run '~nobod'" in command("status", "~nobod").stderr
    assert "No runs in ~nobod" in command("--runs", "~nobod", "status").stdout
