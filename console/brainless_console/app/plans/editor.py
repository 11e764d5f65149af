"""The plan editor. It holds the plan's text, of which the outline, the fields and the TOML pane are all views."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.timer import Timer
from textual.widgets import Input, OptionList, TextArea

from brainless_console.app.dialogs import Choose
from brainless_console.app.plans.add_rename import Change, add_entry, rename_entry
from brainless_console.app.plans.field_list import FieldInput, FieldList
from brainless_console.app.plans.one_line import one_line
from brainless_console.app.plans.outline import Outline
from brainless_console.app.plans.toml_view import TomlView
from brainless_console.app.plans.validity import Validity
from brainless_engine.errors import BrainlessError
from brainless_engine.plan import toml_edits
from brainless_engine.plan.document import find, parse
from brainless_engine.plan.editor.fields import Field
from brainless_engine.plan.editor.forms import LABELLED, Form
from brainless_engine.plan.faults import Key, PlanError
from brainless_engine.plan.statements import line_of

if TYPE_CHECKING:
    from brainless_console.app.app import ConsoleApp

PAUSE_SECONDS = 0.15  # without a key, after which what was typed is applied
SIDE_BY_SIDE = 130  # columns, from which the TOML is shown beside the form
MOST_UNDONE = 200  # changes that can be undone


class Step(NamedTuple):
    """The plan's text before a change, and where the cursor was when the change was made."""

    text: str
    section: Key
    field: Key | None  # None if the cursor was in the outline


class Editor(Vertical):
    app: "ConsoleApp"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "add", "Add", tooltip="Add a model, task, axis, condition or contrast"),
        Binding("r", "rename", "Rename", show=False, tooltip="Rename this part, and whatever refers to it"),
        Binding("d,delete", "remove", "Remove", tooltip="Remove this part, or return this field to its default"),
        Binding("p", "primary", "Primary", show=False, tooltip="Make this contrast the primary one"),
        Binding("u", "undo", "Undo", show=False, tooltip="Undo the last change"),
        Binding("f", "fault", "Fault", show=False, tooltip="Go to the next fault"),
        Binding("t", "toml", "TOML", tooltip="Edit the plan as TOML"),
        Binding("escape", "form", "Form"),
        Binding("escape,left", "outline", show=False),
        Binding("right", "fields", show=False),
    ]
    DEFAULT_CSS = """
    Editor {
        & > Horizontal { height: 1fr; }
        & Outline, & FieldList, & TomlView {
            height: 1fr; padding: 0; background: $background; border: round $foreground 30%;
            border-title-color: $text-muted;
            &:focus, &:focus-within {
                border: round $primary; border-title-color: $text; border-title-style: bold;
                background-tint: $foreground 0%;
            }
        }
        & Outline { width: 22; }
        & FieldList, & TomlView { width: 1fr; }
        &.wide Outline { width: 30; }
    }
    """

    class Changed(Message):
        """The plan's text has changed."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.form: Form | None = None  # None while the text is not TOML
        self.outline, self.fields, self.toml, self.validity = Outline(), FieldList(), TomlView(), Validity()
        self._history: list[Step] = []
        # The field that is being typed in, with its value and the plan's text from when it was opened.
        self._open_field: tuple[Field, str, str] | None = None
        self._typing_timer: Timer | None = None
        self._in_toml = False
        self._fault = -1  # the index of the fault that `f` last went to

    def compose(self) -> ComposeResult:
        yield Horizontal(self.outline, self.fields, self.toml)
        yield self.validity

    def load(self, text: str) -> None:
        """Start editing this text, with nothing to undo."""
        self._close_field(keep=False)
        self._history, self.validity.faults = [], ()
        self._set_text(text)
        self.outline.go(())
        self._show_toml(self.form is None)
        self._draw()

    def apply_typing(self) -> str:
        """Apply whatever has been typed up to this moment to the plan's text, and return the text."""
        try:
            text = self.latest()
        except BrainlessError as error:
            self.app.complain(error)
            return self.text
        if self.toml.take():
            self._change(text, typed=True)
        elif text != self.text:
            self._set_text(text)
        return text

    def latest(self) -> str:
        """Return the text that `apply_typing` would give, without changing anything."""
        if self.toml.edited:
            return self.toml.text
        if not self._open_field:
            return self.text
        field, first, before = self._open_field
        return before if self.fields.typed == first else field.enter(before, self.fields.typed)

    def _change(self, text: str, typed: bool = False) -> None:
        """Replace the plan's text, as a step that can be undone."""
        if text != self.text:
            self._remember(self.text)
            self._set_text(text, typed)

    def _remember(self, text: str) -> None:
        """Keep a text for undoing, with the place of the cursor."""
        field = self.fields.field if self.screen.focused is not self.outline else None
        step = Step(text, self.outline.section.key, field.key if field else None)
        self._history = [*self._history[-MOST_UNDONE:], step]

    def _set_text(self, text: str, typed: bool = False) -> None:
        """Replace the plan's text, validate it, and redraw. With `typed`, the TOML pane has it already."""
        self.text, self._fault = text, -1
        try:
            self.form = Form(parse(text))
        except PlanError:
            self.form = None
        if not typed:
            self.toml.show(text)
        self.validity.check(text)
        self._draw()
        self.post_message(self.Changed())

    def _apply(self, edit: Callable[[str], str]) -> None:
        """Change the plan's text by a function of it, and show any error."""
        with self.app.showing_errors():
            self._change(edit(self.apply_typing()))

    @on(Input.Changed)
    @on(TextArea.Changed)
    def _typed(self) -> None:
        """Put off applying what is typed until the user pauses."""
        if self._typing_timer:
            self._typing_timer.stop()
        # A long text takes longer to apply, so it waits for a longer pause.
        self._typing_timer = self.set_timer(PAUSE_SECONDS + min(0.6, len(self.text) / 50_000), self.apply_typing)

    @on(Validity.Checked)
    @on(OptionList.OptionHighlighted)
    def _draw(self) -> None:
        """Show the outline, the selected section's fields and the faults."""
        faults, form = self.validity.faults, self.form
        self.toml.mark({fault.line for fault in faults if fault.line})
        self.outline.disabled = form is None
        if form is None:
            self.fields.show((), "The form returns once the text is valid TOML. Press t to put it right.", [], faults)
        else:
            self.outline.show(form, faults)
            section = self.outline.section
            self.fields.border_title = Content(one_line(".".join(section.key), 60) or "plan")
            about = form.about(section)
            if section.table in LABELLED and not section.is_entry:
                about += f"\n\nPress a to add one. On any {LABELLED[section.table][0]}, r renames it and d removes it."
            elif section.table == "search" and not section.is_entry:
                about += " Press a to add one."
            elif section.table == "contrasts":
                primary = form.labels("contrasts")[0] == section.key[1]
                about = "* This is the primary contrast." if primary else "Press p to make this the primary contrast."
            here = [fault for fault in faults if form.section_of(fault) == section]
            self.fields.show(section.key, about, form.fields(section), here)
            if not self._in_toml:
                self.toml.go(line_of(self.text, section.key))
        self.refresh_bindings()

    def on_resize(self) -> None:
        self.set_class(self.size.width >= SIDE_BY_SIDE, "wide")
        self._arrange()

    def _arrange(self) -> None:
        """Show the form or the TOML pane, or both where the screen is wide."""
        self.toml.display = self._in_toml or self.has_class("wide")
        self.outline.display = self.fields.display = not self._in_toml or self.has_class("wide")

    def _show_toml(self, shown: bool) -> None:
        self._in_toml = shown
        self._arrange()
        self.screen.set_focus(self.toml if shown else self.outline if self.form else self.fields)

    def on_descendant_focus(self) -> None:
        self.apply_typing()
        self._in_toml = self.screen.focused is self.toml

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Enable only the keys that apply to the focused pane and the selected section."""
        focused, section = self.screen.focused, self.outline.section
        if action == "form" or focused is self.toml:
            return action == "form" and focused is self.toml
        if self.form is None:
            return action not in ("add", "rename", "remove", "primary", "outline")
        return {
            "rename": section.is_entry and section.table in LABELLED,
            "primary": section.is_entry and section.table == "contrasts",
            "remove": bool(self.fields.field) if focused is self.fields else self._removable(),
            "outline": focused is self.fields,
        }.get(action, True)

    def _removable(self) -> bool:
        """Whether the selected section's table is written in the plan, so that there is something to remove."""
        key = self.outline.section.key
        return bool(key and self.form and key[0] in self.form.document)

    def action_toml(self) -> None:
        """Show the TOML pane, and move the focus to it."""
        self._show_toml(True)

    def action_form(self) -> None:
        """Leave the TOML pane for the form."""
        self.apply_typing()
        self._show_toml(False)

    def action_outline(self) -> None:
        """Move the focus to the outline."""
        self.screen.set_focus(self.outline)

    @on(OptionList.OptionSelected)
    def action_fields(self) -> None:
        """Move the focus to the selected section's fields."""
        if self.fields.fields:
            self.screen.set_focus(self.fields)

    def on_field_list_chosen(self) -> None:
        """Edit the current field: in a menu if it has fixed choices, and otherwise in a text box."""
        self._close_field(keep=True)
        if (field := self.fields.field) is None:
            return
        if field.choices:
            choices = [(choice, choice) for choice in field.choices]
            choices += [] if field.required else [(f"(default: {field.default})", "")]
            first = next((n for n, (_, choice) in enumerate(choices) if choice == field.shown), 0)

            def chosen(choice: str | None) -> None:
                if choice is not None:
                    self._apply(lambda text: field.enter(text, choice))

            self.app.push_screen(Choose(field.name, choices, first), chosen)
        else:
            self.fields.open()
            self._open_field = field, self.fields.typed, self.text

    def on_field_input_closed(self, event: FieldInput.Closed) -> None:
        self._close_field(event.keep)

    def _close_field(self, keep: bool) -> None:
        """Close any open text box. Keep what was typed as one step to undo, or else restore the text."""
        if self._open_field:
            before = self._open_field[2]
            after = self.apply_typing() if keep else before
            self._open_field = None
            self.fields.close()
            if after != before:
                self._remember(before)
            if after != self.text:
                self._set_text(after)

    def action_add(self) -> None:
        async def ask(form: Form, table: str) -> None:
            if table not in (*LABELLED, "search"):
                choices = [(word.title(), name) for name, (word, _) in LABELLED.items()]
                choices.append(("Parameter to search", "search"))
                chosen = await self.app.push_screen_wait(Choose[str]("Add what?", choices))
                table = chosen or ""
            if table:
                await self._add_or_rename(table, add_entry(self.app, form, self.text, table))

        assert self.form
        self.run_worker(ask(self.form, self.outline.section.table))

    def action_rename(self) -> None:
        assert self.form
        section = self.outline.section
        self.run_worker(self._add_or_rename(section.table, rename_entry(self.app, self.form, self.text, section)))

    async def _add_or_rename(self, table: str, asking: Awaitable[Change]) -> None:
        """Wait for a dialog that adds or renames an entry of a table, apply its change, and select the entry."""
        with self.app.showing_errors():
            if change := await asking:
                self._change(change[0])
                within = (table, "space") if table == "search" else (table,)
                self.outline.go(find(parse(self.text), (*within, change[1]))[0])
                self._draw()

    def action_remove(self) -> None:
        """Remove the focused field, so that it takes its default, or else the selected section."""
        if self.fields.has_focus and (field := self.fields.field):
            if not field.required:
                self._apply(lambda text: toml_edits.remove(text, field.key))
        else:
            key = self.outline.section.key
            self._apply(lambda text: toml_edits.remove(text, key))
            self.app.tell(f"Removed {'.'.join(key)}. Press u to undo.")

    def action_primary(self) -> None:
        """Make the selected contrast the primary one, by moving it first."""
        self._apply(lambda text: toml_edits.move_first(text, self.outline.section.key))

    def action_undo(self) -> None:
        """Take back the last change, and return the cursor to where it was made."""
        self.apply_typing()
        if not self._history:
            return
        text, section, field = self._history.pop()
        self._set_text(text)
        if self.form and not self._in_toml:
            self.outline.go(section)
            self._draw()
            if field:
                self.fields.go(field)
            self.screen.set_focus(self.fields if field else self.outline)

    def action_fault(self) -> None:
        """Go to the next fault, in the form and in the TOML pane."""
        self._close_field(keep=True)
        if not (faults := self.validity.faults):
            return
        self._fault = (self._fault + 1) % len(faults)
        fault = faults[self._fault]
        self.validity.point_at(fault)
        self._show_toml(self.form is None)
        if self.form:
            self.outline.go(self.form.section_of(fault).key)
            self._draw()
            self.fields.go(fault.key)
            self.action_fields()
        self.toml.go(fault.line or 1)
