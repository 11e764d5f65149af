"""Compiles kernels with numba, with the operations of `lanes.py` as LLVM vector instructions.

LLVM does not vectorise a loop over trials by itself. Given explicit vectors, it keeps them in registers and
lowers them to whatever the CPU has: AVX-512, AVX2 or NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import impl_ret_borrowed
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, Signature, infer_global
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

from brainless_engine.environment import cache_folder, digest
from brainless_engine.systems import lanes

# Rows have a handful of synapses, so unrolling their loops costs more than it saves. LLVM takes this for the whole
# process, where it can change the speed of other compiled code but never a result.
binding.set_option("", "-unroll-runtime=false")

# Kernels allocate nothing, so they need no reference counts, whose atomic updates would dominate a tick.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_DOUBLES = ir.VectorType(ir.DoubleType(), lanes.WIDTH)
_FLOATS = ir.VectorType(ir.FloatType(), lanes.WIDTH)
_BITS = ir.VectorType(ir.IntType(1), lanes.WIDTH)


class _Vector(types.Type):  # type: ignore[misc]
    pass


_LANES, _SINGLES, _MASK = _Vector("Lanes"), _Vector("Singles"), _Vector("Mask")
_STATE, _SINGLE_STATE = types.Array(types.float64, 2, "C"), types.Array(types.float32, 2, "C")
_FLAT = types.Array(types.float64, 1, "C")
_FORMS = {_LANES: _DOUBLES, _SINGLES: _FLOATS, _MASK: _BITS, _STATE: _DOUBLES, _SINGLE_STATE: _FLOATS}
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FORMS[kind]))


def _define(function: Any, result: Any, emit: Callable[..., Any], *signatures: tuple[Any, ...]) -> None:
    """Make `function` compile to `emit(builder, *arguments)`. Floats arrive broadcast, and state as a row pointer."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = []
        for kind, value in zip(signature.args, values, strict=True):
            if isinstance(kind, types.Float):
                single = _SINGLES in (result, *signature.args)  # which a float then adopts, as in NumPy
                value = context.cast(builder, value, kind, types.float32 if single else types.float64)
                first = builder.insert_element((_FLOATS if single else _DOUBLES)(None), value, ir.IntType(32)(0))
                value = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes.WIDTH)(None))
            elif kind in (_STATE, _SINGLE_STATE):
                data = context.make_array(kind)(context, builder, value).data
                value = builder.bitcast(data, _FORMS[kind].as_pointer())
            elif kind == _FLAT:
                value = context.make_array(kind)(context, builder, value).data
            elif isinstance(kind, types.Integer):
                value = context.cast(builder, value, kind, types.intp)
            arguments.append(value)
        emitted = emit(builder, *arguments)
        return context.get_dummy_value() if result == types.none else emitted

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, kinds: Any, keywords: Any) -> Any:
            general = tuple(types.Integer if isinstance(kind, types.Integer) else kind for kind in kinds)
            return Signature(result, kinds, None) if general in signatures else None

    infer_global(function)(Typing)
    for signature in signatures:
        lower_builtin(function, *signature)(lower)


def _fused(builder: Any, total: Any, amount: Any, gate: Any) -> Any:
    kind = ir.FunctionType(_DOUBLES, [_DOUBLES] * 3)
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{lanes.WIDTH}f64")
    return builder.call(function, [amount, gate, total])


def _at(builder: Any, flat: Any, start: Any) -> Any:
    return builder.bitcast(builder.gep(flat, [start]), _DOUBLES.as_pointer())


def _packed(builder: Any, mask: Any) -> Any:
    return builder.bitcast(mask, ir.IntType(lanes.WIDTH))


def _magnitude(builder: Any, value: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fabs.v{lanes.WIDTH}f32"), [value])


def _arithmetic(vector: Any, state: Any, *scalars: Any) -> None:
    pairs = [(vector, vector), *((vector, each) for each in scalars), *((each, vector) for each in scalars)]
    for name, emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
        for function in (getattr(operator, name), getattr(operator, f"i{name}")):
            _define(function, vector, getattr(ir.IRBuilder, emit), *pairs)
    for name, sign in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
        _define(getattr(operator, name), _MASK, lambda b, x, y, sign=sign: b.fcmp_ordered(sign, x, y), *pairs)
    _define(operator.ne, _MASK, lambda b, x, y: b.fcmp_unordered("!=", x, y), *pairs)
    _define(lanes.where, vector, ir.IRBuilder.select, *((_MASK, *pair) for pair in pairs))
    row = state, types.Integer
    _define(lanes.load, vector, lambda b, rows, i: b.load(b.gep(rows, [i]), align=4), row)
    _define(lanes.store, types.none, lambda b, rows, i, x: b.store(x, b.gep(rows, [i]), align=4), (*row, vector))


_arithmetic(_LANES, _STATE, types.float64)
_arithmetic(_SINGLES, _SINGLE_STATE, types.float32, types.float64)
_define(operator.and_, _MASK, ir.IRBuilder.and_, (_MASK, _MASK))
_define(operator.or_, _MASK, ir.IRBuilder.or_, (_MASK, _MASK))
_define(abs, _SINGLES, _magnitude, (_SINGLES,))
_define(lanes.zero, _LANES, lambda b: _DOUBLES(None), ())
_define(lanes.load_at, _LANES, lambda b, flat, i: b.load(_at(b, flat, i), align=8), (_FLAT, types.Integer))
_define(
    lanes.store_at,
    types.none,
    lambda b, flat, i, value: b.store(value, _at(b, flat, i), align=8),
    (_FLAT, types.Integer, _LANES),
)
_define(lanes.singles, _SINGLES, lambda b, value: value, (types.float32,), (types.float64,))
_define(lanes.where, _LANES, ir.IRBuilder.select, (_MASK, types.float64, types.float64))
_define(
    lanes.some, types.boolean, lambda b, m: b.icmp_unsigned("!=", _packed(b, m), ir.IntType(lanes.WIDTH)(0)), (_MASK,)
)
_define(lanes.bits, types.uint8, _packed, (_MASK,))
_define(lanes.lowest, types.intp, lambda b, word: b.cttz(word, ir.IntType(1)(0)), (types.Integer,))
_define(lanes.gated_add, _LANES, _fused, (_LANES,) * 3, (_LANES, types.float64, _LANES))


type_callable(lanes.frozen)(lambda context: lambda array: array.copy(readonly=True))
lower_builtin(lanes.frozen, types.Array)(
    lambda context, builder, signature, values: impl_ret_borrowed(context, builder, signature.return_type, values[0])
)


def enlist() -> None:
    """Let compiled code call the functions that have been marked so far."""
    with global_compiler_lock:
        while lanes.PARTS:
            register_jitable(forceinline=True, **_OPTIONS)(lanes.PARTS.pop())


def build(function: lanes.Function, name: str) -> lanes.Function:
    """A cached numba dispatcher for a kernel.

    numba's own cache misses edits to a callee in another file, and its index is not safe when two processes add
    different entries. So each kernel has a folder of its own, named by the engine's source and by the CPU.
    A plug-in's hash is part of `name`.
    """
    with global_compiler_lock:
        enlist()
        cpu = digest(repr(cpu_target.target_context.codegen().magic_tuple()).encode())
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder() / "kernels" / f"{name}-{cpu}")
        try:
            dispatcher: lanes.Function = numba.njit(function, nogil=True, cache=True, **_OPTIONS)
        finally:
            numba.config.CACHE_DIR = usual
    return dispatcher
