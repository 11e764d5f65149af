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
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, Signature, infer_global
from numba.extending import lower_builtin, models, register_jitable, register_model

from brainless_engine.environment import cache_folder, digest
from brainless_engine.systems import lanes

# Rows have a handful of synapses, so unrolling their loops costs more than it saves. LLVM takes this for the whole
# process, where it can change the speed of other compiled code but never a result.
binding.set_option("", "-unroll-runtime=false")

# Kernels allocate nothing, so they need no reference counts, whose atomic updates would dominate a tick.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_DOUBLES = ir.VectorType(ir.DoubleType(), lanes.WIDTH)
_BITS = ir.VectorType(ir.IntType(1), lanes.WIDTH)


class _Vector(types.Type):  # type: ignore[misc]
    pass


_LANES, _MASK = _Vector("Lanes"), _Vector("Mask")
_STATE = types.Array(types.float64, 2, "C")
_FLAT = types.Array(types.float64, 1, "C")
register_model(_Vector)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES if kind == _LANES else _BITS)
)


def _define(function: Any, result: Any, emit: Callable[..., Any], *signatures: tuple[Any, ...]) -> None:
    """Make `function` compile to `emit(builder, *arguments)`. Floats arrive broadcast, and state as a row pointer."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = []
        for kind, value in zip(signature.args, values, strict=True):
            if kind == types.float64:
                first = builder.insert_element(_DOUBLES(None), value, ir.IntType(32)(0))
                value = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes.WIDTH)(None))
            elif kind == _STATE:
                value = builder.bitcast(context.make_array(kind)(context, builder, value).data, _DOUBLES.as_pointer())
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


def _some(builder: Any, mask: Any) -> Any:
    packed = ir.IntType(lanes.WIDTH)
    return builder.icmp_unsigned("!=", builder.bitcast(mask, packed), packed(0))


_PAIRS = ((_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES))
for _name, _emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _define(_function, _LANES, getattr(ir.IRBuilder, _emit), *_PAIRS)
for _name, _sign in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _define(getattr(operator, _name), _MASK, lambda b, x, y, sign=_sign: b.fcmp_ordered(sign, x, y), *_PAIRS)
_define(operator.ne, _MASK, lambda b, x, y: b.fcmp_unordered("!=", x, y), *_PAIRS)
_define(operator.and_, _MASK, ir.IRBuilder.and_, (_MASK, _MASK))
_define(operator.or_, _MASK, ir.IRBuilder.or_, (_MASK, _MASK))
_define(lanes.zero, _LANES, lambda b: _DOUBLES(None), ())
_define(lanes.load, _LANES, lambda b, rows, i: b.load(b.gep(rows, [i]), align=8), (_STATE, types.Integer))
_define(
    lanes.store,
    types.none,
    lambda b, rows, i, value: b.store(value, b.gep(rows, [i]), align=8),
    (_STATE, types.Integer, _LANES),
)
_define(lanes.load_at, _LANES, lambda b, flat, i: b.load(_at(b, flat, i), align=8), (_FLAT, types.Integer))
_define(
    lanes.store_at,
    types.none,
    lambda b, flat, i, value: b.store(value, _at(b, flat, i), align=8),
    (_FLAT, types.Integer, _LANES),
)
_define(lanes.where, _LANES, ir.IRBuilder.select, *((_MASK, *pair) for pair in (*_PAIRS, (types.float64,) * 2)))
_define(lanes.some, types.boolean, _some, (_MASK,))
_define(lanes.gated_add, _LANES, _fused, (_LANES,) * 3, (_LANES, types.float64, _LANES))


def build(function: lanes.Function, name: str) -> lanes.Function:
    """A cached numba dispatcher for a kernel.

    numba's own cache misses edits to a callee in another file, and its index is not safe when two processes add
    different entries. So each kernel has a folder of its own, named by the engine's source and by the CPU.
    """
    with global_compiler_lock:
        while lanes.PARTS:
            register_jitable(forceinline=True, **_OPTIONS)(lanes.PARTS.pop())
        cpu = digest(repr(cpu_target.target_context.codegen().magic_tuple()).encode())
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder() / "kernels" / f"{name}-{cpu}")
        try:
            dispatcher: lanes.Function = numba.njit(function, nogil=True, cache=True, **_OPTIONS)
        finally:
            numba.config.CACHE_DIR = usual
    return dispatcher
