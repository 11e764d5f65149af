"""A list to choose from, which typing narrows."""

import re
from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.content import Content
from textual.widgets import OptionList


def matching(labels: Sequence[str], typed: str) -> list[int]:
    """List the places of the labels that hold every typed word, with the best matches first.

    A label's columns are set apart by two spaces. First come the labels with a column that is the typed text, and then
    those that hold it furthest to the left, so that a match in a name goes before one in its help.
    """
    words, whole = typed.casefold().split(), typed.casefold().strip()

    def rank(place: int) -> tuple[bool, bool, int]:
        label = labels[place].casefold()
        return whole not in re.split(r"\s\s+", label), whole not in label, label.find(whole)

    found = [place for place, label in enumerate(labels) if all(word in label.casefold() for word in words)]
    return sorted(found, key=rank) if words else found


class Picker(OptionList):
    """An option list that shows only the rows that match what is typed. Escape first clears the typed text."""

    DEFAULT_CSS = """
    Picker, Picker:focus {
        border: none; border-bottom: solid $primary 50%; padding: 0; min-height: 2;
        border-subtitle-align: left; border-subtitle-color: $text;
    }
    """

    def __init__(self, labels: Sequence[Text | Content] = (), first: int = 0) -> None:
        super().__init__()
        self.show(labels, first)

    def show(self, labels: Sequence[Text | Content], first: int = 0) -> None:
        """Offer these rows, with nothing typed and the cursor on row `first`."""
        self._labels = labels
        self._narrow("", first)

    @property
    def place(self) -> int | None:
        """The place, among all the rows, of the one under the cursor."""
        return None if self.highlighted is None else self._places[self.highlighted]

    def _narrow(self, typed: str, first: int = 0) -> None:
        """List only the options that match the typed text, and highlight the one at the place `first` among them."""
        self.typed, self._places = typed, matching([label.plain for label in self._labels], typed)
        self.set_options(self._labels[place] for place in self._places)
        self.highlighted = first if self._places else None
        found = f"{len(self._places):,} of {len(self._labels):,}"
        self.border_subtitle = Content(f"{typed}_  {found}") if typed else Content.styled("type to filter", "dim")

    def on_key(self, event: events.Key) -> None:
        """Take a typed character, unless it would start the text and the page has its own use for that key."""
        if self.typed and event.key in ("escape", "backspace"):
            self._narrow(self.typed[:-1] if event.key == "backspace" else "")
        elif event.is_printable and (self.typed or event.key not in self.screen.active_bindings):
            self._narrow(f"{self.typed}{event.character}".lstrip())
        else:
            return
        event.stop()
        event.prevent_default()
