"""Checks each table of a plan document on its own, and collects every fault instead of stopping at the first."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from brainless_engine.errors import hint
from brainless_engine.plan.document import Table, table_at
from brainless_engine.plan.faults import Fault, Key, label_hint
from brainless_engine.plan.limits import MOST_FAULTS, MOST_LABELS
from brainless_engine.plan.points import Grid, Point, PointSource
from brainless_engine.plan.precedence import weakest_first
from brainless_engine.plan.rounding import spaced
from brainless_engine.plan.search.space import Dimension
from brainless_engine.plan.settings import HEAD, LABEL_TEXT, PLAIN, SPACE, TABLES
from brainless_engine.plugins.loading import both_have, load_installed
from brainless_engine.systems.base import Cell, Kind
from brainless_engine.systems.parameters import Parameter, Value, format_value
from brainless_engine.systems.registry import MODELS, TASKS, offered, parameters_of, plan_name
from brainless_engine.systems.shadowing import shadowed

RANGE = (
    Parameter("from", 0.0, "The first value", -1e18, 1e18),
    Parameter("to", 1.0, "The last value", -1e18, 1e18),
    Parameter("points", 2, "How many values", 2, MOST_LABELS),
    Parameter("spacing", "linear", "Even steps, or even ratios", choices=("linear", "log")),
)
_PLUGINS = "For a plug-in, install it or give --plugin FILE"
LABEL = re.compile(r"\w[^\x00-\x1f\x7f-\x9f]{0,63}")  # its first letter keeps it from being a spreadsheet formula


class Entry(NamedTuple):
    """A value, and the key that gave it."""

    key: Key
    value: Any


@dataclass
class Layer:
    """The settings that one model, task or condition gives."""

    key: Key
    settings: dict[str, Entry]
    kind: Kind | None = None
    only: dict[str, str] = field(default_factory=dict)  # the model or task that a condition is confined to
    label: str = ""  # what results call a condition, beside its name


class Design:
    """The valid parts of a plan's document, and the faults in the rest.

    Keys and choices are read without regard to letter case or stray spaces.
    """

    def __init__(self, document: Mapping[str, Any]) -> None:
        self.faults: list[Fault] = []
        self._seen: set[Fault] = set()
        self._load_errors = load_installed()
        self._unknown_kind = False  # whether a kind is unknown, in which case any key could be its parameter
        top = self.named(Entry((), document), [*(p.name for p in HEAD), *TABLES])
        self.keys = {name: entry.key for name, entry in top.items()}
        self.head = self._read(top, HEAD)
        if "name" not in top:
            self.fault(("name",), 'is required, as in name = "my-study"')
        tables = {name: top.get(name, Entry((name,), {})) for name in TABLES}

        models = self._kinds(tables["models"], offered(MODELS), "model")
        tasks = self._kinds(tables["tasks"], offered(TASKS), "task")
        # While a kind is unknown, judge parameters by every kind, so that one typo gives one fault.
        kinds = [kind for kind, _ in (*models.values(), *tasks.values()) if kind]
        self.complete = bool(models and tasks) and len(kinds) == len(models) + len(tasks)
        self.parameters = {p.name: p for kind in (*MODELS.values(), *TASKS.values()) for p in kind.parameters}
        self.parameters |= parameters_of(kinds)
        self.kinds = kinds
        self.offered = [p.name for kind in kinds for p in kind.parameters] if self.complete else list(self.parameters)
        self.models = {label: self._layer(entry, "kind", kind=kind) for label, (kind, entry) in models.items()}
        self.tasks = {label: self._layer(entry, "kind", kind=kind) for label, (kind, entry) in tasks.items()}
        self._labels = {
            word: {label.casefold(): label for label in labels} for word, labels in (("model", models), ("task", tasks))
        }

        self.axes = dict(self._axes(tables["sweep"]))
        self.points: PointSource = Grid({name: entry.value for name, entry in self.axes.items()})
        self.space: dict[str, Entry] = {}  # the dimension of each searched parameter
        self.plain: dict[str, dict[str, Any]] = {}  # by table, with the defaults filled in
        self.plain_keys: dict[tuple[str, str], Key] = {}
        for table, (parameters, _) in PLAIN.items():
            entries = self.named(
                tables[table], [*(p.name for p in parameters), *([SPACE] if table == "search" else [])]
            )
            if SPACE in entries:
                self.space = dict(self._dimensions(entries[SPACE]))
            self.plain[table] = {p.name: p.default for p in parameters} | self._read(entries, parameters)
            self.plain_keys |= {(table, name): entry.key for name, entry in entries.items()}
        self.conditions = {
            label: self._condition(entry) for label, entry in self._labelled(tables["conditions"]).items()
        } or {"default": Layer((), {})}
        self.contrasts = self._labelled(tables["contrasts"])
        self.claims = self._labelled(tables["claims"])

    @classmethod
    def of_kinds(cls, document: Table, **others: Any) -> Self:
        """Read only a document's models and tasks, and any other tables that are given."""
        return cls({table: table_at(document, (table,)) for table in ("models", "tasks")} | others)

    def fault(self, key: Key, message: str) -> None:
        """Report a fault at a key, unless it has been reported already."""
        if (fault := Fault(key, message)) not in self._seen:
            self._seen.add(fault)
            self.faults.append(fault)

    def settings_at(self, model: str, task: str, condition: str, point: Point) -> list[dict[str, Entry]]:
        """Return what each table sets for one cell. Where several set a parameter, the last one wins."""
        return weakest_first(
            {
                "models": self.models[model].settings,
                "tasks": self.tasks[task].settings,
                "conditions": self.conditions[condition].settings,
                "sweep": {name: Entry(self.axes[name].key, value) for name, value in point.items()},
            }
        )

    def setters(self, cell: Cell, name: str) -> list[Entry]:
        """Return the entries that set one parameter for a cell. The last one wins."""
        tables = self.settings_at(cell.model, cell.task, cell.condition, cell.point)
        return [settings[name] for settings in tables if name in settings]

    def clash(self, name: str, kinds: Iterable[Kind | None]) -> str:
        """Say why a setting cannot reach one of these kinds, if its name is that of a plug-in in the same table."""
        owners = [kind for kind in self.kinds if name in shadowed([kind.name])]
        for kind in kinds if len({owner.name in TASKS for owner in owners}) == 1 else ():
            if kind and kind not in owners and (kind.name in TASKS) == (owners[0].name in TASKS):
                return f"{plan_name(owners[0])} and {plan_name(kind)} {both_have(name)}"
        return ""

    @property
    def searches(self) -> bool:
        """Whether [search] has a parameter or a setting. An empty table turns nothing on."""
        return bool(self.space) or any(table == "search" and name != SPACE for table, name in self.plain_keys)

    @property
    def crowded(self) -> bool:
        """Whether there are already more faults than are reported.

        Callers then stop looking for the nearest name to suggest, which could take minutes for so many.
        """
        return len(self.faults) > MOST_FAULTS

    def _labelled(self, table: Entry) -> dict[str, Entry]:
        """Return a table's entries by the user's own labels, and report any label that is invalid or repeated."""
        if not isinstance(table.value, Mapping):
            self.fault(table.key, f"must be a table, written as [{'.'.join(table.key)}] or {{ ... }}")
            return {}
        if len(table.value) > MOST_LABELS:
            self.fault(table.key, f"has {len(table.value):,} entries; the limit is {MOST_LABELS:,}")
            return {}
        entries: dict[str, Entry] = {}
        seen: dict[str, str] = {}
        for given, value in table.value.items():
            key, label = (*table.key, given), given.strip()
            if not LABEL.fullmatch(label):
                self.fault(key, "a name must start with a letter or digit, and be at most 64 characters on one line")
            elif (first := seen.setdefault(label.casefold(), given)) != given:
                self.fault(key, f"repeats '{first}'; letter case and spaces do not tell names apart")
            else:
                entries[label] = Entry(key, value)
        return entries

    def named(self, table: Entry, known: Iterable[str], offered: Iterable[str] | None = None) -> dict[str, Entry]:
        """Return a table's entries whose keys are among `known`, and report the others.

        `offered` is given for a table of parameters, and has the names to suggest for an unknown key.
        """
        entries, known = {}, list(known)
        for label, entry in self._labelled(table).items():
            name = label.lower()
            if name in known:
                entries[name] = entry
            elif table.key and name in (p.name for p in HEAD):
                self.fault(entry.key, "belongs at the top of the file, above the first [table]")
            elif not table.key and any(p.name == name for kind in (MODELS | TASKS).values() for p in kind.parameters):
                self.fault(entry.key, "belongs under a model, a task, a condition or [sweep]")
            elif self.crowded:
                self.fault(entry.key, "unknown key")
            elif not (offered and self._unknown_kind):
                self.fault(entry.key, f"unknown key. {hint(name, offered or known)}")
        return entries

    def _read(self, entries: Mapping[str, Entry], parameters: Iterable[Parameter]) -> dict[str, Any]:
        """Return the values that these entries give to the parameters, and report the invalid ones."""
        values = {}
        for parameter in parameters:
            if entry := entries.get(parameter.name):
                try:
                    values[parameter.name] = parameter.read(entry.value)
                except ValueError as error:
                    self.fault(entry.key, str(error))
        return values

    def _kinds(self, table: Entry, known: Mapping[str, Kind], word: str) -> dict[str, tuple[Kind | None, Entry]]:
        """Return each entry of [models] or [tasks] by label, with its kind, or with None if that is unknown."""
        if table.value == {}:
            self.fault(
                table.key, f"a plan needs a {word}, as in [{word}s.{next(iter(known))}]. Allowed: {', '.join(known)}"
            )
        found = {}
        for label, entry in self._labelled(table).items():
            fields = entry.value.items() if isinstance(entry.value, Mapping) else ()
            given = (Entry((*entry.key, key), value) for key, value in fields if key.strip().lower() == "kind")
            key, name = next(given, Entry(entry.key, label))
            kind = known.get(str(name).strip().lower())
            if kind is None:
                self._unknown_kind = True
                own_label = ". For a label of your own, add kind = ..." if key == entry.key else ""
                self.fault(key, f"unknown {word} '{str(name)[:40]}'. {hint(str(name), known)}. {_PLUGINS}{own_label}")
                for trouble in self._load_errors:
                    self.fault(key, trouble.partition("\n")[0])
            found[plan_name(kind) if kind and label.lower() == plan_name(kind) else label] = (kind, entry)
        return found

    def _layer(self, table: Entry, *others: str, kind: Kind | None = None) -> Layer:
        """Read the table of one model, task or condition. `others` are the keys that it may have besides parameters."""
        entries = self.named(table, [*others, *self.parameters], [*others, *self.offered])
        for name in list(entries) if kind else ():
            if clash := self.clash(name, [kind]):
                self.fault(entries.pop(name).key, clash)
        values = self._read(entries, [self.parameters[name] for name in entries if name in self.parameters])
        layer = Layer(table.key, {name: Entry(entries[name].key, value) for name, value in values.items()}, kind)
        if LABEL_TEXT.name in others and LABEL_TEXT.name not in self.parameters:  # a plug-in may have taken the name
            layer.label = " ".join(self._read(entries, [LABEL_TEXT]).get(LABEL_TEXT.name, "").split())
        for word in ("model", "task"):
            if entry := entries.get(word):
                labels, given = self._labels[word], str(entry.value)
                if label := labels.get(given.strip().casefold()):
                    layer.only[word] = label
                else:
                    nearest = "" if self.crowded else label_hint(given, labels.values())
                    self.fault(entry.key, f"the plan has no such {word}. {nearest}")
        return layer

    def _condition(self, table: Entry) -> Layer:
        """Read the table of one condition, and report any of its settings that is also swept."""
        layer = self._layer(table, "model", "task", LABEL_TEXT.name)
        for name in filter(self.axes.__contains__, layer.settings):
            self.fault(layer.settings[name].key, "is also an axis of [sweep]; set it in one place")
        for name in filter(self.space.__contains__, layer.settings):
            self.fault(layer.settings[name].key, "is also in [search.space]; set it in one place")
        return layer

    def _axes(self, table: Entry) -> Iterator[tuple[str, Entry]]:
        """Yield the name and the valid values of each axis in [sweep]."""
        for name, entry in self.named(table, self.parameters, self.offered).items():
            parameter = self.parameters[name]
            given = self._range(entry) if isinstance(entry.value, Mapping) else entry.value
            if given is None:
                continue
            if not isinstance(given, list) or not 1 <= len(given) <= MOST_LABELS:
                form = "or a range such as { from = 0, to = 1, points = 5 }"
                self.fault(entry.key, f"must be a list of 1 to {MOST_LABELS:,} values, {form}")
                continue
            if values := self._values(parameter, Entry(entry.key, given)):
                yield name, Entry(entry.key, values)

    def _values(self, parameter: Parameter, entry: Entry) -> tuple[Value, ...]:
        """Return the valid values in a list, and report the others and any that is repeated."""
        values: dict[Value, None] = {}
        for each in entry.value:
            try:
                value = parameter.read(each)
            except ValueError as error:
                self.fault(entry.key, f"each value {error}" if str(error).startswith("must") else str(error))
                continue
            if value in values:
                self.fault(entry.key, f"has {format_value(value)} more than once")
            values[value] = None
        return tuple(values)

    def _dimensions(self, table: Entry) -> Iterator[tuple[str, Entry]]:
        """Yield the name and the dimension of each valid entry of [search.space]."""
        for name, entry in self.named(table, self.parameters, self.offered).items():
            parameter, before = self.parameters[name], len(self.faults)
            numeric = type(parameter.default) in (int, float)
            if name in self.axes:
                self.fault(entry.key, "is also an axis of [sweep]; set it in one place")
            elif clash := self.clash(name, self.kinds):
                self.fault(entry.key, clash)
            elif isinstance(entry.value, list) and 2 <= len(entry.value) <= MOST_LABELS:
                dimension = Dimension(self._values(parameter, entry))
            elif isinstance(entry.value, Mapping) and numeric:
                dimension = self._span(parameter, entry)
            else:
                form = ", or a range such as { from = 0, to = 1 }" if numeric else ""
                self.fault(entry.key, f"must be a list of 2 to {MOST_LABELS:,} choices{form}")
            if len(self.faults) == before:
                yield name, Entry(entry.key, dimension)

    def _span(self, parameter: Parameter, table: Entry) -> Dimension:
        """Read a searched range such as { from = 0.1, to = 10, spacing = "log" }, and report its faults."""
        ends = [replace(parameter, name=name) for name in ("from", "to")]
        entries = self.named(table, ["from", "to", "spacing"])
        span = self._read(entries, [*ends, RANGE[-1]])
        low, high = sorted(float(span.get(end.name, 0)) for end in ends)
        if missing := [end.name for end in ends if end.name not in entries]:
            self.fault(table.key, f"a range needs {' and '.join(missing)}")
        elif len(span) == len(entries) and math.isclose(low, high, abs_tol=1e-300):
            self.fault(table.key, "a range needs two different ends")
        elif len(span) == len(entries) and span.get("spacing") == "log" and low < 1e-200:
            self.fault(table.key, "a log range must stay above 0")
        return Dimension((), low, high, span.get("spacing") == "log", type(parameter.default) is int)

    def _range(self, table: Entry) -> list[float] | None:
        """Return the values of a range such as { from = 0, to = 1, points = 5 }, or None if it has a fault."""
        before = len(self.faults)
        entries = self.named(table, [p.name for p in RANGE])
        span: dict[str, Any] = {"spacing": "linear"} | self._read(entries, RANGE)
        if missing := [name for name in ("from", "to", "points") if name not in entries]:
            self.fault(table.key, f"a range needs {' and '.join(missing)}")
        if len(self.faults) > before:
            return None
        first, last, points, spacing = (span[p.name] for p in RANGE)
        if spacing == "log" and min(first, last) <= 0:
            self.fault(table.key, "a log range must stay above 0; to include 0, list the values")
            return None
        return spaced(first, last, points, spacing == "log")
