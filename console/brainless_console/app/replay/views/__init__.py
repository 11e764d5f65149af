"""Each system's view of a replay, by the system's name. Nothing else in the console names a system or a task."""

from brainless_console.app.replay.views.closed_loop import ClosedLoopView
from brainless_console.app.replay.views.view import View

VIEWS: dict[str, type[View]] = {"closed_loop": ClosedLoopView}
