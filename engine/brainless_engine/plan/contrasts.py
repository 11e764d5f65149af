"""Contrasts: expressions over the levels of one factor. They are parsed, and never evaluated as code."""

import ast
import math
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from brainless_engine.errors import hint
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value, spell

LONGEST = 500
_FORM = "write a sum or difference such as 'a - b', a ratio 'a / b', or 'scale[1] - scale[0]'; quote an unusual label"
Factors = Mapping[str, Sequence[Value]]


class Term(NamedTuple):
    axis: str  # empty for a bare label, which is a condition or a model
    level: str


@dataclass(frozen=True)
class Contrast:
    factor: str
    weights: dict[Value, float]  # for each level; of its logarithm, in a ratio
    ratio: bool

    def groups(self, cells: Sequence[Cell]) -> list[dict[int, float]]:
        """Cell id to weight, at each combination of the other factors that has all the terms."""
        found: dict[tuple[Value, ...], dict[int, float]] = defaultdict(dict)
        for cell in cells:
            if (weight := self.weights.get(cell.levels[self.factor])) is not None:
                found[tuple(level for name, level in cell.levels.items() if name != self.factor)][cell.id] = weight
        whole = [group for group in found.values() if len(group) == len(self.weights)]
        if not whole:
            raise ValueError("its terms never meet: no model, task and point has them all")
        return whole


def parse_contrast(expression: str, factors: Factors) -> Contrast:
    """The contrast that `expression` names, or a ValueError that says why there is none."""
    if len(expression) > LONGEST:
        raise ValueError(f"is longer than the limit of {LONGEST} characters")
    text = " ".join(expression.translate(str.maketrans("−–", "--")).split())
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        raise ValueError(f"cannot be read: {_FORM}") from None
    if "#" in text and ast.get_source_segment(text, tree) != text:
        raise ValueError(f"cannot be read: {_FORM}")  # Python would drop the rest as a comment
    ratio = isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.Div) and _number(tree.right) is None
    terms = _terms(tree, 1.0, ratio)
    factor = _factor([term for term, _ in terms], factors)
    weights: dict[Value, float] = defaultdict(float)
    for term, weight in terms:
        weights[_level(term.level, factor, factors[factor])] += weight
    if not all(abs(weight) < 1e9 for weight in weights.values()):
        raise ValueError("has a multiplier beyond the limit of 1e9")
    if not any(weights.values()):
        raise ValueError("its terms cancel, so it compares nothing")
    return Contrast(factor, {level: weight for level, weight in weights.items() if weight}, ratio)


def _number(node: ast.expr) -> float | None:
    match node:
        case ast.Constant(int(value) | float(value)):
            return float(min(value, math.inf if isinstance(value, float) else 10**300))
        case ast.UnaryOp(ast.USub(), operand) if (number := _number(operand)) is not None:
            return -number
    return None


def _terms(node: ast.expr, weight: float, ratio: bool) -> list[tuple[Term, float]]:
    match node:
        case ast.Name(label) | ast.Constant(str(label)):
            return [(Term("", label), weight)]
        case ast.Subscript(ast.Name(axis), level):
            return [(Term(axis, ast.unparse(level).strip("'")), weight)]
        case ast.BinOp(left, ast.Div(), right) if ratio:
            return _terms(left, weight, ratio) + _terms(right, -weight, ratio)
        case _ if ratio:
            raise ValueError("a ratio may only divide levels, as in 'a / b' or '(a / b) / (c / d)'")
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            return _terms(left, weight, ratio) + _terms(right, -weight if isinstance(sign, ast.Sub) else weight, ratio)
        case ast.UnaryOp(ast.USub(), operand):
            return _terms(operand, -weight, ratio)
        case ast.BinOp(left, ast.Div(), right) if divisor := _number(right):
            return _terms(left, weight / divisor, ratio)
        case ast.BinOp(left, ast.Mult(), right):
            for one, other in ((left, right), (right, left)):
                if (multiplier := _number(one)) is not None:
                    return _terms(other, weight * multiplier, ratio)
    raise ValueError(f"cannot use '{ast.unparse(node)[:40]}': {_FORM}")


def _factor(terms: list[Term], factors: Factors) -> str:
    """The one factor whose levels these terms are."""

    def candidates(term: Term) -> set[str]:
        if term.axis:
            if term.axis.lower() not in factors:
                raise ValueError(f"'{term.axis}' is not an axis. {hint(term.axis, factors)}")
            return {term.axis.lower()}
        labels = {name: [spell(level) for level in factors[name]] for name in ("condition", "model")}
        if fits := {name for name in labels if term.level.strip().casefold() in map(str.casefold, labels[name])}:
            return fits
        known = [label if label.isidentifier() else f'"{label}"' for each in labels.values() for label in each]
        raise ValueError(f"'{term.level}' is neither a condition nor a model. {hint(term.level, known)}")

    shared = set.intersection(*map(candidates, terms))
    if not shared:
        raise ValueError("mixes factors: compare conditions, or models, or the values of one axis")
    if len(shared) > 1:
        raise ValueError("its labels are both conditions and models: write condition[a] or model[a]")
    return shared.pop()


def _level(text: str, factor: str, levels: Sequence[Value]) -> Value:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    for level in levels:
        if spell(level).casefold() == text.strip().casefold() or (type(level) in (int, float) and level == number):
            return level
    raise ValueError(f"{factor} has no value {text}. {hint(text, map(spell, levels))}")
