"""The cache never serves stale work, and only ever costs time."""

import re

import pytest

from brainless_engine import cache, environment

SYSTEMS = {"closed_loop", "lens", "pdne", "ping"}


@pytest.mark.parametrize(
    ("file", "owners"),
    [
        ("systems/base.py", set()),
        ("analysis/results.py", set()),
        ("plugins/models.py", {cache.PLUGINS}),
        ("systems/ping/forward.py", {"ping", cache.PLUGINS}),
        ("systems/closed_loop/tasks/pong.py", {"closed_loop", cache.PLUGINS}),
        ("systems/vectors.py", {*SYSTEMS, cache.PLUGINS}),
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
