"""Writes the report's paragraph on methods, from what the record holds."""

from collections import defaultdict
from collections.abc import Iterator
from math import isnan

from brainless_console.render.text import count
from brainless_engine.analysis import bootstrap
from brainless_engine.analysis.query import Answer
from brainless_engine.plan.schema import MAIN, Plan
from brainless_engine.runs.record import layout
from brainless_engine.systems.parameters import format_value
from brainless_engine.systems.registry import KINDS
from brainless_engine.systems.seeds import SCHEME


def methods(answer: Answer, environments: list[dict[str, str]]) -> str:
    """Write the paragraph. `environments` holds the versions of the software that computed the trials."""
    results, plan, means = answer.results, answer.plan, answer.results.means
    dynamics = results.record.stored_plan(means.ledger).dynamics
    described = {
        name: f"{name}, version {version}"
        + (f" ({kind.help[0].lower()}{kind.help[1:]})" if (kind := KINDS.get(name)) else "")
        for name, version in dynamics.items()
    }
    measures = [described.pop(name) for name in plan.cells[0].measures]
    kinds = "; ".join(described.values())
    releases = " and ".join(sorted({each["brainless-console"] for each in environments}))
    done, failed = int(means.done.sum()) * plan.trials, int(means.failed.sum())
    lacking = "is from the other blocks only" if results.complete_blocks else "is withheld"
    sentences = [
        f"Trials were computed with brainless-console {releases}.",
        f"The models and tasks were {kinds}.",
        *(f"{axis} took the values {', '.join(map(format_value, values))}." for axis, values in plan.axes.items()),
        *_search(plan),
        f"The design had {count(len(plan.cells), 'cell')} of {count(plan.blocks, 'block')}, with "
        f"{count(plan.trials, 'trial')} in each; a block is one {plan.block_words}.",
        f"Of {count(plan.total, 'trial')}, {done:,} were run and {failed:,} failed"
        + (f"; an estimate that would rest on a failed trial {lacking}." if failed else "."),
        f"The blocks were a fixed set: {plan.fixed_blocks.reason}."
        if plan.fixed_blocks
        else f"Random streams follow the {SCHEME} scheme, from root seed {plan.seed} and partition “{plan.partition}”.",
        "Trials were averaged within blocks." if plan.trials > 1 else "",
        "Contrasts were taken within blocks." if plan.contrasts else "",
        *_geometric(plan),
        *_intervals(answer),
        *dict.fromkeys(map(plan.system.scope, plan.cells)),
    ]
    if trajectories := max((len(each.scores) for each in means.calibrations.values()), default=0):
        sentences.append(
            f"Null-adjusted scores are (score − null) / (best − null), with the null from {trajectories:,} "
            "random-action trajectories, or from chance where that is known; their intervals include its error."
        )
    if measures:
        planned = results.record.stored_plan(means.ledger, 1).plan.measures
        later = ", ".join(name for name in plan.measures if name not in planned)
        sentences += [
            f"Over each trial's scored frames, the measures were {'; '.join(measures)}.",
            f"An estimate that would rest on a trial in which its measure is undefined {lacking}.",
            f"These were chosen after the run, and taken by computing the same trials again: {later}." if later else "",
        ]
    if plan.refined:
        sentences.append(
            f"{count(plan.rounds, 'round')} of refinement added {count(len(plan.refined), 'value')} on "
            "the same blocks, at midpoints chosen from the primary contrast; "
            "those points are exploratory."
        )
    if plan.precision:
        watched = f"of {'the primary contrast' if plan.primary else 'the cells'}"
        watched += f", not split by {results.settings.by}," if results.settings.by else ""
        sentences.append(
            f"Blocks were {'to be added' if means.provisional else 'added'} "
            f"until every {plan.analysis.interval} interval {watched} "
            f"was at most {plan.precision.width:g} wide ({plan.precision.outcome or 'in the main outcome'}), or there "
            f"were {plan.precision.max_blocks:,}; the rule saw only widths."
        )
    if plan.claims:
        sentences.append(f"{count(len(plan.claims), 'claim')} stood in the plan before any of its trials ran.")
    if extensions := layout.extensions(means.ledger):
        first = results.record.stored_plan(means.ledger, extensions[0] - 1).plan
        size = (
            f"{count(first.search.points, 'point')} and {count(first.blocks, 'fresh block')}"
            if first.search
            else f"{count(len(first.cells), 'cell')} of {count(first.blocks, 'block')}"
        )
        judged = "; its claims were judged on those alone" if plan.claims else ""
        sentences.append(f"The run was extended {count(len(extensions), 'time')}, from {size}{judged}.")
    return " ".join(filter(None, sentences))


def _search(plan: Plan) -> Iterator[str]:
    """Say how a search chose its champions, if the plan has one."""
    if not (search := plan.search):
        return
    method, pick = {
        "evolve": ("CMA-ES, with new blocks in each generation", "the centre of the last generation"),
        "sobol": ("a scrambled Sobol sequence, all on the same blocks", "the point with the best mean"),
        "sensitivity": ("Saltelli's design, with new blocks in each generation", "the point with the best mean"),
    }[search.method]
    space = "; ".join(f"{name} {dimension}" for name, dimension in search.space.items())
    objective = f"{search.contrast} in {search.outcome}" if search.contrast else search.outcome
    yield f"The search was for {search.goal} {objective}, over {space}."
    yield f"It never saw {' or '.join(search.held_out)}." if search.held_out else ""
    searches = search.repeats * len(search.arms)
    yield f"It was made {searches:,} times, for different cells or as repeats." if searches > 1 else ""
    yield (
        f"Its {count(search.points, 'point')} of {count(search.blocks, 'block')} each came from {method}, "
        f"{search.population:,} to a generation."
    )
    yield f"A champion was {pick}, among those with no failed trial."
    yield "" if plan.fixed_blocks else "All estimates are from other blocks, on which the champions were then scored."


def _geometric(plan: Plan) -> Iterator[str]:
    """Name the tasks whose main outcome is a geometric mean, if there are any."""
    if tasks := list(dict.fromkeys(cell.task for cell in plan.cells if cell.id in plan.geometric)):
        yield f"On {' and '.join(tasks)}, the main outcome is the geometric mean over trials, compared by ratios."


def _intervals(answer: Answer) -> Iterator[str]:
    """Say how intervals and verdicts were computed."""
    results, settings = answer.results, answer.results.settings
    if not (method := bootstrap.method(results.plan.blocks, settings)):
        yield "With one block there are no intervals and no verdicts."
        return
    if method.endswith("-t"):
        yield "With so few blocks, intervals are pointwise 95% Student's t intervals."
    else:
        kind = "percentile" if method == "percentile" else "expanded percentile"
        yield (
            f"Intervals are pointwise 95% {kind} intervals from {settings.resamples:,} resamples of blocks "
            f"(Philox, seed {settings.seed}), shared by all cells."
        )
    guard = "ln(1/a) J / n, for error rate a, n blocks and the outcome's jump J"
    if settings.interval == "guarded":
        yield f"Each side is widened in quadrature by a guard against rare blocks: {guard}."
        guard = "the same guard"
    else:
        guard = f"a guard against rare blocks ({guard})"
    bounds = "the confidence sequence of Wang and Ramdas" if results.sequential else "Student's t"
    yield (
        f"Verdicts and simultaneous 95% bands come from {bounds} with {guard}, and Bonferroni's correction over "
        "all the tasks and levels of one contrast, or over all cells. "
        "Each contrast and outcome is corrected on its own."
    )
    yield from _jumps(answer)


def _jumps(answer: Answer) -> Iterator[str]:
    """State each task's jump, without which a reader could not work out an interval again."""
    found: dict[str, list[float]] = defaultdict(list)
    for each in answer.estimate([MAIN], {}):
        if not isnan(each.value):
            scale = " (of the logarithm)" if each.geometric else ""
            found[f"on {each.levels['task']}{scale}"].append(each.results.spread(each).jump)
    spans = {place: dict.fromkeys(f"{end(jumps):.3g}" for end in (min, max)) for place, jumps in found.items()}
    if said := [f"{' to '.join(ends)} {place}" for place, ends in spans.items()]:
        yield f"For the main outcome, J was {', '.join(said)}."
