"""The test of material memory: do evolved networks hold the circuit's signs more often than chance would give?

The design is ours. A run is one block of a cell. A network's excess is its oriented sign agreement minus the mean
agreement under permuted labels. Only the runs of matched error and size decide, and only if all three controls were
run. The claim is supported if their mean excess is clearly above 0 and above each control's. It is not supported if
that excess is clearly below the smallest effect of interest.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats, Mask
from brainless_engine.systems.analyses import Evidence, Finding, rounded_up
from brainless_engine.systems.base import Cell, Column, Rows
from brainless_engine.systems.pdne.channels import expected_signs
from brainless_engine.systems.pdne.columns import columns
from brainless_engine.systems.pdne.controls import controls, likeness, targets_in, testable, unrelated
from brainless_engine.systems.pdne.kinds import ARMS, ORIENTED, Convention, conventions
from brainless_engine.systems.pdne.structure import mean

SUPPORTED, NOT_SUPPORTED, UNDECIDED = "supported", "not supported", "undecided"
USUAL_EFFECT = 0.2  # where the plan gives none
QUARTERS = ("lowest", "second", "third", "highest")
# What an unrelated control must keep to: its signals' correlations with the true ones, and the factors by which its
# networks' median error and size may differ from the evolved ones'.
MOST_CORRELATION = 0.4
MOST_FACTORS = {"raw": ("zero-shot error", 2.0), "nodes": ("size", 1.5)}


class Statistic(NamedTuple):
    """One row of the memory table: a mean over runs, with its interval or its verdict's bounds."""

    measure: str
    mean: float
    low: float
    high: float
    runs: int

    def __str__(self) -> str:
        return f"{self.mean:+z.2f}" + ("" if math.isnan(self.low) else f" [{self.low:+z.2f}, {self.high:+z.2f}]")


class Examination(NamedTuple):
    """The result of the test for one evolved cell."""

    measures: list[Statistic]
    # Of the matched runs: "excess", then that less each control's, by the control's name.
    deciding: dict[str, Statistic]
    effect: float
    verdict: str
    words: str


def by_run(rows: Rows, name: str) -> Floats:
    """Average a column over the trials of each run."""
    return np.asarray(rows[name].mean(axis=1), float)


def middle_half(values: Floats) -> Mask:
    """Mark the values that lie between the first and the third quartile."""
    low, high = np.quantile(values, [0.25, 0.75]) if len(values) else (0, 0)
    return (low <= values) & (values <= high)


def matched(rows: Rows) -> Mask:
    """Mark the runs in the middle half of both zero-shot error and size. There are none if a run has failed."""
    return middle_half(by_run(rows, "raw")) & middle_half(by_run(rows, "nodes"))


class Study:
    """Compares an evolved cell with its controls, run by run."""

    def __init__(self, evidence: Evidence, cell: Cell) -> None:
        self.evidence, self.cell, self.rows = evidence, cell, evidence.rows(cell)
        self.columns, self.matched = columns(cell.settings), matched(self.rows)
        others = controls(cell, evidence.cells)
        self.arms = [other.settings["arm"] for other in others]
        self.controls = {
            arm if self.arms.count(arm) == 1 else str(other): other
            for arm, other in zip(self.arms, others, strict=True)
        }
        self.control_rows = {name: evidence.rows(other) for name, other in self.controls.items()}

    def _series(self, outcome: str, control: str) -> tuple[Floats, Column]:
        """Return an outcome in each run, minus the control's if one is named, and a column with its range and jump."""
        values, column = by_run(self.rows, outcome), self.columns[outcome]
        if not control:
            return values, column
        span = column.high - column.low
        return values - by_run(self.control_rows[control], outcome), column._replace(low=-span, high=span)

    def _estimate(self, name: str, outcome: str, control: str = "", runs: Mask | slice = slice(None)) -> Statistic:
        """Estimate the mean of `_series` over these runs, with its 95% interval."""
        values, column = self._series(outcome, control)
        value, low, high = self.evidence.interval(values[runs], column)
        if not high - low > 1e-12:  # an unguarded interval has no width when a few runs are alike by luck
            low = high = math.nan
        return Statistic(name, value, max(low, column.low), min(high, column.high), len(values[runs]))

    def deciding(self, convention: Convention) -> dict[str, Statistic]:
        """Return the statistics that the verdict rests on: the matched runs' excess, and that minus each control's.

        Their ends are the bounds of verdicts. Support needs all of them at once, so their number adds no chance of
        false support. Each evolved cell does add one, so the bounds allow for the number of those.
        """
        found, among = {}, len(testable(self.evidence.cells))
        for control in ("", *self.controls):
            values, column = self._series(convention.excess, control)
            values, name = values[self.matched], _name(convention, "excess", control)
            _, low, high = self.evidence.verdict(values, column, among)
            found[control or "excess"] = Statistic(f"{name}, matched", mean(values), low, high, len(values))
        return found

    def overall(self, convention: Convention) -> Iterator[Statistic]:
        """Yield the agreement, its chance level and the excess over all runs, then the excess minus each control's."""
        for what in ("agreement", "chance", "excess"):
            yield self._estimate(_name(convention, what), getattr(convention, what))
        for control in self.controls:
            yield self._estimate(_name(convention, "excess", control), convention.excess, control)

    def agreements(self, convention: Convention) -> Iterator[Statistic]:
        """Yield the agreement minus each control's, then in the matched runs, then in each quarter by error."""
        name, outcome, error = _name(convention, "agreement"), convention.agreement, by_run(self.rows, "raw")
        for control in self.controls:
            yield self._estimate(_name(convention, "agreement", control), outcome, control)
        if not np.isnan(error).any():  # a failed run has no place among the others
            yield self._estimate(f"{name}, matched", outcome, runs=self.matched)
            quarters = np.array_split(np.argsort(error, kind="stable"), len(QUARTERS))
            for quarter, runs in zip(QUARTERS, quarters, strict=True):
                yield self._estimate(f"{name}, {quarter} errors", outcome, runs=np.isin(range(len(error)), runs))

    def failures(self) -> list[str]:
        """List the error of each failed trial, in this cell and in its controls."""
        return [error for each in (self.rows, *self.control_rows.values()) for error in each["error"].ravel() if error]

    def missing(self) -> Iterator[str]:
        """Yield a sentence for each thing that a verdict needs and this run lacks."""
        if not self.cell.settings["orient"]:
            yield (
                "A verdict takes the oriented signs, and this run has only the source's: it has orient = false, as all"
                " records up to release 0.2.0 do."
            )
        if lacking := [arm for arm in ARMS[1:] if arm not in self.arms]:
            yield f"A verdict takes the controls that this plan lacks: arm = {', '.join(lacking)}."
            yield "The plan pdne-memory shows how to add them."
        if failures := self.failures():
            yield f"{len(failures):,} of its trials failed: {failures[0]}."
            yield "Ask for the complete blocks to test the others."
            return
        if (count := self.matched.sum()) < 2:
            yield f"A verdict takes more runs of matched error and size than {count}."
        for name, control in self.controls.items():
            if unrelated([control]):
                yield from self._unfit(name, control)

    def _unfit(self, name: str, control: Cell) -> Iterator[str]:
        """Yield a sentence for each limit on correlation, error or size that an unrelated control breaks."""
        title = f"The {name} control" if name in ARMS else f"The control ({name})"
        correlation = abs(np.array([each.correlations for each in likeness(targets_in(self.evidence, control))])).max()
        if correlation > MOST_CORRELATION:
            yield (
                f"{title} is too like the circuit: its signals correlate up to {correlation:.2f} with the true"
                f" ones, and the limit is {MOST_CORRELATION:g}."
            )
        for outcome, (words, most) in MOST_FACTORS.items() if self.matched.sum() > 1 else ():
            own, theirs = (
                np.median(by_run(rows, outcome)[self.matched]) for rows in (self.rows, self.control_rows[name])
            )
            if not own / most <= theirs <= own * most:
                yield (
                    f"{title} is not matched in {words}: its median is {theirs:.3g} against {own:.3g}, and the limit"
                    f" is a factor of {most:g}."
                )

    def matched_runs(self) -> str:
        """Describe the matched runs: their number, and their range of error and size."""
        error, nodes = (by_run(self.rows, name)[self.matched] for name in ("raw", "nodes"))
        return (
            f"the {len(error):,} of {len(self.matched):,} runs that are matched in zero-shot error"
            f" ({error.min():.2g} to {error.max():.2g}) and size ({nodes.min():.0f} to {nodes.max():.0f} nodes)"
        )

    def edgeless(self) -> str:
        """Say how many entries of the matched runs' population matrices have no edge, or return "" if all have one."""
        entries = np.array([self.rows[flow][self.matched] for flow in expected_signs(self.cell.settings)], float)
        count = int(np.isnan(entries).sum())
        return f" {count:,} of their {entries.size:,} entries had no edge and count as 0." if count else ""


def _name(convention: Convention, what: str, control: str = "") -> str:
    """Name a row of the memory table, as in "oriented excess - unexposed"."""
    return ("oriented " if convention is ORIENTED else "") + what + (f" - {control}" if control else "")


def examine(evidence: Evidence, cell: Cell) -> Examination:
    """Test one evolved cell for material memory."""
    study, effect = Study(evidence, cell), evidence.effect or USUAL_EFFECT
    leading, *others = conventions(cell.settings)
    deciding = study.deciding(leading)
    measures = [*deciding.values(), *study.overall(leading), *study.agreements(leading)]
    for convention in others:
        measures += [study.deciding(convention)["excess"], *study.overall(convention)]

    if missing := list(study.missing()):
        verdict, reason = UNDECIDED, " ".join(missing)
    else:
        verdict, ground = memory_verdict(deciding, effect)
        reason = (
            f"Over {study.matched_runs()}, mean oriented sign agreement less its chance level is"
            f" {deciding['excess']}. {ground}{study.edgeless()}"
        )
    if evidence.provisional:
        verdict += ", so far"  # in the verdict itself, since a table's column is read alone
    return Examination(measures, deciding, effect, verdict, f"Material memory is {verdict}. {reason}")


def memory_verdict(deciding: Mapping[str, Statistic], effect: float) -> tuple[str, str]:
    """Return the verdict that the deciding statistics give, and a sentence with the reason."""
    excess, smallest = deciding["excess"], f"the smallest effect of interest, {effect:g}"
    unbeaten = [name for name, each in deciding.items() if not each.low > 0]
    if not unbeaten:
        small = f", yet below {smallest}" if excess.high < effect else ""
        return SUPPORTED, f"That is above 0 and above every control{small}."
    if excess.high < effect:
        bound = rounded_up(max(excess.high, 0))
        return NOT_SUPPORTED, f"So there is no excess larger than {bound}, which rules out {smallest}."
    if excess.low > 0:
        return UNDECIDED, f"That is above 0, but not clearly above these controls: {', '.join(unbeaten)}."
    return UNDECIDED, f"It takes more runs to tell 0 from {smallest}."


def falsify(evidence: Evidence) -> Finding:
    """Make the memory table, with the test of every evolved cell."""
    tested = testable(evidence.cells)
    found, words = [], []
    for cell in tested:
        test = examine(evidence, cell)
        found += [(cell, *measure, test.verdict) for measure in test.measures]
        words.append(f"{cell}: {test.words}" if len(tested) > 1 else test.words)
    return Finding(evidence.frame(found, [*Statistic._fields, "verdict"]), "\n".join(words))
