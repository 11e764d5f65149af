"""Gives numba the operations of `records.py`."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, Signature, infer_global
from numba.extending import lower_builtin, type_callable

from brainless_engine.kernels import records
from brainless_engine.kernels.instructions import available
from brainless_engine.kernels.vector_types import I32, I64

_DOUBLE = ir.DoubleType()


def _fields(context: Any, builder: Any, held_type: Any, held: Any, lane: Any, record: Any) -> list[tuple[Any, Any]]:
    """Pair the address of each field in a lane with its address in a record."""
    data = context.make_array(held_type)(context, builder, held).data
    fields, lanes = builder.bitcast(record, _DOUBLE.as_pointer()), held_type.tiling.lanes
    return [
        (builder.gep(data, [builder.add(lane, I64(field * lanes))], True), builder.gep(fields, [I64(field)]))
        for field in range(record.type.pointee.count // 8)
    ]


def _load_record(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.return_type
    room = cgutils.alloca_once(builder, ir.ArrayType(_DOUBLE, kind.size // 8))
    record = builder.bitcast(room, context.get_value_type(kind))
    for in_lane, in_record in _fields(context, builder, signature.args[0], values[0], values[1], record):
        builder.store(builder.load(in_lane), in_record)
    return record


def _store_record(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    for in_lane, in_record in _fields(context, builder, signature.args[0], *values):
        builder.store(builder.load(in_record), in_lane)
    return context.get_dummy_value()


class _Distinct(ir.MDValue):  # type: ignore[misc]
    """A metadata node that LLVM does not merge with equal ones. llvmlite has no way to ask for one."""

    def __init__(self, module: Any) -> None:
        super().__init__(module, [], str(len(module.metadata)))

    def descr(self, text: list[str]) -> None:
        text.append("distinct ")
        super().descr(text)


def _each_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Emit a loop over the lanes, and tell LLVM that its turns are independent and should fill a register at a time."""
    (function, lanes, *kinds), module = signature.args, builder.module
    called = function.get_call_type(context.typing_context, (types.intp, *kinds), {})
    accesses, hints, width = _Distinct(module), _Distinct(module), 8 if available().masks else 4
    hints.operands = (
        hints,
        module.add_metadata(["llvm.loop.parallel_accesses", accesses]),
        module.add_metadata(["llvm.loop.unroll.disable"]),
        module.add_metadata(["llvm.loop.vectorize.enable", cgutils.true_bit]),
        module.add_metadata(["llvm.loop.vectorize.width", I32(width)]),
    )
    with cgutils.for_range(builder, I64(lanes.literal_value)) as loop:
        body = builder.block
        context.get_function(function, called)(builder, [loop.index, *values[2:]])
        for instruction in body.instructions:
            if isinstance(instruction, ir.CallInstr):
                instruction.set_metadata("llvm.access.group", accesses)  # inlining hands it on to the callee's accesses
        last = builder.block
    last.terminator.set_metadata("llvm.loop", hints)
    return context.get_dummy_value()


@infer_global(records.each_lane)
class _EachLane(AbstractTemplate):  # type: ignore[misc]
    prefer_literal = True

    def generic(self, kinds: Any, keywords: Any) -> Any:
        self.context.resolve_function_type(kinds[0], (types.intp, *kinds[2:]), {})
        return Signature(types.none, kinds, None)


type_callable(records.load_record)(lambda context: lambda held, lane, like: like.dtype)
type_callable(records.store_record)(lambda context: lambda held, lane, record: types.none)
type_callable(records.multiply_add)(lambda context: lambda first, second, third: types.float64)
lower_builtin(records.load_record, types.Array, types.intp, types.Array)(_load_record)
lower_builtin(records.store_record, types.Array, types.intp, types.Record)(_store_record)
lower_builtin(records.each_lane, types.VarArg(types.Any))(_each_lane)
lower_builtin(records.multiply_add, *[types.float64] * 3)(
    lambda context, builder, signature, values: builder.fma(*values)
)
