"""The names and small formats of a record's files. docs/records.md describes them for readers."""

import hashlib
import json
import os
import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, model_validator

from brainless_engine.disk import read_bytes, retry_stale
from brainless_engine.environment import digest
from brainless_engine.plan.limits import MOST_SEARCHED, MOST_TRIALS
from brainless_engine.plan.refinement import with_points
from brainless_engine.plan.schema import Plan
from brainless_engine.plan.search.schema import SETTINGS, Search
from brainless_engine.plugins.declarations import Declared
from brainless_engine.systems.base import Change
from brainless_engine.systems.registry import KINDS

FORMAT = "brainless-record"
VERSION = 2

HEADER = "record.json"
STATUS = "status.json"
LEDGER = "checksums.sha256"  # a file belongs to the record once it is listed here, and never changes after that
SPARE = ".checksums.spare"  # a second copy, so that the loss of one small file does not cost every row
DRAWS = "draws.json"
DECISIONS = "decisions"
ADDITIONS = "measures"
CANDIDATES = "candidates"  # of a search, each stored before it runs
SEARCHED = "tryouts"  # the trials of those candidates
DAMAGED = "damaged"
LOG = "log.txt"
LOG_TIME = "%Y-%m-%d %H:%M:%SZ"
LOCK = ".lock"
PAUSE = ".pause"  # a request to the supervisor, which works from any host that shares the folder
MEASURING = ".measuring"  # where rows gather while measures are being added (see runs/measuring.py)
RESERVE = ".reserve"  # space given up when the disk fills, so that the cause can still be written

Ledger = dict[str, str]  # file name to SHA-256
_ENTRY = re.compile(r"([0-9a-f]{64})  ((?:\w+/)?\w[\w.-]*)")  # no name can lead out of the record
# The names that a writer gives, and any other that could be taken for a file of rows.
_WRITTEN = re.compile(
    r"(trials|means|candidates|tryouts)/[^.].*\.parquet|plan-\d{1,3}(\.json|(\.brainlesslab)?\.toml)|(decisions|measures)/\d+\.json"
    r"|draws\.json|\w+s/(engine-)?[0-9a-f]{16}\.(json|npz|py|zip)"
)


class Header(BaseModel, frozen=True):
    """The content of record.json."""

    format: Literal["brainless-record"] = "brainless-record"
    version: int = VERSION
    created: datetime

    @property
    def legacy(self) -> bool:
        """Whether the record was begun by release 0.2.0 or earlier, when some settings had other defaults."""
        return self.version == 1


class StoredPlan(BaseModel, frozen=True, defer_build=True):  # a list of runs never reads one
    """The content of plan.json: one revision of the plan, with the versions of the code that computes it."""

    plan: Plan
    dynamics: dict[str, int]  # the version of each model and task that made the rows
    plugins: list[Declared] = []  # the plug-ins' declarations, so that the rows can be read without their code
    # Set where a decision leads to yet another. The cells are then left out, and are those of the revision before
    # with the points that refinement has added since.
    interim: bool = False

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        """Refuse cell ids, counts and axes that do not fit together, since readers size and index arrays by them."""
        plan = self.plan
        if not self.interim and not (
            sorted(cell.id for cell in plan.cells) == list(range(len(plan.cells)))
            and min(len(plan.cells), plan.blocks, plan.trials) > 0
            and plan.total <= MOST_TRIALS
            and (not plan.search or _fits(plan.search, plan))
            and (not plan.refine or plan.refine.axis in plan.axes)
            and all(cell.point.keys() == plan.axes.keys() for cell in plan.cells)
        ):
            raise ValueError("not a plan that a run could have")
        return self

    def after(self, earlier: Plan) -> "StoredPlan":
        """Return this interim revision with its cells filled in, given the revision before it."""
        cells = with_points(earlier, self.plan.refined[len(earlier.refined) :]).cells
        return StoredPlan(plan=replace(self.plan, cells=cells), dynamics=self.dynamics, plugins=self.plugins)

    def changes(self) -> dict[str, int]:
        """Return today's version of each model and task that no longer gives the numbers of the stored rows."""
        return {
            name: version
            for name, version in dynamics(self.plan).items()
            if version != self.dynamics.get(name) and not self._unaffected(name)
        }

    def change(self, name: str) -> Change | None:
        """Return what a model or task declares as changed, if the rows are from the version just before today's."""
        kind = KINDS.get(name)
        return kind.change if kind and self.dynamics.get(name) == kind.version - 1 else None

    def _unaffected(self, name: str) -> bool:
        """Whether the new version of a model or task gives all of this plan's cells the numbers that they had."""
        cells = (cell for cell in self.plan.cells if name in cell.kinds)
        return (change := self.change(name)) is not None and not any(change.reaches(cell.values) for cell in cells)


def _fits(search: Search, plan: Plan) -> bool:
    """Whether a search's sizes are within the limits, and its cells are those at the start of its plan."""
    return (
        min(search.points, search.population, search.blocks, search.repeats, len(search.cells), len(search.space)) > 0
        and SETTINGS in plan.axes
        and all(0 <= cell < len(plan.cells) and plan.cells[cell].id == cell for cell in search.cells)
        and search.repeats * search.points * search.blocks * len(search.cells) <= MOST_SEARCHED
    )


def dynamics(plan: Plan) -> dict[str, int]:
    """Return today's version of each model, task and measure in a plan, or 0 for one that this installation lacks."""
    kinds = {kind for cell in plan.cells for kind in cell.kinds}
    return {name: getattr(KINDS.get(name), "version", 0) for name in sorted(kinds)}


def plan_file(revision: int, suffix: str) -> str:
    """Return the file name of one revision of the plan."""
    return f"plan{suffix}" if revision == 1 else f"plan-{revision}{suffix}"


def decision_file(revision: int) -> str:
    """Return the file name of the decision that was made on that revision's rows."""
    return f"{DECISIONS}/{revision:04}.json"


def addition_file(revision: int) -> str:
    """Return the name of the file which says that a revision only added measures to the finished run."""
    return f"{ADDITIONS}/{revision:04}.json"


def revision(ledger: Ledger) -> int:
    """Return the number of the plan in force. Each extension, decision or addition of measures adds one."""
    return max(
        (int(found[1] or 1) for name in ledger if (found := re.fullmatch(r"plan(?:-(\d+))?\.json", name))), default=1
    )


def extensions(ledger: Ledger) -> list[int]:
    """Return the numbers of the revisions that a user's extension made, and not a decision or added measures."""
    later = range(2, revision(ledger) + 1)
    return [number for number in later if ledger.keys().isdisjoint((decision_file(number - 1), addition_file(number)))]


def parts(ledger: Ledger, folder: str) -> list[str]:
    """Return the names of the listed files in one of the record's folders."""
    return sorted(name for name in ledger if name.startswith(f"{folder}/"))


def irreplaceable(name: str) -> bool:
    """Whether a file cannot be made again by resuming the run."""
    return name.startswith(("plan", CANDIDATES, DECISIONS, ADDITIONS, HEADER))


def restore_advice(name: str) -> str:
    """Say what to do about damage to a file that cannot be made again."""
    if name.endswith(".toml"):
        return "undo the edit, or restore it from a copy. To grow the run, give `extend --plan` an edited copy"
    return "restore it from a copy"


def repair_advice(record: Path, name: str) -> str:
    """Say what to do about a file that is missing or damaged."""
    spare = read_or_empty(record / SPARE)
    if name == LEDGER and not (is_whole_ledger(spare) or rebuilt(record)):
        return "restore it from a copy"
    if irreplaceable(name) and not intact(record / name, entries(spare).get(name, "")):
        return restore_advice(name)
    return "resume the run to repair it"


@retry_stale
def unlisted(record: Path, ledger: Ledger) -> list[str]:
    """Return the files that look like part of the record but are not in its ledger.

    A crash leaves such files, and so does copying one copy of a run over another.
    """
    names = []
    for entry in record.iterdir():
        inside = entry.name.endswith("s") and entry.is_dir() and os.access(entry, os.R_OK)
        names += [f"{entry.name}/{each.name}" for each in entry.iterdir()] if inside else [entry.name]
    return sorted(name for name in names if name not in ledger and _WRITTEN.fullmatch(name))


def rebuilt(record: Path) -> Ledger:
    """Make a lost ledger again from the files. The result is empty unless its digest is the one in the status.

    Only that digest can show that no file has been changed, or has come from another copy.
    """
    try:
        counted = json.loads(read_or_empty(record / STATUS))["ledger"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}
    first = [plan_file(1, suffix) for suffix in (".toml", ".json", ".brainlesslab.toml")]
    names = [name for name in (HEADER, *first, *unlisted(record, {})) if (record / name).is_file()]
    ledger = {name: checksum(record / name) for name in names}
    return ledger if ledger_digest(ledger) == counted else {}


def read_or_empty(path: Path) -> bytes:
    """Return the content of a small file, or no bytes if it is missing."""
    try:
        return read_bytes(path)
    except FileNotFoundError:
        return b""


def entries(data: bytes) -> Ledger:
    """Return those entries of a ledger that can be read, passing over any damaged line."""
    lines = data.decode("ascii", errors="replace").splitlines()
    return {entry[2]: entry[1] for line in lines if (entry := _ENTRY.fullmatch(line))}


def is_whole_ledger(data: bytes) -> bool:
    """Whether these bytes are a complete ledger, exactly as a writer leaves one."""
    ledger = entries(data)
    trials, means = ([name.partition("/")[2] for name in parts(ledger, folder)] for folder in ("trials", "means"))
    # The header is listed last, so a ledger that was cut short is noticed.
    return HEADER in ledger and trials == means and format_ledger(ledger) == data


def parse_ledger(data: bytes) -> Ledger:
    if not is_whole_ledger(data):
        raise ValueError("not a whole list of checksums")
    return entries(data)


def ledger_digest(ledger: Ledger) -> str:
    return digest(format_ledger(ledger))


def format_ledger(ledger: Ledger) -> bytes:
    return "".join(
        f"{ledger[name]}  {name}\n" for name in sorted(ledger, key=lambda name: (name == HEADER, name))
    ).encode()


@retry_stale
def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def intact(path: Path, expected: str) -> bool:
    """Whether a file is there and has the expected checksum."""
    try:
        return checksum(path) == expected
    except FileNotFoundError:
        return False
