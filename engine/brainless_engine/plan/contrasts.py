"""Contrasts, which are expressions over the levels of one factor. They are parsed, and never evaluated as code."""

import ast
import json
import math
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

from brainless_engine.errors import hint
from brainless_engine.plan.faults import label_hint
from brainless_engine.plan.rounding import Numbers
from brainless_engine.plan.typed_values import read_list, read_text, read_word
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value, format_value

LONGEST = 500
_FORM = "write a sum or difference such as 'a - b', a ratio 'a / b', or 'scale[1] - scale[0]'; quote an unusual label"
_APART = "its terms never meet: no model, task and point has them all"
Factors = Mapping[str, Sequence[Value]]


class Term(NamedTuple):
    """One level that a contrast names, as it was typed."""

    axis: str  # empty for a bare label, which is a condition or a model
    level: str


@dataclass(frozen=True)
class Contrast:
    """A weighted sum, or a ratio, of the levels of one factor."""

    factor: str
    weights: dict[Value, float]  # by level. In a ratio, they weigh the levels' logarithms
    ratio: bool

    @property
    def balanced(self) -> bool:
        """Whether the weights sum to zero, as those of 'a - b' do and those of 'a + b' do not."""
        return abs(sum(self.weights.values())) <= 1e-9 * max(map(abs, self.weights.values()))

    def groups(self, cells: Sequence[Cell]) -> list[dict[int, float]]:
        """Return each group of cells that the contrast compares, as weights by cell id.

        A group has a cell for every term, and its cells agree on the other factors (but see `crosses_models`). Raises
        ValueError if there is no such group.
        """
        found: dict[tuple[Value, ...], dict[int, float]] = defaultdict(dict)
        terms = [cell for cell in cells if cell.levels[self.factor] in self.weights]
        if across := self.crosses_models(_models_by_condition(terms)):
            # An estimate is labelled with its first cell's model, so the first term's cells go first.
            terms.sort(key=lambda cell: cell.condition != next(iter(self.weights)))
        for cell in terms:
            found[_group_key(cell, self.factor, across)][cell.id] = self.weights[cell.levels[self.factor]]
        whole = [group for group in found.values() if len(group) == len(self.weights)]
        if not whole:
            raise ValueError(_APART)
        return whole

    def crosses_models(self, models: Mapping[Value, set[str]]) -> bool:
        """Whether cells are grouped without regard to their model. `models` has the models of each condition.

        That is so when the contrast compares conditions and each of them exists under just one model, be it the same
        model or not.
        """
        return self.factor == "condition" and all(len(models[level]) == 1 for level in self.weights)


def _models_by_condition(cells: Sequence[Cell]) -> dict[Value, set[str]]:
    models: dict[Value, set[str]] = defaultdict(set)
    for cell in cells:
        models[cell.condition].add(cell.model)
    return models


def _group_key(cell: Cell, factor: str, across_models: bool) -> tuple[Value, ...]:
    """Return the levels that a cell must share with the others of its group, when a contrast compares `factor`."""
    return (cell.task, *cell.point.values()) if across_models else cell.apart_from(factor)


class GroupChecker:
    """Checks that contrasts have at least one complete group of cells, faster than `Contrast.groups` could.

    It goes through the cells once for each factor that is compared, and not once for each contrast.
    """

    def __init__(self, cells: Sequence[Cell]) -> None:
        self._cells = cells
        self._models = _models_by_condition(cells)
        self._groups: dict[tuple[str, bool], dict[Value, int]] = {}  # by level: a bit for each group with it

    def check(self, contrast: Contrast) -> None:
        """Raise the ValueError that `Contrast.groups` would, if no group of cells has all the contrast's terms."""
        factor = contrast.factor
        if (kind := (factor, contrast.crosses_models(self._models))) not in self._groups:
            self._groups[kind] = defaultdict(int)
            bits: dict[tuple[Value, ...], int] = {}
            for cell in self._cells:
                self._groups[kind][cell.levels[factor]] |= 1 << bits.setdefault(_group_key(cell, *kind), len(bits))
        if not reduce(and_, (self._groups[kind][level] for level in contrast.weights)):
            raise ValueError(_APART)


class Levels:
    """Looks up the levels of a plan's factors from what a person has typed, and parses contrasts over them."""

    def __init__(self, factors: Factors, labels: Mapping[str, str] | None = None) -> None:
        """Index the levels. A condition can also be found by its label in `labels`, unless another has the same."""
        self._factors = {
            name: {format_value(level).casefold(): level for level in levels} for name, levels in factors.items()
        }
        counts = Counter(label.casefold() for label in (labels or {}).values())
        self._labelled = {
            label.casefold(): name for name, label in (labels or {}).items() if counts[label.casefold()] == 1
        }
        self._numbers = {
            name: Numbers(level for level in levels if isinstance(level, int | float) and not isinstance(level, bool))
            for name, levels in factors.items()
        }

    def find(self, factor: str, text: str) -> Value | None:
        """Return the level that `text` names, in any letter case and any spelling or rounding of a number, or None."""
        levels, text = self._factors[factor], text.strip()
        for spelling in (text, read_text(text)):
            if spelling.casefold() in levels:
                return levels[spelling.casefold()]
        match next(iter(levels.values()), ""):
            case str():
                return self._labelled.get(text.casefold()) if factor == "condition" else None
            case tuple():
                return levels.get(format_value(read_list(text)))
        number: Any = read_word(text)
        return self._numbers[factor].find(number) if type(number) in (int, float) and abs(number) < 1e300 else None

    def parse(self, expression: str) -> Contrast:
        """Parse a contrast, or raise a ValueError that says what is wrong with it."""
        if len(expression) > LONGEST:
            raise ValueError(f"is longer than the limit of {LONGEST} characters")
        text = re.sub(r"[^\S ]", " ", expression).strip()
        # Outside quotes, a typeset minus is a minus.
        text = re.sub(r"""("[^"]*"|'[^']*')|[−–]""", lambda found: found[1] or "-", text)
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text, mode="eval").body
        except (SyntaxError, ValueError, MemoryError, RecursionError):
            raise ValueError(f"cannot be read: {_FORM}") from None
        if "#" in text and "#" in text.encode()[tree.end_col_offset :].decode():
            raise ValueError(f"cannot be read: {_FORM}")  # Python would drop the rest as a comment
        ratio = isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.Div) and _number(tree.right) is None
        terms = _terms(tree, 1.0, ratio, text.encode())
        factor = self._factor([term for term, _ in terms])
        weights: dict[Value, float] = defaultdict(float)
        for term, weight in terms:
            weights[self._level(term.level, factor)] += weight
        if not all(abs(weight) < 1e9 for weight in weights.values()):
            raise ValueError("has a multiplier beyond the limit of 1e9")
        if not any(weights.values()):
            raise ValueError("its terms cancel, so it compares nothing")
        return Contrast(factor, {level: weight for level, weight in weights.items() if weight}, ratio)

    def _factor(self, terms: list[Term]) -> str:
        """Return the one factor that all these terms are levels of."""
        shared = set.intersection(*map(self._candidates, terms))
        if not shared:
            raise ValueError("mixes factors: compare conditions, or models, or the values of one axis")
        if len(shared) > 1:
            raise ValueError("its labels are both conditions and models: write condition[a] or model[a]")
        return shared.pop()

    def _candidates(self, term: Term) -> set[str]:
        """Return the factors that a term could be a level of."""
        if term.axis:
            if term.axis.lower() not in self._factors:
                raise ValueError(f"'{term.axis}' is not an axis. {hint(term.axis, self._factors)}")
            return {term.axis.lower()}
        labelled = ("condition", "model")
        if fits := {name for name in labelled if term.level.casefold() in self._factors[name]}:
            return fits
        labels = (format_value(level) for name in labelled for level in self._factors[name].values())
        known = (label if label.isidentifier() else f'"{label}"' for label in labels)
        raise ValueError(f"'{term.level}' is neither a condition nor a model. {label_hint(term.level, known)}")

    def _level(self, text: str, factor: str) -> Value:
        if (level := self.find(factor, text)) is None:
            known = map(format_value, self._factors[factor].values())
            raise ValueError(f"{factor} has no value {text[:64]}. {label_hint(text, known)}")
        return level


def parse_contrast(expression: str, factors: Factors) -> Contrast:
    return Levels(factors).parse(expression)


def replace_levels(expression: str, axes: Sequence[str], replacements: Mapping[str, str]) -> str:
    """Rewrite the text of a contrast, so that `axis[old]` becomes `axis["new"]` for each of these axes.

    `replacements` maps old levels to new ones. An old level matches in any letter case, with or without quotes.
    """
    known = {old.casefold(): new for old, new in replacements.items() if old != new}

    def term(found: re.Match[str]) -> str:
        level = found[2].strip()
        with suppress(SyntaxError, ValueError):
            level = str(ast.literal_eval(level)).strip()
        new = known.get(level.casefold())
        return f"{found[1]}[{json.dumps(new, ensure_ascii=False)}]" if new else found[0]

    level = r"""\s*"(?:[^"\\]|\\.)*"\s*|\s*'[^']*'\s*|[^\]]*"""
    return re.sub(rf"(?i)\b((?:{'|'.join(axes)})\s*)\[({level})\]", term, expression) if known else expression


def _number(node: ast.expr) -> float | None:
    """Return the value of a numeric literal, which may be negative, or None for any other node."""
    match node:
        case ast.Constant(int(value) | float(value)):
            return float(min(value, math.inf if isinstance(value, float) else 10**300))
        case ast.UnaryOp(ast.USub(), ast.Constant() as operand) if (number := _number(operand)) is not None:
            return -number
    return None


def _written(node: ast.expr, source: bytes) -> str:
    """Return a label or value as it was typed, since Python respells names and numbers. Offsets count bytes."""
    quoted = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return (str(ast.literal_eval(node)) if quoted else source[node.col_offset : node.end_col_offset].decode()).strip()


def _terms(node: ast.expr, weight: float, ratio: bool, source: bytes) -> list[tuple[Term, float]]:
    """Flatten an expression into its terms, each with its weight multiplied by `weight`."""

    def within(part: ast.expr, weight: float) -> list[tuple[Term, float]]:
        return _terms(part, weight, ratio, source)

    match node:
        case ast.Name() | ast.Constant(str()):
            return [(Term("", _written(node, source)), weight)]
        case ast.Subscript(ast.Name(axis), level):
            return [(Term(axis, _written(level, source)), weight)]
        case ast.BinOp(left, ast.Div(), right) if ratio:
            return within(left, weight) + within(right, -weight)
        case _ if ratio:
            raise ValueError("a ratio may only divide levels, as in 'a / b' or '(a / b) / (c / d)'")
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            return within(left, weight) + within(right, -weight if isinstance(sign, ast.Sub) else weight)
        case ast.UnaryOp(ast.USub(), operand) if not isinstance(operand, ast.UnaryOp):
            return within(operand, -weight)
        case ast.BinOp(left, ast.Div(), right) if divisor := _number(right):
            return within(left, weight / divisor)
        case ast.BinOp(left, ast.Mult(), right):
            for one, other in ((left, right), (right, left)):
                if (multiplier := _number(one)) is not None:
                    return within(other, weight * multiplier)
    raise ValueError(f"cannot use '{_written(node, source)[:40]}': {_FORM}")
