"""Repairs a stopped record. Files that cannot be trusted are set aside, and only half-written drafts are deleted."""

import hashlib
import re
from collections.abc import Callable, Mapping

from brainless_engine.errors import RecordError
from brainless_engine.runs.record import batches, layout
from brainless_engine.runs.record.inspection import Inspection
from brainless_engine.runs.record.status import Status
from brainless_engine.runs.record.writer import Writer


def check_unchanged(found: Inspection, reread: Mapping[str, bytes]) -> None:
    """Raise if a damaged file would be replaced by other content, since the kept trials depend on the old content."""
    path = found.record.path
    copies = [layout.entries(layout.read_or_empty(path / name)) for name in (layout.LEDGER, layout.SPARE)]
    for name, data in reread.items():
        if name == layout.DRAWS and data == layout.read_or_empty(path / name):
            continue  # it was its line in the ledger that was damaged
        if name in found.faults and hashlib.sha256(data).hexdigest() not in (copy.get(name) for copy in copies):
            cause = (
                "NumPy's draws may have changed since; restore it"
                if name == layout.DRAWS
                else "the file that it was read from has changed since; restore one of them"
            )
            raise RecordError(f"{found.record.id}: {name} is missing or damaged, and {cause} from a copy")


def repair(found: Inspection, writer: Writer, tell: Callable[[str], object]) -> Status:
    """Reduce the record to the files that the inspection found sound, and return the status that it then has."""
    kept, path = found.kept, found.record.path
    assert kept
    lost = [name for name in kept.listed if name not in kept.sound]
    for sentence in _describe_repairs(found, lost):
        writer.note(sentence)
        tell(sentence)
    for name in (layout.PAUSE, layout.RESERVE):
        (path / name).unlink(missing_ok=True)
    for draft in (*path.glob(".*.draft"), *path.glob("*/.*.draft")):
        if re.fullmatch(r"\..+\.[0-9a-f]{8}\.draft", draft.name) and draft.parent.name != layout.DAMAGED:
            draft.unlink(missing_ok=True)  # half of a write, which `disk.replacing` named

    # These are copied and then replaced, so that the record is never without them.
    if layout.STATUS in found.faults:
        writer.copy_aside(layout.STATUS)
    if found.unlisted or layout.LEDGER in found.faults:
        for name in (layout.LEDGER, layout.SPARE):
            if layout.read_or_empty(path / name) != layout.format_ledger(kept.listed):
                writer.copy_aside(name)  # it may hold the checksums of what is set aside
    status = Status.starting(kept.plan, kept.revision)
    status.tasks, status.turn = kept.tasks, writer.turn
    if found.faults:
        writer.publish(status)  # first, so that a crash never leaves `completed` on a record that has lost rows
    writer.list_files(kept.sound)
    for name in (*lost, *found.unlisted):
        writer.set_aside(name)
    return status


def _describe_repairs(found: Inspection, lost: list[str]) -> list[str]:
    """Return sentences that tell the user what a repair is about to do."""
    aside, sentences = found.record.path / layout.DAMAGED, []
    for name, fault in found.faults.items():
        left = [each for each in batches.paired_files(name) if (found.record.path / each).exists()]
        moved = f" Set aside in {aside}: {', '.join(left)}." if left else ""
        sentences.append(f"{name} {fault}; it is being made again.{moved}")
    if halves := [name for name in lost if found.faults.keys().isdisjoint(batches.paired_files(name))]:
        sentences.append(f"Set aside in {aside}, since trials and means count only in pairs: {', '.join(halves)}.")
    if found.unlisted:
        sentences.append(
            f"Set aside in {aside}: {found.describe_unlisted()}. Any trial that the plan then lacks is computed."
        )
    return sentences
