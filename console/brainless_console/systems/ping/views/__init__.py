"""The views of a PING run."""

from brainless_engine.plan.schema import Plan
from brainless_engine.systems.ping.block import scored

FIRST = ("loop", "rasters", "spectrum")


def opening(plan: Plan) -> str:
    """Open on the spikes where the task has no score, since the rhythm is then what there is to see."""
    return "" if scored(plan.cells[0]) else "rasters"
