"""How much of a trial's variance lies between blocks, and how much within them."""

from brainless_engine.analysis import precision, tables
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.systems.analyses import Finding, View


def table(answer: Answer) -> Finding:
    estimates = answer.results.everything([answer.outcome], answer.expressions)
    rows = [(*each, each.between_share) for each in precision.variances(estimates)]
    return Finding(
        tables.with_estimates(answer.plan, estimates, rows, "between within between_share"),
        "The variance of one trial, split into a part between blocks and a part within them. Where the between share "
        "is large, only more blocks narrow an interval; where it is small, more trials do too. It needs two of each.",
    )


VIEW: RunView = View(table, "Variance between and within blocks", lambda plan: plan.trials > 1)
