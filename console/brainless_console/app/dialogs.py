"""Small windows over a page. Escape always closes them and changes nothing."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Generic, TypeVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from brainless_console.app.key_line import KeyLine
from brainless_console.app.picker import Picker
from brainless_console.app.widgets import text_box
from brainless_console.render.text import plain, safe
from brainless_engine.errors import BrainlessError, explain

T = TypeVar("T")


class Dialog(ModalScreen[T | None], Generic[T]):
    """A window that closes with its result, or with None if it is cancelled. A subclass implements `body`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Close")]
    DEFAULT_CSS = """
    Dialog {
        align: center middle; background: transparent;
        & > #dialog {
            width: 76; max-width: 100%; height: auto; max-height: 90%; padding: 0 1;
            background: $surface; border: round $primary; border-title-style: bold; border-title-color: $text;
        }
        & VerticalScroll { height: auto; max-height: 75vh; scrollbar-size: 1 1; }
        & OptionList { height: auto; max-height: 75vh; scrollbar-size: 1 1; }
        & Input { margin: 0 0 1 0; background: $panel; }
        & #fault { color: $text-error; }
    }
    """

    def __init__(self, title: str) -> None:
        super().__init__()
        self.heading = title

    def body(self) -> ComposeResult:
        """Yield the widgets inside the dialog's frame."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = Content(safe(self.heading))
            yield from self.body()
        yield KeyLine()


class Reading(Dialog[None]):
    """A dialog with text or tables to read and scroll."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,question_mark", "dismiss", show=False)]

    def __init__(self, title: str, *parts: RenderableType, at_end: bool = False) -> None:
        super().__init__(title)
        self.parts, self.at_end = parts, at_end

    def body(self) -> ComposeResult:
        yield VerticalScroll(*map(Static, self.parts))

    def on_mount(self) -> None:
        if self.at_end:
            self.query_one(VerticalScroll).scroll_end()


class Confirm(Dialog[bool]):
    """A yes-or-no question. Only `y` agrees, so that a stray Enter destroys nothing."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)", "Yes"), Binding("n", "dismiss", "No")]

    def __init__(self, title: str, question: str) -> None:
        super().__init__(title)
        self.question = question

    def body(self) -> ComposeResult:
        yield Static(plain(f"{self.question}\n\nPress y for yes, or n for no."))


class Choose(Dialog[T]):
    """A menu of (label, value) pairs that typing narrows. It starts on row `first`, and closes with a value."""

    def __init__(self, title: str, choices: Sequence[tuple[str | Text, T]], first: int = 0) -> None:
        super().__init__(title)
        self.choices, self.first = choices, first

    def body(self) -> ComposeResult:
        yield Picker([plain(label) if isinstance(label, str) else label for label, _ in self.choices], self.first)

    def on_option_list_option_selected(self) -> None:
        if (place := self.query_one(Picker).place) is not None:
            self.dismiss(self.choices[place][1])


class Ask(Dialog[T]):
    """A form of text boxes. `fields` maps each prompt to its initial text.

    On Enter, `accept` is called with the answers in order, and the dialog closes with its result. If it raises, the
    error is shown and the dialog stays open.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "accept", "Accept", priority=True)]

    def __init__(self, title: str, fields: Mapping[str, str], accept: Callable[..., T]) -> None:
        super().__init__(title)
        self.fields, self.accept = fields, accept

    def body(self) -> ComposeResult:
        for prompt, value in self.fields.items():
            yield Static(plain(prompt))
            box = text_box(safe(value))
            box.select_on_focus = bool(value)  # or a first letter typed ahead could be selected, and then lost
            yield box
        yield Static(id="fault")

    def answers(self) -> list[str]:
        """Return the text in each of the fields' boxes. A subclass's further boxes are left out."""
        return [field.value.strip() for field in self.query(Input)][: len(self.fields)]

    def say(self, words: str) -> None:
        """Show a message below the fields."""
        self.query_one("#fault", Static).update(plain(words))

    def action_accept(self) -> None:
        try:
            self.dismiss(self.accept(*self.answers()))
        except (BrainlessError, OSError) as error:
            self.say(f"! {explain(error)}")
