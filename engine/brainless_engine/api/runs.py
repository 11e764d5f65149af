"""Launches, manages and reads runs from Python."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypedDict, Unpack

from brainless_engine.api.plans import PlanLike, as_plan_file
from brainless_engine.api.values import builtin, whole_number
from brainless_engine.disk import expanded, retry_stale
from brainless_engine.errors import BrainlessError, RecordError
from brainless_engine.figures.paper import Width, printed
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.picking import Wanted, cells_at, open_factors, picked_levels
from brainless_engine.plan.schema import Plan
from brainless_engine.plugins import PluginError, loading
from brainless_engine.runs import control, logout, lookup
from brainless_engine.runs.finding import Searchable
from brainless_engine.runs.options import Options
from brainless_engine.runs.record import Record, archive, layout, notebook
from brainless_engine.runs.record.status import Status
from brainless_engine.systems.base import Cell, Progress

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from brainless_engine.analysis.comparison.runs import Comparison
    from brainless_engine.analysis.query import Answer, Query
    from brainless_engine.analysis.replay import Replay
    from brainless_engine.analysis.verify import Check

POLL_SECONDS = 0.05
SAMPLE = 2  # blocks of every cell that `verify` computes again, by default
Watcher = Callable[[Status], object]
Contrasts = str | Sequence[str] | None  # by name or as expressions


class Where(TypedDict, total=False):
    """The keyword arguments that say where trials are computed: by default on this machine. They change no number."""

    workers: int | None
    scheduler: str | None
    slurm: Mapping[str, Any] | None


class How(TypedDict, total=False):
    """The keyword arguments that change how estimates are made, from what the plan says."""

    at: Wanted | None  # only these levels, as in {"task": "pong", "scale": [0.1, 1]}
    complete_blocks: bool | None
    interval: str | None  # guarded, expanded or percentile
    bands: bool | None
    by: str | None
    effect: float | None


class Damage(NamedTuple):
    """What is wrong with a record's files. Each is named by its path within the record."""

    damaged: list[str]  # in the ledger, but missing or changed
    unlisted: list[str]  # not in the ledger, and so not counted
    set_aside: list[str]  # moved to the record's `damaged` folder by a repair


class Run:
    """A run and its record. Every call reads the disk afresh, so it follows a run that is still going."""

    def __init__(self, record: Record, from_archive: bool = False) -> None:
        self.record, self._from_archive = record, from_archive
        self.repaired: list[str] = []  # the files that the last `resume` or `extend` found damaged, or set aside

    def __repr__(self) -> str:
        try:
            status = self.status()
        except RecordError as error:
            return f"<Run {error}>"
        failed = f", {status.failed:,} failed" if status.failed else ""
        return f"<Run {self.id}: {status.state}, {status.done:,} of {status.total:,} trials{failed}>"

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def path(self) -> Path:
        return self.record.path

    @property
    def created(self) -> datetime:
        return self.record.header.created

    def exists(self) -> bool:
        """Whether the record is still at its path, even if it is damaged."""
        return lookup.is_record(self.path)

    @retry_stale
    def modified(self) -> int:
        """Return when the record was last written to, in nanoseconds since the epoch, without opening any file."""
        # Every commit renames a file in the record's folder, and a copy over the record rewrites the ledger in place.
        ledger = self.path / layout.LEDGER
        return max(self.path.stat().st_mtime_ns, ledger.stat().st_ctime_ns if ledger.exists() else 0)

    def plan(self) -> PlanFile:
        """Return the plan in force, which includes any refinement and extension so far."""
        return self.record.plan_file()

    def resolved_plan(self) -> Plan:
        """Return the plan in force as data, with its cells, factors and contrasts worked out."""
        return self.record.plan()

    def status(self, thorough: bool = False) -> Status:
        """Read the run's state and progress. With `thorough`, a stopped run's files are all checked for damage."""
        return self.record.status(thorough)

    def damage(self) -> Damage:
        """Compare the record's files with its ledger. If the ledger is itself damaged, only the status says so."""
        damaged, unlisted = [], []
        with suppress(RecordError):
            damaged = self.record.damage()
            unlisted = [] if self.status().active else layout.unlisted(self.path, self.record.ledger())
        set_aside = sorted(str(path.relative_to(self.path)) for path in self.path.glob(f"{layout.DAMAGED}/*"))
        return Damage(damaged, unlisted, set_aside)

    def log(self) -> str:
        """Read the end of the supervisor's log."""
        return self.record.log()

    def notebook(self) -> notebook.Notebook:
        """Read the run's `notes`, each with its `text` and when it was `written`, and its `tags`."""
        return notebook.read(self.path)

    def note(
        self,
        text: str | None = None,
        tags: str | Iterable[str] | None = None,
        *,
        untag: str | Iterable[str] | None = None,
        remove: int | None = None,
    ) -> Self:
        """Add a note and tags, take tags off, or remove the note of that number, from 1. The run may be going."""
        number = None if remove is None else whole_number("remove", remove, 1)
        notebook.change(self._writable_record().path, str(text or ""), _texts(tags), _texts(untag), number)
        return self

    def follow(self) -> Iterator[Status]:
        """Yield the run's status many times a second, changed or not. The last one is that of the stopped run."""
        began = time.monotonic()
        while (status := self.status()).active:
            yield status
            time.sleep(min(POLL_SECONDS, 0.005 + (time.monotonic() - began) / 50))  # a short run's end is seen at once
        yield status

    def wait(self, watch: Watcher | None = None) -> Self:
        """Wait until the run is complete, and raise if it stops short. `watch` is called with each new status.

        An interrupt ends only the waiting.
        """
        for status, _ in groupby(self.follow()):
            if watch:
                watch(status)
        if status.state != "completed":
            raise RecordError(f"{self.id} is {status.state}{f': {status.note}' if status.note else ''}")
        return self

    def pause(self, wait: bool = True) -> Self:
        """Ask the run to stop, keeping all that it has finished, and by default wait until it has."""
        control.pause(self._writable_record())
        while wait and self.status().active:
            time.sleep(POLL_SECONDS)
        return self

    def resume(self, *, tell: control.Tell | None = None, **where: Unpack[Where]) -> Self:
        """Continue a stopped run in the background, after repairing any damage.

        Each repair is described to `tell`, or without that in a warning.
        """
        with _warning_of_repairs(tell) as tell:
            self.repaired = control.resume(self._writable_record(), Options.model_validate(where), tell)
        return self

    def extend(
        self,
        blocks: int | None = None,
        plan: PlanLike | None = None,
        *,
        points: int | None = None,
        tell: control.Tell | None = None,
        **where: Unpack[Where],
    ) -> Self:
        """Grow a stopped run to that many blocks, or to a plan with more cells, and resume it as `resume` does.

        A search grows to a budget of more `points`, and its `blocks` are those that its champions are scored on.
        """
        file = None if plan is None else as_plan_file(plan)
        if points is not None:
            if not self.resolved_plan().search:
                raise RecordError(f"{self.id} is not a search, so it has no budget of points")
            file = file or self.plan()
            file = replace(file, overrides=[*file.overrides, f"search.points={whole_number('points', points, 1)}"])
        with _warning_of_repairs(tell) as tell:
            self.repaired = control.extend(self._writable_record(), blocks, file, Options.model_validate(where), tell)
        return self

    def measurable(self) -> list[str]:
        """Name the measures that the run lacks and could have."""
        return self.resolved_plan().measurable

    def measure(self, *names: str, **where: Unpack[Where]) -> Self:
        """Add measures to a finished run, in the background, as in `run.measure("mean_rate").wait()`.

        Every trial is computed again, and must give the score that it had. "all" stands for every measure.
        """
        if not all(isinstance(name, str) for name in names):
            raise BrainlessError('give each measure\'s name on its own, as in measure("mean_rate", "fano_factor")')
        control.measure(self._writable_record(), names, Options.model_validate(where))
        return self

    def delete(self, dry_run: bool = False) -> None:
        """Remove a stopped run's record for good. With `dry_run`, only raise if that would be refused."""
        if self._from_archive:
            raise RecordError(f"{self.id} was opened from an archive; to be rid of it, delete the zip file")
        (control.check_deletable if dry_run else control.delete)(self.record)

    def confirmation(
        self,
        blocks: int | None = None,
        by: str | None = None,
        outcome: Contrasts = None,
        contrast: Contrasts = None,
        *,
        best: int | None = None,
    ) -> PlanFile:
        """Make the plan that tests this run's peaks and crossings on fresh seeds, without running it.

        `by` splits the results by something that each trial drew, in place of what the run's own plan says. `outcome`
        and `contrast` each name one or several, in place of the score with every measure, and the primary contrast.
        With `best`, the plan scores that many of each task's best cells instead. For a search, it runs the champion.
        """
        from brainless_engine.analysis.confirmation import confirmation

        count = None if blocks is None else whole_number("blocks", blocks, 2)
        best = None if best is None else whole_number("best", best, 1)
        split = None if by is None else builtin(by, "by")
        return confirmation(self.record, count, split, _texts(outcome), _texts(contrast), best)

    def confirm(
        self,
        blocks: int | None = None,
        by: str | None = None,
        outcome: Contrasts = None,
        contrast: Contrasts = None,
        *,
        best: int | None = None,
        runs: str | Path | None = None,
        **where: Unpack[Where],
    ) -> "Run":
        """Start the plan of `confirmation` in the background, and return the new run."""
        return launch(self.confirmation(blocks, by, outcome, contrast, best=best), runs=runs, **where)

    def trials(self) -> "pd.DataFrame":
        """Return a table with a row for each trial."""
        return _frame(self.read("trials"))

    def cells(self, outcome: str | None = None, **how: Unpack[How]) -> "pd.DataFrame":
        """Return a table of each cell's mean and 95% interval, for one outcome or all."""
        return _frame(self.read("cells", outcome, **how))

    def contrasts(self, outcome: str | None = None, contrast: Contrasts = None, **how: Unpack[How]) -> "pd.DataFrame":
        """Return a table of the plan's contrasts, or of those given by name or as expressions."""
        return _frame(self.read("contrasts", outcome, contrast, **how))

    def table(
        self, name: str, outcome: str | None = None, contrast: Contrasts = None, **how: Unpack[How]
    ) -> "pd.DataFrame":
        """Return any table of `results --table`. Its `attrs["words"]` says what it shows."""
        return _frame(self.read(name, outcome, contrast, **how))

    def figure(
        self, outcome: str | None = None, contrast: Contrasts = None, *, width: Width = None, **how: Unpack[How]
    ) -> "Figure":
        """Draw the conditions, or the contrasts given, with a panel for each task. It needs the `reports` extra.

        `width` is "single" or "double", for a journal's columns, or millimetres.
        """
        from brainless_engine.analysis.print_plots import estimates_figure, warning

        answer = self.read("contrasts" if _texts(contrast) else "cells", outcome, contrast, **how)
        return printed(estimates_figure(answer.estimates), width, warning(answer.results))

    def find_cells(self, at: Wanted | None = None) -> list[Cell]:
        """List the plan's cells at these levels, as in {"task": "pong"}. There is always at least one."""
        plan = self.resolved_plan()
        return cells_at(plan, picked_levels(plan, _level_pairs(at)))

    def replay(
        self,
        block: int | None = 0,
        trial: int | None = 0,
        at: Wanted | Cell | None = None,
        progress: Progress | None = None,
    ) -> "Replay":
        """Compute one trial again. The result has its course in `arrays`, and says whether its score `matches`.

        `at` is a cell, or levels that only one cell has. `progress` is called with the share that is done.
        """
        from brainless_engine.analysis.replay import replay

        cells = [at] if isinstance(at, Cell) else self.find_cells(at)
        if factors := open_factors(cells):
            raise BrainlessError(f"{len(cells):,} cells match; say in `at` which {' and '.join(factors)}")
        block, trial = whole_number("block", block or 0, 0), whole_number("trial", trial or 0, 0)
        return replay(self.record, cells[0], block, trial, progress or (lambda share: None))

    def verify(
        self, sample: int | None = SAMPLE, workers: int | None = None, progress: Progress | None = None
    ) -> list["Check"]:
        """Check the record's files, decisions and trials, and return each check with its `faults`.

        `sample` blocks of every cell are computed again; None means all.
        """
        from brainless_engine.analysis.verify import verify

        blocks = None if sample is None else whole_number("sample", sample, 1)
        return list(verify(self.record, blocks, Options(workers=workers).threads, progress or (lambda share: None)))

    def export(self, path: str | Path) -> Path:
        """Pack the record into one zip file, which `open_run` reads."""
        return archive.export(self.record, Path(path))

    def select(
        self, table: str | None, outcome: str | None = None, contrast: Contrasts = None, **how: Unpack[How]
    ) -> "Answer":
        """Make a query from names as a user types them, and answer it. Tables and figures are made from the answer."""
        return self.answer(self._query(table, outcome, contrast, how))

    def _query(self, table: str | None, outcome: str | None, contrast: Contrasts, how: How) -> "Query":
        from brainless_engine.analysis.query import Query

        places = _level_pairs(how.pop("at", None))
        settings: dict[str, Any] = {name: builtin(value, name) for name, value in how.items() if value is not None}
        if unknown := settings.keys() - How.__annotations__.keys():
            raise TypeError(f"unexpected argument '{min(unknown)}'; choose from {', '.join(How.__annotations__)}")
        return Query.parse(self.resolved_plan(), table, outcome, _texts(contrast), places, **settings)

    def answer(self, query: "Query") -> "Answer":
        """Answer a query that is already made, from the record as it is now."""
        return query.answer(self.record)

    def read(
        self, table: str | None, outcome: str | None = None, contrast: Contrasts = None, **how: Unpack[How]
    ) -> "Answer":
        """Do as `select` does, and warn if the run is damaged or not finished."""
        if (status := self.status()).state == "damaged":
            warnings.warn(f"{self.id} is damaged: {status.note}", stacklevel=3)
        answer = self.select(table, outcome, contrast, **how)
        if answer.results.means.provisional:
            warnings.warn(f"provisional: {self.id} is not finished", stacklevel=3)
        return answer

    def _writable_record(self) -> Record:
        """Return the record, unless it is a temporary copy from an archive, in which new work would be lost."""
        if self._from_archive:
            raise RecordError(f"{self.id} was opened from an archive; unzip it to go on with it")
        return self.record


def refuse_edited_plugins(file: PlanFile) -> None:
    """Raise if a plan uses a plug-in whose file has been edited since it was loaded."""
    if edited := loading.edited():
        for cell in file.plan().cells:
            if path := next((edited[kind] for kind in cell.kinds if kind in edited), None):
                raise PluginError(f"{path} has changed since it was loaded; load it again, or its old code would run")


def launch(plan: PlanLike, *, runs: str | Path | None = None, **where: Unpack[Where]) -> Run:
    """Start a plan in the background. The run outlives this process."""
    file = as_plan_file(plan)
    refuse_edited_plugins(file)
    return Run(control.launch(file, lookup.runs_folder(runs), Options.model_validate(where)))


def run(plan: PlanLike, *, runs: str | Path | None = None, watch: Watcher | None = None, **where: Unpack[Where]) -> Run:
    """Launch a plan, and wait until it is complete. An interrupt pauses it."""
    started = launch(as_plan_file(plan), runs=runs, **where)
    try:
        return started.wait(watch)
    except KeyboardInterrupt:
        with suppress(RecordError):  # it has just stopped
            started.pause()
        raise


def open_run(name: str | Path | None = "latest", *, runs: str | Path | None = None) -> Run:
    """Open a run by its path, its name, its id or a part of it, or the path of an exported archive."""
    name = "latest" if name is None else name
    if str(name).lower().endswith(archive.SUFFIX) and (path := expanded(name)).is_file():
        return Run(archive.unpack_temporarily(path), from_archive=True)
    return Run(lookup.find(str(name), lookup.runs_folder(runs)))


def list_runs(runs: str | Path | None = None, *, find: str | None = None) -> list[Run]:
    """List the runs in a folder, newest first. `find` keeps those whose id, plan, notes or tags have all its words."""
    records = lookup.records(lookup.runs_folder(runs))
    return [Run(record) for record in records if not find or Searchable.read(record.path).matches(str(find))]


def compare(*runs: Run, outcome: str | None = None, contrast: Contrasts = None, **how: Unpack[How]) -> "Comparison":
    """Set runs side by side, with paired differences from the first where they share seeds."""
    from brainless_engine.analysis.comparison.runs import Comparison

    if not (runs and all(isinstance(each, Run) for each in runs)):
        raise BrainlessError("give two or more runs, as open_run returns them")
    if unused := [name for name in ("bands", "by", "effect") if how.get(name)]:
        raise BrainlessError(f"a comparison does not take {unused[0]}")
    return Comparison([each.record for each in runs], runs[0]._query(None, outcome, contrast, how))


def logout_warning() -> str | None:
    """Return a warning if this machine would end a run when its user logs out, and otherwise None."""
    return logout.warning()


@contextmanager
def _warning_of_repairs(tell: control.Tell | None) -> Iterator[control.Tell]:
    """Yield `tell`, or else a function whose sentences become warnings at the end of the block.

    They wait until then so that a warning which is set to raise cannot cut a repair short.
    """
    sentences: list[str] = []
    try:
        yield tell or sentences.append
    finally:
        for sentence in sentences:
            warnings.warn(sentence, stacklevel=4)


def _frame(answer: "Answer") -> "pd.DataFrame":
    """Make the answer's table, with the words that describe it in its `attrs`."""
    from brainless_engine.analysis.catalogue import finding
    from brainless_engine.analysis.print_plots import warning

    frame, words, *_ = finding(answer)
    frame.attrs["words"] = f"{warning(answer.results)} {words}".strip()  # they become its caption in a paper
    return frame


def _level_pairs(at: Wanted | None) -> Wanted:
    """Convert the argument `at` to (factor, level) pairs of plain values, leaving out levels that are None."""
    if not isinstance(at, Mapping | list | tuple | None):
        raise BrainlessError(f"at must be a dict such as {{'task': 'pong'}}, not {type(at).__name__}")
    pairs = at.items() if isinstance(at, Mapping) else at or ()
    return [(str(factor), builtin(level, factor)) for factor, level in pairs if level is not None]


def _texts(given: str | Iterable[str] | None) -> list[str]:
    """Convert an argument that is None, one text or several to a list."""
    return [] if given is None else [str(each) for each in ([given] if isinstance(given, str) else given)]
