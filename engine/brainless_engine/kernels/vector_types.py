"""The numba types of tiles and of tiled arrays, and the way that `vectors.py` defines an operation on them."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AbstractTemplate, Signature, infer_global
from numba.extending import lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

from brainless_engine.kernels import lanes, tiles
from brainless_engine.kernels.tiles import Layout

PLAIN = Layout(lanes.WIDTH, lanes.WIDTH)  # the layout of an array that has not been tiled
I32, I64 = ir.IntType(32), ir.IntType(64)
_ELEMENTS = {types.float64: ir.DoubleType(), types.float32: ir.FloatType(), types.boolean: ir.IntType(1)}


class Tile(types.Type):  # type: ignore[misc]
    """A tile of numbers or of booleans. It is an array of LLVM vectors, which LLVM keeps in registers."""

    def __init__(self, element: Any, tiling: Layout) -> None:
        self.element, self.tiling = element, tiling
        self.vector = ir.VectorType(_ELEMENTS[element], tiling.width)
        super().__init__(f"{element} in {tiling}")


class Tiled(types.Array):  # type: ignore[misc]
    """An array whose layout is known to the compiler."""

    def __init__(self, plain: Any, tiling: Layout) -> None:
        self.plain, self.tiling = plain, tiling
        super().__init__(plain.dtype, plain.ndim, plain.layout, not plain.mutable, f"{plain} in {tiling}")

    @property
    def key(self) -> Any:
        return self.plain, self.tiling

    def copy(self, *changes: Any, **named: Any) -> Any:
        """numba finds the type of a slice by this method."""
        return _tiled(self.plain.copy(*changes, **named), self.tiling)


class _Whole(types.NamedTuple):  # type: ignore[misc]
    """A named tuple that is passed to a function as one value."""


@register_model(_Whole)
class _WholeModel(models.TupleModel):  # type: ignore[misc]
    """numba would pass each of a network's hundreds of numbers by itself, which is slow to compile."""

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


register_model(Tile)(lambda manager, kind: models.PrimitiveModel(manager, kind, _llvm_type(kind)))
register_model(Tiled)(models.ArrayModel)


def _llvm_type(kind: Tile) -> Any:
    """Return the LLVM type of a tile."""
    return ir.ArrayType(kind.vector, kind.tiling.vectors)


def _throughout(kind: Any, change: Callable[[Any], Any]) -> Any:
    """Change a type, or each of those in a tuple's."""
    if isinstance(kind, types.BaseTuple):
        parts = [_throughout(each, change) for each in kind]
        if isinstance(kind, types.NamedTuple):
            return _Whole(parts, kind.instance_class)
        return types.BaseTuple.from_types(parts, getattr(kind, "instance_class", None))
    return change(kind)


def _tiled(kind: Any, tiling: Layout) -> Any:
    """Give the layout to a type, if it is that of a contiguous array of reals or bits."""
    fits = isinstance(kind, types.Array) and kind.layout == "C" and kind.dtype in (*types.real_domain, types.int64)
    return Tiled(kind, tiling) if fits else kind


def _widened(kind: Any) -> Any:
    return Tiled(kind.plain, kind.tiling.wide) if isinstance(kind, Tiled) else kind


@infer_global(tiles.tiled)
class _Tiling(AbstractTemplate):  # type: ignore[misc]
    prefer_literal = True

    def generic(self, kinds: Any, keywords: Any) -> Any:
        tiling = Layout(*json.loads(kinds[1].literal_value))
        return Signature(_throughout(kinds[0], lambda kind: _tiled(kind, tiling)), kinds, None)


def _retyped(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Compile a call that returns its first argument unchanged, under another numba type."""
    return impl_ret_borrowed(context, builder, signature.return_type, values[0])


def _flattened(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    state = context.make_array(signature.args[0])(context, builder, values[0])
    flat = context.make_array(signature.return_type)(context, builder)
    populate_array(flat, state.data, [state.nitems], [state.itemsize], state.itemsize, None)
    return flat._getvalue()


def _column(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    state = context.make_array(signature.args[0])(context, builder, values[0])
    column, kind = context.make_array(signature.return_type)(context, builder), signature.args[0]
    rows, stride = builder.extract_value(state.shape, 0), I64(kind.tiling.lanes * kind.dtype.bitwidth // 8)
    populate_array(column, builder.gep(state.data, [values[1]]), [rows], [stride], state.itemsize, None)
    return column._getvalue()


def _tile_count(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    state = context.make_array(signature.args[0])(context, builder, values[0])
    rows, abreast = builder.extract_value(state.shape, 0), signature.args[0].tiling.abreast
    return builder.udiv(builder.add(rows, I64(abreast - 1)), I64(abreast))


lower_builtin(lanes.read_only, types.Array)(_retyped)
lower_builtin(tiles.tiled, types.Any, types.StringLiteral)(_retyped)
lower_builtin(tiles.widened, types.Any)(_retyped)
lower_builtin(tiles.column, Tiled, types.intp)(_column)
lower_builtin(tiles.flattened, types.Array)(_flattened)
lower_builtin(tiles.tile_count, Tiled)(_tile_count)
type_callable(lanes.read_only)(lambda context: lambda array: array.copy(readonly=True))
type_callable(tiles.widened)(lambda context: lambda state: _throughout(state, _widened))
type_callable(tiles.column)(lambda context: lambda state, lane: types.Array(state.dtype, 1, "A"))
type_callable(tiles.flattened)(lambda context: lambda state: types.Array(state.dtype, 1, "C"))
type_callable(tiles.tile_count)(lambda context: lambda state: types.intp)


class Site(NamedTuple):
    """Where an operation's code goes: one vector of a tile."""

    builder: Any
    tile: Tile
    number: int  # of the vector in its tile

    def splat(self, value: Any, width: int = 0) -> Any:
        """Put a number in every element of a vector."""
        width = width or self.tile.tiling.width
        first = self.builder.insert_element(ir.VectorType(value.type, width)(None), value, I32(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(I32, width)(None))

    def place(self, tile: Any) -> Any:
        """Count the vectors that come before this one, in an array of tiles."""
        return self.builder.add(self.builder.mul(tile, I64(self.tile.tiling.vectors)), I64(self.number))

    def address(self, data: Any, kind: Any, place: Any) -> Any:
        """Point to an item of an array's data, taken as an array of `kind`."""
        return self.builder.gep(self.builder.bitcast(data, kind.as_pointer()), [place])

    def read(self, data: Any, kind: Any, place: Any) -> Any:
        return self.builder.load(self.address(data, kind, place), align=1)

    def call(self, name: str, *values: Any) -> Any:
        """Call an LLVM intrinsic, whose result is of its first argument's type."""
        kind = ir.FunctionType(values[0].type, [each.type for each in values])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), values)


# An operation's arguments are written as letters. v: a tile of numbers; m: a mask; n: a number; i: an integer;
# s: [row, lane] state; f: a flat array of numbers; b: an array of bits; x: an array of indices.
_CLASSES = {"v": Tile, "m": Tile, "n": types.Float, "i": types.Integer} | dict.fromkeys("sfbx", types.Array)


def _letter(kind: Any) -> str:
    """Return the letter, as listed above, for the numba type of an argument, or "?" if it has none."""
    if isinstance(kind, Tile):
        return "m" if kind.element == types.boolean else "v"
    if isinstance(kind, types.Array) and kind.layout == "C":
        if kind.dtype in types.real_domain:
            return {1: "f", 2: "s"}.get(kind.ndim, "?")
        return "b" if kind.dtype == types.int64 else "x"
    return "n" if isinstance(kind, types.Float) else "i" if isinstance(kind, types.Integer) else "?"


def _working_tile(kinds: Any, usual: Any, row: bool) -> Tile | None:
    """Return the type of tile that an operation works in, or None if its arguments' precisions or layouts differ.

    A plain number has no say, and takes the others' precision as in NumPy. With no other, the precision is `usual`.
    """
    elements = {getattr(kind, "element", None) or kind.dtype for kind in kinds if _letter(kind) in "vsf"} or {usual}
    tilings = {getattr(kind, "tiling", PLAIN) for kind in kinds if _letter(kind) in "vmsfb"} or {PLAIN}
    if row:
        tilings = {Layout(each.lanes, each.lanes) for each in tilings}
    return Tile(*elements, *tilings) if len(elements) == len(tilings) == 1 else None


_EMITTERS: dict[Any, dict[str, tuple[Any, ...]]] = {}


def define(
    function: Any, forms: str, result: Any, emit: Callable[..., Any], row: bool = False, usual: Any = types.float64
) -> None:
    """Make `function` compile to `emit(site, *arguments)` for each vector of a tile, for these forms of its arguments.

    `result` is "v", "m" or a numba type. Numbers reach `emit` in every element of a vector, and arrays as pointers to
    their data. With `row`, the operation works on a single row in place of a tile.
    """

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, kinds: Any, keywords: Any) -> Any:
            if "".join(map(_letter, kinds)) in forms.split(" ") and (tile := _working_tile(kinds, usual, row)):
                return Signature({"v": tile, "m": Tile(types.boolean, tile.tiling)}.get(result, result), kinds, None)
            return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        emit, row, usual = _EMITTERS[function]["".join(map(_letter, signature.args))]
        tile, made = _working_tile(signature.args, usual, row), []
        assert tile
        scalar = not isinstance(signature.return_type, Tile | types.NoneType)
        for number in range(1 if scalar else tile.tiling.vectors):
            site = Site(builder, tile, number)
            made.append(
                emit(site, *(_argument(context, site, *each) for each in zip(signature.args, values, strict=True)))
            )
        if isinstance(signature.return_type, Tile):
            return cgutils.pack_array(builder, made)
        return made[0] if scalar else context.get_dummy_value()

    infer_global(function)(Typing)
    known = _EMITTERS.setdefault(function, {})
    for form in forms.split(" "):
        classes = [_CLASSES[letter] for letter in form]
        # Several forms can have the same classes of argument, and numba takes only one lowering for those.
        if all(classes != [_CLASSES[letter] for letter in other] for other in known):
            lower_builtin(function, *classes)(lower)
        known[form] = emit, row, usual


def _argument(context: Any, site: Site, kind: Any, value: Any) -> Any:
    """Convert an argument to what an emitter takes: one vector of a tile, an integer, or an array's data pointer."""
    match _letter(kind):
        case "v" | "m":
            return site.builder.extract_value(value, site.number)
        case "n":
            return site.splat(context.cast(site.builder, value, kind, site.tile.element))
        case "i":
            return context.cast(site.builder, value, kind, types.intp)
    return context.make_array(kind)(context, site.builder, value).data
