"""Finds, reads and overrides a plan's text, and finds the line of each of its faults."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from brainless_engine.disk import expanded
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.brainlesslab import importing
from brainless_engine.plan.document import parse
from brainless_engine.plan.expand import resolve
from brainless_engine.plan.faults import Fault, Key, PlanError
from brainless_engine.plan.overrides import apply_override
from brainless_engine.plan.schema import Plan
from brainless_engine.plan.statements import key_lines, prefixes


def shipped_plans() -> dict[str, Path]:
    """Return the paths of the ready-made plans by name. A wheel has them in the package, and a clone at its top."""
    packaged = Path(__file__).parent / "shipped"
    folder = packaged if packaged.is_dir() else Path(__file__).parents[3] / "plans"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


class _Overridden(NamedTuple):
    """A plan's text with its overrides written in."""

    text: str
    options: dict[Key, str]  # the option that set each key
    notes: list[str]


@dataclass(frozen=True)
class PlanFile:
    """A plan as its author wrote it, in our format or BrainlessLab's, and any KEY=VALUE overrides in ours."""

    text: str
    source: str = "plan"
    overrides: Sequence[str] = ()
    recorded: bool = False  # whether it is the text of a run

    @classmethod
    def open(cls, name: str | Path, overrides: Sequence[str] = ()) -> Self:
        """Read a plan from a path, or by the name of a shipped plan."""
        path, shipped = expanded(name), shipped_plans()
        try:
            if not path.exists() or path.is_dir():
                path = shipped.get(str(name).strip().lower().removesuffix(".toml"), path)
            with path.open(encoding="utf-8-sig") as file:
                return cls(file.read(importing.MOST_BYTES + 1), str(name), overrides)
        except FileNotFoundError:
            message = f"no such file, and no shipped plan of that name. {hint(path.stem, shipped)}"
        except UnicodeDecodeError:
            message = "is not UTF-8 text; save it as UTF-8"
        except OSError as error:
            message = f"cannot be read: {error.strerror}"
        raise PlanError([Fault((), message, source=str(name))])

    @cached_property
    def imported(self) -> importing.Imported | None:
        """The plan converted to our format if it is a BrainlessLab plan, and otherwise None."""
        return importing.convert(self.text, self.source) if importing.recognised(self.text) else None

    @property
    def notes(self) -> list[str]:
        """Notes on how the plan that runs differs from what was given, through an import or a replaced override."""
        return [*(self.imported.notes if self.imported else ()), *self._overridden.notes]

    def plan(self) -> Plan:
        """Check the plan and expand it into cells, or raise a PlanError that gives each fault's line or option."""
        text, overridden, _ = self._overridden
        document = parse(text, f"{self.source}, as imported" if self.imported else self.source)
        try:
            return resolve(document, overridden, self.recorded)
        except PlanError as error:
            lines = {} if self.imported else key_lines(self.text)

            def place(fault: Fault) -> Fault:
                for key in prefixes(fault.key):
                    if key in overridden:
                        return fault._replace(source=overridden[key])
                    if key in lines:
                        return fault._replace(source=self.source, line=lines[key])
                return fault._replace(source=self.source)

            raise PlanError(sorted(map(place, error.faults), key=lambda fault: fault.line or 0)) from None

    def effective(self) -> str:
        """Return the text in our format, with the overrides written into it. That is the plan that runs."""
        return self._overridden.text

    @cached_property
    def _overridden(self) -> _Overridden:
        """The text with each override applied in turn, and the option that last set each key."""
        text = self.imported.text if self.imported else self.text
        options: dict[Key, str] = {}
        tables: dict[Key, str] = {}
        notes: list[str] = []
        for override in self.overrides:
            document, option = parse(text, self.source), f"--set {override[:60]}"
            try:
                text, keys, made = apply_override(text, document, override)
            except BrainlessError as error:
                raise PlanError([Fault((), str(error), source=option)]) from None
            before, changed = dict.fromkeys(options.values()), set(keys)
            options = {key: old for key, old in options.items() if changed.isdisjoint(prefixes(key))}
            options |= dict.fromkeys(keys, option)
            tables |= dict.fromkeys(made, option)
            notes += [f"{old} is replaced by the later {option}" for old in before if old not in options.values()]
        return _Overridden(text, tables | options, notes)
