"""Random streams that depend on identity alone, in BrainlessLab's `philox-host-v1` scheme."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SCHEME = "philox-host-v1"


class Seeds(NamedTuple):
    root: int
    partition: str

    def seed(self, stream: str, keys: Sequence[str | int]) -> int:
        typed = [["str" if isinstance(key, str) else "int", key] for key in keys]
        text = json.dumps([SCHEME, self.root, self.partition, stream, typed], separators=(",", ":"))
        return int.from_bytes(hashlib.sha256(text.encode()).digest(), "little")

    def generator(self, stream: str, keys: Sequence[str | int]) -> np.random.Generator:
        return generator(self.seed(stream, keys))


def generator(seed: int) -> np.random.Generator:
    return np.random.Generator(np.random.Philox(seed))
