"""Random streams that depend on identity alone, in BrainlessLab's `philox-host-v1` scheme."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SCHEME = "philox-host-v1"
FEW = 10  # streams, below which it is quicker to make a generator for each
_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Seeds(NamedTuple):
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
        """The `generator` for each of many keys. Each is good only until the next is taken."""
        if len(many) < FEW:
            yield from (self.generator(stream, keys) for keys in many)
        else:
            yield from reseeded([self._digest(stream, keys) for keys in many])


def generator(seed: int) -> np.random.Generator:
    return np.random.Generator(np.random.Philox(seed))


def reseeded(seeds: Sequence[bytes]) -> Iterator[np.random.Generator]:
    """One generator, put at the start of each 32-byte seed's stream in turn.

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
    return np.array([[first * factor**power % 2**32] for power in range(count)], np.uint32)


_MIXING, _OUTPUT = _powers(0x43B0D7E5, 0x931E8875, 33), _powers(0x8B51F9DD, 0x58F38DED, 5)


def _hashed(words: NDArray[np.uint32], constants: NDArray[np.uint32]) -> NDArray[np.uint32]:
    product = (words ^ constants[:-1]) * constants[1:]
    return np.asarray(product ^ product >> 16, np.uint32)


def _keys(words: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """Philox's key for each column of [word, seed], as NumPy's `SeedSequence` derives it."""
    pool, used = _hashed(words[:4], _MIXING[:5]), 4
    for source in range(len(words)):
        others = [place for place in range(4) if place != source]
        added = _hashed((pool if source < 4 else words)[source], _MIXING[used : used + len(others) + 1])
        mixed = 0xCA01F9DD * pool[others] - 0x4973F715 * added
        pool[others], used = mixed ^ mixed >> 16, used + len(others)
    return np.ascontiguousarray(_hashed(pool, _OUTPUT).T, "<u4").view("<u8")
