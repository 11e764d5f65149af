"""Finds records in the runs folder."""

import os
import re
from contextlib import suppress
from pathlib import Path

from brainless_engine.disk import exists, expanded, retry_stale
from brainless_engine.errors import RecordError
from brainless_engine.runs.record import Record, layout


def runs_folder(given: str | Path | None = None) -> Path:
    """Return the folder that holds records: the one given, else $BRAINLESS_RUNS, else `runs`."""
    return expanded(given or os.environ.get("BRAINLESS_RUNS") or "runs")


def is_record(path: Path) -> bool:
    """Whether a folder is a record. A damaged one counts, so that it is listed and not passed over."""
    try:
        return any(exists(path / name) for name in (layout.HEADER, layout.LEDGER))
    except OSError:  # it cannot be entered, or has a name that no folder could
        return False


@retry_stale
def records(folder: Path) -> list[Record]:
    """Return the folder's records, newest first. An id starts with its launch time."""
    paths = sorted(folder.iterdir(), reverse=True) if folder.is_dir() else []
    return [Record(path) for path in paths if not path.name.startswith(".") and is_record(path)]


def find(run: str, folder: Path) -> Record:
    """Return the record that `run` names: a path, an id, `latest`, a plan's name, or a part of just one id."""
    run = run.strip()
    if not run:
        raise RecordError("name a run by its path, its id or 'latest'")
    if run.lower() != "latest":
        for path in (folder / run, expanded(run)):
            if is_record(path):
                return Record(path)
    known = records(folder)
    if not known:
        raise RecordError(f"no run '{run}': there are no records in {folder}")
    if run.lower() == "latest":
        return max(known, key=_created)
    named = [record for record in known if run.casefold() in _names(record)]
    matches = named or [record for record in known if run.lower() in record.id.lower()]
    if len(matches) == 1:
        return matches[0]
    problem = f"'{run}' matches {len(matches)} runs" if matches else f"no run '{run}' in {folder}"
    raise RecordError(f"{problem}. The newest: {', '.join(record.id for record in (matches or known)[:3])}")


def _names(record: Record) -> set[str]:
    """Return the name of a record's plan, both as written and as it appears in the record's id."""
    names = {re.sub(r"^\d{8}-\d{6}-|-[0-9a-f]{6}$", "", record.id).casefold()}
    with suppress(RecordError):
        names.add(record.stored_status().name.casefold())
    return names


def _created(record: Record) -> float:
    """Return when a run was launched, or when its folder last changed if its header cannot be read."""
    try:
        return record.header.created.timestamp()
    except RecordError:
        return record.path.stat().st_mtime
