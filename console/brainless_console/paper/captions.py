"""The captions of figures and tables: what a reader needs to know besides the numbers."""

from collections.abc import Sequence

from brainless_console.render import tables
from brainless_console.render.captions import scope
from brainless_console.views import Shown
from brainless_engine.analysis.print_plots import warning
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.titles import outcome_name


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def warned(answer: Answer, words: str) -> str:
    """Lead the words with a warning, if the results are provisional or partial."""
    return joined(warning(answer.results), words)


def of_view(shown: Shown) -> str:
    return joined(shown.title and f"{shown.title.rstrip('.')}.", shown.words)


def of_estimates(estimates: Sequence[Estimate]) -> str:
    """Say what the estimates rest on, and why any is withheld."""
    if not estimates:
        return ""
    runs = {each.levels["run"]: each.results.record.id for each in estimates if "run" in each.levels}
    basis = tables.basis(estimates).replace(", ", ", with ", 1)
    return joined(
        f"Estimates from {basis}; a block is one {estimates[0].results.plan.block_words}.",
        "Contrasts are taken within blocks." if any(each.contrast for each in estimates) else "",
        *(f"Run {letter} is {run}." for letter, run in runs.items()),
        scope(estimates),
        *(f"Note: {note.removeprefix('! ')}." for note in tables.notes(estimates).plain.splitlines()),
    )


def of_table(estimates: Sequence[Estimate]) -> str:
    """Add what a figure's axes and titles would say: what each task measures, and what each contrast is."""
    measured, contrasts = {}, {}
    for each in estimates:
        plan, task = each.results.plan, each.levels.get("task")
        if task and (task, each.outcome) not in measured:
            measured[task, each.outcome] = f"{task}: {outcome_name(plan, str(task), each.outcome)}."
        if each.name in plan.contrasts:
            contrasts[each.name] = f"{each.name} = {plan.contrasts[each.name]}."
    ratios = dict.fromkeys(str(each.levels.get("task", "")) for each in estimates if each.contrast and each.geometric)
    return joined(
        *measured.values(),
        *contrasts.values(),
        f"On {' and '.join(ratios)}, contrasts are ratios of geometric means." if ratios else "",
        of_estimates(estimates),
        "A verdict allows for all of its contrast's estimates." if any(each.contrast for each in estimates) else "",
    )
