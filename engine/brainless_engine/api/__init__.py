"""The Python API, which docs/python.md describes. The commands are built on it."""

from brainless_engine.api.plans import check, load_plan, make_plan
from brainless_engine.api.runs import Run, launch, list_runs, open_run, run
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.files import PlanFile

__all__ = [
    "BrainlessError",
    "PlanFile",
    "Run",
    "check",
    "launch",
    "list_runs",
    "load_plan",
    "make_plan",
    "open_run",
    "run",
]
