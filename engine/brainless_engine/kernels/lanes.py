"""Lanes: several trials that share a wiring advance together, one in each element of a SIMD vector.

State is held as [row, lane]. A model loads a row as `Lanes`, does ordinary arithmetic on it, and stores it.
No operation mixes lanes, so a trial's numbers do not depend on its neighbours or on the width.
State in float32 loads as `Singles`, which have the same arithmetic; a large network puts its cells in their lanes.

The NumPy bodies here say what each operation means. `vectors.py` gives numba their vector forms, and is imported only
when something is compiled, so that reading a plan does not wait for numba.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

WIDTH = 8  # one AVX-512 register or two of AVX2; a kernel can be `narrowed` to fewer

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
    """Mark a function that kernels call. It may not allocate, and it still works as plain Python."""
    MARKED.append(function)
    return function


def aligned(rows: int, kind: type[Real], width: int = WIDTH) -> NDArray[Real]:
    """Allocate zeroed [row, lane] state of that type, placed so that no row straddles a cache line."""
    room = np.zeros(rows * width + 16, kind)
    skip = -room.ctypes.data % 64 // room.itemsize
    return room[skip : skip + rows * width].reshape(rows, width)


def allocate(rows: int, width: int = WIDTH) -> Floats:
    """Allocate zeroed [row, lane] state in float64."""
    return aligned(rows, np.float64, width)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a view of an array that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def narrowed(state: State, width: int) -> State:
    """Tell the compiler that an array, or each one in a named tuple, has that many lanes. `width` is a constant."""
    return state


def zero(like: Floats | None = None) -> Lanes:
    """Return 0 in each lane, for as many lanes as the state `like` has."""
    return np.zeros(WIDTH if like is None else like.shape[1])


def singles(value: Any) -> Singles:
    """Return a value in every lane, as float32."""
    return np.full(WIDTH, value, np.float32)


def load(state: NDArray[Real], row: Any) -> NDArray[Real]:
    return np.array(state[row])


def store(state: NDArray[Real], row: Any, value: NDArray[np.floating[Any]]) -> None:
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


def gated_add(total: Lanes, amount: Lanes | float, gate: Lanes) -> Lanes:
    """Return total + amount * gate, for a gate of 0 or 1. The product is exact, so fusing them changes no bit."""
    return total + amount * gate


@compiled
def nonzero_rows(state: Floats, rows: Indices) -> int:
    """List in `rows` the rows of `state` that are not 0 in some lane, and return how many there are."""
    count = 0
    for first in range(0, len(state), 64):
        # The rows are first gathered as bits, since a branch would be mispredicted, and a store whose address waits on
        # a comparison is slow too.
        word = np.uint64(0)
        for row in range(min(len(state), first + 64) - 1, first - 1, -1):
            word = word + word + np.uint64(some(load(state, row) != 0.0))
        while word:
            rows[np.uint64(count)] = first + lowest(word)
            word &= word - np.uint64(1)
            count += 1
    return count
