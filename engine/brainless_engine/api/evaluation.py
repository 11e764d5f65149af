"""Computes a plan's trials in this process, with no record, for use under an optimiser of the user's own."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import call
from typing import TYPE_CHECKING, Any

from brainless_engine.api.plans import PlanLike, as_plan_file, with_settings
from brainless_engine.api.runs import refuse_edited_plugins
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.schema import Plan
from brainless_engine.runs.local_files import fitted, read_local_files
from brainless_engine.runs.options import Options

if TYPE_CHECKING:
    import pandas as pd

MOST_KEPT = 2**24  # bytes
_KEPT: dict[str, bytes] = {}  # preparations of earlier calls, such as calibrations, by file name


def _keep(plan: Plan, prepared: Mapping[str, bytes]) -> None:
    """Keep a plan's preparations for the next call, unless they are large or come from a file that may change."""
    _KEPT.clear()
    if not plan.reads_files and sum(map(len, prepared.values())) <= MOST_KEPT:
        _KEPT.update(prepared)


def evaluate(
    plan: PlanLike, settings: Mapping[str, Any] | None = None, /, *, workers: int | None = None, **more: Any
) -> "pd.DataFrame":
    """Return the table that `run(plan).trials()` would, with settings changed as by `load_plan`. No run is made."""
    import pyarrow as pa

    from brainless_engine.analysis.trials import trial_frame
    from brainless_engine.runs import work
    from brainless_engine.runs.schedule import Schedule

    file = with_settings(as_plan_file(plan), {**(settings or {}), **more})
    refuse_edited_plugins(file)
    if (resolved := fitted(file.plan())).undecided:
        raise BrainlessError("a plan with [search], [refine] or [precision] decides as it goes; use run() for it")
    schedule, threads = Schedule(resolved), Options(workers=workers).threads
    pool = ThreadPoolExecutor(threads)

    def run_jobs(jobs: Iterator[Callable[[], Any]]) -> Iterator[Any]:
        listed = list(jobs)
        return pool.map(call, listed) if threads > 1 and listed[1:] else map(call, listed)

    try:
        needs = ((cell, resolved.preparations[cell.id]) for cell in resolved.cells)
        prepared = work.prepared_for(needs, _KEPT | read_local_files(resolved), run_jobs)
        _keep(resolved, prepared)
        units = schedule.units(
            range(resolved.blocks), prepared, min(0.5, schedule.seconds_left / threads), gently=False
        )
        rows = pa.concat_tables(batch.trials for batch in run_jobs(partial(work.compute, unit) for unit in units))
    finally:
        pool.shutdown(cancel_futures=True)
    return trial_frame(resolved, rows)
