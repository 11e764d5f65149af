"""Random streams that depend only on what they are drawn for, in BrainlessLab's `philox-host-v1` scheme."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence
from numpy.typing import NDArray

SCHEME = "philox-host-v1"
FEW = 10  # with fewer streams than this, it is quicker to seed each by itself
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
        """Yield the `generator` for each list of keys."""
        if len(many) < FEW:
            yield from (self.generator(stream, keys) for keys in many)
        else:
            yield from seeded_together([self._digest(stream, keys) for keys in many])


def generator(seed: Any) -> np.random.Generator:
    return np.random.Generator(np.random.Philox(seed))


def seeded_together(seeds: Sequence[bytes]) -> Iterator[np.random.Generator]:
    """Yield the `generator` of each 32-byte seed. NumPy's own hashing of one seed takes longer than a short trial."""
    words = np.frombuffer(b"".join(seeds), "<u4").reshape(-1, 8)
    for seed, key in zip(seeds, _keys(words.T), strict=True):
        number = int.from_bytes(seed, "little")
        # NumPy drops a seed's leading zeros, and so mixes fewer words.
        yield generator(_Hashed(number, key) if number >> 224 else number)


class _Hashed(ISpawnableSeedSequence):
    """Stands for a seed's `SeedSequence`, given the key that Philox would ask it for."""

    def __init__(self, seed: int, key: NDArray[np.uint64]) -> None:
        self._seed, self._key = seed, key

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return self._key if n_words == 2 and dtype is np.uint64 else self._sequence.generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> Any:
        return self._sequence.spawn(n_children)

    def __getattr__(self, name: str) -> Any:
        """Give a plug-in the rest of the sequence, such as its `entropy`."""
        if name.startswith("_"):  # as copying asks for, before there is a seed
            raise AttributeError(name)
        return getattr(self._sequence, name)

    @cached_property
    def _sequence(self) -> np.random.SeedSequence:
        return np.random.SeedSequence(self._seed)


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
