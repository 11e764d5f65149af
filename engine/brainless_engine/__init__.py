"""Paired experiments on small self-organising neural systems. These names are the public Python API.

    import brainless_engine as brainless

    run = brainless.run(brainless.load_plan("smoke", blocks=16))
    run.contrasts("raw")

They load on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from brainless_engine.api import *  # noqa: F403

__all__ = [  # noqa: F405
    "BrainlessError",
    "PlanFile",
    "Run",
    "check",
    "compare",
    "evaluate",
    "launch",
    "list_runs",
    "load_plan",
    "logout_warning",
    "make_plan",
    "open_run",
    "resolve_plan",
    "run",
    "runs_folder",
    "shipped_plans",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # or a misspelt name would pass a type check

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(import_module(f"{__name__}.api"), name)
