"""Random streams that depend only on what they are drawn for, in BrainlessLab's `philox-host-v1` scheme."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SCHEME = "philox-host-v1"
FEW = 10  # with fewer streams than this, making a generator for each is quicker than reseeding one
_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Seeds(NamedTuple):
    """A plan's root seed and partition. With a stream's name and keys, they determine its random numbers."""

    root: int
    partition: str

    def _digest(self, stream: str, keys: Sequence[str | int]) -> bytes:
        typed = [["str" if isinstance(key, str) else "int", key] for key in keys]
        return hashlib.sha256(_json([SCHEME, self.root, self.partition, stream, typed]).encode()).digest()

    def seed(self, stream: str, keys: Sequence[str | int]) -> int:
        return int.from_bytes(self._digest(stream, keys), "little")

    def generator(self, stream: str, keys: Sequence[str | int]) -> np.random.Generator:
        return generator(self.seed(stream, keys))

    def generators(self, stream: str, many: Sequence[Sequence[str | int]]) -> Iterator[np.random.Generator]:
        """Yield the `generator` for each list of keys. Each may be used only until the next is taken."""
        if len(many) < FEW:
            yield from (self.generator(stream, keys) for keys in many)
        else:
            yield from reseeded([self._digest(stream, keys) for keys in many])


def generator(seed: int) -> np.random.Generator:
    return np.random.Generator(np.random.Philox(seed))


def reseeded(seeds: Sequence[bytes]) -> Iterator[np.random.Generator]:
    """Yield one generator again and again, reset each time to the start of the next 32-byte seed's stream.

    Making a new one would take several times as long as a short trial does.
    """
    rng = generator(0)
    state: Any = rng.bit_generator.state
    words = np.frombuffer(b"".join(seeds), "<u4").reshape(-1, 8)
    for seed, key in zip(seeds, _keys(words.T), strict=True):
        state["state"]["key"] = key
        rng.bit_generator.state = state
        # NumPy drops a seed's leading zeros, and so mixes fewer words.
        yield rng if any(seed[-4:]) else generator(int.from_bytes(seed, "little"))


def _powers(first: int, factor: int, count: int) -> NDArray[np.uint32]:
    """Return `first` times each of the first `count` powers of `factor`, modulo 2**32, as a column."""
    return np.array([[first * factor**power % 2**32] for power in range(count)], np.uint32)


# The hash constants of NumPy's SeedSequence, for mixing words into its pool and for reading them out.
_MIXING, _OUTPUT = _powers(0x43B0D7E5, 0x931E8875, 33), _powers(0x8B51F9DD, 0x58F38DED, 5)


def _hashed(words: NDArray[np.uint32], constants: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Apply the hash of NumPy's `SeedSequence` to rows of words, each row with the next pair of constants."""
    product = (words ^ constants[:-1]) * constants[1:]
    return np.asarray(product ^ product >> 16, np.uint32)


def _keys(words: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """Derive Philox's key for each column of `words` [word, seed], as NumPy's `SeedSequence` does for one seed."""
    pool, used = _hashed(words[:4], _MIXING[:5]), 4
    for source in range(len(words)):
        others = [place for place in range(4) if place != source]
        added = _hashed((pool if source < 4 else words)[source], _MIXING[used : used + len(others) + 1])
        mixed = 0xCA01F9DD * pool[others] - 0x4973F715 * added
        pool[others], used = mixed ^ mixed >> 16, used + len(others)
    return np.ascontiguousarray(_hashed(pool, _OUTPUT).T, "<u4").view("<u8")
