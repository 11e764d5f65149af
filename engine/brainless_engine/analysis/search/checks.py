"""Checks a search's record: that its method gives the stored candidates, and that they give the stored trials."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pyarrow as pa

from brainless_engine.analysis.consistency import SHOWN
from brainless_engine.runs import work
from brainless_engine.runs.compatibility import check_dynamics
from brainless_engine.runs.record import Record, layout
from brainless_engine.runs.record.snapshot import open_parts
from brainless_engine.runs.search.generation import Trials
from brainless_engine.runs.search.history import History, unmeasured
from brainless_engine.runs.search.methods import proposals

_KEYS = [(key, "ascending") for key in ("cell", "candidate", "block", "trial")]


def verify(record: Record, sample: int | None, run_jobs: work.Runner) -> tuple[str, list[str]]:
    """Propose every candidate again, and compute `sample` generations again, or all. Return that, and the faults."""
    check_dynamics(record.id, record.stored_plan())
    history = History.read(record, record.plan())
    search, faults = history.search, list(_unexplained(history))
    if history.rows != sum(history.counts()[0].values()):
        faults.append("some of the candidates' trials are repeated, or are of no cell that is searched")
    done = history.scored
    whole = [each for each in range(search.generations) if done[search.members(each)].all()]
    chosen = [] if faults else sorted(np.random.default_rng().permutation(whole)[:sample].tolist())
    faults += _differences(record, history, chosen, run_jobs) if chosen else []
    proposed = f"{np.count_nonzero(~np.isnan(history.positions[..., 0])):,} candidates proposed again"
    return f"{proposed}; {len(chosen):,} of {len(whole):,} generations computed again", faults[:SHOWN]


def _differences(record: Record, history: History, generations: list[int], run_jobs: work.Runner) -> Iterator[str]:
    """Compute these generations again, and yield a fault for each whose trials are not those of the record."""
    ledger, parts = open_parts(record, [layout.SEARCHED])
    known = {name: record.read(name, ledger) for name in history.plan.all_preparations if name in ledger}
    stored = pa.concat_tables([piece for part in parts for piece in part.pieces()], promote_options="default")
    in_generation, in_repeat = stored["candidate"].to_numpy() // history.search.population, stored["repeat"].to_numpy()
    first_measured = {name: unmeasured(record, name) for name in history.plan.measures}
    for generation, repeat in product(generations, range(history.search.repeats)):
        trials = Trials(history, repeat, generation)
        jobs = trials.jobs(work.prepared_for(trials.preparations, known, run_jobs), 1, again=True)
        new = pa.concat_tables(run_jobs(jobs)).sort_by(_KEYS)
        old = stored.filter((in_generation == generation) & (in_repeat == repeat)).sort_by(_KEYS)
        for name in old.column_names:
            measured = old["candidate"].to_numpy() >= first_measured.get(name, 0)
            if name not in new.column_names or not new[name].filter(measured).equals(old[name].filter(measured)):
                yield f"generation {generation} of repeat {repeat} now has another {name} than is recorded"
                break


def _unexplained(history: History) -> Iterator[str]:
    """Yield a fault for the first generation of each search that its method and the earlier scores do not give."""
    search = history.search
    for repeat, arm in product(range(search.repeats), range(len(search.arms))):
        for generation, positions in zip(range(search.generations), proposals(history, repeat, arm), strict=False):
            members = search.members(generation)
            stored = history.positions[repeat, arm, members]
            made = np.flatnonzero(~np.isnan(stored[:, 0]))
            decoded = all(
                dimension.value(stored[each, place]) == history.values[name][repeat, arm, members[each]]
                for each in made
                for place, (name, dimension) in enumerate(search.space.items())
            )
            if not (decoded and np.allclose(stored[made], positions[made], rtol=0, atol=1e-6)):
                yield f"generation {generation} of repeat {repeat} is not what {search.method} proposes from the rows"
                break
            scored = history.done[repeat, list(search.arms[arm].weights)][:, members].all()
            if search.method == "evolve" and not scored:
                break
