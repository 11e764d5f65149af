"""The names and small formats of a record's files. docs/records.md describes them for readers."""

import hashlib
import re
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from brainless_engine.plan.schema import Plan
from brainless_engine.systems.registry import MODELS, TASKS

VERSION = 1

HEADER = "record.json"
STATUS = "status.json"
LEDGER = "checksums.sha256"  # a file belongs to the record once it is listed here, and never changes after that
LOG = "log.txt"
LOCK = ".lock"
PAUSE = ".pause"  # a request to the supervisor, which works from any host that shares the folder
RESERVE = ".reserve"  # space given up when the disk fills, so that the cause can still be written

Ledger = dict[str, str]  # file name to SHA-256
_ENTRY = re.compile(r"([0-9a-f]{64})  ((?:\w+/)?\w[\w.-]*)")  # no name can lead out of the record


class Header(BaseModel, frozen=True):
    format: Literal["brainless-record"] = "brainless-record"
    version: int = VERSION
    created: datetime


class StoredPlan(BaseModel, frozen=True):
    plan: Plan
    dynamics: dict[str, int]  # the version of each model and task that made the rows


def dynamics(plan: Plan) -> dict[str, int]:
    """Today's version of each model and task in a plan; 0 for one that this installation lacks."""
    kinds = {kind for cell in plan.cells for kind in (cell.model_kind, cell.task_kind)}
    return {name: getattr(MODELS.get(name) or TASKS.get(name), "version", 0) for name in sorted(kinds)}


def plan_file(revision: int, suffix: str) -> str:
    return f"plan{suffix}" if revision == 1 else f"plan-{revision}{suffix}"


def revision(ledger: Ledger) -> int:
    """The number of the plan in force. Each extension adds one."""
    return max(
        (int(found[1] or 1) for name in ledger if (found := re.fullmatch(r"plan(?:-(\d+))?\.json", name))), default=1
    )


def parts(ledger: Ledger, folder: str) -> list[str]:
    return sorted(name for name in ledger if name.startswith(f"{folder}/"))


def parse_ledger(data: bytes) -> Ledger:
    entries = [_ENTRY.fullmatch(line) for line in data.decode("ascii").splitlines()]
    ledger = {entry[2]: entry[1] for entry in entries if entry}
    # The header is listed last, so a ledger that was cut short is noticed.
    if not all(entries) or list(ledger)[-1:] != [HEADER]:
        raise ValueError("not a whole list of checksums")
    return ledger


def format_ledger(ledger: Ledger) -> bytes:
    return "".join(
        f"{ledger[name]}  {name}\n" for name in sorted(ledger, key=lambda name: (name == HEADER, name))
    ).encode()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
