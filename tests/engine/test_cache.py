"""The cache never serves stale work, and only ever costs time."""

import errno
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainless_engine import cache, environment, kernels
from brainless_engine.analysis.replay import replay
from brainless_engine.analysis.verify import verify
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import work
from brainless_engine.systems.lens import cable
from tests.support import finished

SYSTEMS = {"closed_loop", "lens", "pdne", "ping"}


@pytest.mark.parametrize(
    ("file", "owners"),
    [
        ("systems/base.py", set()),
        ("analysis/results.py", set()),
        ("plugins/models.py", {cache.PLUGINS}),
        ("systems/ping/forward.py", {"ping", cache.PLUGINS}),
        ("systems/closed_loop/tasks/pong.py", {"closed_loop", cache.PLUGINS}),
        ("kernels/vectors.py", {*SYSTEMS, cache.PLUGINS}),
        ("kernels/synapses.py", {*SYSTEMS, cache.PLUGINS}),
        ("systems/seeds.py", {*SYSTEMS, cache.PLUGINS}),
    ],
)
def test_an_edit_moves_only_what_depends_on_it(file, owners):
    assert {each for each in (*SYSTEMS, cache.PLUGINS) if f"brainless_engine/{file}" in cache.sources(each)} == owners


def test_no_system_computes_with_source_that_its_key_leaves_out():
    for system in SYSTEMS:
        for text in cache.sources(system).values():
            assert set(re.findall(r"brainless_engine\.systems\.(\w+)", text.decode())) & SYSTEMS <= {system}
    for name in cache.DESCRIPTIVE:
        assert not re.search(rb"import.*\blanes|lanes import", environment.source()[f"brainless_engine/systems/{name}"])


@given(st.binary(max_size=60), st.integers(0, 100), st.integers(0, 100), st.binary(max_size=8))
def test_a_file_is_read_only_if_every_byte_is_as_written(tmp_path_factory, data, start, length, other):
    cache.write(path := tmp_path_factory.getbasetemp() / "entry", data)
    whole = path.read_bytes()
    path.write_bytes(changed := whole[:start] + other + whole[start + length :])
    assert cache.read(path) == (data if changed == whole else None)


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def zeroed(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(min(4096, path.stat().st_size // 4)))


def emptied(path):
    path.write_bytes(b"")


def replaced_by_another(path):
    cache.write(other := path.with_name("other"), b"sound, but not this")
    other.replace(path)


def made_a_folder(path):
    path.unlink()
    path.mkdir()


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("BRAINLESS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def files(home):
    return [path for path in home.rglob("*") if path.is_file()]


def triple(number):
    return 3 * number


def compiles():
    """Whether a new process would have to compile a kernel. It works either way."""
    kernel = kernels.kernel(triple, "triple")
    assert kernel(14) == 42
    return not kernel.stats.cache_hits


def calibration():
    cell, preparation = next(iter(PlanFile.open("smoke").plan().all_preparations.values()))
    return work.prepare(cell, preparation, {}, 1)


@pytest.mark.parametrize("harm", [cut_short, zeroed, emptied, replaced_by_another, made_a_folder])
def test_a_damaged_kernel_is_compiled_again_and_replaced(home, harm):
    assert [compiles(), compiles()] == [True, False]
    harm(*files(home))
    assert [compiles(), compiles()] == [True, harm is made_a_folder]


@pytest.mark.parametrize("harm", [cut_short, zeroed, replaced_by_another])
def test_a_damaged_calibration_is_made_again(harm, tmp_path, monkeypatch):
    expected = calibration()  # with the kernel from the usual cache
    monkeypatch.setenv("BRAINLESS_CACHE", str(tmp_path))
    assert calibration() == expected
    harm(*tmp_path.glob("*/calibrations/*"))
    assert calibration() == expected


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT, errno.EROFS])
@pytest.mark.parametrize("call", ["mkdir", "fsync"])
def test_a_cache_that_takes_no_writes_stops_nothing_and_is_left_clean(tmp_path, monkeypatch, call, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    expected = calibration()
    monkeypatch.setenv("BRAINLESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(os, call, refuse)
    assert (compiles(), calibration()) == (True, expected)
    assert files(tmp_path / "cache") == []


def test_kernels_that_differ_in_their_types_or_closures_are_kept_apart(home):
    def scaler(factor):
        return kernels.kernel(lambda number: factor * number, "scaler")

    assert [scaler(2)(1), scaler(3)(1), scaler(2)(0.25), scaler(2)(1)] == [2, 3, 0.5, 2]
    assert len(files(home)) == 3


SCALERS = """
import sys
from brainless_engine import kernels
from brainless_engine.kernels import lanes
def scaler(factor):
    scale = lanes.compiled(lambda number: factor * number)
    return kernels.kernel(lambda number: scale(number), "scaler")
kernels = [scaler(int(factor)) for factor in sys.argv[1:]]
print(*[kernel(1) for kernel in kernels * 2], sum(len(kernel.stats.cache_hits) for kernel in kernels))
"""


def test_closures_that_different_processes_compiled_are_kept_apart_in_one(home):
    def results_and_hits(*factors):
        return subprocess.check_output([sys.executable, "-c", SCALERS, *factors], text=True).strip()

    assert [results_and_hits("2"), results_and_hits("3")] == ["2 2 0", "3 3 0"]
    assert results_and_hits("2", "3") == "2 3 2 3 2"


def test_a_run_a_replay_and_a_check_each_outlast_a_damaged_cache(home, runs):
    def damage():
        cable._compiled.cache_clear()
        assert files(home)
        for path in files(home):
            zeroed(path)

    cable._compiled.cache_clear()  # or a kernel that an earlier test loaded would never reach this cache
    first = finished("lens", runs, "blocks=2")
    damage()
    assert replay(first, first.plan().cells[0], 0, 0).matches
    damage()
    second = finished("lens", runs, "blocks=2")
    damage()
    assert [check.faults for check in verify(second, None, 1) if check.faults] == []
