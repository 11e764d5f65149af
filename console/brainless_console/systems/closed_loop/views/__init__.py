"""Which view a closed-loop run opens on. The views themselves are declared in the engine."""

from brainless_engine.plan.schema import Plan


def opening(plan: Plan) -> str:
    """Open on the score's course around an intervention, unless the plan has a curve along an axis to show."""
    return "" if plan.axes else "recovery"
