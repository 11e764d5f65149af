"""A page that shows the selected run, and the parts that it is composed of."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, ClassVar, TypeVar

from textual import work
from textual.binding import Binding, BindingType

from brainless_console.app.page import Page
from brainless_engine import Run

if TYPE_CHECKING:
    from brainless_console.app.app import ConsoleApp

T = TypeVar("T")


class Part:
    """One part of a page: a group of related keys, with their `action_` methods and the state that they need."""

    BINDINGS: ClassVar[list[Binding]] = []

    def __init__(self, page: "RunPage") -> None:
        self.page = page

    @property
    def app(self) -> "ConsoleApp":
        return self.page.app

    @property
    def run(self) -> Run:
        """The selected run, for actions that are enabled only while there is one."""
        assert self.app.selected
        return self.app.selected

    def enabled(self) -> dict[str, bool]:
        """Map action names to whether they work now. An action that is left out always works."""
        return {}

    def on_mount(self) -> None:
        """Start whatever needs the page to be in the app."""

    def in_background(self, doing: str, job: Callable[[], T], then: Callable[[T], object]) -> None:
        """Do a slow job in another thread, with a notice that says what it is `doing`. Pass its result to `then`."""

        async def work() -> None:
            self.app.tell(f"{doing}...")
            with self.app.showing_errors():
                try:
                    result = await to_thread(job)
                finally:
                    self.app.clear_notifications()
                self.app.call_later(then, result)

        self.page.start(work)


AnyPart = TypeVar("AnyPart", bound=Part)


def merge_bindings(*groups: Sequence[Binding]) -> list[BindingType]:
    """Join groups of bindings. Where two groups bind one key, the later one's bindings take the earlier one's place."""
    by_key = {key: list(own) for group in groups for key, own in groupby(group, lambda binding: binding.key)}
    return [binding for own in by_key.values() for binding in own]


class RunPage(Page):
    """A page that shows the selected run.

    A subclass calls `add_part` in its constructor, and joins the parts' bindings to its own with `merge_bindings`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.problem = ""  # why the run's results cannot be read
        self._parts: list[Part] = []
        self._last_enabled: dict[str, bool] = {}

    def add_part(self, part: AnyPart) -> AnyPart:
        """Add a part, and make its actions the page's own, since that is where Textual looks for a key's action."""
        self._parts.append(part)
        for name in dir(part):
            if name.startswith("action_"):
                setattr(self, name, getattr(part, name))
        return part

    def on_mount(self) -> None:
        for part in self._parts:
            part.on_mount()
        self.watch(self.app, "status", self.refresh_keys)
        self.watch(self.app, "selected", self.refresh_keys)

    @work
    async def start(self, job: Callable[[], Awaitable[None]]) -> None:
        """Run a part's job as one of the page's workers, so that it ends when the page closes."""
        await job()

    def needs_resuming(self) -> bool:
        """Whether the run is short of trials, or has damage that resuming would repair."""
        return not self.app.status or self.app.status.state != "completed" or bool(self.problem)

    def enabled(self) -> dict[str, bool]:
        """Map action names to whether they work now. A subclass adds its own actions to those of its parts."""
        return {action: works for part in self._parts for action, works in part.enabled().items()}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.enabled().get(action, True)

    def refresh_keys(self) -> None:
        """Redraw the footer, but only if the keys that work have changed."""
        if (enabled := self.enabled()) != self._last_enabled:
            self._last_enabled = enabled
            self.refresh_bindings()
