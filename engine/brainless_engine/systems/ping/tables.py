"""PING's own tables: the progress of each training, and the source of the digits."""

from collections.abc import Iterator

from brainless_engine.systems.analyses import Evidence, Finding
from brainless_engine.systems.base import Cell
from brainless_engine.systems.ping import digits, training
from brainless_engine.systems.ping.block import scored, trained, training_of
from brainless_engine.systems.ping.learner import Metrics
from brainless_engine.systems.preparations import Preparation


def _trainings(evidence: Evidence) -> Iterator[tuple[Cell, Preparation]]:
    """Yield each of the run's trainings once, with the first cell that uses it."""
    seen = set()
    for cell in filter(trained, evidence.cells):
        for block in evidence.blocks:
            for each in training.stages(training_of(cell, evidence.seeds, block)):
                if each.file not in seen:
                    seen.add(each.file)
                    yield cell, each


def epochs(evidence: Evidence) -> Finding:
    """Make the training table, with a row for each epoch of each training."""
    rows, skipped = [], 0
    for cell, each in _trainings(evidence):
        made = training.load(evidence.prepared(cell, each.block or 0)[each.file])
        skipped += made.skipped
        for epoch, (metrics, validation) in enumerate(zip(made.metrics.tolist(), made.validation, strict=True), 1):
            rows.append([cell, each.id[:4], epoch, *metrics, validation, epoch == made.kept])
    words = (
        "Each training stands under the first cell that uses it. Loss, accuracy and rates are those of the training"
        " digits as they were shown, and validation is the accuracy on digits held out to choose the epoch."
    )
    words += f" {skipped:,} updates were skipped, because their gradient was not finite." if skipped else ""
    return Finding(evidence.frame(rows, ["training", "epoch", *Metrics._fields, "validation", "kept"]), words)


def provenance(evidence: Evidence) -> Finding:
    """Make the digits table, which says where the digits came from and how many were used for what."""
    rows = []
    sums: dict[str, None] = {}
    users: dict[str, list[Cell]] = {}
    for cell in filter(trained, evidence.cells if evidence.blocks else ()):
        users.setdefault(digits.preparation(cell.settings, evidence.seeds).file, []).append(cell)
    for file, own in users.items():
        data = digits.load(evidence.prepared(own[0])[file])
        shown = {digit for cell in filter(scored, own) for digit in evidence.rows(cell)["digit"].ravel().tolist()}
        rows.append(
            [own[0], data.about["source"], len(data.train.labels), len(data.validation.labels), len(shown), file]
        )
        sums |= {f"{name}: {checksum}": None for name, checksum in data.about["sha256"].items()}
    words = (
        "No digit is in two of the three sets. The record's file has each digit and its index in the source."
        f" SHA-256 of {'; of '.join(sums) or 'nothing yet'}."
    )
    return Finding(evidence.frame(rows, ["source", "trained_on", "validated_on", "scored_on", "file"]), words)
