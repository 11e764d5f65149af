"""How each system is shown, in a folder with its name. Nothing else in the console names a system or a task.

Each file in its `views/` folder is named after a view that has a figure, and defines its `VIEW`. That folder's `FIRST`
may give their order, and its `opening` may name the view on which a plan's results open. Its `replay.py` names the
`REPLAY` class that draws a replay. Its `credits.py` says whom to credit for a cell. A system may lack any of these.
"""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.analyses import Choice

if TYPE_CHECKING:
    from brainless_console.app.replay.animation import Animation
    from brainless_engine.analysis.catalogue import Views
    from brainless_engine.analysis.replay import Replay
    from brainless_engine.plan.schema import Plan

BLOCK = Choice("block", "The block to show", lambda evidence: [str(block) for block in evidence.blocks])
TRIAL = Choice("trial", "Within the block", lambda evidence: list(map(str, range(evidence.results.plan.trials))))


def _module(system: str, path: str) -> Any:
    """Import a file or folder from the folder of a system, or return None if it has none of that name."""
    if not Path(__file__).with_name(system).joinpath(path).exists():
        return None
    return import_module(f"{__name__}.{system}.{Path(path).stem}")


def own_views(plan: "Plan") -> "Views":
    """List the views in the folder of the plan's system that apply to the plan."""
    if not (folder := _module(plan.system.name, "views")):
        return {}
    names = dict.fromkeys([*getattr(folder, "FIRST", ()), *(module.name for module in iter_modules(folder.__path__))])
    views = {name: import_module(f"{folder.__name__}.{name}").VIEW for name in names}
    return {name: view for name, view in views.items() if view.applies(plan)}


def credits(plan: "Plan") -> list[str]:
    """List whom to credit for the plan's models, tasks and data, as sentences."""
    module = _module(plan.system.name, "credits.py")
    return list(dict.fromkeys(sentence for cell in plan.cells for sentence in module.credits(cell))) if module else []


def own_opening(plan: "Plan") -> str:
    """Name the view on which the plan's system would have its results open, if there is one."""
    return str(getattr(_module(plan.system.name, "views"), "opening", lambda plan: "")(plan))


def animation_class(system: str) -> "type[Animation] | None":
    """Return the class that draws replays of the system with this name, if it has one."""
    return getattr(_module(system, "replay.py"), "REPLAY", None)


def animation_of(replay: "Replay") -> "Animation":
    """Prepare the pictures of a replay."""
    if not (shown_by := animation_class(replay.system.name)):
        raise BrainlessError(f"trials of {replay.cell.model_kind} have no pictures")
    return shown_by(replay)
