"""Runs from Python: start one, steer it, and read it."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from brainless_engine.api.plans import PlanLike, builtin, opened
from brainless_engine.disk import expanded
from brainless_engine.errors import BrainlessError, RecordError
from brainless_engine.optional import missing_extra
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.picking import Wanted, cells_at, open_factors, picked_levels
from brainless_engine.plugins import PluginError, loading
from brainless_engine.runs import control, home
from brainless_engine.runs.options import Options
from brainless_engine.runs.record import Record, archive
from brainless_engine.runs.record.status import Status
from brainless_engine.systems.parameters import format_value

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from brainless_engine.analysis.query import Answer
    from brainless_engine.analysis.replay import Replay
    from brainless_engine.analysis.verify import Check
    from brainless_engine.systems.base import Progress

POLL_SECONDS = 0.05
Watcher = Callable[[Status], object]
Contrasts = str | Sequence[str] | None  # by name or as expressions


class Where(TypedDict, total=False):
    """Where trials are computed: threads here by default. None of it changes a number."""

    workers: int | None
    scheduler: str | None
    slurm: Mapping[str, Any] | None


class How(TypedDict, total=False):
    """How estimates are made, where that is not as the plan says."""

    at: Wanted | None  # only these levels, as in {"task": "pong", "scale": [0.1, 1]}
    complete_blocks: bool | None
    interval: str | None  # guarded, expanded or percentile
    bands: bool | None
    by: str | None
    effect: float | None


class Run:
    """A record. It reads the disk afresh at every call, so it follows a run that is still going."""

    def __init__(self, record: Record, unpacked: bool = False) -> None:
        self.record, self._unpacked = record, unpacked
        self.repaired: list[str] = []  # the files that the last `resume` or `extend` found damaged, or set aside

    def __repr__(self) -> str:
        try:
            status = self.status()
        except RecordError as error:
            return f"<Run {error}>"
        failed = f", {status.failed:,} failed" * bool(status.failed)
        return f"<Run {self.record.id}: {status.state}, {status.done:,} of {status.total:,} trials{failed}>"

    @property
    def path(self) -> Path:
        return self.record.path

    def plan(self) -> PlanFile:
        return self.record.plan_file()

    def status(self) -> Status:
        """Read how the run stands: its `state`, `done`, `failed`, `total`, `seconds_left`, `note` and `jobs`."""
        return self.record.status()

    def wait(self, watch: Watcher | None = None) -> Self:
        """Wait until the run is complete, and raise if it stops short. `watch` is told each new status.

        An interrupt ends only the waiting.
        """
        status = self._stopped(watch)
        if status.state != "completed":
            raise RecordError(f"{self.record.id} is {status.state}{f': {status.note}' * bool(status.note)}")
        return self

    def pause(self) -> Self:
        """Stop it, keeping all that it has finished."""
        control.pause(self._own())
        self._stopped()
        return self

    def resume(self, *, tell: control.Tell | None = None, **where: Unpack[Where]) -> Self:
        """Go on in the background, and repair any damage. Each repair is a warning, or else is passed to `tell`."""
        with _warning_of_repairs(tell) as tell:
            self.repaired = control.resume(self._own(), Options.model_validate(where), tell)
        return self

    def extend(
        self,
        blocks: int | None = None,
        plan: PlanLike | None = None,
        *,
        tell: control.Tell | None = None,
        **where: Unpack[Where],
    ) -> Self:
        """Grow it in the background, to that many blocks or to a plan with more cells."""
        file = None if plan is None else opened(plan)
        with _warning_of_repairs(tell) as tell:
            self.repaired = control.extend(self._own(), blocks, file, Options.model_validate(where), tell)
        return self

    def delete(self) -> None:
        """Remove the record for good. A run that is still going is refused."""
        if self._unpacked:
            raise RecordError(f"{self.record.id} was opened from an archive; to be rid of it, delete the zip file")
        control.delete(self.record)

    def confirmation(self, blocks: int | None = None, by: str | None = None) -> PlanFile:
        """Make the plan that tests this run's peaks and crossings on fresh seeds, without running it.

        `by` splits the results by something that each trial drew, in place of what the run's own plan says.
        """
        from brainless_engine.analysis.confirmation import confirmation

        count = None if blocks is None else _count("blocks", blocks, 2)
        return confirmation(self.record, count, None if by is None else builtin(by, "by"))

    def confirm(
        self,
        blocks: int | None = None,
        by: str | None = None,
        *,
        runs: str | Path | None = None,
        **where: Unpack[Where],
    ) -> "Run":
        """Start the plan of `confirmation` in the background, and return the new run."""
        return launch(self.confirmation(blocks, by), runs=runs, **where)

    def trials(self) -> "pd.DataFrame":
        """A row for each trial."""
        return _frame(self.read("trials", None, (), {}))

    def cells(self, outcome: str | None = None, **how: Unpack[How]) -> "pd.DataFrame":
        """Each cell's mean and 95% interval, for one outcome or all."""
        return _frame(self.read("cells", outcome, (), how))

    def contrasts(self, outcome: str | None = None, contrast: Contrasts = None, **how: Unpack[How]) -> "pd.DataFrame":
        """The plan's contrasts, or those given by name or as an expression."""
        return _frame(self.read("contrasts", outcome, contrast, how))

    def table(
        self, name: str, outcome: str | None = None, contrast: Contrasts = None, **how: Unpack[How]
    ) -> "pd.DataFrame":
        """Any table of `results --table`. What it shows is said in its `attrs["words"]`."""
        return _frame(self.read(name, outcome, contrast, how))

    def figure(self, outcome: str | None = None, contrast: Contrasts = None, **how: Unpack[How]) -> "Figure":
        """The conditions, or the contrasts given, with a panel for each task. It needs the `reports` extra."""
        answer = self.read("contrasts" if _contrasts(contrast) else "cells", outcome, contrast, how)
        if not find_spec("matplotlib"):
            raise missing_extra("reports", "figures need matplotlib")
        from brainless_engine.analysis.figures import panel_figure

        return panel_figure(answer.estimates)

    def replay(self, block: int | None = 0, trial: int | None = 0, at: Wanted | None = None) -> "Replay":
        """One trial computed again, with its course in `arrays`, and whether its score `matches` the record."""
        from brainless_engine.analysis import replay

        cells = cells_at(plan := self.record.plan(), picked_levels(plan, _places(at)))
        if factors := open_factors(cells):
            raise BrainlessError(f"{len(cells):,} cells match; say in `at` which {' and '.join(factors)}")
        return replay.replay(self.record, cells[0], _count("block", block or 0, 0), _count("trial", trial or 0, 0))

    def verify(
        self, sample: int | None = 2, workers: int | None = None, progress: "Progress | None" = None
    ) -> list["Check"]:
        """Each check with its `faults`. `sample` blocks of every cell are computed again; None means all."""
        from brainless_engine.analysis.verify import verify

        blocks = None if sample is None else _count("sample", sample, 1)
        return list(verify(self.record, blocks, Options(workers=workers).threads, progress or (lambda share: None)))

    def export(self, path: str | Path) -> Path:
        """Pack the record into one zip file, which `open_run` reads."""
        return archive.export(self.record, Path(path))

    def select(
        self, table: str | None, outcome: str | None = None, contrast: Contrasts = None, **how: Unpack[How]
    ) -> "Answer":
        """Put a query to the run. Every table and figure is made from its answer."""
        from brainless_engine.analysis.query import Query

        places = _places(how.pop("at", None))
        settings: dict[str, Any] = {name: builtin(value, name) for name, value in how.items() if value is not None}
        for name in settings.keys() - How.__annotations__.keys():
            raise TypeError(f"unexpected argument '{name}'; choose from {', '.join(How.__annotations__)}")
        query = Query.parse(self.record.plan(), table, outcome, _contrasts(contrast), places, **settings)
        return query.answer(self.record)

    def read(self, table: str, outcome: str | None, contrast: Contrasts, how: How) -> "Answer":
        """Select for a public call, and warn its caller if the run is damaged or not finished."""
        if (status := self.status()).state == "damaged":
            warnings.warn(f"{self.record.id} is damaged: {status.note}", stacklevel=3)
        answer = self.select(table, outcome, contrast, **how)
        if answer.results.means.provisional:
            warnings.warn(f"provisional: {self.record.id} is not finished", stacklevel=3)
        return answer

    def _stopped(self, watch: Watcher | None = None) -> Status:
        last = None
        while True:
            if (status := self.status()) != last and watch:
                watch(last := status)
            if not status.active:
                return status
            time.sleep(POLL_SECONDS)

    def _own(self) -> Record:
        if self._unpacked:
            raise RecordError(f"{self.record.id} was opened from an archive; unzip it to go on with it")
        return self.record


def launch(plan: PlanLike, *, runs: str | Path | None = None, **where: Unpack[Where]) -> Run:
    """Start a plan in the background. The run outlives this process."""
    file = opened(plan)
    if edited := loading.edited():
        for cell in file.plan().cells:
            if path := edited.get(cell.model_kind) or edited.get(cell.task_kind):
                raise PluginError(f"{path} has changed since it was loaded; load it again, or its old code would run")
    return Run(control.launch(file, home.runs_folder(runs), Options.model_validate(where)))


def run(plan: PlanLike, *, runs: str | Path | None = None, watch: Watcher | None = None, **where: Unpack[Where]) -> Run:
    """Launch a plan, and wait until it is complete. An interrupt pauses it."""
    started = launch(opened(plan), runs=runs, **where)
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
        return Run(archive.unpack_temporarily(path), unpacked=True)
    return Run(home.find(str(name), home.runs_folder(runs)))


def list_runs(runs: str | Path | None = None) -> list[Run]:
    """List the runs in a folder, newest first."""
    return [Run(record) for record in home.records(home.runs_folder(runs))]


@contextmanager
def _warning_of_repairs(tell: control.Tell | None) -> Iterator[control.Tell]:
    """Warn only afterwards, so that a warning which is set to raise cannot cut a repair short."""
    sentences: list[str] = []
    try:
        yield tell or sentences.append
    finally:
        for sentence in sentences:
            warnings.warn(sentence, stacklevel=4)


def _frame(answer: "Answer") -> "pd.DataFrame":
    from brainless_engine.analysis.catalogue import finding

    frame, words = finding(answer)
    frame.attrs["words"] = words
    return frame


def _places(at: Wanted | None) -> Wanted:
    if not isinstance(at, Mapping | list | tuple | None):
        raise BrainlessError(f"at must be a dict such as {{'task': 'pong'}}, not {type(at).__name__}")
    pairs = at.items() if isinstance(at, Mapping) else at or ()
    return [(str(factor), builtin(level, factor)) for factor, level in pairs if level is not None]


def _contrasts(given: Contrasts) -> list[str]:
    return [] if given is None else [str(each) for each in ([given] if isinstance(given, str) else given)]


def _count(name: str, given: Any, low: int) -> int:
    """A whole number, of Python's or of NumPy's."""
    number = builtin(given, name)
    if type(number) not in (int, float) or not (number >= low and number % 1 == 0):
        raise BrainlessError(f"{name} must be a whole number of at least {low}, not {format_value(number)[:40]}")
    return int(number)
