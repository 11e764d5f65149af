"""Writes a `--set KEY=VALUE` override into a plan's text."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from brainless_engine.errors import BrainlessError
from brainless_engine.plan.design import Design
from brainless_engine.plan.document import MOST_DEPTH, Table, find, fold, has, parse, table_at
from brainless_engine.plan.faults import Key
from brainless_engine.plan.settings import HEAD, LABEL_TEXT, PLAIN, TABLES
from brainless_engine.plan.toml_edits import put, put_each
from brainless_engine.plan.typed_values import read_list, read_text, read_value, read_word
from brainless_engine.systems.parameters import Names, Parameter

_TOP = (*(parameter.name for parameter in HEAD), *TABLES)


class Applied(NamedTuple):
    """A plan's text after one override."""

    text: str
    keys: list[Key]  # those that were set
    made: list[Key]  # the tables that were made to hold them


def key_path(name: str) -> Key:
    """Split a dotted KEY into its parts. A part with a dot in it is written in quotes."""
    return tuple(quoted or bare for quoted, bare in re.findall(r"""(?:^|\.)\s*(?:["']([^"']+)["']|([^.]*))""", name))


def apply_override(text: str, document: Table, override: str) -> Applied:
    """Write KEY=VALUE into a plan's text. KEY is a dotted path, or the bare name of a parameter."""
    name, equals, typed = (part.strip() for part in override.partition("="))
    if not (name and equals):
        raise BrainlessError("write KEY=VALUE, such as blocks=64 or sweep.scale=[0.1,1]")
    if re.search("[\ud800-\udfff]", override):  # how Python passes on an argument's stray bytes
        raise BrainlessError("is not UTF-8 text")
    path = key_path(name)
    if len(path) > MOST_DEPTH:
        raise BrainlessError(f"is nested deeper than the limit of {MOST_DEPTH} levels")
    design = Design.of_kinds(document)
    paths = _keys_for(document, design, fold(path[0])) if len(path) == 1 and fold(path[0]) not in _TOP else [path]
    value = _value(tuple(map(fold, paths[0])), typed, design.parameters)
    keys = [find(document, path)[0] for path in paths]
    made = [key[:length] for key in keys for length in range(1, len(key)) if not has(document, key[:length])]
    text = put_each(text, keys, value)
    if len(keys) == 1 and len(keys[0]) == 2 and has(document, keys[0]):
        # A table with a header moves when it is replaced, and the order of its siblings is that of the cells.
        siblings = table_at(document, keys[0][:1])
        if list(table_at(parse(text), keys[0][:1])) != list(siblings):
            text = put(text, keys[0][:1], siblings | {keys[0][1]: value})
    return Applied(text, keys, made)


def _keys_for(document: Table, design: Design, name: str) -> list[Key]:
    """Return the keys that a bare parameter stands for: its axis, or else the models and each task that sets it."""
    if name not in design.parameters:
        raise BrainlessError(f"unknown key. {_nearest(name, design)}")
    if has(document, ("sweep", name)):
        return [("sweep", name)]
    if has(document, ("search", "space", name)):
        raise BrainlessError(f"is searched. Set search.space.{name}, or the plan's own value as models.LABEL.{name}")
    models, tasks = ([(table, label, name) for label in table_at(document, (table,))] for table in ("models", "tasks"))
    if not models:
        raise BrainlessError("the plan has no model to set it on")
    # A parameter of one kind of model would be refused on the others.
    owners = [
        ("models", layer.key[1], name)
        for layer in design.models.values()
        if layer.kind and any(parameter.name == name for parameter in layer.kind.parameters)
        if not design.clash(name, [layer.kind])
    ]
    return [*(owners or models), *(key for key in tasks if has(document, key))]


def _nearest(name: str, design: Design) -> str:
    """Return a hint that names the keys of this plan that an unknown key is most like."""
    keys = {each.name: f"{table}.{each.name}" for table, (parameters, _) in PLAIN.items() for each in parameters}
    keys |= {key: key for key in (*_TOP, *design.offered)}
    close = get_close_matches(name[:100], keys, n=1)
    nearest = get_close_matches(name[:100], keys, n=5, cutoff=0)
    guess = f"Did you mean '{keys[close[0]]}'? " if close else ""
    return f"{guess}The nearest in this plan: {', '.join(keys[each] for each in nearest)}"


def _value(key: Key, typed: str, parameters: Mapping[str, Parameter]) -> Any:
    """Read what was typed as the type that the key takes, so that a text such as 007 stays text."""
    match key:
        case (name,):
            declared = {each.name: each for each in HEAD}.get(name)
        case (table, name) if table in PLAIN:
            declared = {each.name: each for each in PLAIN[table][0]}.get(name)
        case ("search", "space", name):  # written as an axis is
            return _value(("sweep", name), typed, parameters)
        case ("contrasts", _) | ("conditions", _, "model" | "task" | LABEL_TEXT.name):
            return read_text(typed)
        case ("sweep", name) | ("models" | "tasks" | "conditions", _, name):
            declared = parameters.get(name)
        case _:
            declared = None
    default = declared.default if declared else None
    if key[0] == "sweep" and len(key) == 2:
        _refuse_ambiguous(typed, default)
        values = read_list(typed, str if isinstance(default, str) else read_word)
        one_list = isinstance(default, tuple) and default and not any(isinstance(each, list) for each in values)
        return [values] if one_list and values and isinstance(values, list) else values
    if isinstance(declared, Names):
        return read_list(typed, str)
    if isinstance(default, tuple):
        _refuse_ambiguous(typed, default[0] if default else 0.0)
        return read_list(typed)
    if isinstance(default, str) and (len(key) == 1 or not typed.startswith("[")):  # a list here is a mistake
        return read_text(typed)
    return read_value(typed)


def _refuse_ambiguous(typed: str, example: object) -> None:
    """Raise if a comma could be part of a number. Without brackets, 0,5 may be a half, or two values."""
    if re.fullmatch(r"[+−-]?\d+,\d+" if isinstance(example, float) else r"\d{1,3}(,\d{3})+", typed):
        raise BrainlessError(
            f"{typed} could be one number or several; write a list as [{typed}], and a number as 0.5 or 1000"
        )
