"""Tiles: how a network's state is laid out in SIMD vectors, so that one source serves many trials or a single one.

State is held as [row, lane], with a row for each node or synapse and a lane for each trial. A tile is a few
neighbouring rows in all their lanes, and `lanes.load` and `lanes.store` move a tile at a time. There are two layouts:

- Across trials, a vector holds one row of eight trials (sixteen in float32), and a tile is two or four such vectors.
  Their sums do not wait on each other, which keeps the adders busy.
- Across nodes, there is a single trial, and a vector holds eight rows of it (sixteen in float32).

No operation mixes rows or lanes, so the layout changes no number. The operations at the end of this file exist only
in compiled code, where `vectors.py` defines them.
"""

import json
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from brainless_engine.kernels.lanes import Indices, State, aligned

VECTOR_BYTES = 64  # one AVX-512 register, or two of AVX2
WIDE = 4  # vectors in a wide tile
Reals = NDArray[Any]  # in the layout's precision
Bits = NDArray[np.int64]  # [row × lane] as bits, lowest first. Loading a tile of them gives a mask
CHOICES: list[tuple[Callable[..., Any], dict[str, Callable[..., Any]]]] = []


class Layout(NamedTuple):
    """The shape of a tile: how many trials and how many vectors it holds, and in which precision."""

    lanes: int  # trials side by side: 1, or as many as `width`
    width: int  # numbers in a vector
    vectors: int = 1  # in a tile
    graded: bool = False  # whether a node's activity is a number from 0 to 1, in place of a bit

    @classmethod
    @cache
    def of(cls, dtype: DTypeLike, across_trials: bool, graded: bool = False) -> Self:
        """Lay out tiles of as many vectors as this machine has registers for."""
        from brainless_engine.kernels.instructions import available  # it imports numba, which is slow

        width, vectors = VECTOR_BYTES // np.dtype(dtype).itemsize, 4 if available().masks else 2
        return cls(width, width, vectors, graded) if across_trials else cls(1, width, vectors // 2, graded)

    @property
    def real(self) -> type[np.floating[Any]]:
        return np.float64 if self.width == 8 else np.float32

    @property
    def abreast(self) -> int:
        """The number of rows in a tile."""
        return self.vectors * self.width // self.lanes

    @property
    def wide(self) -> Self:
        """The layout for a loop that only adds, which across trials needs larger tiles to keep the adders busy."""
        return self if self.lanes == 1 else self._replace(vectors=WIDE)

    @property
    def text(self) -> str:
        """The layout in the form that `tiled` takes."""
        return json.dumps(self)

    def padded(self, rows: int) -> int:
        """Round a number of rows up to whole tiles."""
        return rows + -rows % self.abreast

    def allocate(self, *rows: int) -> list[Reals]:
        """Allocate zeroed [row, lane] state for each of these numbers of rows, padded to whole tiles.

        Each part has room after it to complete a wide tile, so that it can be `widened`.
        """
        abreast, wide = self.abreast, self.wide.abreast
        *firsts, end = accumulate((count + -count % wide for count in rows), initial=0)
        room = aligned(end, self.real, self.lanes)
        return [room[first : first + count + -count % abreast] for first, count in zip(firsts, rows, strict=True)]


def by_layout(**functions: Callable[..., Any]) -> Callable[..., Any]:
    """Make a compiled function that is one of these, by the layout of its first argument.

    They are named `across_trials` and `across_nodes`, and `graded` if such activity needs code of its own in either.
    """

    def chosen(*arguments: Any) -> Any:
        raise NotImplementedError("only compiled code knows the layout")

    CHOICES.append((chosen, functions))
    return chosen


def tiled(state: State, layout: str) -> State:
    """Tell the compiler the layout of an array, or of all those in a tuple. `layout` is a constant `Layout.text`."""
    return state


def widened(state: State) -> State:
    """Have an array that is tiled, or all those in a tuple, read and written in tiles of `Layout.wide`."""
    return state


def column(state: Reals, lane: int) -> Reals:
    """Return `state[:, lane]`, with a stride that the compiler knows."""
    return state[:, lane]


def flattened(state: Reals) -> Reals:
    """Return the same numbers as a plain array of one dimension."""
    return state.reshape(-1)


def lane_count(state: Any) -> Any:
    """Return the number of lanes, as a constant."""


def tile_count(state: Reals) -> Any:
    """Return the number of tiles in some [row, lane] state."""


def load_row(state: Reals | Bits, row: Any) -> Any:
    """Load the lanes of a single row. An array of one dimension has one number for all the lanes, as in `load`."""


def load_row_at(flat: Reals, start: Any) -> Any:
    """Load the lanes of a single row from that place in a flat array."""


def store_row(state: Reals, row: Any, value: Any) -> None:
    """Store the lanes of a single row."""


def zero_row(like: Reals) -> Any:
    """Return zeros for the lanes of a single row."""


def spread(state: Reals | Bits, row: Any) -> Any:
    """Load one row into every row of a tile. A row of bits must be set in some lane."""


def gather(state: Reals | Bits, rows: Indices, tile: Any) -> Any:
    """Load a tile whose rows are listed in that tile of `rows`. This needs a layout across trials."""


def scatter(state: Reals, rows: Indices, tile: Any, value: Any) -> None:
    """Store a tile whose rows are listed in that tile of `rows`. This needs a layout across trials."""


def scatter_add(state: Reals, rows: Indices, tile: Any, value: Any) -> None:
    """Add a tile to the rows that `scatter` would store it in, one after another, so that a row may be listed twice."""


def any_lane(bits: Bits, word: Any) -> Any:
    """Return a bit for each of the 64 rows from row 64 × `word`, which is set if the row's is in any lane."""


def shuffled_bits(bits: Bits, size: Any, places: NDArray[np.uint8], masks: NDArray[np.uint8], word: Any) -> Any:
    """Return 64 bits from among the first `size` bytes of `bits`, by the processor's byte shuffle.

    Bit k is the one that masks[64 × word + k] marks, in the byte at places[64 × word + k].
    """


def low_half(value: Any) -> Any:
    """Return the first eight of a vector's sixteen float32 numbers, as plain lanes."""


def high_half(value: Any) -> Any:
    """Return the last eight of a vector's sixteen float32 numbers, as plain lanes."""


def popcount(word: Any) -> Any:
    """Count the bits that are set."""
