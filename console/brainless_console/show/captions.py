"""The words above and below a set of estimates."""

from collections.abc import Mapping, Sequence

from rich.text import Text

from brainless_console.show.tables import notes
from brainless_console.show.text import plain
from brainless_engine.analysis.curves import Curve, meaning, ranking, verdict
from brainless_engine.analysis.results import Estimate
from brainless_engine.plan.schema import Plan


def outcome_name(plan: Plan, task: str, outcome: str) -> str:
    """What an outcome measures on a task."""
    cell = next(cell for cell in plan.cells if cell.task == task)
    return next((column.help for column in plan.system.columns(cell) if column.name == outcome), outcome)


def contrast_name(name: str, expressions: Mapping[str, str]) -> str:
    return name if name == expressions[name] else f"{name} = {expressions[name]}"


def findings(curves: Sequence[Curve], most: int = 8) -> Text:
    """What the curves favour, and why any estimate is withheld."""
    estimates: list[Estimate] = [estimate for curve in curves for estimate in curve.estimates]
    if not any(estimate.blocks or estimate.failed for estimate in estimates):
        return Text()
    if contrast := estimates[0].contrast:
        lines = [plain(": ".join(filter(None, (curve.label, verdict(curve))))) for curve in curves[:most]]
        lines.append(plain(f"({meaning(contrast)})", "dim"))
    else:
        lines = [plain(ranking(estimates))]
    return Text("\n").join(filter(None, [notes(estimates), *lines]))
