"""Gives numba the operations of `lanes.py`, as LLVM vector instructions.

LLVM does not vectorise a loop over trials by itself. Given explicit vectors, it keeps them in registers and
lowers them to whatever the CPU has: AVX-512, AVX2 or NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AbstractTemplate, Signature, infer_global
from numba.extending import lower_builtin, models, register_model, type_callable

from brainless_engine.kernels import lanes


class Vector(types.Type):  # type: ignore[misc]
    """The numba type of one value in each lane."""

    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width = element, width
        super().__init__(f"{element}x{width}")

    @property
    def form(self) -> Any:
        """The same type in LLVM's terms."""
        elements = {types.float64: ir.DoubleType(), types.float32: ir.FloatType(), types.boolean: ir.IntType(1)}
        return ir.VectorType(elements[self.element], self.width)


class Narrow(types.Array):  # type: ignore[misc]
    """The numba type of an array whose rows have fewer lanes than `lanes.WIDTH`."""

    def __init__(self, plain: Any, width: int) -> None:
        self.plain, self.width = plain, width
        super().__init__(plain.dtype, plain.ndim, plain.layout, not plain.mutable, f"{plain} in {width} lanes")

    @property
    def key(self) -> Any:
        return self.plain, self.width

    def copy(self, *changes: Any, **named: Any) -> Any:
        """Keep the width in a changed copy, which is how numba finds the type of a slice."""
        return _narrowed(self.plain.copy(*changes, **named), self.width)


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.form))
register_model(Narrow)(models.ArrayModel)


def _narrowed(kind: Any, width: int) -> Any:
    """Return the narrow form of a type, if it is that of [row, lane] state or of a named tuple with some."""
    if isinstance(kind, types.BaseNamedTuple):
        return types.BaseTuple.from_types([_narrowed(each, width) for each in kind], kind.instance_class)
    state = isinstance(kind, types.Array) and kind.dtype == types.float64 and kind.ndim > 1 and kind.layout == "C"
    return Narrow(kind, width) if state and width != lanes.WIDTH else kind


@infer_global(lanes.narrowed)
class _Narrowing(AbstractTemplate):  # type: ignore[misc]
    prefer_literal = True

    def generic(self, kinds: Any, keywords: Any) -> Any:
        return Signature(_narrowed(kinds[0], kinds[1].literal_value), kinds, None)


def _retyped(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Compile a call that only changes the type of its first argument."""
    return impl_ret_borrowed(context, builder, signature.return_type, values[0])


type_callable(lanes.read_only)(lambda context: lambda array: array.copy(readonly=True))
lower_builtin(lanes.read_only, types.Array)(_retyped)
lower_builtin(lanes.narrowed, types.Any, types.Integer)(_retyped)


# An operation's arguments are written as letters: v for a vector, n for a number, m for a mask, s for [row, lane]
# state, f for a flat array and i for an integer.
_CLASSES = {"v": Vector, "n": types.Float, "m": Vector, "s": types.Array, "f": types.Array, "i": types.Integer}


def _letter(kind: Any) -> str:
    """Return the letter for an argument of this numba type, or ? if no operation takes it."""
    if isinstance(kind, Vector):
        return "m" if kind.element == types.boolean else "v"
    if isinstance(kind, types.Array):
        return {1: "f", 2: "s"}.get(kind.ndim, "?") if kind.layout == "C" and kind.dtype in types.real_domain else "?"
    return "n" if isinstance(kind, types.Float) else "i" if isinstance(kind, types.Integer) else "?"


def _vector_type(kinds: Any, usual: Any) -> Vector | None:
    """Find the vector type that an operation on these arguments works in, or None if they disagree.

    A plain number adopts the others' type, as in NumPy. With no others, the elements are of type `usual`.
    """
    held = [kind for kind in kinds if _letter(kind) in "vmsf"]
    elements = {kind.element if isinstance(kind, Vector) else kind.dtype for kind in held} - {types.boolean} or {usual}
    widths = {getattr(kind, "width", lanes.WIDTH) for kind in held} or {lanes.WIDTH}
    return Vector(*elements, *widths) if len(elements) == len(widths) == 1 else None


def _define(
    function: Any, forms: str, result: Any, emit: Callable[..., Any] | None, usual: Any = types.float64
) -> None:
    """Make `function` compile to `emit(builder, *arguments)`, for each of these forms of its arguments.

    `emit` gets a number as a vector with it in every lane, and state as a pointer to its rows. With no `emit`, the
    function gives zeros. `result` is v, m or a numba type.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _vector_type(signature.args, usual)
        assert vector
        arguments = []
        for kind, value in zip(signature.args, values, strict=True):
            match _letter(kind):
                case "n":
                    value = context.cast(builder, value, kind, vector.element)
                    first = builder.insert_element(vector.form(None), value, ir.IntType(32)(0))
                    value = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.width)(None))
                case "s":
                    data = context.make_array(kind)(context, builder, value).data
                    value = builder.bitcast(data, vector.form.as_pointer())
                case "f":
                    value = context.make_array(kind)(context, builder, value).data
                case "i":
                    value = context.cast(builder, value, kind, types.intp)
            arguments.append(value)
        emitted = emit(builder, *arguments) if emit else vector.form(None)
        return context.get_dummy_value() if result == types.none else emitted

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, kinds: Any, keywords: Any) -> Any:
            if "".join(map(_letter, kinds)) in forms.split(" ") and (vector := _vector_type(kinds, usual)):
                made = {"v": vector, "m": Vector(types.boolean, vector.width)}.get(result, result)
                return Signature(made, kinds, None)
            return None

    infer_global(function)(Typing)
    for form in forms.split(" "):
        lower_builtin(function, *map(_CLASSES.get, form))(lower)


def _intrinsic(name: str) -> Callable[..., Any]:
    """Make an `emit` that calls the LLVM intrinsic of this name on vectors."""

    def emit(builder: Any, *values: Any) -> Any:
        form = values[0].type
        suffix = f"v{form.count}{form.element.intrinsic_name}"
        kind = ir.FunctionType(form, [form] * len(values))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}"), values)

    return emit


def _at(builder: Any, flat: Any, start: Any) -> Any:
    """Emit a pointer to the vector that begins at `start` in a flat array."""
    return builder.bitcast(builder.gep(flat, [start]), ir.VectorType(ir.DoubleType(), lanes.WIDTH).as_pointer())


def _packed(builder: Any, mask: Any) -> Any:
    """Emit a mask as an integer, with a bit for each lane."""
    return builder.bitcast(mask, ir.IntType(mask.type.count))


_PAIRS = "vv vn nv"
for _name, _emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _define(_function, _PAIRS, "v", getattr(ir.IRBuilder, _emit))
for _name, _sign in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _define(getattr(operator, _name), _PAIRS, "m", lambda b, x, y, sign=_sign: b.fcmp_ordered(sign, x, y))
_define(operator.ne, _PAIRS, "m", lambda b, x, y: b.fcmp_unordered("!=", x, y))
_define(operator.and_, "mm", "m", ir.IRBuilder.and_)
_define(operator.or_, "mm", "m", ir.IRBuilder.or_)
_define(abs, "v", "v", _intrinsic("fabs"))
_define(lanes.zero, " s", "v", None)
_define(lanes.singles, "n", "v", lambda b, value: value, types.float32)
_define(lanes.load, "si", "v", lambda b, rows, i: b.load(b.gep(rows, [i]), align=4))
_define(lanes.store, "siv", types.none, lambda b, rows, i, x: b.store(x, b.gep(rows, [i]), align=4))
_define(lanes.load_at, "fi", "v", lambda b, flat, i: b.load(_at(b, flat, i), align=8))
_define(lanes.store_at, "fiv", types.none, lambda b, flat, i, x: b.store(x, _at(b, flat, i), align=8))
_define(lanes.where, "mvv mvn mnv mnn", "v", ir.IRBuilder.select)
_define(lanes.some, "m", types.boolean, lambda b, m: b.icmp_unsigned("!=", _packed(b, m), ir.IntType(m.type.count)(0)))
_define(lanes.bits, "m", types.uint8, _packed)
_define(lanes.lowest, "i", types.intp, lambda b, word: b.cttz(word, ir.IntType(1)(0)))
_define(lanes.gated_add, "vvv vnv", "v", lambda b, total, amount, gate: _intrinsic("fmuladd")(b, amount, gate, total))
