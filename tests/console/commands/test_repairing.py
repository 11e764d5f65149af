"""What the commands say of a record that has been damaged or mixed with another copy, and that their advice works."""

import json
import os
import shutil

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from brainless_console.app.runs.listing import Listing
from brainless_console.commands import app
from brainless_engine import api
from brainless_engine.errors import RecordError
from brainless_engine.runs import control, supervisor
from brainless_engine.runs.record import Record, batches, layout
from brainless_engine.runs.record.writer import Writer
from tests.engine.runs import rig
from tests.support import finished, supervise_here

TINY = rig.PLAN.replace("trials = 2", "trials = 1").replace("ticks = 200", "ticks = 60")


@pytest.fixture
def record(runs, monkeypatch):
    monkeypatch.setattr(control, "_supervise", supervise_here)
    return finished(TINY, runs)


def typed(*arguments):
    done = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    return done.exit_code, " ".join(done.output.split())


def standing(record):
    """The state and the count, on which every viewer must agree."""
    one, (listed,) = (
        json.loads(CliRunner().invoke(app, ["status", *run, "--json"]).stdout) for run in ([record.id], [])
    )
    statuses = api.open_run(record.path).status(), Listing(record.path.parent).read()[0].status
    (said,) = {(each["state"], each["trials_done"]) for each in (one, listed)} | {(s.state, s.done) for s in statuses}
    assert typed("verify", record.id, "--sample", 1)[0] == typed("status", record.id)[0] == (said[0] == "damaged")
    return said


def rows_aside(record):
    return sum(pq.read_metadata(path).num_rows for path in record.path.glob("damaged/*trials-0*"))


def test_an_old_ledger_costs_no_trial_and_is_never_taken_for_the_whole_run(record, tmp_path):
    copy = shutil.copytree(record.path, tmp_path / "copy")
    control.extend(record, 2000)
    shutil.copytree(copy / "trials", record.path / "trials", dirs_exist_ok=True)  # in case they have been merged
    shutil.copytree(copy / "means", record.path / "means", dirs_exist_ok=True)
    for name in (layout.LEDGER, layout.SPARE):
        (record.path / name).unlink()
    (record.path / "trials" / "mine.parquet").write_text("so the ledger cannot be made again")
    assert "restore one from a copy" in record.status().note
    with pytest.raises(RecordError, match="restore one from a copy"):
        control.resume(record)

    (record.path / "trials" / "mine.parquet").unlink()
    shutil.copy(copy / layout.LEDGER, record.path)
    assert standing(record) == ("damaged", 32)
    assert "counts 8,000 of 8,000 trials and checksums.sha256 lists 32" in typed("results", record.id)[1]
    with pytest.warns(UserWarning, match="is damaged"):
        assert len(api.Run(record).trials()) == 32
    with pytest.raises(RecordError, match="from another copy"):
        api.Run(record).export(tmp_path / "out")

    code, said = typed("extend", record.id, "--blocks", 9, "--detach")
    assert code == 0
    assert rows_aside(record) in (7968, 8000)
    assert f"with {rows_aside(record):,} trial rows" in said
    assert standing(record) == ("completed", 36)


@pytest.mark.parametrize("left", [0, 100], ids=["emptied", "cut short"])
def test_two_lost_ledgers_are_made_again_from_unchanged_files(record, left):
    control.extend(record, 20)
    ledger, rows = record.ledger(), rig.rows(record)
    for name in (layout.LEDGER, layout.SPARE):
        os.truncate(record.path / name, left)
    assert standing(record) == ("damaged", 80)
    assert "resume the run" in record.status().note
    with pytest.raises(RecordError, match="resume the run"):
        record.ledger()
    assert control.resume(record) == [layout.LEDGER]
    assert (standing(record), record.ledger(), rig.rows(record)) == (("completed", 80), ledger, rows)


def test_two_lost_ledgers_are_not_made_again_around_a_changed_file(record):
    for name in (layout.LEDGER, layout.SPARE):
        (record.path / name).unlink()
    (record.path / "plan.toml").write_text(TINY + "# edited")
    with pytest.raises(RecordError, match="restore one from a copy, or run its plan again"):
        control.resume(record)


def test_an_old_ledger_beside_the_right_spare_is_mended_from_it(record):
    old = (record.path / layout.LEDGER).read_bytes()
    control.extend(record, 20)
    (record.path / layout.LEDGER).write_bytes(old)
    assert standing(record)[0] == "damaged"
    with pytest.warns(UserWarning, match="older than its spare"):
        assert api.Run(record).resume().repaired == [layout.LEDGER]
    assert (standing(record), rows_aside(record)) == (("completed", 80), 0)


def test_the_users_own_files_outlive_an_extension(record):
    kept, moved = ["notes.txt", "trials/notes.txt", ".thesis.draft"], ["plan-2.toml", "trials/mine.parquet"]
    for name in kept + moved:
        (record.path / name).write_text(name)
    assert standing(record) == ("completed", 32)
    said = typed("extend", record.id, "--blocks", 9, "--detach")[1]
    assert all(name in said for name in moved)
    assert sorted(path.read_text() for path in record.path.glob("damaged/*")) == moved
    assert [(record.path / name).read_text() for name in kept] == kept


def test_one_copy_laid_over_another_counts_each_trial_once(record, tmp_path, monkeypatch):
    other = Record(shutil.copytree(record.path, tmp_path / record.id))
    control.extend(other, 16)
    monkeypatch.setattr(supervisor, "COMMIT_SECONDS", 0)  # so that the same trials are in other files
    control.extend(record, 16)
    shutil.copytree(other.path, record.path, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    assert standing(record) == ("completed", 64)
    assert typed("resume", record.id, "--detach")[0] == 0
    assert standing(record) == ("completed", 64)
    assert rig.rows(record) == rig.rows(other)


def test_rows_that_are_in_the_ledger_twice_are_counted_once_and_mended(record):
    before = rig.rows(record)
    again = [pq.read_table(min((record.path / folder).iterdir())) for folder in batches.FOLDERS]
    batches.append(Writer(record.path, record.ledger()), [again])
    rig.rewrite_status(record, ledger="", tasks={"tracking": {"done": 64, "total": 32}})
    assert standing(record) == ("damaged", 32)
    assert "repeats trials that are already counted" in typed("resume", record.id, "--detach")[1]
    assert (standing(record), rig.rows(record)) == (("completed", 32), before)


def test_after_an_edit_to_the_plan_every_command_gives_the_advice_that_works(record):
    text = (plan := record.path / "plan.toml").read_text()
    plan.write_text(text.replace("blocks = 8", "blocks = 9"))
    assert standing(record) == ("damaged", 32)
    for name in ("status", "verify", "results"):
        said = typed(name, record.id)[1]
        assert "undo the edit" in said
        assert "resume" not in said
    with pytest.raises(RecordError, match="undo the edit"):
        control.resume(record)
    plan.write_text(text)
    assert standing(record) == ("completed", 32)
