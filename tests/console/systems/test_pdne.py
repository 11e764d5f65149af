import json
from io import StringIO
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from brainless_console.commands import app
from brainless_console.render.text import to_ascii
from brainless_console.views import show, with_figures
from brainless_engine import Run
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.replay_files import saved_at
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.summary import summarise
from brainless_engine.errors import BrainlessError
from brainless_engine.runs.record import archive
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.stimuli import listed
from tests.console.app.driving import console
from tests.engine.systems.pdne import files, plainly
from tests.engine.systems.pdne.plainly import signals
from tests.support import finished


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    return finished("pdne-memory", tmp_path_factory.mktemp("runs"), "blocks=3", "steps=4", workers=2)


@pytest.fixture(scope="module")
def results(record):
    return Results(record)


@pytest.fixture(scope="module")
def rows(results):
    return Evidence(results).rows(results.plan.cells[0])


def ran(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def shown(results, name, **asked):
    return show(Answer(results), name, asked)


def test_the_summary_picks_the_lowest_error(record, results):
    errors = Run(record).trials().groupby("condition").raw.mean()
    (line,) = summarise(Answer(results), "").lines
    assert f"Picked as lowest: {errors.idxmin()} (" in line.finding


def test_the_results_end_with_the_verdict_and_the_record_verifies(record, rows):
    assert "Material memory is undecided. A verdict takes more runs" in ran("results", record.path)
    table = pd.read_csv(StringIO(ran("results", record.path, "--table", "structure", "--csv")))
    nodes = table.set_index(["condition", "statistic"]).loc["evolved", "nodes"]
    assert (nodes["mean"], nodes["sd"]) == pytest.approx((rows["nodes"].mean(), rows["nodes"].std(ddof=1)))
    ran("verify", record.path)


@pytest.mark.parametrize("size", [(80, 14), (200, 40)])
def test_every_view_fits_and_has_an_ascii_form(results, size):
    for name in with_figures(results.plan):
        for cell in ["evolved", *["unexposed"] * (name != "agreement")]:
            lines = shown(results, name, cell=cell).draw(*size).split()
            assert max(line.cell_len for line in lines) <= size[0], name
            assert 8 <= len(lines) <= size[1], name
            assert all(to_ascii(line.plain).isascii() for line in lines), name


def test_views_show_the_recorded_numbers(results, rows):
    course = shown(results, "evolution", block="2").frame().iloc[-1]
    assert (course["nodes"], course["selection_i"]) == (rows["nodes"][2, 0], rows["selection_i"][2, 0])
    assert course["median_nodes"] == np.median(rows["nodes"])
    roles = shown(results, "roles").frame().set_index(["statistic", "role"])["mean"]["share"]
    assert (roles.sum(), roles["shared"]) == pytest.approx((1, rows["share_shared"].mean()))
    signs = shown(results, "signs").frame().set_index("flow")
    assert signs["wilson_cowan"].to_dict() == {"e_to_e": 13, "e_to_i": 10, "i_to_e": -10, "i_to_i": 0}
    assert signs["missing"].to_dict() == {flow: np.isnan(rows[flow]).sum() for flow in signs.index}
    assert (signs["positive"] + signs["negative"] + signs["missing"] == 3).all()
    for convention, prefix in (("oriented", "oriented_"), ("unoriented", "")):
        positive = shown(results, "signs", signs=convention).frame().set_index("flow")["positive"]
        assert positive.to_dict() == {flow: (rows[prefix + flow] > 0).sum() for flow in signs.index}


def test_every_view_shows_a_record_of_the_last_release(tmp_path):
    results = Results(archive.unpack(Path(plainly.__file__).with_name("release-0.2.0.zip"), tmp_path))
    views = {name: shown(results, name) for name in with_figures(results.plan)}
    assert all(view.draw(80, 14).plain.strip() and len(view.frame()) for view in views.values())
    assert "unoriented" in views["signs"].title
    assert views["agreement"].title.endswith("unoriented signs: undecided")


def test_a_composed_stimulus_is_predicted_by_the_stored_network(results, rows):
    settings, text = results.plan.cells[0].settings, "3@20 + 2.4@90-130"
    view = shown(results, "prediction", stimulus=text, block="1")
    sets = signals(settings["train"], settings), signals(text, settings)
    _, _, predicted = plainly.fit(Network.decode(rows["network"][1, 0]), *sets, settings)
    np.testing.assert_allclose(view.frame()[["predicted_e", "predicted_i"]].T, predicted[0], atol=1e-3)
    assert view.title.endswith("(composed)")
    assert shown(results, "prediction", stimulus=listed(settings["train"])[0]).title.endswith("(in train)")
    with pytest.raises(BrainlessError, match="is not a stimulus"):
        shown(results, "prediction", stimulus="[red]")


def sets_of(settings):
    return signals(settings["train"], settings), signals(settings["zero_shot"], settings)


def numpy_roles(network, settings):
    weights = abs(plainly.fit(network, *sets_of(settings), settings)[1])
    e, i = weights > 0.05 * weights.max(axis=1, keepdims=True)
    return np.select([e & i, e, i], ["shared", "e", "i"], "peripheral")


def test_the_error_by_amplitude_is_numpys_on_the_same_pulses(results, rows):
    settings, frame = results.plan.cells[0].settings, shown(results, "amplitude").frame()
    assert (frame["pulses"].unique().tolist(), frame["amplitude"].max()) == ([1, 2, 3], pytest.approx(1.25 * 3.3))
    sets = signals(settings["train"], settings), signals("3.3@21,116", settings)
    errors = [plainly.fit(Network.decode(each), *sets, settings)[0] for each in rows["network"].ravel()]
    found = frame[np.isclose(frame["amplitude"], 3.3) & (frame["pulses"] == 2)]
    assert found["median"].tolist() == pytest.approx(np.median(errors, axis=0), rel=0.002)


@pytest.mark.parametrize("readout", ["refitted", "kept"])
def test_a_lesions_effect_is_numpys(results, rows, readout):
    settings, ratios = results.plan.cells[0].settings, []
    train, scored = sets_of(settings)
    for network in map(Network.decode, rows["network"].ravel()):
        before, weights, _ = plainly.fit(network, train, scored, settings)
        cut = network._replace(gain=network.gain * (numpy_roles(network, settings) != "peripheral"))
        predicted = np.einsum("stn,cn->sct", plainly.states(cut, scored.stimuli, settings), weights)
        kept = plainly.errors_of(predicted, train, scored, settings).mean(axis=0)
        ratios.append((kept if readout == "kept" else plainly.fit(cut, train, scored, settings)[0]) / before)
    frame = shown(results, "lesions", readout=readout).frame().query("role == 'peripheral'")
    own, random = (frame[frame["lesion"] == each]["median"].tolist() for each in ("role", "random"))
    assert own == pytest.approx(np.median(ratios, axis=0), rel=0.01)
    assert random != pytest.approx(own, rel=0.01)


def test_activity_gains_and_edges_are_those_of_the_stored_networks(results, rows):
    settings, networks = results.plan.cells[0].settings, [Network.decode(each) for each in rows["network"].ravel()]
    roles = [numpy_roles(network, settings) for network in networks]
    activity = shown(results, "activity", stimulus="3@20", block="1").frame().drop(columns="tick")
    assert list(activity) == [f"{role}_{node}" for node, role in enumerate(roles[1])]
    np.testing.assert_allclose(
        activity, plainly.states(networks[1], signals("3@20", settings).stimuli, settings)[0], atol=1e-9
    )
    gains = np.concatenate([network.gain[own == "shared"] for network, own in zip(networks, roles, strict=True)])
    counts = shown(results, "gains").frame().query("role == 'shared'")["nodes"]
    assert counts.tolist() == np.histogram(gains, 5, (0.01, 1))[0].tolist()
    edges = shown(results, "network", block="1").frame()
    assert edges[["source", "destination", "weight"]].to_numpy().tolist() == json.loads(rows["network"][1, 0])["edges"]
    assert edges["source_role"].tolist() == roles[1][edges["source"]].tolist()


@pytest.mark.parametrize("overrides", [(), ("channels=pv", "excitatory=[]", "inhibitory=[]")])
async def test_every_view_and_the_replay_show_recordings(tmp_path, overrides):
    files.cortex().to_csv(path := tmp_path / "a.csv", index=False)
    record = finished(files.CORTEX.format(path=path), tmp_path / "runs", *overrides, workers=1)
    results = Results(record)
    assert ("agreement" in with_figures(results.plan)) == (not overrides)
    for name in with_figures(results.plan):
        lines = shown(results, name).draw(80, 14).split()
        assert max(line.cell_len for line in lines) <= 80, name
    frame = shown(results, "prediction", stimulus="R1", channel="pv").frame()
    assert frame["sound"].tolist() == files.cortex().query("recording == 'r1'")["sound"].tolist()[10:]
    with pytest.raises(BrainlessError, match="no recording is called '3@20'"):
        shown(results, "prediction", stimulus="3@20")
    ran("trace", record.path, "-o", tmp_path / "net.graphml")
    assert {"driven_sound", "readout_weight_pv"} <= nx.read_graphml(tmp_path / "net.graphml").nodes["0"].keys()
    async with console(record.path.parent, record) as user:
        await user.press("5")
        await user.sees("equals the recorded one", "pv-specific")


def test_trace_exports_the_recorded_network_as_graphml(record, rows, tmp_path):
    ran("trace", record.path, "--condition", "evolved", "--block", 1, "--format", "graphml", "-o", tmp_path / "net")
    graph, network = nx.read_graphml(tmp_path / "net.graphml", int), Network.decode(rows["network"][1, 0])
    edges = {(source, to): weight for source, to, weight in json.loads(rows["network"][1, 0])["edges"]}
    assert nx.get_edge_attributes(graph, "weight") == edges
    assert all(network.weights[to, source] == weight for (source, to), weight in edges.items())
    nodes = pd.DataFrame(dict(graph.nodes(data=True))).T
    assert (nodes["gain"].tolist(), nodes["readout_i"].tolist()) == (network.gain.tolist(), network.readout[1].tolist())
    assert (nodes["role"] == "e").mean() == rows["share_e"][1, 0]
    assert json.loads(graph.graph["about"])["block"] == 1


def test_the_format_goes_by_the_option_or_the_ending(results, tmp_path):
    cell = results.plan.cells[0]
    cases = {("a", None): "a.npz", ("a.GraphML", None): "a.GraphML", ("a.1", ".GRAPHML"): "a.1.graphml"}
    assert {(name, form): saved_at(tmp_path / name, cell, form).name for name, form in cases} == cases
    for form, words in (("graphml", "another format"), ("dot", "Allowed: npz, graphml")):
        with pytest.raises(BrainlessError, match=words):
            saved_at(tmp_path / "a.npz", cell, form)


async def test_the_console_replays_an_evolution_and_saves_its_network(record, rows, tmp_path):
    async with console(record.path.parent, record) as user:
        await user.press("5")
        await user.sees("equals the recorded one", "Size 25 nodes", "truth is dotted")
        await user.press("end")
        await user.sees(f"Size {rows['nodes'][0, 0]:.0f} nodes", "step 4")
        await user.press("s")
        await user.sees(".graphml: the final network")
        await user.press("down", "enter")
        await user.sees("Save as .graphml")
        await user.write(str(tmp_path / "n"))
        await user.until((tmp_path / "n.graphml").exists)
        await user.sees("Saved")
    assert nx.read_graphml(tmp_path / "n.graphml").number_of_edges() == rows["edges"][0, 0]
