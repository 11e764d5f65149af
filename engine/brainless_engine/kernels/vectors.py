"""Gives numba the operations of `lanes.py` and `tiles.py`, as LLVM vector instructions.

LLVM does not vectorise a loop over trials by itself. Given explicit vectors, it keeps them in registers and lowers
them to whatever the processor has: AVX-512, AVX2 or NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from brainless_engine.kernels import lanes, tiles
from brainless_engine.kernels.instructions import available
from brainless_engine.kernels.vector_types import I32, I64, PLAIN, Site, Tile, define

I8 = ir.IntType(8)


def _instruction(name: str, *first: str) -> Callable[..., Any]:
    return lambda site, *values: getattr(site.builder, name)(*first, *values)


def _intrinsic(name: str) -> Callable[..., Any]:
    def emit(site: Site, *values: Any) -> Any:
        vector = site.tile.vector
        return site.call(f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}", *values)

    return emit


_fused = _intrinsic("fmuladd")
_fenced = _intrinsic("arithmetic.fence")  # costs nothing, but hides from LLVM how a value was made


def _zero(site: Site, *ignored: Any) -> Any:
    """Give zeros behind a fence. LLVM would store known ones by calling memset, and miss a maximum with them."""
    return _fenced(site, site.tile.vector(None))


def _packed(site: Site, mask: Any) -> Any:
    return site.builder.bitcast(mask, ir.IntType(mask.type.count))


def _some(site: Site, mask: Any) -> Any:
    assert site.tile.tiling.vectors == 1, "`some` takes a row"
    return site.builder.icmp_unsigned("!=", _packed(site, mask), ir.IntType(mask.type.count)(0))


def _select(site: Site, mask: Any, then: Any, otherwise: Any) -> Any:
    """Choose by a mask, behind a fence. LLVM would merge such choices into slow masked stores and logic on masks."""
    return _fenced(site, site.builder.select(mask, then, otherwise))


def _half(first: int) -> Callable[..., Any]:
    places = ir.VectorType(I32, lanes.WIDTH)(list(range(first, first + lanes.WIDTH)))
    return lambda site, value: site.builder.shuffle_vector(value, value, places)


def _masked_add(site: Site, total: Any, amount: Any, mask: Any) -> Any:
    if available().masks:
        return _select(site, mask, site.builder.fadd(total, amount), total)
    return _fused(site, amount, _gates(site, mask), total)


def _masked(site: Site, amount: Any, mask: Any) -> Any:
    if available().masks:
        return _select(site, mask, amount, amount.type(None))
    return site.builder.fmul(amount, _gates(site, mask))


def _gates(site: Site, mask: Any) -> Any:
    """Look up a mask as numbers of 0 and 1, which is quickest on a processor that has no masked instructions."""
    builder, vector = site.builder, site.tile.vector
    name, eight = f"gates.{site.tile.element}", ir.VectorType(vector.element, 8)
    if name not in builder.module.globals:
        gates = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(site.tile.element.name)
        table = cgutils.global_constant(builder.module, name, cgutils.make_bytearray(gates.tobytes()), "linkonce_odr")
        table.align = 64
    octets, halves = builder.bitcast(mask, ir.VectorType(I8, vector.count // 8)), []
    for number in range(octets.type.count):
        place = builder.zext(builder.extract_element(octets, I32(number)), I64)
        halves.append(site.read(builder.module.globals[name], eight, place))
    return builder.shuffle_vector(halves[0], halves[-1], ir.VectorType(I32, vector.count)(list(range(vector.count))))


def _from_library(name: str) -> Callable[..., Any]:
    """Call the maths library's function for each lane of a mask in turn, which gives the bits that plain code gets."""

    def emit(site: Site, value: Any, mask: Any) -> Any:
        builder, result = site.builder, cgutils.alloca_once_value(site.builder, value)
        for lane in map(I32, range(value.type.count)):
            with builder.if_then(builder.extract_element(mask, lane)):
                number = site.call(name, builder.extract_element(value, lane))
                builder.store(builder.insert_element(builder.load(result), number, lane), result)
        return builder.load(result)

    return emit


_PAIRS = "vv vn nv"
for _name, _emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        define(_function, _PAIRS, "v", _instruction(_emit))
for _name, _sign in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    define(getattr(operator, _name), _PAIRS, "m", _instruction("fcmp_ordered", _sign))
define(operator.ne, _PAIRS, "m", _instruction("fcmp_unordered", "!="))
define(operator.and_, "mm", "m", _instruction("and_"))
define(operator.or_, "mm", "m", _instruction("or_"))
define(operator.invert, "m", "m", _instruction("not_"))
for _name, _function in lanes.MATHS.items():
    define(_function, "vm", "v", _from_library(_name))
define(abs, "v", "v", _intrinsic("fabs"))
define(lanes.where, "mvv mvn mnv mnn", "v", _select)
define(lanes.gated_add, "vvv vnv", "v", lambda site, total, *product: _fused(site, *product, total))
define(lanes.gated_add, "vvm vnm", "v", _masked_add)
define(operator.mul, "vm", "v", _masked)
define(lanes.zero, " s", "v", _zero)
define(tiles.zero_row, "s", "v", _zero, row=True)
define(lanes.filled, "n", "v", lambda site, value: value)
define(lanes.singles, "n", "v", lambda site, value: value, usual=types.float32)
define(lanes.some, "m", types.boolean, _some)
define(lanes.bits, "m", types.uint8, _packed)
define(lanes.lowest, "i", types.intp, lambda site, word: site.builder.cttz(word, ir.IntType(1)(0)))
define(tiles.low_half, "v", Tile(types.float32, PLAIN), _half(0))
define(tiles.high_half, "v", Tile(types.float32, PLAIN), _half(lanes.WIDTH))
define(tiles.popcount, "i", types.intp, _instruction("ctpop"))
define(tiles.lane_count, "s f b", types.intp, lambda site, state: I64(site.tile.tiling.lanes))


# Loads and stores. Each of these is given the place of a vector in its array.
def _read(site: Site, data: Any, place: Any) -> Any:
    return site.read(data, site.tile.vector, place)


def _read_number(site: Site, data: Any, place: Any) -> Any:
    return site.splat(site.read(data, site.tile.vector.element, place))


def _read_shared(site: Site, data: Any, place: Any) -> Any:
    """Read from an array that has one number for all the lanes of a row."""
    return (_read if site.tile.tiling.lanes == 1 else _read_number)(site, data, place)


def _read_bits(site: Site, data: Any, place: Any) -> Any:
    width = site.tile.tiling.width
    return site.builder.bitcast(site.read(data, ir.IntType(width), place), ir.VectorType(ir.IntType(1), width))


def _write(site: Site, data: Any, place: Any, value: Any) -> None:
    site.builder.store(value, site.address(data, value.type, place), align=1)


def _add_to(site: Site, data: Any, place: Any, value: Any) -> None:
    _write(site, data, place, site.builder.fadd(_read(site, data, place), value))


def _write_bits(site: Site, data: Any, place: Any, mask: Any) -> None:
    _write(site, data, place, _packed(site, mask))


def _in_tile(move: Callable[..., Any]) -> Callable[..., Any]:
    return lambda site, data, tile, *value: move(site, data, site.place(tile), *value)


def _in_listed_row(move: Callable[..., Any]) -> Callable[..., Any]:
    def emit(site: Site, data: Any, rows: Any, tile: Any, *value: Any) -> Any:
        assert site.tile.tiling.lanes > 1, "a vector that holds several rows cannot be gathered"
        row = site.read(rows, I32, site.place(tile))
        # No kernel changes such a list. Unless LLVM is told, it reads the list again after every store.
        row.set_metadata("invariant.load", site.builder.module.add_metadata([]))
        return move(site, data, site.builder.zext(row, I64), *value)

    return emit


def _at_any_number(move: Callable[..., Any]) -> Callable[..., Any]:
    return lambda site, flat, start, *value: move(site, site.builder.gep(flat, [start]), I64(0), *value)


def _spread(site: Site, data: Any, row: Any) -> Any:
    return (_read_number if site.tile.tiling.lanes == 1 else _read)(site, data, row)


def _spread_bits(site: Site, data: Any, row: Any) -> Any:
    return site.splat(cgutils.true_bit) if site.tile.tiling.lanes == 1 else _read_bits(site, data, row)


for _form, _result, _move in (("s", "v", _read), ("f", "v", _read_shared), ("b", "m", _read_bits)):
    define(lanes.load, f"{_form}i", _result, _in_tile(_move))
    define(tiles.load_row, f"{_form}i", _result, _move, row=True)
    define(tiles.gather, f"{_form}xi", _result, _in_listed_row(_move))
define(lanes.store, "siv", types.none, _in_tile(_write))
define(lanes.store, "bim", types.none, _in_tile(_write_bits))
define(tiles.store_row, "siv", types.none, _write, row=True)
define(tiles.scatter, "sxiv", types.none, _in_listed_row(_write))
define(tiles.scatter_add, "sxiv", types.none, _in_listed_row(_add_to))
define(tiles.spread, "si", "v", _spread)
define(tiles.spread, "bi", "m", _spread_bits)
define(lanes.load_at, "fi", "v", _at_any_number(_read))
define(tiles.load_row_at, "fi", "v", _at_any_number(_read), row=True)
define(lanes.store_at, "fiv", types.none, _at_any_number(_write))


def _any_lane(site: Site, data: Any, word: Any) -> Any:
    if site.tile.tiling.lanes == 1:
        return site.read(data, I64, word)
    rows = site.read(data, ir.VectorType(ir.IntType(site.tile.tiling.lanes), 64), word)
    return _packed(site, site.builder.icmp_unsigned("!=", rows, rows.type(None)))


def _shuffle(site: Site, data: Any, table: Any, places: Any) -> Any:
    """Pick bytes from one table of `data`, and give 0 for the places that lie in another table."""
    builder, size, count = site.builder, available().shuffle, places.type.count
    places = builder.xor(places, site.splat(builder.trunc(builder.mul(table, I64(size)), I8), count))
    values = site.read(data, ir.VectorType(I8, size), table)
    if size == 64:
        within = builder.icmp_unsigned("<", places, site.splat(I8(size), count))
        return builder.select(within, site.call("llvm.x86.avx512.permvar.qi.512", values, places), places.type(None))
    twice = builder.shuffle_vector(values, values, ir.VectorType(I32, count)(list(range(count))))
    # This shuffle gives 0 for a place whose top bit is set.
    return site.call(
        "llvm.x86.avx2.pshuf.b", twice, site.call("llvm.uadd.sat.v32i8", places, site.splat(I8(112), count))
    )


def _shuffled_bits(site: Site, data: Any, size: Any, places: Any, masks: Any, word: Any) -> Any:
    builder, table_size, picked = site.builder, available().shuffle, I64(0)
    if not table_size:
        return picked  # `Picks` never asks for a shuffle on such a processor
    octets = ir.VectorType(I8, max(32, table_size))
    tables = builder.udiv(builder.add(size, I64(table_size - 1)), I64(table_size))
    for first in range(0, 64, octets.count):
        place = builder.add(builder.mul(word, I64(64 // octets.count)), I64(first // octets.count))
        wanted = site.read(places, octets, place)
        found = cgutils.alloca_once_value(builder, _shuffle(site, data, I64(0), wanted))
        with cgutils.for_range(builder, tables, start=I64(1)) as loop:
            builder.store(builder.or_(builder.load(found), _shuffle(site, data, loop.index, wanted)), found)
        marked = builder.and_(builder.load(found), site.read(masks, octets, place))
        bits = builder.zext(_packed(site, builder.icmp_unsigned("!=", marked, octets(None))), I64)
        picked = builder.or_(picked, builder.shl(bits, I64(first)))
    return picked


define(tiles.any_lane, "bi", types.int64, _any_lane)
define(tiles.shuffled_bits, "bixxi", types.int64, _shuffled_bits)
