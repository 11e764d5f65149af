"""A picture of one final network, with its nodes on a ring."""

import numpy as np
import pandas as pd

from brainless_console.render.text import count
from brainless_console.systems.pdne.choices import NETWORK, chosen_row
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Plot, Series
from brainless_engine.systems.analyses import Choice, Finding, View
from brainless_engine.systems.pdne.channels import role_names
from brainless_engine.systems.pdne.experiments import Experiments
from brainless_engine.systems.pdne.network import Network

SPECIFIC, ALL = EDGES = ("specific", "all")


def network(answer: Answer, edges: str, **chosen: str) -> Finding:
    """Draw the nodes on a ring, grouped by role, once with the chosen positive edges and once with the negative."""
    cell, row, name = chosen_row(answer.evidence, **chosen)
    own, names = Network.decode(row["network"]), role_names(cell.settings)
    roles = Experiments(answer.evidence, cell).roles(own)
    places = np.exp(2j * np.pi * np.argsort(np.argsort(roles, kind="stable")) / own.nodes)
    sources, destinations = np.nonzero(own.weights.T)
    weights, specific = own.weights[destinations, sources], roles < len(own.readout)
    drawn = (sources != destinations) & ((specific[sources] & specific[destinations]) | (edges == ALL))
    points, plots = list(zip(places.real.tolist(), places.imag.tolist(), strict=True)), []
    groups = {role: places[roles == number] for number, role in enumerate(names.values()) if number in roles}
    series = [Series(role, at.real.tolist(), at.imag.tolist(), "markers") for role, at in groups.items()]
    for sign, shown in {"positive": drawn & (weights > 0), "negative": drawn & (weights < 0)}.items():
        arrows = [(points[source], points[to]) for source, to in zip(sources[shown], destinations[shown], strict=True)]
        plots.append(Plot(Axis(), Axis(), series, title=count(len(arrows), f"{sign} edge"), arrows=arrows))
    role_of = np.array(list(names))[roles]
    columns = {"source": sources, "destination": destinations, "weight": weights}
    which = "all edges" if edges == ALL else "the edges between specific nodes"
    return Finding(
        pd.DataFrame(columns | {"source_role": role_of[sources], "destination_role": role_of[destinations]}),
        f"Arrows are {which}, by their unoriented signs. A loop on one node is not drawn, and the table has all.",
        f"{name}: {count(own.nodes, 'node')}; {drawn.sum()} of {count(own.edges, 'edge')} drawn",
        [plots],
    )


VIEW: RunView = View(
    network,
    "A picture of one network, with its nodes by role and its edges by sign",
    has_figure=True,
    choices=[*NETWORK, Choice("edges", "Those between specific nodes, or all", lambda evidence: EDGES)],
)
