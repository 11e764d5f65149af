"""Reads the user's data files for a plan, and finds them again for a later plan, such as a confirmation.

They are read in the process that the user started. So a relative path starts from the user's folder, a bad file refuses
the launch, and the record never needs the file again.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from brainless_engine.disk import expanded
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.contrasts import replace_levels
from brainless_engine.plan.document import fold
from brainless_engine.plan.schema import Plan
from brainless_engine.runs.lookup import is_record, runs_folder
from brainless_engine.runs.record import Record, layout
from brainless_engine.systems.preparations import SLOW, EarlierRun, Job, Preparation

LAUNCHED_IN = ".launched-in"  # outside the ledger, so that no export has it


def _open_run(setting: str, given: str) -> EarlierRun:
    """Open the run that a setting names. A name such as `latest` will not do, as a plan must go on meaning the same."""
    if not (path := next(filter(is_record, (expanded(given), runs_folder() / given)), None)):
        raise BrainlessError(f"{setting}: {given} is neither the folder of a run nor the id of one in {runs_folder()}")
    record = Record(path)
    plan, ledger = record.plan(), record.ledger()
    return EarlierRun(
        record.id,
        plan.cells,
        plan.seeds,
        plan.blocks,
        lambda name: record.read(name, ledger) if name in ledger else None,
    )


_JOB = Job({}, 1, open_run=_open_run)


def read_local_files(plan: Plan, recorded: Callable[[str], bytes | None] = lambda name: None) -> dict[str, bytes]:
    """Read the user's data files that a plan needs and its record lacks, and return what to store, by file name.

    Each is read by making a `local` preparation, which is one that comes from a file on the user's machine. `recorded`
    returns a preparation that the record already has, or None. Those that are slow, as when the file must first be
    downloaded, or that need other preparations, are left to the supervisor. Raises if a cell does not fit its data.
    """
    known, made = {}, {}
    for name, (_, each) in plan.all_preparations.items():
        if each.local and (data := recorded(name)):
            known[name] = data
        elif each.local and each.seconds < SLOW and not each.needs:
            known[name] = made[name] = plan.system.prepare(each, _JOB)
    for cell in plan.cells:
        plan.system.check_local_data(cell, plan.seeds, plan.most_blocks, known)
    return made


def fitted(plan: Plan, recorded: Callable[[str], bytes | None] = lambda name: None) -> Plan:
    """Return a plan whose cells have the settings that follow from their files, such as a wiring's number of nodes.

    A plan's text leaves those out. `recorded` is as for `read_local_files`.
    """
    system, known = plan.system, dict[str, bytes]()

    def read(each: Preparation) -> bytes:
        if each.file not in known:
            known[each.file] = recorded(each.file) or system.prepare(each, _JOB)
        return known[each.file]

    cells = tuple(system.fitted(cell, read) for cell in plan.cells)
    blocks = plan.blocks
    if plan.fixed_blocks and blocks == plan.fixed_blocks.blocks:  # it asks for all, which only the files can count
        blocks = max(1, min(blocks, *(system.count_blocks(cell, read) for cell in cells)))
    return replace(plan, cells=cells, blocks=blocks) if known else plan


def remember_folder(record: Path, plan: Plan) -> None:
    """Write the working folder into a new record, if its plan reads data files, whose paths may be relative."""
    if plan.reads_files:
        (record / LAUNCHED_IN).write_bytes(os.fsencode(Path.cwd()))


def with_found_files(document: dict[str, Any], record: Record) -> dict[str, Any]:
    """Return a plan's document with its data paths corrected, so that they work from the current working folder.

    Each path leads to a file with the same content as the one that the run in `record` read. Raises if there is none.
    """
    plan, moved = record.plan(), {}
    parameters = plan.system.path_parameters
    for _, each in plan.all_preparations.values():
        if each.local and each.seconds < SLOW and (given := plan.system.path_of(each)[1]) not in moved:
            moved[given] = _find(record, each)

    def rewritten(value: Any, key: tuple[str, ...]) -> Any:
        match value, key:
            case dict(), _:
                return {name: rewritten(item, (*key, fold(name))) for name, item in value.items()}
            case list(), _:
                return [rewritten(item, key) for item in value]
            case str(), ("contrasts", _):
                return replace_levels(value, parameters, moved)
            case str(), (*_, name) if name in parameters:
                return moved.get(value.strip(), value)
        return value

    return rewritten(document, ()) if moved else document


def _find(record: Record, preparation: Preparation) -> str:
    """Return a path to the file that a preparation was read from. Only a file with the same hash is accepted."""
    system = record.plan().system
    parameter, given = system.path_of(preparation)
    _, checksum = system.origin(preparation, record.read(preparation.file, record.ledger()))
    # A record that does not say where it was launched is probably still in that folder's `runs`.
    folder = Path(os.fsdecode(layout.read_or_empty(record.path / LAUNCHED_IN)) or record.path.parents[1])
    for path in dict.fromkeys([given, str(folder / given), Path(given).name]):
        candidate = replace(preparation, signature=preparation.signature | {parameter: path})
        with suppress(BrainlessError, OSError, UnicodeEncodeError):
            path.encode()  # a plan can hold only UTF-8
            if system.origin(candidate, system.prepare(candidate, _JOB))[1] == checksum:
                return path
    raise BrainlessError(
        f"{record.id} read its {parameter} from {given}, and that file ({checksum[:19]}) is neither there"
        f" nor in {folder} any more; put a copy of it in this folder"
    )
