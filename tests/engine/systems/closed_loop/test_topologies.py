"""Topologies and rewiring, against what networkx finds in them and against closed forms."""

from collections import Counter
from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from brainless_engine.plan.faults import PlanError
from brainless_engine.systems.closed_loop.wirings.graph import Graph
from brainless_engine.systems.closed_loop.wirings.rewiring import rewired
from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of, rows

TOPOLOGIES = ("small_world", "modular", "spatial")


def wirings(blocks=1, model="falandays", **settings):
    plan = plan_of("wall", model=model, **settings)
    return [plan.system.wiring(plan.cells[0], block, plan.seeds) for block in range(blocks)]


def digraph(wiring):
    return nx.from_numpy_array(wiring.mask.T, create_using=nx.DiGraph)


def test_a_small_world_without_shortcuts_is_the_ring_of_networkx():
    (ring,) = wirings(nodes=81, topology="small_world", shortcut_share=0)
    assert set(digraph(ring).edges) == set(nx.watts_strogatz_graph(81, 8, 0).to_directed().edges)


@pytest.mark.parametrize("share", [0.05, 0.2])
def test_a_small_world_is_as_clustered_as_watts_and_strogatz_find_with_short_paths(share):
    graphs = list(
        map(digraph, wirings(3, nodes=201, link_probability=0.05, topology="small_world", shortcut_share=share))
    )
    theirs = [nx.watts_strogatz_graph(201, 10, share, seed) for seed in range(3)]
    ours, expected = (np.mean(list(map(nx.average_clustering, each))) for each in (graphs, theirs))
    assert ours == pytest.approx(expected, abs=0.04)
    assert {degree for _, degree in graphs[0].in_degree} == {10}
    assert nx.average_shortest_path_length(graphs[0]) < 4.5  # on the ring it is 10.5


@pytest.mark.parametrize(("modules", "share"), [(2, 0.5), (4, 0.8), (8, 0.95)])
def test_modularity_is_the_share_within_modules_less_that_of_chance(modules, share):
    graph = digraph(*wirings(nodes=200, topology="modular", modules=modules, module_share=share))
    parts = [set(part) for part in np.array_split(range(200), modules)]
    assert nx.community.modularity(graph, parts) == pytest.approx(share - 1 / modules, abs=0.02)


def test_the_odds_of_a_spatial_synapse_fall_by_e_in_a_link_length():
    (wiring,) = wirings(nodes=500, link_probability=0.02, topology="spatial", link_length=0.2)
    apart = np.linalg.norm(wiring.positions[:, None] - wiring.positions, axis=2)
    near, far = (wiring.mask[abs(apart - middle) < 0.03].mean() for middle in (0.2, 0.4))
    assert near / far == pytest.approx(np.e, rel=0.15)
    short, long = (digraph(*wirings(topology="spatial", link_length=length)) for length in (0.02, 100))
    assert nx.average_clustering(short) > 0.5
    assert nx.average_clustering(long) == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize(("model", "expected"), [("falandays", 0.1 * 64 * 63), ("sorn", 10 / 166 * 53 * 52)])
def test_a_topology_has_as_many_synapses_as_a_random_network_and_shares_its_other_draws(topology, model, expected):
    drawn, (random,) = wirings(60, model, topology=topology), wirings(1, model)
    assert np.mean([each.mask.sum() for each in drawn]) == pytest.approx(expected, rel=0.03)
    assert not any(each.mask.diagonal().any() for each in drawn)
    assert not np.array_equal(drawn[0].mask, drawn[1].mask)
    np.testing.assert_equal(drawn[0][2:5], random[2:5])  # ports and thresholds
    both = drawn[0].mask & random.mask if model == "falandays" else np.s_[:, 53:]
    np.testing.assert_array_equal(drawn[0].weights[both], random.weights[both])


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize(("nodes", "density"), [(8, 0), (9, 1)])
def test_an_empty_or_a_full_network(topology, nodes, density):
    modules = {"modules": 3, "module_share": 0.25} if topology == "modular" else {}
    (wiring,) = wirings(nodes=nodes, link_probability=density, topology=topology, **modules)
    assert wiring.mask.sum() == density * nodes * (nodes - 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"topology": "modular", "modules": 16}, "module_share: must be from 0 to 0.476"),
        ({"topology": "modular", "modules": 33}, "too many for 64 nodes"),
        ({"topology": "spatial", "repair_masks": True}, "mends only a random wiring"),
        ({"rewire": True}, "needs a wiring file, or a topology"),
        ({"modules": 3}, "needs topology = modular"),
        ({"topology": "spatial", "wiring": "a.csv"}, "needs a drawn wiring"),
    ],
)
def test_settings_that_cannot_hold_are_refused(settings, message):
    with pytest.raises(PlanError, match=message):
        wirings(**settings)


def test_trials_on_a_topology_are_those_of_plain_numpy(monkeypatch):
    plan = plan_of("tracking", [{"ticks": 150}], topology="modular", rewire=True)
    wiring = plan.system.wiring(plan.cells[0], 0, plan.seeds)
    monkeypatch.setattr(reference, "wire", lambda *_: (*wiring[:4], np.ones(64)))
    expected = [reference.trial("tracking", plan.cells[0].settings, *plan.seeds, 0, trial)[0] for trial in range(2)]
    np.testing.assert_allclose(rows(plan, [0], 2)["raw"].ravel(), expected, rtol=1e-12)


@given(st.integers(1, 30), st.floats(0, 1), st.integers(0, 99))
def test_rewiring_keeps_degrees_incoming_weights_and_signs(nodes, density, seed):
    rng = np.random.default_rng(seed)
    graph, inhibitory = Graph.of(rng.random((nodes, nodes)) < density), rng.random(nodes) < 0.3
    graph = graph._replace(weight=rng.random(len(graph.source)) - inhibitory[graph.source], inhibitory=inhibitory)
    before, after = (each.matrix(each.weight) for each in (graph, rewired(graph, rng)))
    old, new = (nx.from_numpy_array(each.T, create_using=nx.DiGraph) for each in (before, after))
    assert (dict(new.in_degree), dict(new.out_degree)) == (dict(old.in_degree), dict(old.out_degree))
    np.testing.assert_array_equal(np.sort(after), np.sort(before))
    np.testing.assert_array_equal(after.diagonal(), before.diagonal())
    assert (after[:, inhibitory] <= 0).all()
    assert (after[:, ~inhibitory] >= 0).all()


def test_rewiring_is_uniform_over_the_networks_with_those_degrees():
    ring, rng = Graph.of(np.roll(np.eye(5, dtype=bool), 1, axis=0)), np.random.default_rng(0)
    seen = Counter(tuple(rewired(ring, rng).source) for _ in range(2200))
    assert set(seen) == {each for each in permutations(range(5)) if all(np.array(each) != range(5))}
    assert chisquare(list(seen.values())).pvalue > 0.001


def test_rewiring_leaves_a_ring_as_unclustered_as_a_random_network_with_its_degrees():
    control = digraph(*wirings(nodes=81, topology="small_world", shortcut_share=0, rewire=True))
    theirs = nx.DiGraph(nx.directed_configuration_model([8] * 81, [8] * 81, seed=0))
    assert nx.average_clustering(control) == pytest.approx(nx.average_clustering(theirs), abs=0.02)
