"""Checks that this installation would compute a record's trials as they were computed before.

That needs the same plug-ins, the same versions of the models and tasks, and the same random draws from NumPy.
"""

import json

from pydantic import TypeAdapter

from brainless_engine import draws
from brainless_engine.errors import RecordError
from brainless_engine.plugins import loading
from brainless_engine.runs.record import Record, layout
from brainless_engine.runs.record.layout import StoredPlan


def require_plugins(run: str, stored: StoredPlan) -> None:
    """Raise unless the run's plug-ins are installed or loaded. Computing needs them, and viewing does not."""
    if stored.plugins:
        loading.load_installed()
        loading.require(run, stored.plugins)


def check_dynamics(run: str, stored: StoredPlan) -> None:
    """Raise if a plug-in is missing, or a model or task now gives other numbers than it gave this run."""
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


def missing_fingerprint(ledger: layout.Ledger) -> dict[str, bytes]:
    """Return the fingerprint of NumPy's draws by its file name, unless the ledger lists one already."""
    return {} if layout.DRAWS in ledger else {layout.DRAWS: json.dumps(draws.fingerprint(), indent=1).encode()}


def draws_difference(record: Record, ledger: layout.Ledger | None = None) -> str:
    """Say how NumPy's draws here differ from the record's. It is empty if they do not, or the record does not say."""
    ledger = ledger or record.ledger()
    stored = record.stored_plan(ledger)
    if layout.DRAWS not in ledger or stored.plan.fixed_blocks:  # nothing is random in a fixed set of blocks
        return ""
    expected = record.parse(layout.DRAWS, TypeAdapter(draws.Fingerprint).validate_json, ledger)
    own = {loading.stored_as(each.sha256) for each in stored.plugins}
    methods = draws.used(source.text for name, source in loading.sources().items() if name in own)
    if not (found := draws.difference(expected, methods)):
        return ""
    return f"{found} than those that {record.id} was made with"


def check_draws(record: Record, ledger: layout.Ledger) -> None:
    """Raise if NumPy here gives other random draws than those that the record was made with."""
    if found := draws_difference(record, ledger):
        raise RecordError(
            f"{found}. New trials would not go with its old ones, so start a new run, "
            "or install the NumPy that its environments folder names"
        )
