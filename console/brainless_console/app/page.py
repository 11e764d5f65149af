"""What every page has: the top bar, the footer of keys, and help."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.dom import DOMNode
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Static

from brainless_console.app.dialogs import Reading
from brainless_console.app.key_line import KeyLine
from brainless_console.render.summaries import state
from brainless_console.render.text import percent, plain

if TYPE_CHECKING:
    from brainless_console.app.app import ConsoleApp

PAGES = ("runs", "plans", "monitor", "results", "replay", "lens")


class Page(Screen[None]):
    """The base of every page. A subclass gives `body`, `HELP` and its key bindings.

    A binding's tooltip is its line in the help and in the command palette.
    """

    app: "ConsoleApp"
    HELP = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "help", "Help", tooltip="Help for this page"),
        Binding("q", "app.quit", "Leave", tooltip="Leave the console; runs go on"),
    ]
    DEFAULT_CSS = """
    Page {
        & > #top { dock: top; height: 1; background: $panel; }
        & #pages { width: auto; link-style: none; link-style-hover: underline; }
        & #status { width: 1fr; padding: 0 1; text-align: right; text-wrap: nowrap; text-overflow: ellipsis; }
        & .empty { height: 1fr; padding: 0 4; content-align: center middle; text-align: center; }
        & * { scrollbar-size: 1 1; }
    }
    """

    class Opened(Message, bubble=False):
        """The message that hands a page what another page opened it with: a plan to edit, or a trial to replay."""

        def __init__(self, subject: object) -> None:
            super().__init__()
            self.subject = subject

    def body(self) -> ComposeResult:
        """Yield the page's own widgets, which go between the top bar and the footer."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Horizontal(id="top"):
            yield Static(self._tabs(), id="pages")
            yield Static(id="status")
        yield from self.body()
        yield KeyLine()

    def _tabs(self) -> str:
        """Write the top bar's tabs as markup, one space apart, to leave room for the run's name at 80 columns."""
        tabs = [f"[@click=app.go('{name}')]{number} [b]{name.title()}[/][/]" for number, name in enumerate(PAGES, 1)]
        here = PAGES.index(type(self).__name__.removesuffix("Page").lower())
        before, after = "".join(f" {tab}" for tab in tabs[:here]), "".join(f"{tab} " for tab in tabs[here + 1 :])
        return f"{before}[reverse] {tabs[here]} [/]{after}"

    def on_mount(self) -> None:
        self.watch(self.app, "status", self._show_status)

    def on_resize(self) -> None:
        self._show_status()

    def _show_status(self) -> None:
        """Show the selected run's name, state and progress at the right of the top bar."""
        shown = Text()
        if status := self.app.status:
            shown = state(status) + Text(
                "" if status.state == "completed" else f" {percent(status.done, status.total)}"
            )
            name = plain(status.name)
            name.truncate(max(1, self.size.width - 55 - len(shown)), overflow="ellipsis")
            shown = Text(" ").join([name, shown])
        if shown != (label := self.query_one("#status", Static)).content:
            label.update(shown, layout=False)

    def keys(self) -> Iterator[tuple[str, DOMNode, Binding]]:
        """Yield each of our keys that works now, with its widget and binding. Textual's own are left out."""
        for owner, binding, enabled, _ in self.active_bindings.values():
            ours = binding.tooltip or binding.action.startswith(("go(", "toggle_dark"))
            if enabled and ours and binding.action not in ("quit", "command_palette"):
                yield self.app.get_key_display(binding), owner, binding

    def note(self) -> str:
        """Return any further help that holds only for the selected run."""
        return ""

    def action_help(self) -> None:
        table = Table.grid(padding=(0, 2))
        for key, _, binding in self.keys():
            table.add_row(plain(key, "bold"), plain(binding.tooltip or binding.description))
        table.add_row(plain("^p", "bold"), "Search every command, and choose a theme or ASCII drawing")
        paragraphs = (plain(f"{each}\n") for each in (self.HELP, self.note()) if each)
        self.app.push_screen(Reading(f"Help: {self.app.current_mode.title()}", *paragraphs, table))
