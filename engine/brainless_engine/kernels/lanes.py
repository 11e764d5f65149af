"""Lanes: the elements of a SIMD vector, and the operations that kernels are written in.

State is held as [row, lane]. A kernel loads a row as `Lanes`, does ordinary arithmetic on it, and stores it. No
operation mixes lanes, so a lane's numbers do not depend on its neighbours. State in float32 loads as `Singles`, which
have the same arithmetic. Where state has been tiled (see `tiles.py`), the same operations take a tile for a row.

The NumPy bodies here say what each operation means. `vectors.py` gives numba their vector forms, and is imported only
when something is compiled, so that reading a plan does not wait for numba.
"""

from collections.abc import Callable
from ctypes import addressof, c_char
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

WIDTH = 8  # one AVX-512 register or two of AVX2

Floats = NDArray[np.float64]
Indices = NDArray[np.uint32]  # unsigned, so that compiled code does not test for negative indices
Lanes = NDArray[np.float64]
Singles = NDArray[np.float32]
Mask = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])
Real = TypeVar("Real", bound=np.floating[Any])
State = TypeVar("State")
MARKED: list[Callable[..., Any]] = []  # the functions marked `compiled` that numba has not yet been told of


def compiled(function: Function) -> Function:
    """Mark a function that kernels call. It may not allocate."""
    MARKED.append(function)
    return function


def aligned(rows: int, kind: type[Real], width: int = WIDTH) -> NDArray[Real]:
    """Allocate zeroed [row, lane] state of that type, placed so that no row straddles a cache line."""
    room = np.zeros(rows * width + 16, kind)
    skip = -addressof(c_char.from_buffer(room.data)) % 64 // room.itemsize  # `room.ctypes` is slow to make
    return room[skip : skip + rows * width].reshape(rows, width)


def allocate(rows: int, width: int = WIDTH) -> Floats:
    """Allocate zeroed [row, lane] state in float64."""
    return aligned(rows, np.float64, width)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a view of an array that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def zero(like: NDArray[Any] | None = None) -> Lanes:
    """Return 0 in each lane, for as many lanes as the state `like` has."""
    return np.zeros(WIDTH if like is None else like.shape[1])


def filled(value: float) -> Lanes:
    """Return a value in every lane."""
    return np.full(WIDTH, value)


def singles(value: Any) -> Singles:
    """Return a value in every lane, as float32."""
    return np.full(WIDTH, value, np.float32)


def load(state: NDArray[Any], row: Any) -> NDArray[Any]:
    return np.array(state[row])


def store(state: NDArray[Any], row: Any, value: NDArray[Any]) -> None:
    state[row] = value


def load_at(flat: Floats, start: Any) -> Lanes:
    """Load lanes from any place in a flat array, for rows whose length is no multiple of the width."""
    return np.array(flat[start : start + WIDTH])


def store_at(flat: Floats, start: Any, value: Lanes) -> None:
    flat[start : start + WIDTH] = value


def where(mask: Mask, then: NDArray[Real] | float, otherwise: NDArray[Real] | float) -> NDArray[Any]:
    return np.where(mask, then, otherwise)


def bits(mask: Mask) -> int:
    """Pack a mask into a byte, with the first lane in its lowest bit."""
    return int(np.packbits(mask, bitorder="little")[0])


def lowest(word: Any) -> int:
    """Return the position of the lowest bit that is set in an integer."""
    return (int(word) & -int(word)).bit_length() - 1


def some(mask: Mask) -> bool:
    """Say whether a mask is true in any lane."""
    return bool(mask.any())


def _where_chosen(name: str) -> Callable[[Lanes, Mask], Lanes]:
    """Make the operation that calls a function of the maths library in the lanes of a mask, and keeps the others."""

    def operation(value: Lanes, mask: Mask) -> Lanes:
        return np.where(mask, getattr(np, name)(value), value)

    operation.__name__ = operation.__qualname__ = name
    return operation


MATHS = {name: _where_chosen(name) for name in ("exp", "log", "sqrt", "tanh", "sin", "cos")}
exp, log, sqrt, tanh, sin, cos = MATHS.values()  # numba looks a function up in its module


def gated_add(total: Lanes, amount: Lanes | float, gate: Lanes | Mask) -> Lanes:
    """Return total + amount * gate, for a mask or a gate of 0 or 1. The product is exact, so it can be fused."""
    return total + amount * gate
