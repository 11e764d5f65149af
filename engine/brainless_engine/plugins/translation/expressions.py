"""Translates expressions, and works out what sort of value each one has."""

import ast
import builtins
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum, auto
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, NoReturn

import numpy as np

from brainless_engine.kernels.lanes import MATHS, WIDTH

MOST_WHOLE = 2**20  # sums of such constants stay exact as floats, in any frame that could finish
EVERYWHERE = "everywhere"  # the mask outside any `if`
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}
_MATHS = {getattr(library, name): name for name in MATHS for library in (math, np)}
Definitions = Mapping[tuple[str, int], ast.FunctionDef]  # by the name and the first line that their code objects have


class Untranslatable(Exception):
    """The code at the line that is its argument can run only for one trial at a time."""


class Sort(IntEnum):
    """What an expression is known to be."""

    # These have a float in each lane. Where two meet, the later one describes both.
    FLOAT = auto()
    SMALL = auto()  # the original may be a truth value or a whole constant
    WHOLE = auto()  # the original may be any whole number
    # These are whole numbers that are the same in every lane.
    NODE = auto()
    NEXT_NODE = auto()  # a node plus one
    NODE_COUNT = auto()
    TURN = auto()  # of a loop that is repeated a constant number of times
    SYNAPSE = auto()
    SYNAPSE_BOUND = auto()  # from 0 to the number of synapses, so that any range between two of them is safe
    # These are not numbers.
    BY_NODE = auto()
    BY_SYNAPSE = auto()
    STARTS = auto()
    SOURCES = auto()
    NET = auto()


class Value(NamedTuple):
    code: str
    sort: Sort


INDICES = {(Sort.BY_NODE, Sort.NODE), (Sort.BY_SYNAPSE, Sort.SYNAPSE)}
_LENGTHS = {
    Sort.BY_NODE: Value("len(net.starts) - 1", Sort.NODE_COUNT),
    **dict.fromkeys((Sort.BY_SYNAPSE, Sort.SOURCES), Value("len(net.sources)", Sort.SYNAPSE_BOUND)),
}


class Expressions:
    """Writes a line of the translation for each operation. `fields` are those of `net`, and `mask` names the lanes."""

    def __init__(self, module: str, definitions: Definitions, fields: Mapping[str, Sort], mask: str) -> None:
        self.module, self.definitions, self.fields, self.mask = module, definitions, fields, mask
        self.lines: list[str] = []
        self.depth = 0  # of indentation
        self.function: Any = None  # the author's function that is being read
        self.line = 0  # in the author's file
        self.known: dict[str, Value] = {}  # the author's variables that are sure to be set here

    def refuse(self) -> NoReturn:
        raise Untranslatable(self.line)

    def write(self, line: str) -> None:
        self.lines.append("    " * self.depth + line)

    def hold(self, code: str) -> str:
        """Evaluate some code here, and return the name of its result."""
        self.write(f"held_{len(self.lines)} = {code}")
        return f"held_{len(self.lines) - 1}"

    @contextmanager
    def narrowed(self, condition: str) -> Iterator[None]:
        """Confine what is written meanwhile to those of the present lanes in which a condition holds."""
        outer, self.mask = self.mask, self.hold(f"{self.mask} & {condition}")
        yield
        self.mask = outer

    def enter(self, function: Any, arguments: Sequence[Value]) -> list[ast.stmt]:
        """Begin to read one of the plug-in's functions, given these arguments. Return its statements."""
        plain = getattr(function, "py_func", function)
        if not isinstance(plain, FunctionType) or plain.__code__.co_filename != self.module:
            self.refuse()
        code = plain.__code__
        self.line, definition = code.co_firstlineno, self.definitions.get((code.co_name, code.co_firstlineno))
        if not definition or code.co_freevars or code.co_argcount != len(arguments):
            self.refuse()
        self.function, self.known = plain, dict(zip(code.co_varnames, arguments, strict=False))
        match body := definition.body[ast.get_docstring(definition) is not None :]:
            case [*statements, ast.Return(None | ast.Constant(None))]:
                return statements
        return body

    def outside(self, expression: ast.expr) -> object:
        """Find what an expression means, if it is a constant or a name from outside the function. Otherwise None."""
        code = self.function.__code__
        match expression:
            case ast.Constant(constant):
                return constant
            case ast.Name(name) if name not in (*code.co_varnames, *code.co_cellvars):
                return (vars(builtins) | self.function.__globals__).get(name)
            case ast.Attribute(owner, name) if isinstance(module := self.outside(owner), ModuleType):
                return vars(module).get(name)
            case ast.UnaryOp(ast.USub(), operand) if isinstance(number := self.outside(operand), int | float):
                return -number
        return None

    def whole(self, expression: ast.expr) -> int | None:
        """Return the value of a whole constant, or None if the expression is anything else."""
        return constant if type(constant := self.outside(expression)) is int else None

    def value(self, expression: ast.expr) -> Value:
        constant = self.outside(expression)
        if isinstance(constant, float) or (isinstance(constant, int) and abs(constant) <= MOST_WHOLE):
            sort = Sort.FLOAT if isinstance(constant, float) else Sort.SMALL
            return Value(self.hold(f"filled({float(constant)})"), sort)
        match expression:
            case ast.Name(name) if name in self.known:
                return self.known[name]
            case ast.Attribute(owner, name) if name in self.fields and self.value(owner).sort == Sort.NET:
                return Value(f"net.{name}", self.fields[name])
            case ast.Attribute(array, "size") | ast.Subscript(ast.Attribute(array, "shape"), ast.Constant(0)):
                return self.call(len, [array])
            case ast.Subscript(owner, place):
                return self.item(self.value(owner), self.value(place))
            case ast.BinOp(base, ast.Pow(), exponent):
                return self.square(base, exponent)
            case ast.BinOp(left, operator, right):
                return self.arithmetic(left, operator, right)
            case ast.UnaryOp(ast.USub(), operand):
                return Value(self.hold(f"{self.real(operand)} * -1.0"), Sort.FLOAT)
            case ast.IfExp(test, then, otherwise):
                return self.choice(self.test(test), then, otherwise)
            case ast.Call(callee, arguments, []) if isinstance(function := self.outside(callee), Hashable):
                return self.call(function, arguments)
            case _ if _is_truth(expression):
                return Value(self.hold(f"where({self.test(expression)}, 1.0, 0.0)"), Sort.SMALL)
        self.refuse()

    def number(self, value: Value) -> Value:
        """Give a value as a float in each lane."""
        if value.sort > Sort.SYNAPSE_BOUND:
            self.refuse()
        return value if value.sort <= Sort.WHOLE else Value(self.hold(f"filled(float({value.code}))"), Sort.WHOLE)

    def real(self, expression: ast.expr) -> str:
        """Give the code for an expression that must be a float in the original too."""
        value = self.value(expression)
        return value.code if value.sort == Sort.FLOAT else self.refuse()

    def item(self, array: Value, index: Value) -> Value:
        match array.sort, index.sort:
            case Sort.STARTS, Sort.NODE | Sort.NEXT_NODE:
                return Value(self.hold(f"int64(net.starts[uint64({index.code})])"), Sort.SYNAPSE_BOUND)
            case Sort.SOURCES, Sort.SYNAPSE:
                return Value(self.hold(f"int64(net.sources[uint64({index.code})])"), Sort.NODE)
            case sorts if sorts in INDICES:
                return Value(self.hold(f"load_at({array.code}, {WIDTH} * {index.code})"), Sort.FLOAT)
        self.refuse()

    def square(self, base: ast.expr, exponent: ast.expr) -> Value:
        """numba squares by multiplying, but Python squares a written number first, and can round it otherwise."""
        written, constant = not any(isinstance(part, ast.Name) for part in ast.walk(base)), self.outside(base)
        alike = isinstance(constant, float) and abs(constant) < 1e100 and constant**2 == constant * constant
        if self.whole(exponent) != 2 or (written and not alike):
            self.refuse()
        code = self.real(base)
        return Value(self.hold(f"{code} * {code}"), Sort.FLOAT)

    def arithmetic(self, left: ast.expr, operator: ast.operator, right: ast.expr) -> Value:
        start, sign = self.value(left), _SIGNS.get(type(operator))
        if (start.sort, sign, self.whole(right)) == (Sort.NODE, "+", 1):
            return Value(self.hold(f"{start.code} + 1"), Sort.NEXT_NODE)
        first, second = self.number(start), self.number(self.value(right))
        sorts = {first.sort, second.sort}
        if sign == "/":
            self.write(f"doubts = doubts | ({self.mask} & ({second.code} == 0.0))")
        # Other sums of whole numbers could overflow or wrap, and a product could lose the sign of a zero.
        exact = (sign == "+" and Sort.SMALL in sorts) or (sign == "-" and sorts == {Sort.SMALL})
        real = sign == "/" or Sort.FLOAT in sorts
        if not (sign and (real or exact)):
            self.refuse()
        return Value(self.hold(f"{first.code} {sign} {second.code}"), Sort.FLOAT if real else Sort.WHOLE)

    def choice(self, test: str, then: ast.expr, otherwise: ast.expr) -> Value:
        with self.narrowed(test):
            first = self.number(self.value(then))
        with self.narrowed(f"~{test}"):
            second = self.number(self.value(otherwise))
        return Value(self.hold(f"where({test}, {first.code}, {second.code})"), max(first.sort, second.sort))

    def call(self, function: Any, arguments: Sequence[ast.expr]) -> Value:
        match function, arguments:
            case builtins.len, [array] if length := _LENGTHS.get(self.value(array).sort):
                return length._replace(code=self.hold(length.code))
            case builtins.float, [operand]:
                return self.number(self.value(operand))._replace(sort=Sort.FLOAT)
            case builtins.abs | np.abs, [operand]:
                return Value(self.hold(f"abs({self.real(operand)})"), Sort.FLOAT)
            case builtins.min | builtins.max, [left, right]:
                first, second = (self.number(self.value(each)) for each in (left, right))
                beyond = f"{second.code} {'<' if function is min else '>'} {first.code}"  # as Python treats a NaN
                sort = Sort.FLOAT if Sort.FLOAT in (first.sort, second.sort) else Sort.WHOLE
                return Value(self.hold(f"where({beyond}, {second.code}, {first.code})"), sort)
            case _, [operand] if function in _MATHS:
                given = self.value(operand)
                if given.sort in (Sort.SMALL, Sort.WHOLE) and self.whole(operand) is None:
                    self.refuse()  # it may be a truth value, which numba would take in less precision
                return Value(self.hold(f"{_MATHS[function]}({self.number(given).code}, {self.mask})"), Sort.FLOAT)
        return self.inlined(function, [self.value(each) for each in arguments])

    def inlined(self, function: Any, arguments: Sequence[Value]) -> Value:
        """Translate a call of one of the plug-in's own functions, which must be a single `return`."""
        caller = self.function, self.known, self.line
        match self.enter(function, arguments):
            case [ast.Return(ast.expr() as expression)]:
                result = self.value(expression)
                self.function, self.known, self.line = caller
                return result
        self.refuse()

    def test(self, expression: ast.expr) -> str:
        """Evaluate a condition, and return the name of its mask."""
        match expression:
            case ast.UnaryOp(ast.Not(), operand):
                return self.hold(f"~{self.test(operand)}")
            case ast.BoolOp(operator, [first, *rest]):
                both, mask = isinstance(operator, ast.And), self.test(first)
                with self.narrowed(mask if both else f"~{mask}"):
                    others = self.test(ast.BoolOp(operator, rest) if rest[1:] else rest[0])
                return self.hold(f"{mask} {'&' if both else '|'} {others}")
            case ast.Compare(left, [relation], [right]) if type(relation) in _RELATIONS:
                before, after = (self.number(self.value(each)).code for each in (left, right))
                return self.hold(f"{before} {_RELATIONS[type(relation)]} {after}")
            case ast.Compare(left, [relation, *relations], [middle, *others]) if relations:
                pair = ast.Compare(left, [relation], [middle]), ast.Compare(middle, relations, others)
                return self.test(ast.BoolOp(ast.And(), list(pair)))
            case ast.Compare():
                self.refuse()
        return self.hold(f"{self.number(self.value(expression)).code} != 0.0")


def _is_truth(expression: ast.expr) -> bool:
    """Say whether an expression gives True or False. `and` and `or` give one of their operands."""
    match expression:
        case ast.BoolOp(_, operands):
            return all(map(_is_truth, operands))
    return isinstance(expression, ast.Compare) or isinstance(getattr(expression, "op", None), ast.Not)
