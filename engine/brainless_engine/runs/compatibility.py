"""Checks that this installation has the code that made a record's trials, before it computes any more of them."""

from brainless_engine.errors import RecordError
from brainless_engine.plugins import loading
from brainless_engine.runs.record.layout import StoredPlan


def require_plugins(run: str, stored: StoredPlan) -> None:
    """For what sets out to compute: the run's plug-ins must be installed or given. Only viewing never asks."""
    if stored.plugins:
        loading.load_installed()
        loading.require(run, stored.plugins)


def check_dynamics(run: str, stored: StoredPlan) -> None:
    loading.require(run, stored.plugins)
    changes = [
        f"{name} was version {stored.dynamics.get(name)} and is now {version}"
        + (f" ({change.words})" if (change := stored.change(name)) else "")
        for name, version in stored.changes().items()
    ]
    if changes:
        raise RecordError(
            f"the dynamics have changed since {run} began: {'; '.join(changes)}. New trials would not go with its "
            "old ones, so start a new run, or install the version that its environments folder names"
        )
