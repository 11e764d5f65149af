"""The list of a plan's sections, at the left of the editor."""

from collections import Counter
from collections.abc import Sequence

from textual.content import Content
from textual.widgets import OptionList

from brainless_console.app.plans.one_line import one_line
from brainless_engine.plan.editor.forms import Form, Section
from brainless_engine.plan.faults import Fault, Key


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
        primary = next((each for each in self._sections if each.table == "contrasts" and each.is_entry), None)
        self.set_options(_label(section, faults, section == primary) for section, faults in rows)
        self.highlighted = self._sections.index(here) if here in self._sections else min(place, len(rows) - 1)

    def go(self, key: Key) -> None:
        """Put the cursor on the section with this key, if there is one."""
        self.highlighted = next((n for n, each in enumerate(self._sections) if each.key == key), self.highlighted)


def _label(section: Section, faults: int, primary: bool) -> Content:
    """Write a section's row, with ! if it has faults and * if it is the primary contrast."""
    mark = ("! ", "bold $text-error") if faults else "  "
    if section.is_entry:
        return Content.assemble(mark, "* " if primary else "  ", one_line(section.key[1]))
    return Content.assemble(mark, (section.table.title() or "Plan", "bold"))
