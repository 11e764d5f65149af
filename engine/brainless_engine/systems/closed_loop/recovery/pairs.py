"""Pairs each cell that has an intervention with its intact twin, and gets the courses of their scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.analyses import Evidence
from brainless_engine.systems.base import Cell, Period
from brainless_engine.systems.closed_loop import interventions
from brainless_engine.systems.closed_loop.batch import run_blocks
from brainless_engine.systems.closed_loop.cost import cost
from brainless_engine.systems.closed_loop.interventions import INTERVENTIONS
from brainless_engine.systems.closed_loop.lineup import Lineup, task_of
from brainless_engine.systems.closed_loop.measures import samples, score_course
from brainless_engine.systems.closed_loop.task import networked
from brainless_engine.systems.shadowing import shadowed

USUAL_SAMPLES = 40  # of a course that was not recorded, and is computed from the seeds
MOST_SECONDS = 20  # that computing such courses may be expected to take
# Twins may differ in these parameters.
_FREE = {"mechanism_key", *(each.name for each in samples.PARAMETERS), *(key for i in INTERVENTIONS for key in i.keys)}


class Pair(NamedTuple):
    cell: Cell
    intact: Cell | None  # None if the plan has no such cell
    periods: list[Period]  # of the interventions that the intact twin lacks


class Course(NamedTuple):
    ticks: list[int]  # at which the windows end
    means: Floats  # [block, window]; NaN in a block with a failed trial


def pairs(cells: Sequence[Cell]) -> list[Pair]:
    """Pair each cell that has an intervention with the cell that differs from it only in lacking some of them.

    Of several such cells, the twin is the one with the fewest perturbations, and then with the most freezes. So a
    network that is frozen and lesioned is compared with one that is only frozen.
    """
    networks = [cell for cell in cells if networked(cell.settings)]
    held = {cell.id: _held(cell) for cell in networks}
    if not any(held.values()):
        return []
    alike: dict[Any, dict[frozenset[Any], Cell]] = defaultdict(dict)
    for cell in networks:
        alike[_apart_from_interventions(cell)].setdefault(held[cell.id], cell)
    found = []
    for cell in (cell for cell in networks if held[cell.id]):
        others = alike[_apart_from_interventions(cell)]
        fewer = [each for each in others if each < held[cell.id]]
        kept = min(fewer, key=lambda own: (sum(each.perturbs for each, _ in own), -len(own)), default=frozenset())
        shared = {each.name for each, _ in kept}
        periods = [period for period in interventions.periods(cell.settings) if period.name not in shared]
        found.append(Pair(cell, others.get(kept), periods))
    return found


def _held(cell: Cell) -> frozenset[Any]:
    """Return a cell's interventions, each with the values of its parameters."""
    return frozenset((each, tuple(map(cell.settings.get, each.keys))) for each in interventions.used([cell.settings]))


def _apart_from_interventions(cell: Cell) -> Any:
    free = _FREE - shadowed(cell.kinds).keys()
    return cell.model_kind, cell.task_kind, frozenset(item for item in cell.values.items() if item[0] not in free)


def courses(evidence: Evidence, paired: Sequence[Pair]) -> list[tuple[Course, Course] | str]:
    """Return the courses of each pair's cell and intact twin, or else the reason why it has none.

    Where the two did not record the same windows, their trials are run again from the seeds, if that is quick.
    """
    whole = [(cell, intact) for cell, intact, _ in paired if intact and task_of(cell).totals]
    recorded = {cell.id for cell, intact in whole if _windows(cell) and _windows(cell) == _windows(intact)}
    lacking = {each.id: _sampled(each) for pair in whole if pair[0].id not in recorded for each in pair}
    trials = evidence.rows(paired[0].cell)["raw"].shape[1]
    quick = len(evidence.blocks) * sum(cost([each], trials).seconds for each in lacking.values()) <= MOST_SECONDS
    again = {number: _computed(evidence, cell) for number, cell in lacking.items() if quick and _windows(cell)}

    def both(cell: Cell, intact: Cell | None) -> tuple[Course, Course] | str:
        if not intact:
            return "no cell is the same without the intervention"
        if cell.id in recorded:
            return _recorded(evidence, cell), _recorded(evidence, intact)
        if cell.id in again:
            return again[cell.id], again[intact.id]
        if cell.id in lacking and _windows(lacking[cell.id]):
            return f"no score_course was recorded; run the plan with samples = {USUAL_SAMPLES}"
        return "this task has no score over time; compare the cells by a contrast"

    return [both(cell, intact) for cell, intact, _ in paired]


def _windows(cell: Cell) -> list[int]:
    return samples.ticks(task_of(cell), cell.settings, score_course.NAME)


def _sampled(cell: Cell) -> Cell:
    return replace(cell, values=cell.values | {"samples": USUAL_SAMPLES, "sample_until": 0, "sample_score": True})


def _recorded(evidence: Evidence, cell: Cell) -> Course:
    rows = evidence.rows(cell)
    return _course(cell, rows[score_course.NAME], rows["raw"])


def _computed(evidence: Evidence, cell: Cell) -> Course:
    """Run a cell's trials again with samples, and check that they are the recorded ones."""
    raw, lineup = evidence.rows(cell)["raw"], Lineup([cell], evidence.prepared(cell))
    found = run_blocks(lineup, evidence.blocks, raw.shape[1], evidence.seeds)
    scores, own = found["raw"][:, 0], found[score_course.NAME][:, 0]
    if not np.array_equal(scores, raw, equal_nan=True):
        raise BrainlessError(f"the run recorded no score_course, and its trials of {cell} give other scores here")
    return _course(cell, own, raw)


def _course(cell: Cell, trials: Any, raw: Floats) -> Course:
    """Average the trials' courses [block, trial] in each block, as far as the shortest reaches."""
    ticks, failed = _windows(cell), np.isnan(raw)
    length = min((0 if each is None else len(each) for each in trials[~failed]), default=len(ticks))
    scores = np.full((*raw.shape, length), np.nan)
    if length and not failed.all():
        scores[~failed] = [each[:length] for each in trials[~failed]]
    return Course(ticks[:length], scores.mean(axis=1))
