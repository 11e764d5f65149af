"""The Python API, against the commands and against its own page of the manual."""

import csv
import gc
import io
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import brainless_engine as brainless
from tests.engine.runs import rig
from tests.support import command

PAGE = (Path(__file__).parents[3] / "docs" / "python.md").read_text(encoding="utf-8")
SMALL = {"name": "x", "models": {"falandays": {}}, "tasks": {"pong": {}}}


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The manual's script, run as a script."""
    folder = tmp_path_factory.mktemp("example")
    script = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BRAINLESS_RUNS", str(folder / "runs"))
        done = subprocess.run([sys.executable, "-W", "error", "-c", script], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return folder, done.stdout


@pytest.fixture
def run(example):
    return brainless.open_run(runs=example[0] / "runs")


def test_the_manuals_example_runs(example, run):
    folder, printed = example
    assert printed.startswith("192\n")
    assert printed.endswith("True (1000, 32)\n")
    assert (folder / "freezing.pdf").read_bytes().startswith(b"%PDF")
    assert repr(run).endswith("completed, 288 of 288 trials>")


def test_the_manual_names_all_that_is_public():
    calls = [name for name in vars(brainless.Run) if not name.startswith("_")]
    assert [name for name in calls if f"run.{name}" not in PAGE] == []
    assert [name for name in brainless.__all__ if name[0].islower() and f"`{name}(" not in PAGE] == []


def test_frames_are_those_of_the_command_and_agree_with_pandas(run):
    printed = command("results", run.path, "--contrast", "freezing", "--outcome", "raw", "--csv").stdout
    contrasts, figures = run.contrasts("raw", "freezing"), ["leak", "estimate", "low", "high", "blocks"]
    assert [[float(row[name]) for name in figures] for row in csv.DictReader(io.StringIO(printed))] == contrasts[
        figures
    ].to_numpy().tolist()
    means = run.trials().groupby(["condition", "leak"])["raw"].mean()
    np.testing.assert_allclose(contrasts["estimate"], means["frozen"] - means["adapting"], atol=1e-14)
    (cell,) = run.cells("raw", at={"Leak": np.float64(0.5), "condition": "frozen"})["mean"]
    assert cell == pytest.approx(means["frozen", 0.5])
    assert "blocks" in run.table("power", effect=0.1).attrs["words"]


def test_a_figure_shows_the_estimates_and_appears_in_a_notebook(run):
    figure = run.figure(contrast="adapting - frozen")
    (axes,) = figure.axes
    drawn = next(line for line in axes.lines if line.get_marker() == "o")
    np.testing.assert_allclose(drawn.get_ydata(), -run.contrasts("raw")["estimate"])
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_an_archive_is_read_and_checked_but_never_steered(run, tmp_path):
    opened = brainless.open_run(run.export(tmp_path / "copy"))
    assert opened.trials().equals(run.trials())
    assert not any(check.faults for check in opened.verify(1))
    with pytest.raises(brainless.BrainlessError, match="unzip it"):
        opened.extend(blocks=20)
    with pytest.raises(brainless.BrainlessError, match="delete the zip file"):
        opened.delete()
    path = opened.path
    del opened
    gc.collect()
    assert not path.exists()


def test_a_run_is_confirmed_as_by_the_command_and_can_be_deleted(runs):
    plan = brainless.make_plan(
        name="clear",
        blocks=32,
        models={"falandays": {"nodes": 32}},
        tasks={"tracking": {"ticks": 1000}},
        conditions={"seeing": {}, "blind": {"input_weight": 0}},
        contrasts={"sight": "seeing - blind"},
    )
    first = brainless.run(plan, workers=1)
    printed = command("confirm", first.path, "--blocks", "40", "--by", "none", "--print-plan").stdout
    assert first.confirmation(np.int64(40), "none").text == printed
    second = first.confirm(40, "none", workers=1).wait()
    assert second.plan().text == printed
    assert second.table("claims")[["verdict", "blocks"]].to_numpy().tolist() == [["held", 40]]
    second.delete()
    assert not second.path.exists()
    assert [each.path for each in brainless.list_runs()] == [first.path]


def test_settings_take_python_values():
    plan = brainless.load_plan(
        "smoke", {"sweep.scale": np.array([0.5, 2])}, blocks=np.int64(3), name='a "b" = c'
    ).plan()
    assert (plan.axes["scale"], plan.blocks, plan.name) == ((0.5, 2), 3, 'a "b" = c')
    made = brainless.make_plan(**SMALL, sweep={"nodes": range(8, 25, 8)})
    assert brainless.check(brainless.load_plan(made, trials=1)).trials_total == 3 * 32


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: brainless.make_plan(**SMALL, sweep={"leek": [0.1]}), "Did you mean 'leak'"),
        (lambda run: brainless.make_plan(**SMALL, sweep={"leak": {0.1, 0.2}}), "leak: give a number"),
        (lambda run: brainless.load_plan("smoke", blocks=None), "blocks: give a number"),
        (lambda run: brainless.launch(SMALL), "not a dict"),
        (lambda run: brainless.launch("smoke", wokers=2), "Did you mean 'workers'"),
        (lambda run: run.cells("row"), "Did you mean 'raw'"),
        (lambda run: run.cells(at={"scale": 1}), "not a factor"),
        (lambda run: run.table("crosings"), "Did you mean 'crossings'"),
        (lambda run: run.replay(), "which leak and condition"),
        (lambda run: run.confirm(1), "blocks must be a whole number of at least 2"),
        (lambda run: run.confirm(by="delay"), "delay"),
        (lambda run: run.confirm(by=3), "by"),
        (lambda run: run.verify(0), "at least 1"),
        (lambda run: run.replay(0.5, at={"leak": 0.1, "condition": "frozen"}), "block must be a whole number"),
        (lambda run: run.cells(at="leak=0.1"), "at must be a dict"),
    ],
)
def test_bad_input_names_its_cause(run, call, message):
    with pytest.raises(brainless.BrainlessError, match=message):
        call(run)


def test_an_interrupt_pauses_and_a_short_run_is_never_taken_for_a_whole_one(runs, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", rig.customised(tmp_path / "slow", rig.SLOW.format(seconds=0.2)))

    def interrupt(status):
        if status.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        brainless.run(rig.plan("blocks=1000"), watch=interrupt, workers=1)
    (paused,) = brainless.list_runs()
    with pytest.raises(brainless.BrainlessError, match="is paused"):
        paused.wait()
    with pytest.warns(UserWarning, match="provisional") as caught:
        assert 0 < paused.cells("raw")["blocks"].max() < 1000
    assert caught[0].filename == __file__


def test_an_answer_has_the_numbers_of_the_table_and_can_be_asked_for_again(run):
    answer = run.select("cells", "raw", at={"condition": "frozen"})
    means = run.trials().query("condition == 'frozen'").groupby("leak")["raw"].mean().to_dict()
    for each in (answer, run.answer(answer.query)):
        assert {estimate.levels["leak"]: estimate.value for estimate in each.estimates} == pytest.approx(means)
    assert [cell.levels["leak"] for cell in run.find_cells({"condition": "frozen"})] == list(means)


def test_damage_is_named_and_a_dry_run_deletes_nothing(run, tmp_path):
    copy = brainless.open_run(shutil.copytree(run.path, tmp_path / "copy"))
    assert copy.damage() == ([], [], [])
    assert [status.state for status in copy.follow()] == ["completed"]
    lost = min((copy.path / "trials").iterdir())
    lost.rename(lost.with_name("mine.parquet"))
    assert copy.damage() == ([f"trials/{lost.name}"], ["trials/mine.parquet"], [])
    copy.delete(dry_run=True)
    assert copy.exists()
    copy.delete()
    assert not copy.exists()
