"""Writes targets as a plan that a person can read and go on editing."""

import keyword
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from brainless_engine.plan.brainlesslab.targets import Target
from brainless_engine.plan.precedence import weakest_first
from brainless_engine.plan.statements import dotted, written
from brainless_engine.systems.parameters import format_value
from brainless_engine.systems.registry import MODELS, TASKS, defaults, system_of

RESAMPLES = 2000  # BrainlessLab's


def write(
    plan: Mapping[str, Any], targets: Sequence[Target], references: Mapping[str, str], notes: Sequence[str]
) -> str:
    """Return the text of our plan for these targets.

    `references` has, by id, the target that each is contrasted with.
    """
    described = ", ".join(
        f"{name} {written(plan[name])}" for name in ("operation", "version", "evidence", "diagnostic")
    )
    head = [name for name in ("name", "question", "seed", "partition", "blocks", "trials") if plan[name] != ""]
    shared = {word: _shared(targets, word) for word in ("model", "task")}
    lines = [f"# Imported from BrainlessLab: {described}", *(f"# Note: {note}" for note in notes)]
    lines += _assignments({name: plan[name] for name in head})
    for word, tables in shared.items():
        for kind, settings in tables.items():
            lines += ["", f"[{word}s.{kind}]", *_assignments(settings)]
    varied = _varied(targets)
    conditions = {target.id: _condition(target, shared, varied, plan["operation"] == "sweep") for target in targets}
    lines += ["", "[conditions]", *_assignments(conditions)]
    if references:
        expressions = {
            target: " - ".join(_term(each, shared["model"]) for each in (target, reference))
            for target, reference in references.items()
        }
        lines += ["", "[contrasts]", *_assignments(expressions)]
    lines += ["", "[analysis]", *_assignments({"resamples": RESAMPLES})]
    return "".join(f"{_visible(line)}\n" for line in lines)


def _assignments(settings: Mapping[str, Any]) -> Iterator[str]:
    return (f"{dotted((name,))} = {written(value)}" for name, value in settings.items())


def _shared(targets: Sequence[Target], word: str) -> dict[str, dict[str, Any]]:
    """Return, for each model or each task, the settings on which its targets agree and that are not the default."""
    tables: dict[str, dict[str, Any]] = {}
    for kind in dict.fromkeys(getattr(target, word) for target in targets):
        own = [target for target in targets if getattr(target, word) == kind]
        tables[kind] = {
            name: own[0].settings[name]
            for name in (parameter.name for parameter in (MODELS | TASKS)[kind].parameters)
            if len({target.settings[name] for target in own}) == 1
            and any(target.settings[name] != defaults(target.model, target.task)[name] for target in own)
        }
    return tables


def _used_settings(target: Target) -> dict[str, Any]:
    """Return a target's settings without those of a network that its controller, such as the null, does not use."""
    lacks = system_of(target.model).lacks
    return {name: value for name, value in target.settings.items() if not lacks(name, target.settings)}


def _varied(targets: Sequence[Target]) -> set[str]:
    """Return the settings that differ among targets of one model and task, or that targets set to different values."""
    values_seen: dict[tuple[str, ...], set[Any]] = defaultdict(set)
    for target in targets:
        for name, value in _used_settings(target).items():
            values_seen[name, target.model, target.task].add(value)
            if name in target.explicit:
                values_seen[name,].add(value)
    return {name for (name, *_), values in values_seen.items() if len(values) > 1}


def _condition(
    target: Target, shared: Mapping[str, Mapping[str, Mapping[str, Any]]], varied: set[str], swept: bool
) -> dict[str, Any]:
    """Return the table of the condition that stands for a target.

    A value that sets the target apart is written even if it is the default, so that `--set` cannot replace it.
    """
    inherited = dict(defaults(target.model, target.task))
    for table in weakest_first({"models": shared["model"][target.model], "tasks": shared["task"][target.task]}):
        inherited |= table
    own = {word: getattr(target, word) for word, tables in shared.items() if len(tables) > 1}
    kept = varied & target.explicit
    settings = {
        name: value for name, value in _used_settings(target).items() if value != inherited[name] or name in kept
    }
    label = target.label
    if swept and not label and re.fullmatch("[0-9a-f]{16}", target.id):  # a hash of its parameters
        label = ", ".join(f"{name} {format_value(value)}" for name, value in settings.items() if name in varied)[:2000]
    return own | settings | ({"label": label} if label else {})


def _term(name: str, models: Mapping[str, Any]) -> str:
    """Return a condition's name as a contrast must write it."""
    if name.casefold() in models:
        return f"condition[{name}]"
    return name if name.isidentifier() and name.isascii() and not keyword.iskeyword(name) else repr(name)


def _visible(line: str) -> str:
    """Escape the characters that cannot be printed. They occur only in strings and comments, so nothing is lost."""
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in line)
