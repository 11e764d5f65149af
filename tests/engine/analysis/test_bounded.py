"""Readers hold a piece of a record at a time, and give what they would give from all of it."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainless_console.commands import tables as printing
from brainless_console.report import parts
from brainless_engine.analysis import cell_rows, decisions, drill, means, precision, trajectories, trials
from brainless_engine.analysis.catalogue import finding
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer, Query
from brainless_engine.analysis.replay import replay
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.verify import verify
from brainless_engine.api import Run
from brainless_engine.plan.estimate import UNIT_BYTES
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.runs.record import Record, archive, batches, layout, snapshot
from brainless_engine.runs.record.writer import Writer
from brainless_engine.runs.schedule import Schedule
from tests.support import finished, reseal, supervise_here

PLAN = """name = "pieces"
blocks = 12
trials = 3
models.falandays = { nodes = 16, samples = 250 }
tasks.tracking.ticks = 250
sweep.scale = [1, 0.1]
conditions = { both = {}, targets = { adapt_weights = false } }
contrasts.primary = "targets - both"
"""
ROW = 3 * 250 * 8  # bytes recorded in a trial
KEYS = ["cell", "block", "trial"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return finished(PLAN, tmp_path_factory.mktemp("runs"))


def stored(record, folder="trials"):
    return pa.concat_tables(pq.read_table(record.path / name) for name in layout.parts(record.ledger(), folder))


@pytest.fixture(scope="module")
def rows(original):
    return stored(original).to_pandas().sort_values(KEYS, ignore_index=True)


@pytest.fixture(scope="module")
def grouped(original, tmp_path_factory):
    """The same rows, merged from four commits into row groups of about ten."""
    record = Record(shutil.copytree(original.path, tmp_path_factory.mktemp("runs") / original.id))
    whole, writer = [stored(record, folder) for folder in batches.FOLDERS], Writer(record.path, record.ledger())
    with writer.commit(drop=[name for folder in batches.FOLDERS for name in layout.parts(writer.ledger, folder)]):
        pass
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(batches, "GROUP_BYTES", 8 * ROW)
        for first in range(0, 48, 12):
            batches.append(writer, [(whole[0].slice(3 * first, 36), whole[1].slice(first, 12))])
        batches.compact(writer, lambda: None)
    return record


@pytest.fixture(params=["grouped", "original"])  # which has large row groups, like a record of format 1
def record(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def decoded(monkeypatch):
    """Makes pieces small, and lists those that are decoded."""
    usual, pieces = pq.ParquetFile.iter_batches, []
    monkeypatch.setattr(snapshot, "PIECE_BYTES", 5 * ROW)
    monkeypatch.setattr(pq.ParquetFile, "iter_batches", lambda *a, **k: (pieces.append(p) or p for p in usual(*a, **k)))
    return pieces


def test_row_groups_are_bounded_in_bytes_through_a_merge(grouped):
    (name,) = layout.parts(grouped.ledger(), "trials")
    described = pq.read_metadata(grouped.path / name)
    assert max(described.row_group(group).num_rows for group in range(described.num_row_groups)) <= 2 * 8


def test_units_of_work_are_bounded_in_bytes():
    plan = PlanFile(PLAN, overrides=["blocks=1000"]).plan()
    units = Schedule(plan).units(range(1000), dict.fromkeys(plan.all_preparations, b""), seconds=1e9)
    assert UNIT_BYTES / 2 < max(len(unit.blocks) * len(unit.cells) * 3 * ROW for unit in units) <= UNIT_BYTES


@given(st.none() | st.sets(st.integers(0, 3)), st.none() | st.sets(st.integers(0, 11)))
def test_just_the_wanted_rows_are_read(grouped, rows, cells, blocks):
    found = snapshot.Snapshot(grouped, "trials").table(["raw"], cells, blocks).to_pandas()
    wanted = rows.cell.isin(rows.cell if cells is None else cells) & rows.block.isin(
        rows.block if blocks is None else blocks
    )
    assert found.sort_values(KEYS).to_numpy().tolist() == rows[wanted][[*KEYS, "raw"]].to_numpy().tolist()


@given(st.lists(st.integers(1, 9), max_size=8), st.integers(1, 5))
def test_pieces_are_cut_anew_without_losing_a_row(sizes, multiple):
    ends = np.cumsum([0, *sizes])
    pieces = [pa.table({"n": range(end - size, end)}) for size, end in zip(sizes, ends[1:], strict=True)]
    cut = list(snapshot.in_multiples(pieces, multiple))
    assert [n for piece in cut for n in piece["n"].to_pylist()] == list(range(ends[-1]))
    assert all(len(piece) % multiple == 0 for piece in cut[:-1])


def test_a_replay_decodes_the_recordings_of_one_block_or_so(grouped, decoded):
    assert replay(grouped, grouped.plan().cells[3], 11, 2).matches
    assert 0 < sum(len(piece) for piece in decoded if "firing_rate" in piece.column_names) <= 2 * 2 * 8


def test_every_trial_is_verified_in_small_pieces(record, decoded):
    checks = list(verify(record, None, 2))
    assert ([check for check in checks if check.faults], checks[-1].checked) == ([], "144 of 144 computed again")
    assert max(piece.nbytes for piece in decoded) < 6 * ROW


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("firing_rate", [0.5], "block 11, trial 2: firing_rate is recorded as [0.5]"),
        ("raw", 0.5, "block 11: its stored raw is not that of its trials"),
        ("trial", 1, "missing or repeated"),
    ],
)
def test_one_forged_value_in_the_last_piece_is_caught(grouped, runs, decoded, name, value, said):
    record = Record(shutil.copytree(grouped.path, runs / grouped.id))
    table = stored(record)
    last = np.flatnonzero(table["block"].to_numpy() == 11)[-1]
    forged = [row | {name: value} if place == last else row for place, row in enumerate(table.to_pylist())]
    pq.write_table(pa.Table.from_pylist(forged, table.schema), *(record.path / "trials").iterdir())
    reseal(record)
    assert said in " ".join(fault for check in verify(record, None, 1) for fault in check.faults)


@pytest.mark.parametrize("form", ["csv", "json"])
def test_the_streamed_table_is_the_whole_one(record, rows, decoded, monkeypatch, capsys, form):
    printing.show_table(Run(record).select("trials"), form)
    whole = capsys.readouterr().out
    monkeypatch.setattr(trials, "SORTED_ROWS", 50)
    monkeypatch.setattr(trials, "FRAME_ROWS", 20)
    monkeypatch.setattr(snapshot, "PIECE_BYTES", 2000)
    printing.show_table(Run(record).select("trials"), form)
    assert capsys.readouterr().out == whole
    assert form == "csv" or [row["raw"] for row in json.loads(whole)] == rows.raw.tolist()
    assert not any("firing_rate" in piece.column_names for piece in decoded)
    table = trials.TrialTable(record)
    pd.testing.assert_frame_equal(table.head(40), table.frame().head(40))


def test_evidence_reads_only_the_columns_that_are_asked_for(record, rows, decoded, monkeypatch):
    monkeypatch.setattr(cell_rows, "READ_BYTES", 3000)
    monkeypatch.setattr(cell_rows, "KEPT_BYTES", 700)
    evidence = Evidence(Results(record))
    for cell in evidence.cells:
        assert evidence.rows(cell)["raw"].tolist() == rows[rows.cell == cell.id].raw.to_numpy().reshape(12, 3).tolist()
    assert not any("firing_rate" in piece.column_names for piece in decoded)
    assert evidence.rows(cell)["firing_rate"][11, 2].tolist() == rows.firing_rate.iloc[-1].tolist()


def test_variances_add_up_over_windows_of_blocks(grouped, rows, monkeypatch):
    monkeypatch.setattr(means, "_TRIAL_VALUES", 5 * 4 * 3)
    (first, *_) = precision.variances(Results(grouped).cells(["raw"]))
    assert first.within == pytest.approx(rows[rows.cell == 0].groupby("block").raw.var().mean())


def test_a_thinned_course_is_part_of_the_whole_one_and_says_so(grouped, rows, monkeypatch):
    monkeypatch.setattr(trajectories, "MEANS_HELD", 4 * 12 * 60)
    results = Results(grouped, replace(grouped.plan().analysis, resamples=100))
    whole, thinned = (
        trajectories.trajectories(results, "mean_target", "tracking", thin=thin) for thin in (False, True)
    )
    expected = np.array(rows.mean_target.tolist()).reshape(4, 12, 3, 250)
    np.testing.assert_allclose([each.value for each in whole], expected.mean(axis=(1, 2)).ravel())
    figures = [{(*e.levels.values(), e.value, e.low, e.high) for e in course} for course in (thinned, whole)]
    assert figures[0] < figures[1]
    assert (len(thinned), thinned[0].levels["tick"], thinned[-1].levels["tick"]) == (4 * 100, 1, 250)
    assert ({each.note for each in whole}, all("only some samples" in each.note for each in thinned)) == ({""}, True)
    np.testing.assert_allclose(drill.blocks(thinned[-1])["mean_target"], expected[3, :, :, -1].mean(axis=1))


def test_a_report_tabulates_only_the_samples_that_it_draws(grouped):
    results = Results(grouped, replace(grouped.plan().analysis, resamples=100))
    recorded = [each for each in parts.figures(Answer(results)) if each.curves[0].axis == "tick"]
    assert [(each.table.length, "only some samples" in each.words) for each in recorded] == [(4 * 100, True)] * 4
    assert len(finding(Query("cells", "firing_rate", settings={"resamples": 100}).answer(grouped)).frame) == 4 * 250


def test_rounds_of_refinement_store_each_cell_once(runs):
    record = finished(PLAN, runs, "samples=0", "ticks=20", "blocks=2", "refine.rounds=6")
    stored = [json.loads((record.path / layout.plan_file(n, ".json")).read_text())["plan"] for n in range(1, 8)]
    counts = [len(plan.cells) for plan in Record(record.path).plans()]
    assert counts == [4, *range(6, 27, 4)]
    assert [len(plan["cells"]) for plan in stored] == [4, 0, 0, 0, 0, 0, 26]
    assert Record(record.path).stored_plan(revision=6).plan == list(record.plans())[5]
    assert [check for check in verify(Record(record.path), 1, 1) if check.faults] == []


def test_a_run_that_stops_between_rounds_is_resumed_and_exported(runs, tmp_path, monkeypatch):
    file, usual = PlanFile(PLAN, overrides=["samples=0", "ticks=20", "blocks=2", "refine.rounds=4"]), decisions.decide
    monkeypatch.setattr(control, "_supervise", supervise_here)
    monkeypatch.setattr(decisions, "decide", lambda record, plan, n: usual(record, plan, n) if n < 3 else 1 / 0)
    record = control.launch(file, runs)
    copy = archive.unpack(archive.export(record, tmp_path / "a.zip"), tmp_path)
    assert (copy.status().state, len(copy.plan().cells)) == ("failed", 10)
    monkeypatch.setattr(decisions, "decide", usual)
    control.resume(Record(record.path))
    assert record.plan() == finished(PLAN, runs, *file.overrides).plan()
