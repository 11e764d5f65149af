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
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.replay_files import saved_at
from brainless_engine.analysis.results import Results
from brainless_engine.errors import BrainlessError
from brainless_engine.runs.record import archive
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.stimuli import listed
from brainless_engine.systems.pdne.wilson_cowan import signals
from tests.console.app.driving import console
from tests.engine.systems.pdne import plainly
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
