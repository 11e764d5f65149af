"""What `--set KEY=VALUE` does to a plan's text."""

import re
from contextlib import suppress
from typing import Any

from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.document import MOST_DEPTH, Table, entries, find, parse
from brainless_engine.plan.editing import put, put_each
from brainless_engine.plan.faults import Key, PlanError
from brainless_engine.plan.schema import HEAD, TABLES
from brainless_engine.plugins.loading import load_installed
from brainless_engine.systems.registry import MODELS, TASKS


def apply_override(text: str, document: Table, override: str) -> tuple[str, list[Key]]:
    """The new text, and the keys that were set or made.

    KEY is a dotted path, with quotes around a label that has a dot. A bare parameter replaces its axis, if it has
    one; otherwise it is set on every model and wherever a task sets it.
    """
    name, equals, typed = (part.strip() for part in override.partition("="))
    if not (name and equals):
        raise BrainlessError("write KEY=VALUE, such as blocks=64 or sweep.scale=[0.1,1]")
    if re.search("[\ud800-\udfff]", override):  # how Python passes on an argument's stray bytes
        raise BrainlessError("is not UTF-8 text")
    path = tuple(quoted or bare for quoted, bare in re.findall(r"""(?:^|\.)\s*(?:["']([^"']+)["']|([^.]*))""", name))
    if len(path) > MOST_DEPTH:
        raise BrainlessError(f"is nested deeper than the limit of {MOST_DEPTH} levels")
    paths, value = [path], _value(name, typed)
    if "." not in name and name.lower() not in (*(p.name for p in HEAD), *TABLES):
        load_installed()
        parameters = [p.name for kind in (MODELS | TASKS).values() for p in kind.parameters]
        if name.lower() not in parameters:
            raise BrainlessError(f"unknown key. {hint(name, [*(p.name for p in HEAD), *parameters])}")
        if _has(document, ("sweep", name)):
            paths, value = [("sweep", name)], value if isinstance(value, list | dict) else [value]
        else:
            models, tasks = (
                [(table, label, name) for label in entries(document, (table,))] for table in ("models", "tasks")
            )
            paths = [*models, *(key for key in tasks if _has(document, key))]
    keys = [find(document, path)[0] for path in paths]
    made = [key[:length] for key in keys for length in range(1, len(key)) if not _has(document, key[:length])]
    text = put_each(text, keys, value)
    if len(keys) == 1 and len(keys[0]) == 2 and _has(document, keys[0]):
        # A table with a header moves when it is replaced, and the order of its siblings is that of the cells.
        siblings = entries(document, keys[0][:1])
        if list(entries(parse(text), keys[0][:1])) != list(siblings):
            text = put(text, keys[0][:1], siblings | {keys[0][1]: value})
    return text, made + keys


def _has(document: Table, key: Key) -> bool:
    return find(document, key)[1] is not None


def _value(name: str, typed: str) -> Any:
    """As TOML, or else as text, since a shell has usually taken the quotes off."""
    with suppress(PlanError, ValueError):
        (value,) = parse(f"value = {typed.lower() if typed.lower() in ('true', 'false') else typed}").values()
        if isinstance(value, str) or name.lower() not in (p.name for p in HEAD if isinstance(p.default, str)):
            return value
    return typed
