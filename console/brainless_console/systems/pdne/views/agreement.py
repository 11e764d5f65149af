"""The falsification test as a figure: what decides it, and each run's agreement against its error."""

import pandas as pd

from brainless_console.systems.pdne.choices import named
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Intervals, Plot, Series
from brainless_engine.systems.analyses import Choice, Finding, View
from brainless_engine.systems.pdne.controls import testable
from brainless_engine.systems.pdne.kinds import conventions
from brainless_engine.systems.pdne.memory import by_run, examine, matched


def agreement(answer: Answer, cell: str) -> Finding:
    """Show the test of one evolved cell: the intervals that decide it, and a point for each run."""
    evidence = answer.evidence
    tested = named(testable(evidence.cells))[cell]
    test, rows, convention = examine(evidence, tested), evidence.rows(tested), conventions(tested.settings)[0]
    signs = [name for each in conventions(tested.settings) for name in (each.agreement, each.excess)]
    runs, is_matched = {name: by_run(rows, name) for name in ("raw", "nodes", *signs)}, matched(rows)
    spans = {
        name if name == "excess" else f"less {name}": (each.mean, each.low, each.high)
        for name, each in test.deciding.items()
    }
    marks = Axis("agreement beyond chance, and beyond each control", [0, test.effect])
    deciding = Intervals(marks, spans, title=f"matched runs; lines at 0 and {test.effect:g}")
    groups = {"a run": ~is_matched, "a matched run: middle half in error and size": is_matched}
    points = [
        Series(label, runs["raw"][members].tolist(), runs[convention.agreement][members].tolist(), "markers")
        for label, members in groups.items()
    ]
    scatter = Plot(Axis("zero-shot error"), Axis("sign agreement", includes=[-1, 1]), points)
    frame = pd.DataFrame({"block": evidence.blocks, **runs, "matched": is_matched})
    return Finding(frame, test.words, f"{cell}, {convention.name} signs: {test.verdict}", [[deciding, scatter]])


VIEW: RunView = View(
    agreement,
    "Sign agreement beyond chance and beyond each control, and against each run's error",
    lambda plan: testable(plan.cells),
    has_figure=True,
    choices=[Choice("cell", "The evolved cell to test", lambda evidence: list(named(testable(evidence.cells))))],
)
