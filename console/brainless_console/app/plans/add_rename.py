"""The dialogs that add or rename an entry of a plan: a model, a task, an axis, a condition or a contrast."""

from collections.abc import Callable

from rich.text import Text
from textual.app import App

from brainless_console.app.dialogs import Ask, Choose
from brainless_console.render.text import plain
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.editor import labels
from brainless_engine.plan.editor.forms import LABELLED, Form, Section

Change = tuple[str, str] | None  # the plan's new text and the entry's label, or None if the user cancelled


class Parameters(Choose[str]):
    """A menu with one line for each parameter, since help that wrapped would read as further names."""

    DEFAULT_CSS = "Parameters Picker { text-wrap: nowrap; text-overflow: ellipsis; }"


async def add_entry(app: App[None], form: Form, text: str, table: str) -> Change:
    """Ask what to add to one of the plan's tables. A new contrast starts as a guess at what is to be compared."""
    if table == "search":
        name = await _ask_parameter(app, form, "Which parameter should be searched?")
        return (labels.add_searched(text, form.parameters()[name]), name) if name else None
    word = LABELLED[table][0]
    if table == "sweep":
        name = await _ask_parameter(app, form, "Add an axis: which parameter should vary?")
        return (labels.add(text, table, name, [form.parameters()[name].default]), name) if name else None
    if table == "conditions":
        return await _ask_label(app, "Add a condition", "", lambda label: labels.add(text, table, label, {}))
    if table == "contrasts":
        compared = form.labels("conditions") if len(form.labels("conditions")) > 1 else form.labels("models")
        guess = " - ".join(map(labels.term, compared[1::-1])) if len(compared) > 1 else ""
        first = "" if form.labels(table) else "primary"
        return await _ask_label(app, "Add a contrast", first, lambda label: labels.add(text, table, label, guess))
    kinds = {name: kind.help for name, kind in form.kinds(table).items()}
    if (kind := await app.push_screen_wait(Choose(f"Add a {word}", _menu(kinds)))) is None:
        return None
    if (free := labels.free_label(form.document, table, kind)) == kind:
        return labels.add_kind(text, table, kind, kind), kind
    return await _ask_label(app, f"Add another {kind}", free, lambda label: labels.add_kind(text, table, label, kind))


async def rename_entry(app: App[None], form: Form, text: str, section: Section) -> Change:
    """Ask for an entry's new label or, for an axis, the parameter that it should vary instead."""
    if section.table == "sweep":
        name = await _ask_parameter(app, form, "Which parameter should this axis vary instead?")
        return (labels.relabel(text, section.key, name), name) if name else None
    title = f"Rename the {LABELLED[section.table][0]}"
    return await _ask_label(app, title, section.key[1], lambda label: labels.relabel(text, section.key, label))


async def _ask_label(app: App[None], title: str, first: str, change: Callable[[str], str]) -> Change:
    """Ask for a label, starting from `first`. `change` makes the plan's new text from it, or raises to ask again."""
    return await app.push_screen_wait(Ask(title, {"Its name": first}, lambda label: (change(label), label)))


async def _ask_parameter(app: App[None], form: Form, title: str) -> str | None:
    """Ask for one of the parameters that neither an axis nor the search varies yet."""
    free = {name: each.help for name, each in form.parameters().items() if name not in form.swept | form.searched}
    if not free:
        raise BrainlessError("no parameter is free to vary; an axis varies a parameter of a model or a task")
    return await app.push_screen_wait(Parameters(title, _menu(free)))


def _menu(helps: dict[str, str]) -> list[tuple[Text, str]]:
    """Make a menu's rows, each with a name and its help."""
    width = max(map(len, helps)) + 2
    return [(plain(name.ljust(width), "bold") + plain(text, "not bold"), name) for name, text in helps.items()]
