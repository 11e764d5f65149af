"""Plans as text: finding, reading and overriding them, with each fault placed on its line."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import tomli_w
import tomlkit

from brainless_engine.errors import hint
from brainless_engine.plan.expand import resolve
from brainless_engine.plan.faults import Fault, Key, PlanError, key_lines, skeleton
from brainless_engine.plan.schema import HEAD, MOST_BYTES, TABLES, Plan
from brainless_engine.systems.registry import MODELS, TASKS

MOST_DEPTH = 8


def shipped_plans() -> dict[str, Path]:
    """The ready studies. A wheel carries them inside the package; a clone has them at its top."""
    packaged = Path(__file__).parent / "shipped"
    folder = packaged if packaged.is_dir() else Path(__file__).parents[3] / "plans"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


@dataclass(frozen=True)
class PlanFile:
    """A plan as its author wrote it, and any KEY=VALUE overrides."""

    text: str
    source: str = "plan"
    overrides: Sequence[str] = ()

    @classmethod
    def open(cls, name: str | Path, overrides: Sequence[str] = ()) -> Self:
        """From a path, or from the name of a shipped plan."""
        path, shipped = Path(os.path.expanduser(name)), shipped_plans()  # noqa: PTH111 - Path's raises for ~nobody
        try:
            if not path.exists() or path.is_dir():
                path = shipped.get(str(name).strip().lower().removesuffix(".toml"), path)
            with path.open(encoding="utf-8-sig") as file:
                return cls(file.read(MOST_BYTES + 1), str(name), overrides)
        except FileNotFoundError:
            message = f"no such file, and no shipped plan of that name. {hint(path.stem, shipped)}"
        except UnicodeDecodeError:
            message = "is not UTF-8 text; save it as UTF-8"
        except OSError as error:
            message = f"cannot be read: {error.strerror}"
        raise PlanError([Fault((), message, source=str(name))])

    def plan(self) -> Plan:
        document = self._parse()
        overridden = {key: override for override in self.overrides for key in _override(document, override)}
        try:
            return resolve(document)
        except PlanError as error:
            lines = key_lines(self.text)

            def place(fault: Fault) -> Fault:
                for key in (fault.key[:length] for length in range(len(fault.key), 0, -1)):
                    if key in overridden:
                        return fault._replace(source=f"--set {overridden[key][:60]}")
                    if key in lines:
                        return fault._replace(source=self.source, line=lines[key])
                return fault._replace(source=self.source)

            raise PlanError(sorted(map(place, error.faults), key=lambda fault: fault.line or 0)) from None

    def effective(self) -> str:
        """The text with the overrides written into it, keeping its comments where that is safe."""
        if not self.overrides:
            return self.text
        document, edited = tomllib.loads(self.text), tomlkit.parse(self.text)
        for override in self.overrides:
            _override(document, override)
            _override(edited, override)
        text = tomlkit.dumps(edited)
        # Among dotted keys or split tables, tomlkit can drop or misplace a new table, which would be another plan.
        with suppress(tomllib.TOMLDecodeError):
            if _in_order(tomllib.loads(text)) == _in_order(document):
                return text
        return tomli_w.dumps(document)

    def _parse(self) -> dict[str, Any]:
        line = None
        try:
            if len(self.text) > MOST_BYTES:
                raise ValueError(f"is longer than the limit of {MOST_BYTES:,} characters")
            return _loads(self.text)
        except tomllib.TOMLDecodeError as error:
            found = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
            line = int(found[1]) if found else self.text.rstrip().count("\n") + 1
            written = self.text.split("\n")[line - 1]
            message = f"not valid TOML: {str(error).split(' (at ')[0]}, in: {written.strip()[:60]}"
            stray = written[int(found[2]) - 1 : int(found[2])] if found else ""
            if not stray.isascii() and not stray.isprintable():
                message += f". It has an invisible character, {unicodedata.name(stray, ascii(stray))}; retype the line"
            elif "Invalid value" in message:
                message += '. Write text in straight quotes ("text"), switches as true or false, numbers as 0.5'
        except ValueError as error:
            message = str(error)
        raise PlanError([Fault((), message, line, self.source)])


def _loads(text: str) -> dict[str, Any]:
    too_deep = ValueError(f"is nested deeper than the limit of {MOST_DEPTH} levels")
    # tomllib takes quadratic time over a long dotted key, so that kind of depth is refused before parsing.
    bare = skeleton(text)
    if re.search(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{MOST_DEPTH + 1}}}", bare):
        raise too_deep
    # Python will neither read nor print a whole number of thousands of digits.
    if re.search(r"[=,\[]\s*+[+-]?[0-9][0-9a-fA-Fxo_]{1000}", bare):
        raise ValueError("has a number with too many digits; the limit is 1,000")
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    level: list[Any] = [document]
    for _ in range(MOST_DEPTH):
        level = [
            item
            for holder in level
            for item in (holder.values() if isinstance(holder, dict) else holder)
            if isinstance(item, dict | list)
        ]
    if level:
        raise too_deep
    return document


def _in_order(document: dict[str, Any]) -> dict[str, Any]:
    """For comparing documents: the order of a table's labels sets that of the cells."""
    return {key: list(value.items()) if isinstance(value, dict) else value for key, value in document.items()}


def _spelling(table: Any, name: str) -> str:
    """The key of `table` that means `name`, so that an override replaces it whatever its letter case."""
    return next((key for key in table if key.strip().casefold() == name.strip().casefold()), name.strip())


def _override(document: Any, override: str) -> list[Key]:
    """Apply KEY=VALUE in place, and return the keys that it set.

    KEY is a dotted path, with quotes around a label that has a dot. A bare parameter replaces its axis, if it has
    one; otherwise it is set on every model and wherever a task sets it.
    """

    def refuse(message: str) -> PlanError:
        return PlanError([Fault((), message, source=f"--set {override[:60]}")])

    name, equals, text = (part.strip() for part in override.partition("="))
    if not (name and equals):
        raise refuse("write KEY=VALUE, such as blocks=64 or sweep.scale=[0.1,1]")
    if re.search("[\ud800-\udfff]", override):  # how Python passes on an argument's stray bytes
        raise refuse("is not UTF-8 text")
    try:
        (value,) = _loads(f"value = {text.lower() if text.lower() in ('true', 'false') else text}").values()
    except ValueError:
        value = text  # a shell has usually taken the quotes off
    if name.lower() in (p.name for p in HEAD if isinstance(p.default, str)) and not isinstance(value, str):
        value = text

    def table(holder: Any, key: str) -> Any:
        found = holder.get(_spelling(holder, key), {})
        return found if isinstance(found, dict) else {}

    paths = [[quoted or bare for quoted, bare in re.findall(r"""(?:^|\.)\s*(?:["']([^"']+)["']|([^.]*))""", name)]]
    if len(paths[0]) > MOST_DEPTH:
        raise refuse(f"is nested deeper than the limit of {MOST_DEPTH} levels")
    if "." not in name and name.lower() not in (*(p.name for p in HEAD), *TABLES):
        parameters = [p.name for kind in (MODELS | TASKS).values() for p in kind.parameters]
        if name.lower() not in parameters:
            raise refuse(f"unknown key. {hint(name, [*(p.name for p in HEAD), *parameters])}")
        models, tasks, sweep = (table(document, key) for key in ("models", "tasks", "sweep"))
        if _spelling(sweep, name) in sweep:
            paths, value = [["sweep", name]], value if isinstance(value, list | dict) else [value]
        else:
            paths = [["models", label, name] for label in models]
            paths += [
                ["tasks", label, name] for label in tasks if _spelling(table(tasks, label), name) in table(tasks, label)
            ]

    keys = []
    for path in paths:
        holder, key = document, []
        for part in path[:-1]:
            key.append(_spelling(holder, part))
            if key[-1] not in holder:
                holder[key[-1]] = {}
                keys.append(tuple(key))
            holder = holder[key[-1]]
            if not isinstance(holder, dict):
                raise refuse(f"{'.'.join(key)} is not a table")
        key.append(_spelling(holder, path[-1]))
        holder[key[-1]] = value
        keys.append(tuple(key))
    return keys
