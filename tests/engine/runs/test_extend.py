from itertools import count
from pathlib import Path

import pytest

from brainless_engine.analysis.means import BlockMeans
from brainless_engine.errors import BrainlessError, RecordError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control, work
from brainless_engine.runs.record import layout
from tests.engine.runs import rig

pytestmark = pytest.mark.usefixtures("inline")


@pytest.fixture
def computed(monkeypatch):
    """Each (cell id, block) that goes to a worker."""
    usual, seen = work.compute, []

    def compute(unit):
        seen.extend((cell.id, block) for cell in unit.cells for block in unit.blocks)
        return usual(unit)

    monkeypatch.setattr(work, "compute", compute)
    return seen


def test_8_blocks_extended_to_32_equal_32_from_the_start(runs, computed):
    record = control.launch(rig.plan(), runs)
    computed.clear()
    control.extend(record, 32)
    assert sorted(computed) == [(cell, block) for cell in range(4) for block in range(8, 32)]
    whole = control.launch(rig.plan("blocks=32"), runs)
    assert rig.rows(record) == rig.rows(whole)
    assert rig.rows(record, "means") == rig.rows(whole, "means")
    assert (record.status().done, record.status().total, record.plan_file().plan().blocks) == (256, 256, 32)


@pytest.mark.parametrize(
    "overrides",
    [
        ["scale=[2, 1, 0.5, 0.3]"],
        ["sweep.nodes=[12, 16]", "models.falandays={}"],
        ["conditions.weights.adapt_targets=false", "blocks=9"],
        ["tasks.delayed_cue={}"],
    ],
    ids=["values", "an axis with the old value", "a condition and blocks", "a task with its own columns"],
)
def test_more_cells_keep_the_old_ids_and_compute_only_the_new(runs, computed, overrides):
    record = control.launch(rig.plan(), runs)
    before, old = set(computed), record.plan().cells
    computed.clear()
    control.extend(record, file=rig.plan(*overrides))
    plan = record.plan()
    cells = {cell.id: cell for cell in plan.cells}
    assert sorted(cells) == list(range(len(cells)))
    assert all((cells[cell.id].values, cells[cell.id].condition) == (cell.values, cell.condition) for cell in old)
    assert sorted([*before, *computed]) == [(cell, block) for cell in sorted(cells) for block in range(plan.blocks)]
    whole = control.launch(rig.plan(*overrides), runs)
    assert rig.rows(record) == rig.rows(whole)
    assert [BlockMeans(record).outcomes["raw"][cell.id].tolist() for cell in plan.cells] == (
        BlockMeans(whole).outcomes["raw"].tolist()
    )
    control.extend(record, 10)
    assert record.plan().cells == plan.cells


def test_an_axis_that_reaches_only_a_new_task_keeps_the_old_cells(runs):
    record = control.launch(rig.plan(), runs)
    wider = rig.plan("tasks.delayed_cue={}", "sweep.warmup=[50, 60]", "tasks.tracking={ticks=200}")
    control.extend(record, file=wider)
    assert rig.rows(record) == rig.rows(control.launch(wider, runs))


def test_a_plan_that_loses_or_changes_anything_is_refused(runs):
    record = control.launch(rig.plan(), runs)
    before = rig.files(record)
    for file, message in [
        (rig.plan("scale=[1, 2]"), r"lacks the cell \(falandays, tracking, scale 0.3, both\)"),
        (rig.plan("nodes=17"), "changes nodes from 16 to 17"),
        (rig.plan("sweep.leak=[0.1, 0.2]"), "changes leak"),
        (PlanFile(rig.PLAN.replace("both", "all")), "lacks the cell"),
        (rig.plan("seed=1", "blocks=9"), "seed = 0"),
        (rig.plan("partition=other"), "partition"),
        (rig.plan("trials=3"), "trials = 2"),
        (rig.plan("blocks=7", "scale=[0.3, 1, 2]"), "cannot shrink"),
        (rig.plan(), "already"),
        (None, "give the number"),
    ]:
        with pytest.raises(RecordError, match=message):
            control.extend(record, file=file)
    for blocks in (7, 8, 0, 10**9):
        with pytest.raises(BrainlessError, match="blocks"):
            control.extend(record, blocks)
    assert rig.files(record) == before


def test_changed_dynamics_are_never_mixed_in(runs, monkeypatch):
    record = control.launch(rig.plan(), runs)
    rig.rewrite_status(record, state="paused")
    before, usual = rig.files(record), layout.dynamics
    monkeypatch.setattr(layout, "dynamics", lambda plan: usual(plan) | {"tracking": 99})
    for attempt in (control.resume, lambda record: control.extend(record, 9)):
        with pytest.raises(RecordError, match=r"tracking was version \d+ and is now 99"):
            attempt(record)
    assert rig.files(record) == before


def test_a_crash_at_any_step_of_an_extension_misstates_nothing(runs, undisturbed, monkeypatch):
    class Crash(BaseException):
        pass

    usual, states = Path.replace, set()
    for step in range(12):
        record, calls = control.launch(rig.plan("blocks=2"), runs), count()

        def replace(path, target, calls=calls, step=step):
            if next(calls) >= step:
                raise Crash
            return usual(path, target)

        with monkeypatch.context() as patch, pytest.raises(Crash):  # noqa: PT012
            patch.setattr(Path, "replace", replace)
            control.extend(record, 4)
        status, blocks = record.status(), record.plan().blocks
        states.add((status.state, blocks))
        assert status.total == record.plan().total
        assert 16 <= status.done <= rig.stored(record)
        unlisted = layout.unlisted(record.path, record.ledger())
        assert control.resume(record) == unlisted
        assert rig.rows(record) == undisturbed(blocks)
    assert states == {("completed", 2), ("interrupted", 4)}
