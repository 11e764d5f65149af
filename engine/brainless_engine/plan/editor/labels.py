"""Adds and renames the labelled parts of a plan, and updates whatever refers to them."""

import json
import keyword
import re

from brainless_engine.errors import BrainlessError
from brainless_engine.plan.design import Design
from brainless_engine.plan.document import Table, find, fold, has, parse, table_at
from brainless_engine.plan.faults import Key
from brainless_engine.plan.rounding import rounded
from brainless_engine.plan.settings import SPACE
from brainless_engine.plan.toml_edits import put, rename
from brainless_engine.systems.parameters import Parameter
from brainless_engine.systems.registry import plan_name

_LEVEL = r""""(?:[^"\\]|\\.)*"|'[^']*'|(?<![\w.])[^\W\d]\w*"""
_TERM = re.compile(rf"(?P<factor>\w+)\s*\[\s*(?P<level>{_LEVEL}|[^\]]*?)\s*\]|(?P<bare>{_LEVEL})")


def term(label: str) -> str:
    """Return a label as a contrast must write it, in quotes if it is not a plain name."""
    bare = label.isascii() and label.isidentifier() and not keyword.iskeyword(label)
    return label if bare else json.dumps(label, ensure_ascii=False)


def free_label(document: Table, table: str, wanted: str) -> str:
    """Return `wanted`, with a number after it if the table already has that label."""
    taken = {fold(label) for label in table_at(document, (table,))}
    candidates = (wanted, *(f"{wanted}_{number}" for number in range(2, len(taken) + 2)))
    return next(label for label in candidates if fold(label) not in taken)


def add(text: str, table: str, label: str, value: object) -> str:
    """Add an entry to a table, or raise if its label is invalid or taken."""
    _check(parse(text), table, label)
    return put(text, (table, label), value)


def add_kind(text: str, table: str, label: str, kind: str) -> str:
    """Add a model or a task."""
    text = add(text, table, label, {})
    return text if fold(label) == kind else put(text, (table, label, "kind"), kind)


def add_searched(text: str, parameter: Parameter) -> str:
    """Add a parameter to the search, with all its choices, or with a range around its default."""
    usual, low, high = parameter.default, parameter.low, parameter.high
    tried: object = [False, True] if isinstance(usual, bool) else list(parameter.choices) or [usual]
    if type(usual) is int:
        tried = {"from": max(int(low), usual // 2), "to": min(int(high), max(2 * usual, usual + 10))}
    elif type(usual) is float and usual > 0 and (high - low > 1 or usual < 0.05):
        tried = {"from": max(low, rounded(usual / 10)), "to": min(high, rounded(usual * 10)), "spacing": "log"}
    elif type(usual) is float:
        tried = {"from": max(low, usual - 1), "to": min(high, usual + 1)}
    return put(text, find(parse(text), ("search", SPACE, parameter.name))[0], tried)


def relabel(text: str, key: Key, label: str) -> str:
    """Rename a model, task, axis, condition or contrast."""
    document = parse(text)
    table, old = fold(key[0]), key[1]
    if fold(label) != fold(old):
        _check(document, table, label)
        design = Design(document)
        for layer in (*design.models.values(), *design.tasks.values()):
            if layer.key == find(document, key)[0] and layer.kind and not has(document, (*key, "kind")):
                text = put(text, (*key, "kind"), plan_name(layer.kind))  # until now, the label said so
    text = rename(text, key, label)
    for condition in table_at(document, ("conditions",)) if table in ("models", "tasks") else ():
        confined = ("conditions", condition, table.removesuffix("s"))
        if isinstance(named := find(document, confined)[1], str) and fold(named) == fold(old):
            text = put(text, confined, label)
    labels = {fold(each) for each in table_at(document, (table,))}
    for name, expression in table_at(document, ("contrasts",)).items():
        if (
            isinstance(expression, str)
            and (new := _renamed_in_contrast(expression, table, labels, old, label)) != expression
        ):
            text = put(text, ("contrasts", name), new)
    return text


def _renamed_in_contrast(expression: str, table: str, labels: set[str], old: str, new: str) -> str:
    """Return a contrast's expression after `old`, one of the `labels` of `table`, has been renamed to `new`."""

    def label(written: str) -> str:
        return fold(re.sub(r"\\(.)", r"\1", written[1:-1]) if written.startswith(("'", '"')) else written)

    bare = {label(match["bare"]) for match in _TERM.finditer(expression) if match["bare"]}
    # A model and a condition may share a label; the other terms then tell which is meant.
    compares_these = table in ("models", "conditions") and bare <= labels

    def follow(match: re.Match[str]) -> str:
        if match["bare"]:
            return term(new) if compares_these and label(match["bare"]) == fold(old) else match[0]
        if table == "sweep" and fold(match["factor"]) == fold(old):
            return f"{new}[{match['level']}]"
        if f"{fold(match['factor'])}s" == table and label(match["level"]) == fold(old):
            return f"{match['factor']}[{term(new)}]"
        return match[0]

    return _TERM.sub(follow, expression)


def _check(document: Table, table: str, label: str) -> None:
    """Raise if a label is not a valid name, or is taken in the table."""
    for fault in Design({"contrasts": {label: ""}}).faults:
        if fault.key == ("contrasts", label):
            raise BrainlessError(fault.message)
    if free_label(document, table, label) != label:
        raise BrainlessError(f"'{label}' is taken; letter case and spaces do not tell names apart")
