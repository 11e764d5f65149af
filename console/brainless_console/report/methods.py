"""The methods paragraph, written from what the record holds."""

from brainless_console.show.text import count
from brainless_engine.analysis import bootstrap
from brainless_engine.analysis.results import Results
from brainless_engine.systems.parameters import spell
from brainless_engine.systems.registry import MODELS, TASKS
from brainless_engine.systems.seeds import SCHEME


def methods(results: Results, environments: list[dict[str, str]]) -> str:
    plan, settings, means = results.plan, results.settings, results.means
    dynamics = results.record.stored_plan(means.ledger).dynamics
    kinds = "; ".join(
        f"{name}, version {version}"
        + (f" ({kind.help[0].lower()}{kind.help[1:]})" if (kind := (MODELS | TASKS).get(name)) else "")
        for name, version in dynamics.items()
    )
    releases = " and ".join(sorted({each["brainless-console"] for each in environments}))
    done, failed = int(means.done.sum()) * plan.trials, int(means.failed.sum())
    sentences = [
        f"Trials were computed with brainless-console {releases}.",
        f"The models and tasks were {kinds}.",
        *(f"{axis} took the values {', '.join(map(spell, values))}." for axis, values in plan.axes.items()),
        f"The design had {count(len(plan.cells), 'cell')} of {count(plan.blocks, 'block')}, with "
        f"{count(plan.trials, 'trial')} in each; a block is one {plan.unit}.",
        f"Of {count(plan.total, 'trial')}, {done:,} were run and {failed:,} failed"
        + "; an estimate that rests on a failed trial is withheld" * bool(failed)
        + ".",
        f"The blocks were a fixed set: {plan.census.reason}."
        if plan.census
        else f"Random streams follow the {SCHEME} scheme, from root seed {plan.seed} and partition “{plan.partition}”.",
        *["Trials were averaged within blocks."] * (plan.trials > 1),
        *["Contrasts were taken within blocks."] * bool(plan.contrasts),
        {
            "": "With one block there are no intervals.",
            "student-t": "With so few blocks, intervals are pointwise 95% Student's t intervals.",
        }.get(
            method := bootstrap.method(plan.blocks, settings),
            f"Intervals are pointwise 95% {method.replace('expanded', 'expanded percentile')} intervals from "
            f"{settings.resamples:,} resamples of blocks (Philox, seed {settings.seed}), shared by all cells.",
        ),
        "They are not corrected for multiple comparisons.",
        *filter(None, dict.fromkeys(map(plan.system.scope, plan.cells))),
    ]
    if plan.axes and method:
        source = (
            "Bonferroni's bound" if plan.blocks < bootstrap.FEW_BLOCKS else "a sign-flipping bootstrap of the largest t"
        )
        sentences.append(f"Simultaneous 95% bands, each across one curve, come from {source}.")
    if trajectories := max((len(each.scores) for each in means.calibrations.values()), default=0):
        sentences.append(
            f"Null-adjusted scores are (score − null) / (best − null), with the null from {trajectories:,} "
            "random-action trajectories, or from chance where that is known; their intervals include its error."
        )
    if plan.refined:
        sentences.append(
            f"{count(plan.rounds, 'round')} of refinement added {count(len(plan.refined), 'value')} on "
            "the same blocks, at geometric midpoints chosen from the primary contrast; "
            "those points are exploratory."
        )
    if plan.precision:
        sentences.append(
            f"Blocks were added until every interval of the primary contrast was at most {plan.precision.width:g} wide "
            f"({plan.precision.outcome}), or there were {plan.precision.max_blocks:,}; the rule saw only widths."
        )
    if plan.claims:
        sentences.append(f"{count(len(plan.claims), 'claim')} stood in the plan before any of its trials ran.")
    return " ".join(sentences)
