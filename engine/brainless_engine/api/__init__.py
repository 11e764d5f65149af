"""The Python API, which docs/python.md describes. The commands and the app act on plans and runs through it."""

# The package's own `__all__` lists these names, and loads this module on their first use.
# ruff: noqa: F401
# mypy: implicit-reexport

from brainless_engine.api.evaluation import evaluate
from brainless_engine.api.plans import check, load_plan, make_plan, resolve_plan
from brainless_engine.api.runs import Run, compare, launch, list_runs, logout_warning, open_run, run
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.files import PlanFile, shipped_plans
from brainless_engine.runs.lookup import runs_folder
