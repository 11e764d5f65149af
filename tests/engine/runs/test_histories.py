"""Whatever befalls a record, each finished trial is counted once, or is set aside with the user told.

`HISTORIES=2000 pytest tests/engine/runs/test_histories.py` tries that many new ones. The default is a fixed few.
"""

import io
import os
import re
import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from brainless_engine.analysis.verify import verify
from brainless_engine.errors import RecordError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.runs.lookup import records
from brainless_engine.runs.record import Record, layout
from tests.engine.runs import rig
from tests.support import finished

PLAN = rig.PLAN.replace("blocks = 8", "blocks = 2").replace("ticks = 200", "ticks = 60")
MORE_SCALES = (0.1, 2)  # two copies can each add another of these, under the same cell ids
MOST_BLOCKS = 12
BOOKKEEPING = (layout.LEDGER, layout.SPARE, layout.STATUS)
HARMS = {
    "remove": lambda data: None,
    "empty": lambda data: b"",
    "halve": lambda data: data[: len(data) // 2],
    "flip": lambda data: data[:-9] + bytes(byte ^ 1 for byte in data[-9:-8]) + data[-8:],
    "overwrite its start": lambda data: b"0123" + data[4:],
}
copies, picks, kills = st.integers(0, 1), st.integers(0, 999), st.none() | st.integers(0, 40)


class Killed(BaseException):
    pass


@contextmanager
def killed_after(steps):
    """After that many changes to the names in a folder no further one happens, as when a process dies."""
    calls = count()

    def mortal(usual):
        def change(*arguments, **options):
            if steps is not None and next(calls) >= steps:
                raise Killed
            return usual(*arguments, **options)

        return change

    with ExitStack() as stack, suppress(Killed):
        for name in ("replace", "rename", "unlink"):
            stack.enter_context(mock.patch.object(Path, name, mortal(getattr(Path, name))))
        yield


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@cache
def trials_in(data):
    """The (cell id, block, trial, score) of each row of a file, read without the engine."""
    try:
        table = pq.ParquetFile(io.BytesIO(data)).read(["cell", "block", "trial", "raw"], use_threads=False)
    except (OSError, ValueError, pa.ArrowException):
        return ()
    return tuple(zip(*table.to_pydict().values(), strict=True)) if "trial" in table.column_names else ()


def listed(held):
    """The files that the ledger names, as the manual says to read them."""
    return re.findall(r"  (\S+)\n", held.get(layout.LEDGER, b"").decode(errors="replace"))


def counted(held):
    return [row for name in listed(held) if name.startswith("trials/") for row in trials_in(held.get(name, b""))]


class History(RuleBasedStateMachine):
    """Two copies of one run, and a backup of each state that the product has left either in."""

    def __init__(self, original, reference):
        super().__init__()
        self.original, self.viewed = original, {}
        self.reference, self.root, self.backups = reference, Path(tempfile.mkdtemp()), []

    @initialize(kill=kills)
    def run(self, kill):
        if kill is not None:
            with killed_after(kill):
                control.launch(PlanFile(PLAN), self.root / "cut short")
        (first, *_) = *records(self.root / "cut short"), self.original
        self.folders = [shutil.copytree(first.path, self.root / name / first.id) for name in ("first", "second")]
        self.backups.append(files(first.path))

    @rule(copy=copies, more=st.integers(1, 5), scale=st.none() | st.sampled_from(MORE_SCALES), kill=kills)
    def extend(self, copy, more, scale, kill):
        def extend(record, tell):
            blocks, scales = 2, [0.3, 1]
            with suppress(RecordError):
                blocks, scales = record.plan().blocks, list(record.plan().axes["scale"])
            file = PlanFile(PLAN, overrides=[f"scale={[*scales, scale]}"]) if scale and scale not in scales else None
            try:
                control.extend(record, min(MOST_BLOCKS, blocks + more), file, tell=tell)
            except RecordError as error:
                if not re.search("cannot shrink|blocks already|lacks the cell", str(error)):
                    raise

        self.operate(copy, extend, kill)

    @rule(copy=copies, kill=kills)
    def resume(self, copy, kill):
        if self.operate(copy, lambda record, tell: control.resume(record, tell=tell), kill) and kill is None:
            self.assert_complete(copy)

    @rule(copy=copies, backup=st.none() | picks, hidden=st.booleans())
    def copy_over(self, copy, backup, hidden):
        source = files(self.folders[1 - copy]) if backup is None else self.backups[backup % len(self.backups)]
        self.put(copy, {name: data for name, data in source.items() if hidden or not name.startswith(".")})

    @rule(copy=copies, backup=picks, names=st.sets(st.sampled_from(BOOKKEEPING), min_size=1))
    def restore_old_bookkeeping(self, copy, backup, names):
        source = self.backups[backup % len(self.backups)]
        self.put(copy, {name: source[name] for name in names if name in source})

    @rule(
        copy=copies,
        kind=st.sampled_from(["trials/", "means/", "checksums", ".checksums", "status", ""]),
        pick=picks,
        harm=st.sampled_from(list(HARMS)),
    )
    def damage(self, copy, kind, pick, harm):
        held = files(self.folders[copy])
        if names := sorted(name for name in {*listed(held), *BOOKKEEPING} & held.keys() if name.startswith(kind)):
            name = names[pick % len(names)]
            self.put(copy, {name: HARMS[harm](held[name])})

    @rule(copy=copies, name=st.sampled_from(["trials/mine.parquet", "means/notes.txt", "plan-3.toml", ".a.draft"]))
    def add_own_file(self, copy, name):
        if not (self.folders[copy] / name).exists():
            self.put(copy, {name: f"the user's {name}, number {len(self.backups)}".encode()})

    @invariant()
    def viewers_agree(self):
        for folder in self.folders:
            if (held := files(folder)) == self.viewed.get(folder):
                continue
            self.viewed[folder], record, rows = held, Record(folder), counted(held)
            try:
                glance, status = record.status(), record.status(thorough=True)
            except RecordError as error:
                assert "from a copy" in str(error)  # noqa: PT017
                continue
            assert (glance.state, glance.done, glance.total) == (status.state, status.done, status.total)
            assert bool(next(verify(record, 1, 1)).faults) == (status.state == "damaged")
            if status.state != "damaged":
                assert status.done == len(rows) == len({row[:3] for row in rows})
                assert status.total == record.plan().total
                assert status.state != "completed" or status.done == status.total

    def teardown(self):
        try:
            for copy in range(len(getattr(self, "folders", ()))):
                if not self.operate(copy, lambda record, tell: control.resume(record, tell=tell), None):
                    self.put(copy, self.backups[0])  # the advice was to restore from a copy
                    assert self.operate(copy, lambda record, tell: control.resume(record, tell=tell), None)
                self.assert_complete(copy)
        finally:
            shutil.rmtree(self.root)

    def put(self, copy, changes):
        for name, data in changes.items():
            (path := self.folders[copy] / name).parent.mkdir(exist_ok=True)
            path.unlink() if data is None else path.write_bytes(data)

    def operate(self, copy, action, kill):
        """Let the product act, and account for every file and trial. Returns whether it accepted the record."""
        record, told, before = Record(self.folders[copy]), [], files(self.folders[copy])
        try:
            advice = record.status().note
        except RecordError as error:
            advice = str(error)
        try:
            with killed_after(kill):
                action(Record(record.path), told.append)
        except RecordError as error:
            assert "from a copy" in str(error)  # noqa: PT017
            assert "from a copy" in advice, "the status gave advice that does not work"
            assert all(name.startswith(".writer-") for name in files(record.path).keys() ^ before.keys())
            return False
        assert kill is not None or "from a copy" not in advice
        self.backups.append(after := files(record.path))

        aside = {name: data for name, data in after.items() if name.startswith(f"{layout.DAMAGED}/")}
        if aside.keys() - before.keys():
            assert any(layout.DAMAGED in sentence for sentence in told), "files were set aside in silence"
        remaining, rows = set(after.values()), Counter(counted(after))
        for name, data in before.items():
            working = name in (*BOOKKEEPING, layout.LOG, layout.RESERVE) or name.startswith(".writer-")
            if not working and data not in remaining:
                assert name in listed(before) + listed({layout.LEDGER: before.get(layout.SPARE, b"")}), name
                assert name.startswith(("trials/", "means/")), f"{name} was destroyed"
                assert name.startswith("means/") or trials_in(data), f"{name} was destroyed"
                assert all(rows[row] == 1 for row in trials_in(data)), f"a merge of {name} lost or doubled trials"
        return True

    def assert_complete(self, copy):
        record, held = Record(self.folders[copy]), files(self.folders[copy])
        plan, rows = record.plan(), rig.rows(record)
        assert (record.status().state, record.status().done, len(rows)) == ("completed", plan.total, plan.total)
        assert rows.items() <= self.reference.items()
        assert {name for name in held if re.fullmatch(r"trials/[^.].*parquet", name)} <= {*listed(held)}


def test_each_trial_counts_once_or_is_set_aside(tmp_path, inline, monkeypatch):
    reference = rig.rows(finished(PLAN, tmp_path, f"blocks={MOST_BLOCKS}", f"scale={[0.3, 1, *MORE_SCALES]}"))
    original = finished(PLAN, tmp_path)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    length = settings(
        max_examples=int(os.environ.get("HISTORIES", 25)),
        derandomize="HISTORIES" not in os.environ,
        stateful_step_count=20,
        phases=[Phase.generate],  # shrinking a history takes many minutes
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: History(original, reference), settings=length)
