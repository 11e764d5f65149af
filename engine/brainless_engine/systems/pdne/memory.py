"""The falsification test of material memory: do evolved networks hold the circuit's signs more than chance would?

The design is ours. A network's excess is its sign agreement less the mean agreement under permuted labels. The claim
is supported if the intervals of the mean excess, and of its paired contrast with each of the three controls, lie
above 0. It is not supported if the excess's interval lies below the smallest effect of interest.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from brainless_engine.systems.analyses import Evidence, Finding
from brainless_engine.systems.base import Cell, Rows
from brainless_engine.systems.lanes import Floats, Mask
from brainless_engine.systems.pdne.kinds import ARMS, EVOLVED, effective, expected_signs

SUPPORTED, NOT_SUPPORTED, UNDECIDED = "supported", "not supported", "undecided at this many runs"
USUAL_EFFECT = 0.2  # where the plan gives none
LEAST_RUNS = 8  # agreement takes only a few values, so fewer runs can be alike by luck
MATCHED = "excess, matched"
QUARTERS = ("lowest", "second", "third", "highest")


class Measure(NamedTuple):
    measure: str
    mean: float
    low: float
    high: float
    runs: int

    def __str__(self) -> str:
        return f"{self.mean:+z.2f} [{self.low:+z.2f}, {self.high:+z.2f}]"


class Examination(NamedTuple):
    """The test of one evolved cell."""

    measures: list[Measure]
    deciding: list[Measure]  # the excess, then its contrast with each control
    effect: float
    verdict: str
    words: str


def evolved(cells: Sequence[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.settings["arm"] == EVOLVED]


def controls(cell: Cell, cells: Sequence[Cell]) -> list[Cell]:
    """Cells of the other arms that agree with this one on every setting that affects both; no two of them alike."""
    own, found = effective(cell.settings), dict[tuple[object, ...], Cell]()
    for other in sorted(cells, key=lambda other: (ARMS.index(other.settings["arm"]), other.point != cell.point)):
        theirs = effective(other.settings)
        if [name for name, value in theirs.items() if own.get(name, value) != value] == ["arm"]:
            found.setdefault(tuple(theirs.items()), other)
    return list(found.values())


def by_run(rows: Rows, name: str) -> Floats:
    return np.asarray(rows[name].mean(axis=1), float)


def middle_half(values: Floats) -> Mask:
    low, high = np.quantile(values, [0.25, 0.75]) if len(values) else (0, 0)
    return (low <= values) & (values <= high)


def matched(rows: Rows) -> Mask:
    """The runs within the middle half of both zero-shot error and size."""
    return middle_half(by_run(rows, "raw")) & middle_half(by_run(rows, "nodes"))


def examine(evidence: Evidence, cell: Cell) -> Examination:
    def measure(name: str, values: Floats, reach: float = 1) -> Measure:
        """Runs that are too few or all alike give no interval, and one must not leave the possible range."""
        mean, low, high = evidence.interval(values)
        sound = len(values) >= LEAST_RUNS and high - low > 1e-12
        ends = (max(low, -reach), min(high, reach)) if sound else (math.nan, math.nan)
        return Measure(name, mean, *ends, len(values))

    rows, others = evidence.rows(cell), controls(cell, evidence.cells)
    arms = [other.settings["arm"] for other in others]
    names = [arm if arms.count(arm) == 1 else str(other) for arm, other in zip(arms, others, strict=True)]
    theirs = {name: evidence.rows(other) for name, other in zip(names, others, strict=True)}
    agreement, chance, excess, error = (
        by_run(rows, name) for name in ("sign_agreement", "sign_chance", "sign_excess", "raw")
    )

    def contrasts(what: str, own: Floats, reach: float) -> list[Measure]:
        gaps = {name: own - by_run(each, f"sign_{what}") for name, each in theirs.items()}
        return [measure(f"{what} - {name}", gap, reach) for name, gap in gaps.items()]

    deciding = [measure("excess", excess, 2), *contrasts("excess", excess, 4)]
    measures = [measure("agreement", agreement), measure("chance", chance), *deciding]
    measures += contrasts("agreement", agreement, 2)
    if not np.isnan(error).any():  # a failed run has no place among the others
        alike, quarters = matched(rows), np.array_split(agreement[np.argsort(error, kind="stable")], len(QUARTERS))
        measures += [measure("agreement, matched", agreement[alike]), measure(MATCHED, excess[alike], 2)]
        measures += [measure(f"agreement, {name} errors", each) for name, each in zip(QUARTERS, quarters, strict=True)]

    effect, lacking = evidence.effect or USUAL_EFFECT, [arm for arm in ARMS[1:] if arm not in arms]
    errors = [error for each in (rows, *theirs.values()) for error in each["error"].ravel() if error]
    verdict, reason = (UNDECIDED, _failed(errors)) if errors else judge(deciding, lacking, effect)
    verdict += ", so far" * evidence.provisional  # in the verdict itself, since a table's column is read alone
    caveats = "" if errors or len(excess) < LEAST_RUNS else _caveats(measures, rows, cell)
    return Examination(measures, deciding, effect, verdict, f"Material memory is {verdict}. {reason}{caveats}")


def judge(deciding: Sequence[Measure], lacking: Sequence[str], effect: float) -> tuple[str, str]:
    """The verdict, and its reason."""
    excess, *contrasts = deciding
    if excess.runs < LEAST_RUNS:
        return UNDECIDED, f"A verdict takes at least {LEAST_RUNS} runs, and there are {excess.runs}."
    if math.isnan(excess.low):
        return UNDECIDED, f"All {excess.runs} runs have the same excess over chance, which gives no interval."
    lead = f"Over {excess.runs:,} runs, sign agreement less its chance level is {excess}"
    smallest = f"the smallest effect of interest, {effect:g}"
    unbeaten = [each.measure.removeprefix("excess - ") for each in contrasts if not each.low > 0]
    if excess.low > 0 and not unbeaten and not lacking:
        return (
            SUPPORTED,
            f"{lead}: above 0 and above every control{f', yet below {smallest}' * (excess.high < effect)}.",
        )
    if excess.high < effect:
        return NOT_SUPPORTED, f"{lead}, which lies below {smallest}."
    doubts = [f"{lead}, which {'is above 0' if excess.low > 0 else f'holds both 0 and {smallest}'}."]
    if excess.low > 0 and unbeaten:
        doubts.append(f"It is not clearly above these controls: {', '.join(unbeaten)}.")
    if lacking:
        doubts.append(f"Support would take the controls that this plan lacks: arm = {', '.join(lacking)}.")
    return UNDECIDED, " ".join(doubts)


def _failed(errors: Sequence[str]) -> str:
    return f"{len(errors):,} of its trials failed: {errors[0]}. Ask for the complete blocks to test the others."


def _caveats(measures: Sequence[Measure], rows: Rows, cell: Cell) -> str:
    alike = next(each for each in measures if each.measure == MATCHED)
    subset = f" In the {alike.runs:,} runs of matched error and size, the excess is {alike}."
    if math.isnan(alike.low):
        subset = f" The runs of matched error and size ({alike.runs:,}) give no interval."
    entries = np.array([rows[flow] for flow in expected_signs(cell.settings)], float)
    missing = int(np.isnan(entries).sum())
    lacking = f" {missing:,} of {entries.size:,} entries had no edge and count as 0."
    return subset + lacking * bool(missing)


def falsify(evidence: Evidence) -> Finding:
    tested = evolved(evidence.cells)
    cells, found, words = [], [], []
    for cell in tested:
        test = examine(evidence, cell)
        cells += [cell] * len(test.measures)
        found += [(*measure, test.verdict) for measure in test.measures]
        words.append(f"{cell}: {test.words}" if len(tested) > 1 else test.words)
    words += [f"These {len(tested)} verdicts are not adjusted for their number."] * (len(tested) > 1)
    return Finding(evidence.frame(cells, found, [*Measure._fields, "verdict"]), "\n".join(words))
