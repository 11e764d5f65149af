"""Presents a plan, valid or not, as sections of fields, which are made from the declarations of its system."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from brainless_engine.plan.design import RANGE, Design, Layer
from brainless_engine.plan.document import Table, find, fold, table_at
from brainless_engine.plan.editor.fields import Field, Spacing, axis_values
from brainless_engine.plan.editor.labels import term
from brainless_engine.plan.faults import Fault, Key
from brainless_engine.plan.precedence import weakest_first, wins_over
from brainless_engine.plan.settings import HEAD, LABEL_TEXT, PLAIN, SPACE, TABLES, head
from brainless_engine.systems.base import Kind
from brainless_engine.systems.parameters import Parameter, Paths, format_value
from brainless_engine.systems.registry import MODELS, SYSTEMS, TASKS, kind_defaults, offered, parameters_of, system_of

# Tables of the user's own labels: what one entry is called, and what it is for.
LABELLED = {
    "models": ("model", "The networks under study. Every model meets every task."),
    "tasks": ("task", "What the models are scored on."),
    "sweep": ("axis", "Each axis varies one parameter. Several axes make a grid."),
    "conditions": ("condition", "Named variants, compared at every point. With none, there is one, called default."),
    "contrasts": ("contrast", "The comparisons to estimate. The first is primary."),
}


class Section(NamedTuple):
    """One section of the form: the top of the plan, a table, or one labelled entry of a table."""

    key: Key  # as the file spells it; empty for the top of the plan
    table: str = ""

    @property
    def is_entry(self) -> bool:
        return len(self.key) > 1


class Form:
    """The sections and fields of one plan document."""

    def __init__(self, document: Table) -> None:
        self.document = document
        design = Design.of_kinds(document)
        self._layers = {"models": design.models, "tasks": design.tasks}
        self.swept = {label.strip().lower() for label in self.labels("sweep")}
        self.searched = {fold(label) for label in table_at(document, ("search", SPACE))}
        self.sections = {(): Section(())} | {section.key: section for section in self._sections()}

    def _sections(self) -> Iterator[Section]:
        for table in (*LABELLED, *PLAIN):
            key = find(self.document, (table,))[0]
            yield Section(key, table)
            if table in LABELLED:
                yield from (Section((*key, label), table) for label in table_at(self.document, key))
            elif table == "search":
                space = find(self.document, (table, SPACE))[0]
                yield from (Section((*space, label), table) for label in table_at(self.document, space))

    def section_of(self, fault: Fault) -> Section:
        """Return the innermost section that holds a fault's key."""
        return next(
            self.sections[key] for key in (fault.key[:3], fault.key[:2], fault.key[:1], ()) if key in self.sections
        )

    def labels(self, table: str) -> list[str]:
        return list(table_at(self.document, (table,)))

    def kinds(self, table: str) -> dict[str, Kind]:
        """Return the kinds of model, or of task, that go with what the plan has in the other of those two tables."""
        others = {layer.kind for name in self._layers if name != table for layer in self._layers[name].values()}
        fitting = [system for system in SYSTEMS if others & {*system.models.values(), *system.tasks.values()}]
        return {name: kind for system in fitting or SYSTEMS for name, kind in offered(getattr(system, table)).items()}

    def parameters(self) -> dict[str, Parameter]:
        """Return the parameters of the plan's models and tasks, by name."""
        return _declared(layer for layers in self._layers.values() for layer in layers.values())

    def about(self, section: Section) -> str:
        """Return the line of help that is shown for a section."""
        if section.table == "search" and section.is_entry:
            return "The search tries values from this range, or from these choices."
        if section.table in PLAIN:
            return PLAIN[section.table][1]
        if not section.is_entry:
            return LABELLED[section.table][1] if section.table else "What the run asks, and how much it computes."
        if section.table == "sweep" and (values := axis_values(self.document, section.key)):
            return f"Takes {', '.join(map(format_value, values[:40]))}{', ...' if len(values) > 40 else ''}"
        if section.table == "conditions":
            return "What is set here wins over the models and tasks."
        return next((layer.kind.help for layer in self._section_layer(section) if layer.kind), "")

    def fields(self, section: Section) -> list[Field]:
        """Return a section's declared fields, and then any stray keys that it has, so that they can be corrected."""
        if section.table == "contrasts" and section.is_entry:
            return [self._contrast(section.key)]
        if section.table in LABELLED and not section.is_entry:
            return []
        if section.table in ("sweep", "search") and section.is_entry:
            fields = self._axis(section.key)
        elif section.is_entry:
            fields = self._settings(section)
        else:
            parameters = PLAIN[section.table][0] if section.table else self._head()
            fields = [self._field(section.key, parameter) for parameter in parameters]
        known = {field.key for field in fields} | {find(self.document, (table,))[0] for table in TABLES}
        known.add(find(self.document, ("search", SPACE))[0])
        strays = list(table_at(self.document, section.key).items())
        return [
            *fields,
            *(
                Field((*section.key, name), name, value, "Not a setting that belongs here")
                for name, value in strays[:100]
                if (*section.key, name) not in known
            ),
        ]

    def _field(self, table: Key, parameter: Parameter, **changes: Any) -> Field:
        """Return the field for one parameter of a table, with any of its attributes replaced by `changes`."""
        key, value = find(self.document, (*table, parameter.name))
        default = parameter.default
        field = Field(
            key,
            parameter.name,
            value,
            parameter.help,
            parameter.allowed,
            format_value(default),
            ("true", "false") if isinstance(default, bool) else parameter.choices,
            "text" if isinstance(default, str) else "list" if isinstance(default, tuple) else "value",
        )
        if isinstance(parameter, Paths):
            field = replace(field, shape="texts")
        return replace(field, **changes)

    def _head(self) -> Sequence[Parameter]:
        """Return the settings at the top of the plan, with its system's defaults once a model is known."""
        kind = next((layer.kind for layer in self._layers["models"].values() if layer.kind), None)
        return head(system_of(kind.name)) if kind else HEAD

    def _section_layer(self, section: Section) -> list[Layer]:
        """Return the section's model or task as a list of one. For any other section, the list is empty."""
        return [layer for layer in self._layers.get(section.table, {}).values() if layer.key[1] == section.key[1]]

    def _settings(self, section: Section) -> list[Field]:
        """Return the fields of a model, task or condition: those that are set first, and its own before the others."""
        key, own = section.key, self._section_layer(section)
        models, tasks = (own if name == section.table else list(self._layers[name].values()) for name in self._layers)
        if section.table == "conditions":
            choosers = [
                Parameter(word, "any", f"Confines it to one {word}", choices=tuple(self._layers[f"{word}s"]))
                for word in ("model", "task")
            ]
        else:
            known = offered(MODELS if section.table == "models" else TASKS)
            choosers = [Parameter("kind", key[1], f"Which {LABELLED[section.table][0]} this is", choices=tuple(known))]
        fields = [self._field(key, chooser) for chooser in choosers if chooser.choices]
        for name, parameter in _declared([*models, *tasks]).items():
            note = ". The sweep sets it" if name in self.swept else ""
            note += ". The champion is compared with this value" if name in self.searched else ""
            default = _inherited(name, section.table, models, tasks)
            fields.append(self._field(key, parameter, default=default, help=parameter.help + note))
        if section.table == "conditions" and LABEL_TEXT.name not in self.parameters():
            fields.append(self._field(key, LABEL_TEXT))
        mine = _declared(own)
        return sorted(fields, key=lambda field: (field.value is None, field.name not in mine))

    def _axis(self, key: Key) -> list[Field]:
        """Return the fields of an axis or a searched parameter: its values or its range, and any spacing."""
        value = find(self.document, key)[1]
        parameter = self.parameters().get(fold(key[-1]))
        about, allowed = (parameter.help, parameter.allowed) if parameter else ("Not a parameter of this plan", "")
        spacing_key, spacing = find(self.document, (*key, "spacing"))
        ranged = isinstance(value, dict)
        how = Spacing(
            spacing_key,
            "spacing",
            (spacing or "linear") if ranged else "list",
            "Values that you list, or a range in even steps or even ratios",
            choices=("list", "linear", "log"),
            required=True,
        )
        if ranged:
            ends = [self._field(key, end, allowed=allowed, default="") for end in RANGE[:2]]
            counted = [self._field(key, RANGE[2], default="")] if fold(key[0]) == "sweep" else []
            return [*ends, *counted, how]
        allowed = f"values between commas, each {allowed}" if allowed else ""
        values = Field(key, "values", value, about, allowed, shape="list", required=True)
        fields = [replace(values, shape="lists") if parameter and isinstance(parameter.default, tuple) else values]
        return [*fields, how] if parameter and type(parameter.default) in (int, float) else fields

    def _contrast(self, key: Key) -> Field:
        """Return the field for a contrast's expression. Its help lists the names that the expression can use."""
        named = "; ".join(
            f"{table} {', '.join(map(term, labels[:12]))}"
            for table in ("conditions", "models", "sweep")
            if (labels := self.labels(table))
        )
        forms = "a - b (positive favours a), a ratio a / b, or axis[1] - axis[0]"
        return Field(
            key, "expression", find(self.document, key)[1], f"The plan has {named}", forms, shape="text", required=True
        )


def _declared(layers: Iterable[Layer]) -> dict[str, Parameter]:
    """Return the parameters of these models and tasks, by name."""
    kinds = dict.fromkeys(layer.kind for layer in layers)
    return parameters_of(filter(None, kinds))


def _inherited(name: str, table: str, models: list[Layer], tasks: list[Layer]) -> str:
    """Describe the values that a parameter takes over these models and tasks if `table` leaves it out."""

    def distinct(layers: list[Layer], own_table: str) -> Iterable[tuple[Kind | None, Any]]:
        inherits = wins_over(table, own_table)
        given = (
            (each.kind, each.settings[name].value if inherits and name in each.settings else None) for each in layers
        )
        return dict.fromkeys(given) or [(None, None)]

    values: dict[str, None] = {}
    for (model, on_model), (task, on_task) in product(distinct(models, "models"), distinct(tasks, "tasks")):
        if name in (defaults := kind_defaults(model, task)):
            ranked = [defaults[name], *weakest_first({"models": on_model, "tasks": on_task})]
            values[format_value(next(value for value in reversed(ranked) if value is not None))] = None
    return " or ".join(list(values)[:4]) + (" or others" if len(values) > 4 else "")
