import json
import os
import shutil
import subprocess
import threading
from datetime import timedelta

import pyarrow as pa
import pytest

from brainless_engine.errors import RecordError
from brainless_engine.runs import control, work
from brainless_engine.runs.lookup import records
from brainless_engine.runs.record import Record, batches, layout
from brainless_engine.runs.record.snapshot import Snapshot
from brainless_engine.runs.record.status import SILENCE, now
from brainless_engine.runs.record.writer import Writer
from tests.engine.runs import rig
from tests.support import stored_table


@pytest.fixture
def record(runs, inline):
    return control.launch(rig.plan(), runs)


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_sha256sum_checks_every_file_that_counts(record):
    control.extend(record, 9)
    check = subprocess.run(["sha256sum", "-c", layout.LEDGER], cwd=record.path, capture_output=True, text=True)
    assert check.returncode == 0
    present = {path.relative_to(record.path).as_posix() for path in rig.files(record)}
    unlisted = present - {line.removesuffix(": OK") for line in check.stdout.splitlines()}
    assert unlisted - {layout.LOG} == {layout.STATUS, layout.LEDGER, layout.SPARE, layout.LOCK}


def test_viewers_see_whole_commits_and_files_stay_few(record, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    writer = Writer(record.path, record.ledger())
    with writer.commit(drop=[name for folder in batches.FOLDERS for name in layout.parts(writer.ledger, folder)]):
        pass
    done, seen, most = threading.Event(), [], 0

    def view():
        while not done.wait(0.005):
            try:
                seen.append(Snapshot(record, "means").table(["n"])["n"].to_pylist())
                assert not record.damage()
            except Exception as error:
                seen.append(error)

    viewer = threading.Thread(target=view)
    viewer.start()
    place = {name: pa.array([0], pa.int32()) for name in ("cell", "block", "trial", "failed")}
    for n in range(400):
        batches.append(writer, [(pa.table(place | {"error": [""], "n": [n]}),) * 2])
        batches.compact(writer, lambda: None)
        most = max(most, len(os.listdir(record.path / "trials")))  # noqa: PTH208
    done.set()
    viewer.join()
    assert len({len(each) for each in seen}) > 5
    assert all(each == list(range(len(each))) for each in seen)
    assert most <= 12


@pytest.mark.parametrize("harm", [flip, halve, os.remove])
@pytest.mark.parametrize("folder", ["trials", "means", "calibrations", "environments"])
def test_a_damaged_file_is_named_and_made_again(record, undisturbed, monkeypatch, folder, harm):
    name = layout.parts(record.ledger(), folder)[0]
    held = len(Snapshot(record, "means").parts[0]) if folder in batches.FOLDERS else 0
    harm(record.path / name)
    assert record.damage() == [name]
    with pytest.raises(RecordError, match=name):
        record.read(name, record.ledger())
    usual, units = work.compute, []
    monkeypatch.setattr(work, "compute", lambda unit: units.append(unit) or usual(unit))
    assert control.resume(record) == [name]
    assert sum(len(unit.cells) * len(unit.blocks) for unit in units) == held
    assert (record.status().state, record.damage(), rig.rows(record)) == ("completed", [], undisturbed(8))
    assert name in record.log()
    assert layout.parts(record.ledger(), folder)
    assert any(record.path.glob(f"damaged/*{name.replace('/', '-')}")) == (harm is not os.remove)


def drop_line(path):
    path.write_text("".join(line for line in path.read_text().splitlines(True) if "trials/" not in line))


def wrong_digit(path):
    text = path.read_text()
    path.write_text("01"[text[0] == "0"] + text[1:])


@pytest.mark.parametrize(
    ("name", "harm"),
    [(layout.STATUS, harm) for harm in (halve, os.remove)]
    + [(layout.LEDGER, harm) for harm in (halve, os.remove, drop_line, wrong_digit)],
)
def test_a_damaged_status_or_ledger_costs_no_trial(record, undisturbed, monkeypatch, name, harm):
    harm(record.path / name)
    monkeypatch.setattr(work, "compute", None)
    assert control.resume(record) == [name]
    assert (record.status().state, record.status().done, rig.rows(record)) == ("completed", 64, undisturbed(8))


def test_rows_without_their_means_are_not_read_as_a_shorter_run(record):
    drop_line(record.path / layout.LEDGER)
    with pytest.raises(RecordError, match=f"{layout.LEDGER} is damaged"):
        stored_table(record)


@pytest.mark.parametrize("names", [["plan.json"], [layout.HEADER], [layout.LEDGER, layout.SPARE, layout.STATUS]])
def test_what_cannot_be_made_again_is_named_and_nothing_is_touched(record, names):
    for name in names:
        halve(record.path / name)
    before = rig.files(record)
    with pytest.raises(RecordError, match=f"{names[0]}.*from a copy"):
        control.resume(Record(record.path))
    assert rig.files(record) == before


def test_a_merge_never_gives_damage_a_fresh_checksum(record, undisturbed):
    flip(record.path / layout.parts(record.ledger(), "means")[-1])
    writer, held = Writer(record.path, record.ledger()), stored_table(record).slice(0, 0)
    with pytest.raises(RecordError, match="damaged"):  # noqa: PT012
        for _ in range(30):
            batches.append(writer, [(held, held.append_column("failed", held["trial"]))])
            batches.compact(writer, lambda: None)
    assert len(record.damage()) == 1
    assert len(list(record.path.glob("trials/*"))) == len(layout.parts(record.ledger(), "trials"))
    assert rig.rows(record) == undisturbed(8)


def test_resume_clears_what_a_crash_leaves(record, undisturbed):
    rig.rewrite_status(record, state="running")
    drafts = [
        layout.PAUSE,
        ".status.json.1a2b3c4d.draft",
        "trials/.x.1a2b3c4d.draft",
    ]
    drafts.append(f".writer-{record.status().turn}/.x.1a2b3c4d.draft")
    uncommitted = ["plan-2.json", "trials/0000900-0000900.parquet"]
    for name in drafts + uncommitted:
        (record.path / name).write_text("left over")
    assert record.status().state == "interrupted"
    assert control.resume(record) == uncommitted
    assert (record.status().state, rig.rows(record)) == ("completed", undisturbed(8))
    assert not any((record.path / name).exists() for name in drafts + uncommitted)
    assert [path.read_text() for path in record.path.glob("damaged/*")] == ["left over"] * 2


def test_a_copy_without_hidden_files_is_read_without_a_write_and_can_go_on(record, tmp_path, undisturbed):
    rig.rewrite_status(record, state="running")
    copy = Record(shutil.copytree(record.path, tmp_path / "my copy", ignore=shutil.ignore_patterns(".*")))
    paths = [copy.path, *copy.path.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    before = {path: path.stat().st_mtime_ns for path in paths}  # since root may write in spite of the modes
    assert (copy.status().state, copy.damage(), rig.rows(copy)) == ("interrupted", [], undisturbed(8))
    assert copy.plan_file().plan() == copy.plan()
    assert {path: path.stat().st_mtime_ns for path in [copy.path, *copy.path.rglob("*")]} == before
    for path in paths:
        path.chmod(0o755)
    control.extend(copy, 9)
    assert rig.rows(copy) == undisturbed(9)


def test_a_newer_format_is_refused_by_everything(record):
    header = record.path / layout.HEADER
    header.write_text(json.dumps(json.loads(header.read_text()) | {"version": layout.VERSION + 1}))
    before = rig.files(record)
    for attempt in (Record.status, Record.plan, Record.damage, control.resume, control.pause, control.delete):
        with pytest.raises(RecordError, match="upgrade"):
            attempt(Record(record.path))
    assert rig.files(record) == before


def test_a_run_on_another_host_lives_as_long_as_its_heartbeat(record):
    rig.rewrite_status(record, state="running", host="node7")
    assert record.status().state == "running"
    for attempt in (control.resume, control.delete):
        with pytest.raises(RecordError, match="already running on node7"):
            attempt(record)
    control.pause(record)
    assert (record.path / layout.PAUSE).exists()
    rig.rewrite_status(record, updated=(now() - timedelta(seconds=SILENCE + 1)).isoformat())
    assert record.status().state == "interrupted"
    control.resume(record)
    assert record.status().state == "completed"


def test_delete_removes_a_record_even_if_damaged_and_follows_no_link(record, runs, tmp_path):
    (kept := tmp_path / "kept").mkdir()
    (kept / "data").touch()
    (record.path / "link").symlink_to(kept)
    halve(record.path / layout.STATUS)
    (record.path / layout.HEADER).unlink()
    control.delete(Record(record.path))
    assert not list(runs.iterdir())
    assert (kept / "data").exists()


@pytest.mark.parametrize("name", [layout.LEDGER, layout.HEADER])
def test_delete_refuses_a_folder_that_only_has_a_records_file(record, runs, name):
    (folder := runs / "thesis").mkdir()
    shutil.copy(record.path / name, folder)
    assert len(records(runs)) == 2
    with pytest.raises(RecordError, match="not a record"):
        control.delete(Record(folder))
    assert [path.name for path in folder.iterdir()] == [name]
