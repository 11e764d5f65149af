"""Edits to a plan's text that keep its comments, order and layout. Keys match in any letter case."""

from collections.abc import Callable, Sequence
from typing import Any

from brainless_engine.errors import BrainlessError
from brainless_engine.plan.document import Table, find, parse
from brainless_engine.plan.faults import Key, PlanError
from brainless_engine.plan.statements import Statement, dotted, newline, statements, within, written


def put(text: str, key: Key, value: Any) -> str:
    """Set a key, making the tables that lead to it."""
    return put_each(text, [key], value)


def put_each(text: str, keys: Sequence[Key], value: Any) -> str:
    """Set several keys to one value. No key may be nested in another."""
    document, lines = parse(text), statements(text)
    for key, old in (find(document, key) for key in keys):
        for length in range(1, len(key)):
            if not isinstance(find(document, key[:length])[1], dict | None):
                raise BrainlessError(f"{'.'.join(key[:length])} is not a table; remove it first")
        if _assign(lines, key, value):
            continue
        if old is not None:  # a table, spread over statements of its own
            lines = statements(remove(_join(lines), key))
            if _assign(lines, key, value):
                continue
        _insert(lines, key, value, newline(text))
    return _join(lines)


def _assign(lines: list[Statement], key: Key, value: Any) -> bool:
    """Set the key in `lines` if one statement assigns it or holds its table in braces, and return whether so."""
    for index, line in enumerate(lines):
        if line.key == key and line.assigns:
            lines[index] = line.with_value(value)
            return True
    return _edit_inline(lines, key, lambda table: table | {key[-1]: value})


def remove(text: str, key: Key) -> str:
    """Remove a key and all below it. Comments on lines of their own stay."""
    key, old = find(parse(text), key)
    lines, parent = statements(text), key[:-1]
    if old is None:
        return text
    if _edit_inline(lines, key, lambda table: {name: item for name, item in table.items() if name != key[-1]}):
        return _join(lines)
    gone = {index for index, line in enumerate(lines) if within(line.key, key)}
    if len(parent) > 1 and sum(within(line.key, parent) for line in lines) == len(gone):
        # The parent existed only through this key, and a model must not vanish with its last setting.
        first = lines[index := min(gone)]
        empty = f"{dotted(parent[len(first.table) :])} = {{}}" if first.assigns else f"[{dotted(parent)}]"
        lines[index] = Statement(empty + newline(text), first.table, parent)
        gone.remove(index)
    for index, line in enumerate(lines[1:], 1):
        if index in gone and not line.assigns and not lines[index - 1].text.strip():
            gone.add(index - 1)  # the gap above a header
    return _join([line for index, line in enumerate(lines) if index not in gone])


def rename(text: str, key: Key, name: str) -> str:
    """Change the last part of a key, and leave the key in its place."""
    key, lines = find(parse(text), key)[0], statements(text)
    if _edit_inline(lines, key, lambda table: {name if old == key[-1] else old: table[old] for old in table}):
        return _join(lines)
    return _join([line.with_name(len(key) - 1, name) if within(line.key, key) else line for line in lines])


def move_first(text: str, key: Key) -> str:
    """Make an assignment the first of its table. The comments just above it go along."""
    key, lines = find(parse(text), key)[0], statements(text)
    if _edit_inline(lines, key, lambda table: {key[-1]: table[key[-1]]} | table):
        return _join(lines)
    siblings = [index for index, line in enumerate(lines) if line.assigns and line.key[:-1] == key[:-1]]

    def top(index: int) -> int:
        while index and lines[index - 1].text.lstrip().startswith("#"):
            index -= 1
        return index

    for index in siblings:
        if lines[index].key == key:
            first, start = top(siblings[0]), top(index)
            lines[first : index + 1] = lines[start : index + 1] + lines[first:start]
            break
    return _join(lines)


def _edit_inline(lines: list[Statement], key: Key, change: Callable[[Table], Table]) -> bool:
    """Change the table that holds `key` in `lines`, if that table is written in braces, and return whether it is."""

    def changed(table: Table, path: Key) -> Table:
        return table | {path[0]: changed(table.get(path[0], {}), path[1:])} if path else change(table)

    for index, line in enumerate(lines):
        if line.assigns and within(key[:-1], line.key):
            lines[index] = line.with_value(changed(line.value, key[len(line.key) : -1]))
            return True
    return False


def _insert(lines: list[Statement], key: Key, value: Any, end: str) -> None:
    """Add a key after its last sibling, and in that sibling's style."""
    parent = key[:-1]
    family = [index for index, line in enumerate(lines) if line.key and within(line.key, parent)]
    beside = [index for index in family if within(parent, lines[index].table)]
    as_header = value == {} and not (beside and beside[-1] == family[-1] and lines[beside[-1]].assigns)
    if not as_header and (beside or not parent):
        after, table = (beside[-1], lines[beside[-1]].table) if beside else (-1, ())
        lines.insert(after + 1, Statement(f"{dotted(key[len(table) :])} = {written(value)}{end}", table, key))
        return
    # A header takes in every assignment below it, so it may only go where another table ends.
    place = max((index + 1 for index, line in enumerate(lines) if within(line.key, key[:1])), default=len(lines))
    for index in range(place, len(lines)):
        if lines[index].assigns:
            place = index + 1
        elif lines[index].key:
            break
    added = f"[{dotted(key)}]" if as_header else f"[{dotted(parent)}]{end}{dotted(key[-1:])} = {written(value)}"
    lines.insert(place, Statement((end if place else "") + added + end, parent, key))


def _join(lines: list[Statement]) -> str:
    """Join statements into text, and raise if the result is not valid TOML."""
    text = "".join(line.text for line in lines)
    try:
        parse(text)
    except PlanError as error:
        raise BrainlessError(f"that change was not made, as the plan would break: {error.faults[0].message}") from None
    return text
