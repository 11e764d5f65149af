"""The views of a PDNE run."""

from brainless_engine.plan.schema import Plan

FIRST = (
    "agreement",
    "signs",
    "roles",
    "evolution",
    "prediction",
    "amplitude",
    "lesions",
    "activity",
    "gains",
    "network",
)


def opening(plan: Plan) -> str:
    """Open on the course of the evolution if the plan has one arm, since the test of memory then has no controls."""
    return "evolution" if len({cell.settings["arm"] for cell in plan.cells}) == 1 else ""
