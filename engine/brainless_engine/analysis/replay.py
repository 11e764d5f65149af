"""Computes one of a record's trials again from its seeds, and checks its score against the record."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isnan, nan
from pathlib import Path

import numpy as np

from brainless_engine import environment
from brainless_engine.analysis.replay_files import write_replay
from brainless_engine.errors import BrainlessError, RecordError
from brainless_engine.runs import compatibility
from brainless_engine.runs.compatibility import require_plugins
from brainless_engine.runs.record import Record
from brainless_engine.runs.record.anonymous import Anonymous
from brainless_engine.runs.record.snapshot import Snapshot
from brainless_engine.systems.base import Arrays, Cell, Period, Progress
from brainless_engine.systems.interface import System
from brainless_engine.systems.parameters import format_value
from brainless_engine.systems.registry import system_of


@dataclass(frozen=True, repr=False)
class Replay:
    """A trial that was computed again, beside what the record holds for it."""

    cell: Cell
    block: int
    trial: int
    arrays: Arrays  # the system's arrays, with `recorded_raw` and `about`
    error: str  # why the recorded trial failed, if it did
    environments: list[dict[str, str]]  # the environments that computed the record
    others: dict[str, tuple[float, float]] = field(default_factory=dict)  # further outcomes: replayed and recorded
    cause: str = ""  # why the replay may differ from the record, if that is known

    def __repr__(self) -> str:
        return f"<Replay of {self.cell}, block {self.block}, trial {self.trial}: {', '.join(self.arrays)}>"

    @property
    def score(self) -> float:
        return float(self.arrays["raw"])

    @property
    def recorded(self) -> float:
        return float(self.arrays["recorded_raw"])

    @property
    def system(self) -> System:
        return system_of(self.cell)

    @property
    def periods(self) -> Sequence[Period]:
        """When each of the trial's interventions holds."""
        return self.system.periods(self.cell)

    @property
    def differences(self) -> dict[str, tuple[float, float]]:
        """The outcomes that differ in any bit, as (replayed, recorded). A failed trial matches if it fails again."""
        pairs = {"raw": (self.score, self.recorded), **self.others}
        return {name: pair for name, pair in pairs.items() if not np.array_equal(*pair, equal_nan=True)}

    @property
    def matches(self) -> bool:
        return not self.differences

    @property
    def verdict(self) -> str:
        """A message that says whether the replay matches the record, and if not, what may explain that."""
        if self.matches:
            if self.error:
                return f"The replay fails, as the recorded trial did: {self.error}."
            also = f" Also as recorded: {', '.join(self.others)}." if self.others else ""
            return f"The replayed score equals the recorded one: {format_value(self.score)}.{also}"
        name, pair = next(iter(self.differences.items()))
        new, old = ("a failure" if isnan(each) else format_value(each) for each in pair)
        new += f" for {name}" if name != "raw" else ""
        difference = f"The replay differs from the record: it gives {new}, and the record has {old}."
        return "\n".join([difference, *filter(None, [self.cause]), *environment.compared(self.environments)])

    def save(self, path: Path, overwrite: bool = False) -> None:
        """Save the replay in the format that the path's ending names."""
        if path.suffix.lower() == ".gif":
            raise BrainlessError("save a movie with brainless_console.api.movie(path, replay)")
        write_replay(self.cell, self.arrays, path, overwrite)


def replay(record: Record, cell: Cell, block: int, trial: int, progress: Progress = lambda share: None) -> Replay:
    """Compute one recorded trial again. Refuse if its model or task has changed since, or if it has not been run."""
    stored = record.stored_plan()
    plan, kinds = stored.plan, (cell.model_kind, cell.task_kind)
    for kind, version in stored.changes().items():
        if kind in kinds:
            raise RecordError(
                f"{record.id} was computed with version {stored.dynamics.get(kind)} of {kind}, and this installation"
                f" has version {version}; replay it with the release named in its environments folder"
            )
    require_plugins(
        record.id, stored.model_copy(update={"plugins": [each for each in stored.plugins if each.key in kinds]})
    )
    for word, given, count in (("block", block, plan.blocks), ("trial", trial, plan.trials)):
        if not 0 <= given < count:
            raise BrainlessError(f"no {word} {given}. Allowed: 0{f' to {count - 1}' if count > 1 else ''}")
    trials = Snapshot(record, "trials")
    pieces = trials.read(trials.types, [cell.id], [block])
    found = (piece.filter(piece["trial"].to_numpy() == trial) for piece in pieces)
    row = next((row for piece in found for row in piece.to_pylist()), None)
    if row is None:
        raise RecordError(f"block {block} of ({cell}) has not been run yet")

    arrays = plan.system.replay(cell, row, plan.seeds, record.prepared(cell, block), progress)
    others = {
        name: (float(arrays[name]), nan if row[name] is None else row[name])
        for name in plan.outcomes
        if name != "raw" and name in arrays and not np.ndim(arrays[name])
    }
    public = (
        Anonymous(record, trials.ledger).settings if any(map(cell.settings.get, plan.system.path_parameters)) else dict
    )
    about = {
        "run": record.id,
        "cell": public(cell.levels),
        "block": block,
        "trial": trial,
        "settings": public(cell.values),
        "seed": plan.seed,
        "partition": plan.partition,
        "dynamics": {kind: stored.dynamics[kind] for kind in kinds},
        "environment": environment.versions(),
    }
    arrays |= {
        "recorded_raw": np.array(nan if row["raw"] is None else row["raw"]),
        "about": np.array(json.dumps(about)),
    }
    return Replay(
        cell, block, trial, arrays, row["error"], record.environments(), others, compatibility.draws_difference(record)
    )
