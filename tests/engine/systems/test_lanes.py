"""The width of a kernel, the banding of a matrix and the state of the cache change no number."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brainless_engine
from brainless_engine.kernels.row_groups import RowGroups, weighted_sums
from brainless_engine.systems.closed_loop import loop
from tests.engine.systems.direct import plan_of, rows


@given(st.integers(1, 13), st.integers(1, 13), st.floats(0, 1), st.integers(0, 2**32))
def test_bands_sum_each_row_in_column_order(height, length, density, seed):
    rng = np.random.default_rng(seed)
    mask, weights = rng.random((height, length)) < density, rng.normal(size=(height, length))
    values, sums = rng.normal(size=(length, 2)), np.full((height, 2), np.nan)
    weighted_sums(RowGroups.of(mask, weights), values, sums)
    np.testing.assert_array_equal(sums, np.cumsum((weights * mask)[..., None] * values, axis=1)[:, -1])


@pytest.mark.parametrize(("model", "trials", "more"), [("falandays", 1, {"membrane_noise": 0.1}), ("sorn", 3, {})])
def test_a_narrow_kernel_gives_the_same_bits(monkeypatch, model, trials, more):
    for condition in ({}, {"adapt_weights": False}, {"freeze_weights_at": 90, "shuffle_at": 50, "samples": 3} | more):
        plan, used = plan_of("tracking", [condition], model, ticks=200), []
        wide = rows(plan, range(2), trials)
        with monkeypatch.context() as patch:
            patch.setattr(loop, "WORTH_NARROWING", 0)
            usual = loop._kernel
            patch.setattr(loop, "_kernel", lambda *key, used=used, usual=usual: used.append(key[-1]) or usual(*key))
            narrow = rows(plan, range(2), trials)
        assert set(used) == {trials + 1}
        assert {name: np.array(each.tolist()).tobytes() for name, each in narrow.items()} == {
            name: np.array(each.tolist()).tobytes() for name, each in wide.items()
        }


KERNEL = """
from brainless_engine.systems.callee import value
def caller():
    return value()
"""
CALLEE = "from brainless_engine.kernels.lanes import compiled\n@compiled\ndef value():\n    return {}\n"
CALL = """
import pathlib, sys
from brainless_engine import environment
from brainless_engine import kernels
from brainless_engine.systems import caller
for text in sys.argv[1:]:  # an upgrade, after the old code was imported
    pathlib.Path(caller.__file__).with_name("callee.py").write_text(text)
print(kernels.kernel(caller.caller, "test")())
"""


def test_stale_code_is_never_served(tmp_path):
    package = Path(shutil.copytree(Path(brainless_engine.__file__).parent, tmp_path / "brainless_engine"))
    (package / "systems" / "caller.py").write_text(KERNEL)
    (package / "systems" / "callee.py").write_text(CALLEE.format(1))
    (tmp_path / "file").touch()

    def value(cache, *upgrade):
        changes = {
            "PYTHONPATH": str(tmp_path),
            "BRAINLESS_CACHE": str(tmp_path / cache),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        return int(subprocess.check_output([sys.executable, "-c", CALL, *upgrade], env=os.environ | changes))

    assert value("cache", CALLEE.format(2)) == 1
    assert value("cache") == 2
    assert value("file/cache") == 2
    assert {path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("kernels/test-*")} == {"cache"}
