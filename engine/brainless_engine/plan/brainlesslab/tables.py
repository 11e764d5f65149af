"""Reads the tables of a BrainlessLab plan, and collects faults and notes about their keys."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from brainless_engine.errors import hint
from brainless_engine.plan.brainlesslab.vocabulary import Terms, reader
from brainless_engine.plan.faults import Fault, Key
from brainless_engine.plan.limits import MOST_FAULTS
from brainless_engine.systems.parameters import Parameter


@dataclass
class Remarks:
    """The faults and notes found so far. Each is under the file's own key, in which a list's item has its position."""

    faults: list[Fault] = field(default_factory=list)
    notes: list[Fault] = field(default_factory=list)  # what runs, but not quite as its author may expect

    def fault(self, key: Key, message: str) -> None:
        self.faults.append(Fault(key, message))

    def note(self, key: Key, message: str) -> None:
        self.notes.append(Fault(key, message))


@dataclass
class Given:
    """Settings under our names, and the key of the file that gave each."""

    values: dict[str, Any] = field(default_factory=dict)
    keys: dict[str, Key] = field(default_factory=dict)


class Table:
    """One table of the file. It remembers which keys were asked for, so that `close` can refuse the others."""

    def __init__(self, key: Key, value: Any, remarks: Remarks) -> None:
        self.key, self.remarks = key, remarks
        self.entries: dict[str, Any] = value if isinstance(value, dict) else {}
        self._known: list[str] = []
        if not isinstance(value, dict):
            remarks.fault(key, "must be a table")

    def take(self, name: str, default: Any) -> Any:
        """Return a key's value or the default, and mark the key as known."""
        self._known.append(name)
        return self.entries.get(name, default)

    def table(self, name: str) -> "Table":
        return Table((*self.key, name), self.take(name, {}), self.remarks)

    def tables(self, name: str, most: int) -> list["Table"]:
        """Return the items of a list of tables, which may have at most `most`."""
        items = self.take(name, [])
        if not isinstance(items, list) or len(items) > most:
            self.remarks.fault((*self.key, name), f"must be a list of at most {most:,} tables")
            return []
        return [Table((*self.key, name, str(place)), item, self.remarks) for place, item in enumerate(items)]

    def require(self, *names: str) -> None:
        for name in names:
            if name not in self.entries:
                self.remarks.fault((*self.key, name), "is required")

    def read(self, terms: Terms, into: Given, declared: Iterable[Parameter] = ()) -> None:
        """Translate the keys that `terms` lists into our settings. `declared` has our parameters that `terms` names."""
        for name, term in terms.items():
            key = (*self.key, name)
            if isinstance(term, str):
                into.keys[term] = key
            if (given := self.take(name, None)) is not None:
                read = reader(next(p for p in declared if p.name == term)) if isinstance(term, str) else term
                try:
                    values = read(given)
                except ValueError as error:
                    self.remarks.fault(key, str(error))
                else:
                    into.values |= values
                    into.keys |= dict.fromkeys(values, key)

    def close(self) -> None:
        """Report each key that has not been asked for as unknown."""
        for name in self.entries:
            if name not in self._known:
                # Searching for the nearest names of faults that go unreported could take minutes.
                nearest = hint(name, self._known) if len(self.remarks.faults) < MOST_FAULTS else ""
                self.remarks.fault((*self.key, name), f"unknown key. {nearest}")
