"""Records that were grown, repaired, forged or carried in an archive."""

import shutil
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from brainless_engine.analysis import decisions, tables
from brainless_engine.analysis.confirmation import confirmation
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.verify import verify
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control, extend
from brainless_engine.runs.record import Record, archive, layout
from brainless_engine.runs.record.inspection import Inspection
from brainless_engine.runs.record.repair import repair
from brainless_engine.runs.record.writer import Writer
from tests.engine.runs.rig import rewrite_status
from tests.support import finished, reseal, stopped

PLAN = """name = "grown"
blocks = 4
trials = 2
models.falandays.nodes = 16
tasks.tracking.ticks = 100
sweep.scale = [3, 1, 0.1]
conditions = { both = {}, targets = { adapt_weights = false } }
contrasts.primary = "targets - both"
refine = { rounds = 1, points = 2 }
precision = { width = 0.001, max_blocks = 9 }
claims.helps.above.scale = 1
"""
# A new axis, a new task, and one refined value put on the grid
WIDER = ["sweep.leak=[0.5, 0.25]", "tasks.cartpole.ticks=30", "scale=[3, 1, 0.1, 0.3162]"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return finished(PLAN, tmp_path_factory.mktemp("runs"))


@pytest.fixture
def record(original, runs):
    return Record(shutil.copytree(original.path, runs / original.id))


def replace_in(record, pattern, old, new):
    for path in record.path.glob(pattern):
        path.write_text(path.read_text().replace(old, new))
    reseal(record)


def change_column(record, folder, name, change):
    for path in (record.path / folder).iterdir():
        table = pq.read_table(path)
        pq.write_table(table.drop([name]).append_column(name, pa.array(change(table[name].to_numpy()))), path)
    reseal(record)


def faults(record):
    return " ".join(fault for check in verify(Record(record.path), 1, 1) for fault in check.faults)


def test_a_refined_run_grows_from_the_plan_as_first_written(runs):
    text = PLAN.replace("claims.helps.above.scale = 1", "")
    record = finished(text, runs)
    before = tables.trials(record)
    control.extend(record, file=PlanFile(text, overrides=WIDER))
    assert stopped(record).done == (5 + 4) * 2 * 2 * 9 * 2
    marked = {(cell.task, cell.point["scale"]) for cell in record.plan().cells if cell.exploratory}
    assert marked == {("tracking", 0.3162), ("tracking", 1.732)}
    kept = tables.trials(record).query("task == 'tracking' and leak == 0.25").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept[before.columns], before)
    assert faults(record) == ""
    latest = layout.plan_file(layout.revision(record.ledger()), ".json")
    replace_in(record, latest, '"exploratory":true', '"exploratory":false')
    assert "does not keep every cell as it was" in faults(record)
    replace_in(record, latest, '"points":2,"axis":"scale"', '"points":2,"axis":"leak"')
    assert "differ in their refine" in faults(record)


@pytest.mark.parametrize("change", ["contrasts.primary=both - targets", "claims.helps.outcome=normalised"])
def test_an_extension_cannot_change_what_a_claim_means(original, change):
    with pytest.raises(BrainlessError, match="claims are fixed"):
        extend.next_revision(original.plan(), original.plan_file(), 10, PlanFile(PLAN, overrides=[change]))


def test_a_repaired_record_is_sound_before_and_after_its_rows_are_back(original, record):
    for path in (record.path / "means").iterdir():
        path.write_bytes(b"lost")
    status = repair(Inspection(record), writer := Writer(record.path, {}), print)
    writer.publish(status.stopped("paused"))
    assert faults(record) == ""
    assert decisions.recheck(record) == ("0 made again from the rows; 4 cannot be until the run is resumed", [])
    control.resume(record)
    assert stopped(record).state == "completed"
    pd.testing.assert_frame_equal(tables.trials(record), tables.trials(original))
    assert decisions.recheck(record) == ("4 made again from the rows", [])


@pytest.mark.parametrize(
    ("pattern", "old", "new", "message"),
    [
        ("plan*.toml", "nodes = 16", "nodes = 64", "differ in their cells"),
        ("plan*.toml", "targets - both", "both - targets", "differ in their contrasts"),
        ("plan*.json", "targets - both", "both - targets", "differ in their contrasts"),
        ("plan*.json", '"helps"', '"hoped"', "differ in their claims"),
        ("plan*.json", '"resamples":5000', '"resamples":500', "differ in their analysis"),
        ("plan*.json", '"guarded"', '"expanded"', "differ in their analysis"),
        ("plan*.json", '"verdicts"', '"published"', "differ in their refine"),
        ("plan*.json", '"points":2,"axis":"scale"', '"points":2,"axis":"leak"', "is damaged"),
        ("plan*.json", '"outcome":""', '"outcome":"raw"', "differ in their precision, claims"),
        ("plan-*", "helps", "hoped", "revision 2 changes the seeds, the trials in a block or the claims"),
        ("plan*.json", '"task_kind":"tracking"', '"task_kind":"maze"', "uses maze, which this installation lacks"),
        ("plan*.json", '"id":0', '"id":-1', "is damaged"),
    ],
)
def test_a_forged_plan_is_caught(record, pattern, old, new, message):
    replace_in(record, pattern, old, new)
    assert message in faults(record)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"leak":0.25', '"leak":0.5', "had leak = 0.5, and its plan now gives 0.25"),
        ('"falandays":', '"falandays":9', "dynamics"),
    ],
)
def test_a_run_is_not_confirmed_under_other_defaults_or_dynamics(record, old, new, message):
    replace_in(record, "plan*.json", old, new)
    with pytest.raises(BrainlessError, match=message):
        confirmation(Record(record.path))


def test_a_forged_adjustment_is_caught_in_any_trial(record):
    for folder in ("trials", "means"):
        change_column(record, folder, "normalised", lambda values: values + 0.5)
    assert "normalised is not its score, null-adjusted" in faults(record)


@pytest.mark.parametrize(("folder", "message"), [("calibrations", "is of no cell"), ("decisions", "not the decision")])
def test_a_duplicated_file_is_caught(record, folder, message):
    shutil.copy(min((record.path / folder).iterdir()), record.path / folder / "z.json")
    reseal(record, f"{folder}/z.json")
    assert message in faults(record)


def test_a_removed_calibration_and_a_wrong_count_of_failures_are_caught(record):
    shutil.rmtree(record.path / "calibrations")
    reseal(record)
    assert ".json is missing" in faults(record)
    rewrite_status(record, tasks={"tracking": {"done": 180, "total": 180, "failed": 1}})
    assert "counts 1 failed trials, and it has 0" in faults(record)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("block", lambda values: values + np.int32(2**30)),
        ("cell", lambda values: values - np.int32(1)),
        ("raw", lambda values: values.astype(str)),
    ],
)
def test_rows_outside_the_plan_or_the_format_are_refused(record, name, change):
    change_column(record, "means", name, change)
    with pytest.raises(BrainlessError, match="is damaged"):
        Results(record)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"nodes":16', '"nodes":-3'),
        ('"warmup":0', '"warmup":500'),
        ('"resamples":5000', '"resamples":0'),
    ],
)
def test_an_archive_cannot_pass_unchecked_settings_on(record, tmp_path, old, new):
    replace_in(record, "plan*.json", old, new)
    with pytest.raises(BrainlessError, match="holds a plan that no run could have"):
        archive.unpack(archive.export(record, tmp_path / "a.zip"), tmp_path)


def test_a_damaged_archive_is_refused_or_fails_its_checksums(original, tmp_path):
    path = archive.export(original, tmp_path / "a.zip")
    data, rng = path.read_bytes(), np.random.default_rng(0)
    for number, place in enumerate(rng.integers(data.index(b"PK\x01\x02"), len(data), 60)):
        path.write_bytes(data[:place] + bytes([data[place] ^ int(rng.integers(1, 256))]) + data[place + 1 :])
        (folder := tmp_path / str(number)).mkdir()
        try:
            found = archive.unpack(path, folder)
            assert found.damage() or found.ledger() == original.ledger()
        except BrainlessError:
            pass


def test_an_archive_writes_nothing_outside_its_folder(original, tmp_path):
    path = archive.export(original, tmp_path / "a.zip")
    with zipfile.ZipFile(path, "a") as zipped:
        zipped.writestr(f"{original.id}/../../escaped", "x")
    (folder := tmp_path / "inner").mkdir()
    assert archive.unpack(path, folder).damage() == []
    assert not (tmp_path / "escaped").exists()
