"""Users' wiring files: what is read from them, the trials that they give, and the records that keep them."""

import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import brainless_engine as brainless
from brainless_console.app.plans.validity import _validate
from brainless_engine.errors import BrainlessError
from brainless_engine.runs import control
from brainless_engine.runs.local_files import fitted
from brainless_engine.systems.closed_loop.wirings import files, saving
from brainless_engine.systems.closed_loop.wirings.graph import unpack
from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of, prepared, rows
from tests.support import supervise_here

EDGES = [("n2", "n10", 1.5), ("n10", "eye", -2.0), ("eye", "n2", 0.25), ("eye", "eye", 3.0)]
WEIGHTS = [[3, 0, -2], [0.25, 0, 0], [0, 1.5, 0]]  # [destination, source] of eye, n2 and n10
SHORT = {"ticks": 120}


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(control, "_supervise", supervise_here)


def csv(edges=EDGES, name="net.csv", header="source,target,weight"):
    Path(name).write_text("\n".join([header, *(",".join(map(str, edge)) for edge in edges)]))
    return name


def graphml(edges=EDGES, kind=nx.DiGraph, **nodes):
    graph = kind()
    graph.add_weighted_edges_from(edges)
    for key, values in nodes.items():
        nx.set_node_attributes(graph, values, key)
    nx.write_graphml(graph, "net.graphml")
    return "net.graphml"


def npz(**arrays):
    np.savez("net.npz", **arrays)
    return "net.npz"


def text(name, content):
    Path(name).write_text(content)
    return name


def worm(nodes=40):
    """An edge list with counts of synapses, and a few nodes named as sensory and motor cells are."""
    names = ["ASEL", "ASER", "DB1", "DB2", "VB1", *(f"I{number}" for number in range(nodes - 5))]
    rng = np.random.default_rng(0)
    pairs = np.argwhere(rng.random((nodes, nodes)) < 0.15)
    return csv([(names[a], names[b], rng.integers(1, 4)) for a, b in pairs], "worm.csv")


def read(path):
    return unpack(files.prepare(path))


def wiring_of(block=0, task="tracking", **settings):
    plan = fitted(plan_of(task, **settings))
    return plan.system.wiring(plan.cells[0], block, plan.seeds, prepared=prepared(plan.system, plan.cells))


def replayed(**settings):
    plan = fitted(plan_of("tracking", [SHORT], **settings))
    row = {"block": 0, "trial": 0, **SHORT}
    return plan.system.replay(plan.cells[0], row, plan.seeds, prepared(plan.system, plan.cells), lambda share: None)


def saved(arrays, ending):
    if ending == "npz":
        return npz(**arrays)
    Path("net.graphml").write_bytes(saving.GRAPHML.write(arrays | {"about": ""}))
    return "net.graphml"


@pytest.mark.parametrize(
    "write",
    [
        csv,
        lambda: csv(EDGES[::-1], header="Pre, Post, Weight"),
        lambda: csv([*EDGES[1:], ("n2", "n10", 1), ("n2", "n10", 0.5)]),
        lambda: csv([("n\uff12", "n10", 1.5), *EDGES[1:]]),
        graphml,
        lambda: graphml([*EDGES[1:], ("n2", "n10", 1), ("n2", "n10", 0.5)], nx.MultiDiGraph),
        lambda: graphml([(1, 2, 1.5), (2, 0, -2), (0, 1, 0.25), (0, 0, 3)], name={0: "eye", 1: "n2", 2: "n10"}),
        lambda: npz(**dict(zip(("source", "target", "weight"), zip(*EDGES, strict=True), strict=True))),
        lambda: npz(source=[0, 1, 2, 2], target=[1, 2, 0, 2], weight=[1.5, -2, 0.25, 3], names=["n2", "n10", "eye"]),
        lambda: npz(weights=WEIGHTS, names=["eye", "n2", "n10"]),
        lambda: npz(adjacency=np.transpose(WEIGHTS), names=["eye", "n2", "n10"]),
    ],
)
def test_every_form_of_a_network_reads_alike(write):
    graph = read(write()).graph
    assert (graph.names.tolist(), graph.matrix(graph.weight).tolist()) == (["eye", "n2", "n10"], WEIGHTS)


def test_an_undirected_edge_runs_both_ways():
    graph = read(graphml(kind=nx.Graph)).graph
    assert graph.matrix(graph.weight).tolist() == [[3, 0.25, -2], [0.25, 0, 1.5], [-2, 1.5, 0]]


def test_check_says_what_was_read_and_what_was_not():
    path = csv([("1", "2.0", "gap"), ("1", "2", "chemical"), ("2", "1", "gap")], header="source,target,type")
    plan = brainless.make_plan(name="x", models={"falandays": {"wiring": path}}, tasks={"wall": {}})
    assert brainless.check(plan).data == [
        "net.csv: 2 nodes and 2 synapses, with no weights; not read: type; repeated synapses merged: 1"
    ]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: "net.xlsx", "must end in .graphml"),
        (lambda: csv(header="source,target,count"), "column 'count' has numbers, and none is called weight"),
        (lambda: csv([(number, number + 1, 1) for number in range(5000)]), "5,001 nodes, and the limit is 5,000"),
        (lambda: csv([*EDGES, ("Eye", "n2", 1)]), "names both 'Eye' and 'eye'"),
        (lambda: csv([("a\tb", "c", 1)]), "cannot be printed"),
        (lambda: csv([("a" * 201, "b", 1)]), "200 characters"),
        (lambda: text("net.graphml", "<graphml"), "not valid GraphML"),
        (lambda: text("net.graphml", "<html/>"), "not valid GraphML"),
        (lambda: graphml([]), "it has no nodes"),
        (lambda: graphml([("a", "b", "__import__('os')")]), "weight of every edge must be a number"),
        (lambda: graphml([("a", "b", np.nan)]), "weight must be a finite number"),
        (lambda: graphml(x={"eye": 1.0}), "2 of its nodes lack the x"),
        (lambda: graphml(inhibitory={"eye": 1}), "node n10 has a negative weight"),
        (lambda: npz(data=[1]), "needs the arrays source and target"),
        (lambda: npz(weights=np.ones((2, 3))), "must be square"),
        (lambda: npz(weights=np.ones((2, 2)), mask=np.eye(2)), "weights outside its mask"),
        (lambda: npz(source=[0, -1], target=[1, 0]), "numbers of nodes, from 0 to 1"),
        (lambda: npz(source=[0.5], target=[1]), "numbers of nodes"),
        (lambda: npz(source=[0], target=[10**9]), "the limit is 5,000"),
        (lambda: npz(source=[0], target=[1, 0]), r"target has the shape \(2,\)"),
        (lambda: npz(source=[0], target=[1], names=["a", "a"]), "2 nodes named 'a'"),
        (lambda: npz(source=np.zeros(3_000_001, "i1"), target=[0]), "the limit is 3,000,000"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(write, message):
    with pytest.raises(BrainlessError, match=message):
        read(write())


def test_graphml_cannot_pull_in_another_file():
    text("secret.txt", "1")
    plain = Path(graphml()).read_text().partition("?>")[2].replace(">1.5<", ">&secret;<")
    with pytest.raises(BrainlessError, match="not valid GraphML"):
        read(text("net.graphml", f'<!DOCTYPE graphml [<!ENTITY secret SYSTEM "secret.txt">]>{plain}'))


@pytest.mark.parametrize(
    ("write", "settings", "message"),
    [
        (csv, {"model": "sorn"}, "negative weights, and marks no node"),
        (lambda: graphml(inhibitory={"n10": 1}), {}, "needs dale = true"),
        (lambda: csv([*EDGES, ("n10", "n2", 1)]), {"dale": True}, "node n10 has weights of both signs"),
        (lambda: graphml(inhibitory={"n10": 1, "n2": 1}), {"model": "sorn"}, "between inhibitory nodes"),
        (lambda: graphml(receptor_1={"eye": 1}), {}, "it has 2 receptors, and the task has 62"),
        (csv, {"wiring_weights": "initial"}, "saved from a trial"),
        (csv, {"effector_nodes": "n2; n1O"}, "Did you mean 'n10'"),
        (csv, {"receptor_nodes": "n2; n10; eye"}, "has 3 groups, and the task has 62 receptors"),
    ],
)
def test_a_file_that_does_not_fit_its_cell_is_refused(write, settings, message):
    with pytest.raises(BrainlessError, match=message):
        wiring_of(wiring=write(), **settings)


def test_named_nodes_are_ports_and_the_other_ports_are_drawn_for_each_block():
    names, named = read(worm()).graph.names, {"effector_nodes": "DB*; VB1, ASEL", "receptor_nodes": "I1*; I2*, ASER"}
    first, second = (wiring_of(block, wiring="worm.csv", link_probability=0.3, **named) for block in (0, 1))
    assert [names[nodes].tolist() for nodes in second.outputs.T] == [["DB1", "DB2"], ["ASEL", "VB1"]]
    assert set(names[first.inputs[:, :31].any(axis=1)]) == {"I1", *(f"I1{digit}" for digit in range(10))}
    assert np.count_nonzero(first.inputs, axis=0).tolist() == [3] * 31 + [4] * 31  # 0.3 of 11 nodes, and of 12
    assert not np.array_equal(first.inputs, second.inputs)
    np.testing.assert_array_equal(first.weights, second.weights)


def test_the_rewired_control_shares_ports_and_degrees():
    real, control, other = (
        wiring_of(block, wiring=worm(), rewire=on) for block, on in ((0, False), (0, True), (1, True))
    )
    np.testing.assert_equal(real[2:4], control[2:4])
    np.testing.assert_equal(*([each.mask.sum(0), each.weights.sum(1)] for each in (real, control)))
    assert max((control.mask & real.mask).sum(), (control.mask & other.mask).sum()) < 0.3 * real.mask.sum()


def test_trials_on_a_file_are_those_of_plain_numpy(monkeypatch):
    plan = fitted(plan_of("tracking", [SHORT], wiring=worm(), scale=0.5))
    graph, drawn = read("worm.csv").graph, reference.wire
    weights = graph.matrix(graph.weight)
    monkeypatch.setattr(reference, "wire", lambda *given: (weights != 0, weights * 0.5, *drawn(*given)[2:]))
    expected = [reference.trial("tracking", plan.cells[0].settings, *plan.seeds, block, 0)[0] for block in range(2)]
    np.testing.assert_allclose(rows(plan, [0, 1], 1)["raw"].ravel(), expected, rtol=1e-12)


@pytest.mark.parametrize("ending", ["npz", "graphml"])
@pytest.mark.parametrize(
    ("model", "drawing"),
    [({}, {}), ({"dale": True}, {"topology": "spatial"}), ({"model": "sorn"}, {"inhibitory_ratio": 0.5})],
)
def test_a_drawn_wiring_that_is_saved_and_read_back_gives_the_same_trials(model, drawing, ending):
    conditions = [SHORT | {"scale": scale, "adapt_weights": on} for scale in (0.3, 1) for on in (False, True)]
    path = saved(replayed(scale=0.7, **model, **drawing), ending)
    drawn = plan_of("tracking", conditions, **model, **drawing)
    # Another key would give other draws, so every part of the network must come from the file.
    again = plan_of("tracking", conditions, wiring=path, wiring_weights="initial", construction_key="other", **model)
    np.testing.assert_array_equal(rows(again, [0], 3)["raw"], rows(drawn, [0], 3)["raw"])


@pytest.mark.parametrize("ending", ["npz", "graphml"])
@pytest.mark.parametrize("model", ["falandays", "sorn"])
def test_an_adapted_network_starts_where_its_trial_ended(model, ending):
    first = replayed(model=model, input_gain=3)
    second = replayed(model=model, wiring=saved(first, ending))
    for name in ("weights", "targets"):
        assert not np.array_equal(first[name][0], first[name][-1])
        np.testing.assert_array_equal(second[name][0], first[name][-1])


def test_sorn_draws_its_inhibitory_nodes_beside_a_files_own():
    arrays, graph = replayed(model="sorn", wiring=worm()), read("worm.csv").graph
    assert np.unique(arrays["groups"], return_counts=True)[1].tolist() == [40, 8]
    weights = graph.matrix(graph.weight)
    np.testing.assert_allclose(
        arrays["weights"][0], (weights / weights.sum(axis=1, keepdims=True).clip(1))[weights != 0]
    )
    again = replayed(model="sorn", wiring=saved(arrays, "graphml"), wiring_weights="initial")
    np.testing.assert_array_equal(again["spikes"], arrays["spikes"])


def test_a_run_needs_its_file_only_at_the_launch(tmp_path):
    tables = {
        "models": {"falandays": {"wiring": str(tmp_path / worm())}},
        "tasks": {"tracking": SHORT},
        "conditions": {"real": {}, "rewired": {"rewire": True}},
        "contrasts": {"structure": "real - rewired"},
    }
    run = brainless.run(brainless.make_plan(name="worm", blocks=3, **tables), workers=1)
    assert run.resolved_plan().cells[0].values["nodes"] == 40
    Path("worm.csv").unlink()
    tables["conditions"]["frozen"] = {"adapt_weights": False}
    run.extend(plan=brainless.make_plan(name="worm", blocks=4, **tables)).wait()
    assert (len(run.trials()), any(check.faults for check in run.verify())) == (48, False)
    assert run.replay(3, at={"condition": "rewired"}).matches
    assert run.table("pairing").iloc[0].to_dict().items() >= {"different": "synapses, weights"}.items()
    with zipfile.ZipFile(archive := run.export(tmp_path / "run.zip")) as exported:
        assert not any(str(tmp_path).encode() in exported.read(name) for name in exported.namelist())
    assert not any(check.faults for check in brainless.open_run(archive).verify())
    system, (real, rewired, _) = run.resolved_plan().system, run.resolved_plan().cells
    assert "Every block of worm.csv has the same synapses" in system.scope(real)
    assert "cover the rewirings of worm.csv" in system.scope(rewired)


def test_a_number_of_nodes_cannot_be_swept_over_a_file():
    tables = {"models": {"falandays": {"wiring": csv()}}, "tasks": {"wall": {}}, "sweep": {"nodes": [3, 4]}}
    with pytest.raises(BrainlessError, match="decides nodes, so that cannot be an axis"):
        brainless.check(brainless.make_plan(name="x", **tables))


def test_the_editor_points_at_a_bad_file():
    plan = 'name = "x"\n[tasks.wall]\n[models.falandays]\nwiring = "net.csv"\n'
    csv([("a", "b", "heavy")])
    (fault,), _ = _validate(plan)
    assert (fault.key, fault.line, "line 2: weight is 'heavy'" in fault.message) == (
        ("models", "falandays", "wiring"),
        4,
        True,
    )
    csv()
    assert _validate(plan)[0] == []
