"""The list of a plan's sections, at the left of the editor."""

from collections import Counter
from collections.abc import Sequence

from textual.content import Content
from textual.widgets import OptionList

from brainless_console.app.plans.one_line import one_line
from brainless_console.render.text import fitted
from brainless_engine.plan.editor.forms import Form, Section
from brainless_engine.plan.faults import Fault, Key

NARROWEST = 20  # columns inside the outline's frame


class Outline(OptionList):
    DEFAULT_CSS = "Outline { text-wrap: nowrap; text-overflow: ellipsis; }"

    def __init__(self) -> None:
        super().__init__()
        self.border_title = "Parts"
        self._sections = [Section(())]
        self._rows: list[tuple[Section, int]] = []

    @property
    def section(self) -> Section:
        """The section under the cursor."""
        return self._sections[self.highlighted or 0]

    def show(self, form: Form, faults: Sequence[Fault]) -> None:
        """List the form's sections, marking those with faults. The cursor stays on its section if it can."""
        counts = Counter(map(form.section_of, faults))
        rows = [(section, counts[section]) for section in form.sections.values()]
        if rows == self._rows:
            return
        here, place = self.section, self.highlighted or 0
        self._rows, self._sections = rows, list(form.sections.values())
        self.set_options(self._labels())
        self.highlighted = self._sections.index(here) if here in self._sections else min(place, len(rows) - 1)

    def on_resize(self) -> None:
        for index, label in enumerate(self._labels()):
            self.replace_option_prompt_at_index(index, label)

    def _labels(self) -> list[Content]:
        """Write the rows. The names in one table are shortened together, so that they stay distinct."""
        entries = [each for each in self._sections if each.is_entry]
        primary, names = next((each for each in entries if each.table == "contrasts"), None), dict[Section, str]()
        room = max(self.size.width, NARROWEST) - 5  # less the marks and a scroll bar
        for table in {each.table for each in entries}:
            own = [each for each in entries if each.table == table]
            names |= zip(own, fitted((one_line(each.key[-1], 200) for each in own), room), strict=True)
        return [_label(each, names.get(each, ""), faults, each == primary) for each, faults in self._rows]

    def go(self, key: Key) -> None:
        """Put the cursor on the section with this key, if there is one."""
        self.highlighted = next((n for n, each in enumerate(self._sections) if each.key == key), self.highlighted)


def _label(section: Section, name: str, faults: int, primary: bool) -> Content:
    """Write a section's row, with ! if it has faults and * if it is the primary contrast."""
    mark = ("! ", "bold $text-error") if faults else "  "
    if section.is_entry:
        return Content.assemble(mark, "* " if primary else "  ", name)
    return Content.assemble(mark, (section.table.title() or "Plan", "bold"))
