"""The quick way to many streams, against NumPy's own seeding."""

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from brainless_engine.systems.seeds import reseeded


@given(st.lists(st.binary(min_size=32, max_size=32), min_size=1, max_size=5))
@example([b"\xff" * 32, b"\x07" * 28 + bytes(4), bytes(32), bytes(31) + b"\x01"])
def test_a_reseeded_generator_is_a_new_one(seeds):
    for seed, found in zip(seeds, reseeded(seeds), strict=True):
        expected = np.random.Generator(np.random.Philox(int.from_bytes(seed, "little")))
        # An odd number of 32-bit draws leaves half a word behind, which the next seed must not meet.
        assert found.integers(1000, size=3).tolist() == expected.integers(1000, size=3).tolist()
        assert found.random(5).tolist() == expected.random(5).tolist()
