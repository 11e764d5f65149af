"""What random actions earn on each task, which is the zero of a null-adjusted score."""

from brainless_engine.analysis import tables
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.systems.analyses import Finding, View


def table(answer: Answer) -> Finding:
    words = "The null is the mean score of random actions, or chance where that is known."
    return Finding(tables.calibration(answer.results), words)


VIEW: RunView = View(table, "What random actions earn", lambda plan: "normalised" in plan.outcomes)
