"""A record as one zip file, to publish or to carry to another machine."""

import shutil
import zipfile
import zlib
from pathlib import Path

from brainless_engine.errors import RecordError
from brainless_engine.runs import layout
from brainless_engine.runs.outputs import destination, writing
from brainless_engine.runs.record import Record

SUFFIX = ".zip"


def export(record: Record, given: Path) -> Path:
    """The log and the host's name stay behind: they tell of the machine, not of the experiment."""
    status, ledger = record.status(), record.ledger()
    if status.active:
        raise RecordError(f"{record.id} is {status.state}; pause it, or wait for it, and then export it")
    path = destination(given, SUFFIX)
    with writing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ledger:
            archive.writestr(f"{record.id}/{name}", record.read(name, ledger))
        archive.writestr(f"{record.id}/{layout.LEDGER}", layout.format_ledger(ledger))
        anonymous = status.model_copy(update={"host": "", "note": ""})
        archive.writestr(f"{record.id}/{layout.STATUS}", anonymous.model_dump_json(indent=1))
    return path


def unpack(path: Path, folder: Path) -> Record:
    """The archive's record, as a new folder inside `folder`."""
    try:
        with zipfile.ZipFile(path) as archive:
            tops = {name.partition("/")[0] for name in archive.namelist()}
            name = min(tops, default="")
            if len(tops) != 1 or name[:1] in ("", ".") or f"{name}/{layout.LEDGER}" not in archive.namelist():
                raise RecordError(f"{path} does not hold one exported record")
            if sum(item.file_size for item in archive.infolist()) > shutil.disk_usage(folder).free:
                raise RecordError(f"{path} does not fit in the space left in {folder}")
            archive.extractall(folder)  # it keeps every name inside the folder, and makes no links
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise RecordError(f"{path} is not a whole zip archive: {error}") from None
    return Record(folder / name)
