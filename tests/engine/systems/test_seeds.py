"""The quick way to many streams, against NumPy's own seeding."""

from copy import deepcopy

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from brainless_engine.systems.seeds import seeded_together


@given(st.lists(st.binary(min_size=32, max_size=32), min_size=1, max_size=5))
@example([b"\xff" * 32, b"\x07" * 28 + bytes(4), bytes(32), bytes(31) + b"\x01"])
def test_generators_that_are_seeded_together_are_numpys_own(seeds):
    for seed, found in zip(seeds, list(seeded_together(seeds)), strict=True):
        expected = np.random.Generator(np.random.Philox(int.from_bytes(seed, "little")))
        assert found.integers(1000, size=3).tolist() == expected.integers(1000, size=3).tolist()
        assert found.random(5).tolist() == expected.random(5).tolist()
        assert deepcopy(found).bit_generator.seed_seq.entropy == expected.bit_generator.seed_seq.entropy
        for _ in range(2):  # a plug-in may spawn, and each child is another stream
            assert found.spawn(1)[0].random() == expected.spawn(1)[0].random()
