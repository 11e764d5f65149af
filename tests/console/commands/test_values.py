"""Typed values in the commands, on new records and on those that release 0.2.0 saved."""

import io
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import brainless_engine as brainless
from brainless_console.commands import app, arguments
from brainless_engine.errors import RecordError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control, lookup
from brainless_engine.runs.record import archive
from tests.support import finished, supervise_here

TESTS = Path(__file__).parents[2]
PLAN = """name = "freezing"
blocks = 2
trials = 1
models.falandays.nodes = 16
tasks = { one = { kind = "delayed_cue" }, two = { kind = "delayed_cue" }, three = { kind = "delayed_cue" } }
conditions = { null = { controller = "null" }, NA = {}, 007 = { leak = 0.5 } }
contrasts.gain = "NA - null"
"""


def printed(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def table(record, *options):
    return pd.read_csv(io.StringIO(printed("results", record.path, "--csv", *options)))


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    return finished(PLAN, tmp_path_factory.mktemp("runs"), workers=1)


def test_at_means_the_same_in_results_trace_and_python(record, tmp_path):
    assert set(table(record, "--at", "task=one", "--at", "task=three").task) == {"one", "three"}
    assert set(brainless.Run(record).cells(at={"task": np.array(["one", "three"])}).task) == {"one", "three"}
    traced = printed("trace", record.path, "--at", "task=two", "--at", "condition=007", "-o", tmp_path / "trial")
    assert traced.startswith("falandays, two, 007, block 0")


def test_a_setting_that_is_given_twice_is_told_of(capsys):
    assert arguments.settings("--choose", "block=3", ["block=1", " Block = 2"]) == {"block": "2"}
    assert "--choose Block=1 is replaced by the later Block=2" in capsys.readouterr().err


def test_none_stands_for_the_default_of_an_optional_argument(record):
    run = brainless.open_run(None, runs=record.path.parent)
    nothing = dict.fromkeys(["outcome", "contrast", "at", "complete_blocks", "interval", "bands", "by", "effect"])
    assert run.contrasts(**nothing).equals(run.contrasts())
    assert run.table("cells", **nothing).equals(run.cells())
    assert len(run.figure(**nothing).axes) == 3
    assert run.replay(np.int64(1), None, {"task": "one", "condition": "null", "model": None}).matches
    assert not any(check.faults for check in run.verify(np.int64(1), None, None))


def test_the_manuals_recipe_reads_every_label_as_it_is(record, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("trials.csv").write_text(printed("results", record.path, "--table", "trials", "--csv"))
    names = {}
    exec(re.search(r"```python\n(.*?)```", (TESTS.parent / "docs" / "commands.md").read_text(), re.DOTALL)[1], names)
    assert names["trials"].groupby("condition").size().to_dict() == {"null": 6, "NA": 6, "007": 6}
    assert names["trials"].normalised.tolist() == pytest.approx(brainless.Run(record).trials().normalised.tolist())


def test_an_exact_name_wins_over_a_part_of_an_id(record, tmp_path):
    for name in ("20270101-000000-freezing-abc123", "20270101-000001-freezing-confirm-abc124"):
        copy = shutil.copytree(record.path, tmp_path / name)
    status = copy / "status.json"
    status.write_text(status.read_text().replace('"freezing"', '"Freezing: confirm"'))
    assert lookup.find("Freezing", tmp_path).id.endswith("abc123")
    assert lookup.find("freezing: confirm", tmp_path).id.endswith("abc124")
    with pytest.raises(RecordError, match="matches 2 runs"):
        lookup.find("freez", tmp_path)


def test_an_imported_sweep_shows_its_labels_and_its_values(runs):
    record = finished((TESTS / "engine/plan/brainlesslab/sweep.toml").read_text(), runs, workers=1)
    rows = [["0a1b2c3d4e5f6071", "{'leak': 0.1}", 0.1], ["f7e6d5c4b3a29180", "{'leak': 0.25}", 0.25]]
    for name in ("trials", "cells"):
        found = table(record, "--table", name, "--outcome", "raw")
        assert found[["condition", "condition_label", "leak"]].to_numpy().tolist() == rows
    assert re.search(r"f7e6d5c4b3a29180 +\{'leak': 0.25\} +0.25 ", printed("results", record.path))
    assert table(record, "--at", "condition={'leak': 0.1}").leak.unique().tolist() == [0.1]


def test_a_released_record_keeps_its_unrounded_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(control, "_supervise", supervise_here)
    run = brainless.Run(archive.unpack(TESTS / "engine/runs/released/rounding.zip", tmp_path))
    before = run.trials()
    (cell,) = run.cells("raw", at={"leak": 0.3, "eye_offset_deg": 0, "condition": "both"}).itertuples()
    assert (cell.leak, cell.eye_offset_deg) == (0.30000000000000004, 5.551115123e-17)
    text = run.plan().text.replace("0.30000000000000004]", "0.3, 0.5]").replace("1.7999999999999998", "1.8")
    after = run.extend(plan=PlanFile(text), workers=1).wait().trials()
    pd.testing.assert_frame_equal(after.query("leak < 0.5").reset_index(drop=True), before)
    assert len(after) == 1.5 * len(before)
    assert [check for check in run.verify(1, 1) if check.faults] == []
