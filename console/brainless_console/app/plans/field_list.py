"""The fields of one section of a plan, each with its help and its faults. One at a time is open for typing."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, Static

from brainless_console.app.plans.one_line import one_line
from brainless_console.app.widgets import text_box
from brainless_engine.plan.editor.fields import Field
from brainless_engine.plan.faults import Fault, Key
from brainless_engine.plan.limits import MOST_BYTES
from brainless_engine.plan.statements import within


class FieldInput(Horizontal):
    """The text box that takes the place of a field's first line while that field is being edited."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "close(True)", "Accept"),
        Binding("escape", "close(False)", "Cancel"),
    ]

    class Closed(Message):
        """The user has left the box, and wants to keep what was typed or not."""

        def __init__(self, keep: bool) -> None:
            super().__init__()
            self.keep = keep

    def __init__(self) -> None:
        self.label, self.box = Static(), text_box()
        super().__init__(self.label, self.box)

    def action_close(self, keep: bool) -> None:
        self.post_message(self.Closed(keep))

    def on_input_submitted(self) -> None:
        self.action_close(True)

    def on_input_blurred(self) -> None:
        if self.app.app_focus and not self.box.has_focus:  # a switch of windows leaves it open
            self.action_close(True)


class FieldList(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "move(-5)", show=False),
        Binding("pagedown", "move(5)", show=False),
        Binding("home", "move(-1000)", show=False),
        Binding("end", "move(1000)", show=False),
        Binding("enter", "choose", "Edit", tooltip="Edit this field"),
    ]
    DEFAULT_CSS = """
    FieldList {
        & > #about { padding: 0 1; margin-bottom: 1; }
        & > .field, & > FieldInput { border-left: blank; padding-right: 1; }
        &:focus-within > .current, & > FieldInput { border-left: outer $primary; background: $primary 15%; }
        & > FieldInput { height: 1; display: none; }
        & > FieldInput > Static { width: auto; text-style: bold; }
        & > FieldInput > Input { width: 1fr; background: $panel; }
        &.roomy > .field { margin-bottom: 1; }
    }
    """

    class Chosen(Message):
        """The user wants to edit the current field."""

    def __init__(self) -> None:
        super().__init__()
        self.fields: list[Field] = []
        self.cursor = 0
        self._section: Key | None = None
        self._faults: Sequence[Fault] = ()
        self._about = Static(id="about")
        self._rows: list[Static] = []  # used again for each section, as mounting is slow
        self._input = FieldInput()

    def compose(self) -> ComposeResult:
        yield self._about
        yield self._input

    def on_resize(self) -> None:
        self.set_class(self.size.height > 30, "roomy")

    @property
    def field(self) -> Field | None:
        """The field under the cursor."""
        return self.fields[self.cursor] if self.fields else None

    @property
    def typed(self) -> str:
        return self._input.box.value

    def show(self, section: Key, about: str, fields: list[Field], faults: Sequence[Fault]) -> None:
        """Show a section's fields. Within a section they keep their order, so that none jumps away from the cursor."""
        if section != self._section:
            self._section, self.cursor = section, 0
            self.scroll_home(animate=False)
        elif {field.name for field in fields} == set(names := [field.name for field in self.fields]):
            fields = sorted(fields, key=lambda field: names.index(field.name))
        elif self._input.display:
            fields = self.fields  # an emptied key may be gone from the plan, but its row is still in use
        elif self.field:
            self.cursor = next((n for n, field in enumerate(fields) if field.name == self.field.name), 0)
        self.fields, self._faults = fields, faults
        loose = [fault for fault in faults if not any(within(fault.key, field.key) for field in fields)]
        lines = [Content(one_line(text)) for text in about.split("\n")]
        _update(self._about, Content("\n").join([*lines, *_fault_lines(loose)]))
        while len(self._rows) < len(fields):
            self._rows.append(Static(classes="field"))
            self.mount(self._rows[-1])
        self._draw()

    def go(self, key: Key) -> None:
        """Put the cursor on the field that holds this key, or else on the first."""
        self._put_cursor(next((n for n, field in enumerate(self.fields) if within(key, field.key)), 0))

    def open(self) -> None:
        """Open the text box on the current field."""
        assert self.field
        self.move_child(self._input, before=self._rows[self.cursor])
        self._input.display = True
        self._input.label.update(Content(self._padded_name(self.field)))
        box = self._input.box
        with box.prevent(Input.Changed):
            box.value = one_line(self.field.shown, MOST_BYTES)
        box.placeholder = one_line(self.field.default)
        box.select_all()
        self.screen.set_focus(box)
        self._draw()

    def close(self) -> None:
        if self.has_focus_within:
            self.screen.set_focus(self)
        self._input.display = False
        self._draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "choose" or bool(self.fields)

    def action_move(self, by: int) -> None:
        if self._input.display:
            self._input.action_close(True)
        if self.fields:
            self._put_cursor(max(0, min(len(self.fields) - 1, self.cursor + by)))
        else:
            self.scroll_relative(y=by, animate=False)

    def action_choose(self) -> None:
        self.post_message(self.Chosen())

    def on_click(self, event: events.Click) -> None:
        if isinstance(event.widget, Static) and event.widget in self._rows:
            self._put_cursor(self._rows.index(event.widget))
            self.action_choose()

    def _put_cursor(self, index: int) -> None:
        self.cursor = index
        self._draw()
        self.call_after_refresh(self._scroll_to_cursor)

    def _scroll_to_cursor(self) -> None:
        if self.cursor:
            self.scroll_to_widget(self._rows[self.cursor], animate=False)
        else:
            self.scroll_home(animate=False)

    def _padded_name(self, field: Field) -> str:
        return one_line(field.name, 24).ljust(min(24, max(len(each.name) for each in self.fields)) + 2)

    def _draw(self) -> None:
        """Update each field's row with its value, faults and help, and hide the rows that are not needed."""
        for index, row in enumerate(self._rows):
            row.display = index < len(self.fields)
            if row.display:
                field, current = self.fields[index], index == self.cursor
                faults = _fault_lines([fault for fault in self._faults if within(fault.key, field.key)])
                head = [] if current and self._input.display else [_name_and_value(self._padded_name(field), field)]
                if _update(row, Content("\n").join([*head, *faults, _help_line(field)])) and current and faults:
                    self.call_after_refresh(self._scroll_to_cursor)
                row.set_class(current, "current")


def _update(label: Static, content: Content) -> bool:
    """Update a label only if its content differs, and return whether it did."""
    changed = not (isinstance(label.content, Content) and label.content.is_same(content))
    if changed:
        label.update(content)
    return changed


def _name_and_value(label: str, field: Field) -> Content:
    """Write a field's first line. A value that the plan leaves out is shown as its default, in brackets."""
    name = (label, "bold")
    if field.value is None:
        return Content.assemble(name, (f"({one_line(field.default) or 'not set'})", "$foreground-muted"))
    return Content.assemble(name, (one_line(field.shown, 400), "bold $text-accent"))


def _help_line(field: Field) -> Content:
    notes = (field.help, field.allowed, field.default and f"default {field.default}")
    return Content.styled(one_line(" · ".join(filter(None, notes)), 600), "$foreground-muted")


def _fault_lines(faults: Sequence[Fault]) -> list[Content]:
    return [Content.styled(f"! {one_line(fault.message, 400)}", "bold $text-error") for fault in faults[:5]]
