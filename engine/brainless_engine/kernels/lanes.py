"""Lanes: several trials that share a wiring advance together, one in each element of a SIMD vector.

State is held as [row, lane]. A model loads a row as `Lanes`, does ordinary arithmetic on it, and stores it.
No operation mixes lanes, so a trial's numbers do not depend on its neighbours or on the width.
State in float32 loads as `Singles`, which have the same arithmetic; a large network puts its cells in their lanes.

The NumPy bodies here say what each operation means. `vectors.py` gives numba their vector forms.
It is imported only to compile, so that reading a declaration stays quick.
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
PARTS: list[Callable[..., Any]] = []


def compiled(function: Function) -> Function:
    """Mark a function that kernels call. It may not allocate, and it still works as plain Python."""
    PARTS.append(function)
    return function


def aligned(rows: int, kind: type[Real], width: int = WIDTH) -> NDArray[Real]:
    """Zeroed [row, lane] state, placed so that no row straddles a cache line."""
    room = np.zeros(rows * width + 16, kind)
    skip = -room.ctypes.data % 64 // room.itemsize
    return room[skip : skip + rows * width].reshape(rows, width)


def allocate(rows: int, width: int = WIDTH) -> Floats:
    return aligned(rows, np.float64, width)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """The same array, to be read only."""
    view = array.view()
    view.flags.writeable = False
    return view


def narrowed(state: State, width: int) -> State:
    """Tell the compiler that this state, or all in this named tuple, has that many lanes. `width` is a constant."""
    return state


def zero(like: Floats | None = None) -> Lanes:
    """In as many lanes as that state has."""
    return np.zeros(WIDTH if like is None else like.shape[1])


def singles(value: Any) -> Singles:
    """That value in every lane."""
    return np.full(WIDTH, value, np.float32)


def load(state: NDArray[Real], row: Any) -> NDArray[Real]:
    return np.array(state[row])


def store(state: NDArray[Real], row: Any, value: NDArray[np.floating[Any]]) -> None:
    state[row] = value


def load_at(flat: Floats, start: Any) -> Lanes:
    """From any place in a flat array, for rows whose length is no multiple of the width."""
    return np.array(flat[start : start + WIDTH])


def store_at(flat: Floats, start: Any, value: Lanes) -> None:
    flat[start : start + WIDTH] = value


def where(mask: Mask, then: NDArray[Real] | float, otherwise: NDArray[Real] | float) -> NDArray[Any]:
    return np.where(mask, then, otherwise)


def bits(mask: Mask) -> int:
    """A byte with the first lane in its lowest bit."""
    return int(np.packbits(mask, bitorder="little")[0])


def lowest(word: Any) -> int:
    """The place of the lowest bit that is set."""
    return (int(word) & -int(word)).bit_length() - 1


def some(mask: Mask) -> bool:
    return bool(mask.any())


def gated_add(total: Lanes, amount: Lanes | float, gate: Lanes) -> Lanes:
    """total + amount * gate, for a gate of 0 or 1. The product is exact, so fusing the two changes no bit."""
    return total + amount * gate


@compiled
def lit_rows(state: Floats, rows: Indices) -> int:
    """List in `rows` those that are not 0 in some lane, and count them. The others would add 0 to every sum."""
    count = 0
    for first in range(0, len(state), 64):
        # As bits, since a branch would be mispredicted, and a store whose address waits on a comparison is slow too.
        word = np.uint64(0)
        for row in range(min(len(state), first + 64) - 1, first - 1, -1):
            word = word + word + np.uint64(some(load(state, row) != 0.0))
        while word:
            rows[np.uint64(count)] = first + lowest(word)
            word &= word - np.uint64(1)
            count += 1
    return count
