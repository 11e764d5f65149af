"""Takes the trained networks of an earlier run, for trainings to start from."""

import hashlib

from brainless_engine.errors import BrainlessError, hint
from brainless_engine.systems.ping import digits, kinds, starts, training
from brainless_engine.systems.ping.block import trained, training_of
from brainless_engine.systems.preparations import EarlierRun, Preparation
from brainless_engine.systems.user_files import MEGABYTE


def read(run: EarlierRun, condition: str) -> bytes:
    """Return what a record stores of a run's networks: one for each block that has finished its training."""
    trainings, networks, checksum = _trainings(run, condition), [], hashlib.sha256()
    for each in trainings:
        if (data := run.read(each.file)) is None:
            break
        if len(trainings) * len(data) > starts.MOST_BYTES:
            raise BrainlessError(
                f"start: the networks of {run.id} pass the limit of {starts.MOST_BYTES // MEGABYTE} MB"
            )
        networks.append(dict(zip(starts.AXES, training.load(data).weights.matrices(), strict=True)))
        checksum.update(data)
    if not networks:
        raise BrainlessError(f"start: {run.id} has not finished its first training")
    return starts.stored(run.id, f"sha256-{checksum.hexdigest()}", networks, sorted(_learned_from(run, trainings[0])))


def _trainings(run: EarlierRun, condition: str) -> list[Preparation]:
    """List a run's trainings in the order of its blocks. The cells of the condition, or of all, must share them."""
    cells = [cell for cell in run.cells if cell.model_kind == kinds.MODEL.name and trained(cell)]
    if not cells:
        raise BrainlessError(f"start: {run.id} trained no PING network")
    conditions = list(dict.fromkeys(cell.condition for cell in cells))
    if not (cells := [cell for cell in cells if condition.casefold() in ("", cell.condition.casefold())]):
        raise BrainlessError(f"start_condition: {run.id} has no condition {condition}. {hint(condition, conditions)}")
    if (count := len({training_of(cell, run.seeds, 0).file for cell in cells})) > 1:
        advice = f"Set start_condition to one of {', '.join(conditions)}, or give" if conditions[1:] else "Give"
        raise BrainlessError(
            f"start: {run.id} has {count} trainings in each block. {'Give' if condition else advice} one file of its"
            " trainings folder, whose name starts as in `results --table training`"
        )
    return list({(each := training_of(cells[0], run.seeds, block)).file: each for block in range(run.blocks)}.values())


def _learned_from(run: EarlierRun, each: Preparation) -> set[str]:
    """Return the fingerprints of the digits that shaped a training, and any that it started from."""
    seen: set[str] = set()
    for needed in each.needs:
        if not (data := run.read(needed.file)):
            raise BrainlessError(f"start: {run.id} lacks its file {needed.file}")
        if needed.kind == digits.KIND:
            own = digits.load(data)
            seen.update(starts.fingerprints(own.train), starts.fingerprints(own.validation))
        elif needed.kind == starts.KIND:
            seen.update(starts.load(data).seen)
    return seen
