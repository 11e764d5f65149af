"""Which view a closed-loop run opens on. The views themselves are declared in the engine."""

from brainless_engine.plan.schema import Plan


def opening(plan: Plan) -> str:
    """Open on the score's course around an intervention, unless the plan has a curve along an axis to show.

    A course that was not recorded is left until it is asked for, since its trials must be run again.
    """
    sampled = any(cell.settings.get("samples") for cell in plan.cells)
    return "recovery" if sampled and not plan.axes else ""
