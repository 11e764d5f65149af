"""Tiny terminals, odd paths and closed streams give no traceback, and a crash is never taken for success."""

import os
import subprocess

import pytest
from typer.testing import CliRunner

from brainless_console.app.app import ConsoleApp
from brainless_console.commands import app, output
from tests.console.app.driving import console
from tests.support import COMMAND, command, finished

PLAN = """name = "small"
blocks = 2
trials = 1
models.falandays.nodes = 16
tasks.delayed_cue = {}
conditions = { adapting = {}, frozen = { adapt_weights = false } }
"""


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    return finished(PLAN, tmp_path_factory.mktemp("runs"), workers=1)


@pytest.mark.parametrize("width", [1, 20])
def test_results_in_a_narrow_terminal(record, runs, width, monkeypatch):
    monkeypatch.setattr(output.out, "_width", width)
    for each in (record, finished("lens", runs, workers=1)):
        assert CliRunner().invoke(app, ["results", str(each.path)], catch_exceptions=False).exit_code == 0


@pytest.mark.parametrize("page", ["3", "4"])
async def test_a_page_of_plots_comes_back_from_a_tiny_terminal(record, page):
    async with console(record.path.parent, record) as user:
        await user.press(page)
        await user.sees("frozen")
        for size in ((5, 2), (3, 30), (1, 1), (80, 3), (80, 24)):
            await user.pilot.resize_terminal(*size)
        await user.sees("frozen")


def test_a_console_that_crashes_exits_with_an_error(runs, monkeypatch):
    monkeypatch.setattr(ConsoleApp, "on_mount", lambda self: 1 / 0)
    with pytest.raises(SystemExit) as caught:
        ConsoleApp(runs).run(headless=True)
    assert caught.value.code == 1


def test_a_run_in_folders_that_are_not_utf8_and_with_closed_streams(tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    (folder / "plan.toml").write_text(PLAN)
    closed = ["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *COMMAND, "run", "plan.toml", "--runs", "runs", "--workers", "1"]
    assert subprocess.run(closed, cwd=folder, env=os.environ | {"XDG_STATE_HOME": str(folder)}).returncode == 0
    (made,) = (folder / "runs").iterdir()
    done = command("export", made.rename(made.with_name(folder.name)), "-o", folder / "copy.zip")
    assert (done.returncode, done.stderr) == (0, "")
    assert "4 of 4 trials" in command("status", folder / "copy.zip").stdout
