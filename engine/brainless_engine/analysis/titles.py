"""Titles and labels for the plots and tables of a run's estimates."""

from collections.abc import Iterable

from brainless_engine.analysis.results import Estimate
from brainless_engine.plan.schema import GEOMETRIC, MAIN, Plan
from brainless_engine.systems.cell_names import level_name
from brainless_engine.systems.parameters import Value, format_value


def level_title(plan: Plan, factor: str, level: Value) -> str:
    """Name a level as `level_name` does, but use a condition's label if it has one."""
    return plan.titles[level] if factor == "condition" and level in plan.titles else level_name(factor, level)


def levels_title(estimate: Estimate, factors: Iterable[str]) -> str:
    """Name an estimate by its levels of these factors."""
    return ", ".join(level_title(estimate.results.plan, factor, estimate.levels[factor]) for factor in factors)


def outcome_name(plan: Plan, task: str, outcome: str) -> str:
    """Say in words what an outcome measures on a task."""
    cell = next(cell for cell in plan.cells if cell.task == task)
    columns = plan.averaged_columns[cell.id]
    if outcome in (MAIN, GEOMETRIC) and cell.id in plan.geometric:
        return f"{columns['raw'].help}, geometric mean"
    return columns[name].help if (name := outcome or "raw") in columns else outcome


def headings(estimate: Estimate) -> tuple[str, str]:
    """Return the title of an estimate's panel, and the name of the quantity that is plotted."""
    plan, task, name, outcome = estimate.results.plan, estimate.levels.get("task"), estimate.name, estimate.outcome
    quantity = outcome_name(plan, str(task), outcome) if task else outcome
    subject = "conditions" if outcome in ("raw", GEOMETRIC) else outcome
    if name:
        subject = f"{name} = {plan.contrasts[name]}" if plan.contrasts.get(name, name) != name else name
        quantity = f"{'ratio of' if estimate.ratio else 'contrast in'} {quantity}"
    return f"{task or 'between tasks'}: {subject}", quantity


def tick(level: Value) -> str:
    """Format a level as a short label for an axis."""
    return f"{level:.4g}" if isinstance(level, float) else format_value(level)
