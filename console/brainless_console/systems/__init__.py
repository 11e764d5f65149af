"""Each system's own views, in a folder with its name. Nothing else in the console names a system or a task.

`exhibits.py` there lists its `EXHIBITS`, and `replay.py` names its `REPLAY` view. A system may lack either.
"""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brainless_engine.errors import BrainlessError, hint

if TYPE_CHECKING:
    from brainless_console.app.replay.view import View
    from brainless_console.render.exhibit import Exhibit
    from brainless_engine.analysis.results import Results
    from brainless_engine.plan.schema import Plan


def _own(plan: "Plan", module: str) -> Any:
    if not Path(__file__).with_name(plan.system.name).joinpath(f"{module}.py").exists():
        return None
    return getattr(import_module(f"{__name__}.{plan.system.name}.{module}"), module.upper())


def exhibits(plan: "Plan") -> dict[str, type["Exhibit"]]:
    return {each.name: each for each in _own(plan, "exhibits") or () if each.applies(plan)}


def exhibit(results: "Results", name: str, asked: Mapping[str, str]) -> "Exhibit":
    """Make the exhibit of that name, with its choices as the user typed them."""
    if (name := name.strip().lower()) not in (views := exhibits(results.plan)):
        raise BrainlessError(f"no view '{name[:64]}'. {hint(name, views) if views else 'This run has none.'}")
    return views[name].of(results, asked)


def replay_view(plan: "Plan") -> "type[View] | None":
    return _own(plan, "replay")  # type: ignore[no-any-return]
