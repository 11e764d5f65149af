"""Exports a record as one zip file, to publish or to carry to another machine, and unpacks such a file."""

import os
import shutil
import tempfile
import time
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from brainless_engine.errors import BrainlessError, RecordError
from brainless_engine.plan.settings import ANALYSIS
from brainless_engine.runs.outputs import destination, writing
from brainless_engine.runs.record import layout, notebook
from brainless_engine.runs.record.anonymous import PublicRecord
from brainless_engine.runs.record.reader import Record
from brainless_engine.systems.registry import MODELS, TASKS, parameters_of

SUFFIX = ".zip"


def export(record: Record, given: Path) -> Path:
    """Write the record as a zip file with its notebook, leaving out logs, host names and the user's folders."""
    status = record.status(thorough=True)
    if status.active:
        raise RecordError(f"{record.id} is {status.state}; pause it, or wait for it, and then export it")
    if status.state == "damaged":
        raise RecordError(f"{record.id}: {status.note}")
    path, public = destination(given, SUFFIX), PublicRecord(record)
    ledger = public.ledger()
    top = record.id.encode(errors="replace").decode()  # the names in a zip file are UTF-8
    with writing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ledger:
            if name in public.rewritten:
                archive.writestr(f"{top}/{name}", public.rewritten[name])
            else:
                _copy(record.path / public.private_names.get(name, name), archive, f"{top}/{name}")
        for name, text in notebook.files(notebook.read(record.path)).items():
            archive.writestr(f"{top}/{name}", public.prose(text))
        archive.writestr(f"{top}/{layout.LEDGER}", layout.format_ledger(ledger))
        archive.writestr(f"{top}/{layout.STATUS}", public.status().model_dump_json(indent=1))
    return path


def _copy(path: Path, archive: zipfile.ZipFile, name: str) -> None:
    """Add a file a piece at a time, since one may be larger than memory."""
    entry = zipfile.ZipInfo(name, time.localtime()[:6])
    entry.compress_type, entry.file_size = archive.compression, path.stat().st_size
    with path.open("rb") as source, archive.open(entry, "w") as copy:
        shutil.copyfileobj(source, copy)


def unpack_temporarily(path: Path) -> Record:
    """Unpack an exported record into a temporary folder, which is removed once the record is no longer used."""
    folder, opener = Path(tempfile.mkdtemp()), os.getpid()

    def remove() -> None:
        if os.getpid() == opener:  # a forked child runs its parent's finalisers too
            shutil.rmtree(folder, ignore_errors=True)

    try:
        record = unpack(path, folder)
    except BaseException:
        remove()
        raise
    weakref.finalize(record, remove)
    return record


def unpack(path: Path, folder: Path) -> Record:
    """Unpack an exported record into a new folder inside `folder`, and check its plan."""
    try:
        with zipfile.ZipFile(path) as archive:
            tops = {name.partition("/")[0] for name in archive.namelist()}
            name = min(tops, default="")
            if len(tops) != 1 or name[:1] in ("", ".") or f"{name}/{layout.LEDGER}" not in archive.namelist():
                raise RecordError(f"{path} does not hold one exported record")
            if any(item.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for item in archive.infolist()):
                raise RecordError(f"{path} is compressed in another way than `export` does; unzip it yourself")
            if sum(item.file_size for item in archive.infolist()) > shutil.disk_usage(folder).free:
                raise RecordError(f"{path} does not fit in the space left in {folder}")
            archive.extractall(folder)  # it keeps every name inside the folder, and makes no links
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise RecordError(f"{path} is not a whole zip archive: {error}") from None
    record = Record(folder / name)
    with suppress(RecordError):  # damage is for the command to report, and `verify` has its own way
        if fault := next(_invalid_settings(record.stored_plan()), None):
            raise BrainlessError(f"{path} holds a plan that no run could have: {fault}")
    return record


def _invalid_settings(stored: layout.StoredPlan) -> Iterator[str]:
    """Describe each setting of a stored plan that a launch would have refused.

    Kernels trust their settings, and those in an archive did not pass through this machine's checks.
    """
    plan, kinds = stored.plan, MODELS | TASKS
    given = [(parameter, asdict(plan.analysis)) for parameter in ANALYSIS]
    changed = stored.changes()  # cells of those kinds are never computed
    cells = [cell for cell in plan.cells if changed.keys().isdisjoint((cell.model_kind, cell.task_kind))]
    given += [(p, c.values) for c in cells for p in parameters_of((kinds[c.model_kind], kinds[c.task_kind])).values()]
    for parameter, values in given:
        try:
            if (value := values.get(parameter.name, parameter.default)) != parameter.default:
                parameter.read(value)
        except ValueError as error:
            yield f"{parameter.name} {error}"
    for cell in cells:
        yield from (f"{name} {message}" for name, message in plan.system.faults(cell, plan.seeds, plan.trials))
