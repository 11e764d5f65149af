"""How a search's objective has moved, generation by generation."""

from itertools import product

import numpy as np

from brainless_engine.analysis import surfaces
from brainless_engine.analysis.columns import with_levels, without_empty_levels
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Message, Plot, Series
from brainless_engine.systems.analyses import Choice, Finding, View

COLUMNS = ["repeat", "generation", "outcome", "mean", "best", "centre"]
MOST_REPEATS = 6  # that are drawn


def options(evidence: Evidence) -> list[str]:
    """Name each arm of the search."""
    plan = evidence.results.plan
    return surfaces.names(plan, [surfaces.arm_levels(plan, arm) for arm in plan.search.arms]) if plan.search else [""]


def make(answer: Answer, of: str) -> Finding:
    """Tabulate the objective in each generation of every arm and repeat, and plot it for the arm named `of`.

    `centre` is the score of the point that an evolution draws its candidates around. Other methods leave it NaN.
    """
    plan, levels, rows, series = answer.plan, [], [], list[Series]()
    if not (search := plan.search):
        return Finding(with_levels(plan, [], [], COLUMNS), "Only a search has generations.")
    history, evolving = answer.results.history(), search.method == "evolve"
    for (number, name), repeat in product(enumerate(options(answer.evidence)), range(search.repeats)):
        figures = history.by_generation(repeat, number)
        generations = np.flatnonzero(~np.isnan(figures[:, 0]))
        mean, best, centre = figures[generations].T
        own = zip(generations.tolist(), mean, best, centre if evolving else centre * np.nan, strict=True)
        rows += [(repeat, generation, search.outcome, *rest) for generation, *rest in own]
        levels += [surfaces.arm_levels(plan, search.arms[number])] * len(generations)
        if name == of and len(generations) and repeat < MOST_REPEATS:
            x = generations.tolist()
            if search.repeats > 1:
                series += [Series(f"repeat {repeat}", x, mean.tolist())]
            else:  # a line through the means would jump with each generation's blocks, and hide the dots
                series += [Series("best candidate", x, best.tolist(), "dots")]
                series += [Series("mean candidate", x, mean.tolist(), "markers")]
    quantity = surfaces.objective_name(plan, search.arms[options(answer.evidence).index(of)])
    panel = Plot(Axis("generation"), Axis(quantity), series) if series else Message("No candidate has a score yet.")
    return Finding(
        without_empty_levels(with_levels(plan, levels, rows, COLUMNS), COLUMNS),
        f"Each generation has {search.population:,} candidates on {search.blocks:,} "
        f"{'shared' if search.method == 'sobol' else 'new'} block{'s' if search.blocks > 1 else ''}, and {search.goal} "
        "is the goal. The best of them is partly luck. Candidates with a failed trial are left out.",
        f"{of}: progress of the search, by method {search.method}",
        [[panel]],
    )


VIEW: RunView = View(
    make,
    "The search's objective, generation by generation",
    lambda plan: plan.search,
    has_figure=True,
    choices=[Choice("of", "Which model and condition", options)],
)
