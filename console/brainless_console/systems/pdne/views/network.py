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
    """Draw the nodes on a ring, grouped by role, with a line for each chosen edge."""
    cell, row, name = chosen_row(answer.evidence, **chosen)
    own, names = Network.decode(row["network"]), role_names(cell.settings)
    roles = Experiments(answer.evidence, cell).roles(own)
    places = np.exp(2j * np.pi * np.argsort(np.argsort(roles, kind="stable")) / own.nodes)
    sources, destinations = np.nonzero(own.weights.T)
    weights, specific = own.weights[destinations, sources], roles < len(own.readout)
    drawn = (sources != destinations) & ((specific[sources] & specific[destinations]) | (edges == ALL))
    series = []
    for source, destination, weight in zip(
        places[sources[drawn]], places[destinations[drawn]], weights[drawn], strict=True
    ):
        line = np.array([source, source + 0.85 * (destination - source)])  # its marker then shows where it leads
        series.append(Series("positive" if weight > 0 else "negative", line.real.tolist(), line.imag.tolist()))
    for number, role in enumerate(names.values()):
        if len(at := places[roles == number]):
            series.append(Series(role, at.real.tolist(), at.imag.tolist(), "markers"))
    role_of = np.array(list(names))[roles]
    columns = {"source": sources, "destination": destinations, "weight": weights}
    which = "all edges" if edges == ALL else "the edges between specific nodes"
    return Finding(
        pd.DataFrame(columns | {"source_role": role_of[sources], "destination_role": role_of[destinations]}),
        f"Lines are {which}, but for loops on one node, with their unoriented signs. Each ends in a marker near the"
        " node that it leads to.",
        f"{name}: {count(own.nodes, 'node')}; {drawn.sum()} of {count(own.edges, 'edge')} drawn",
        [[Plot(Axis(), Axis(), series)]],
    )


VIEW: RunView = View(
    network,
    "A picture of one network, with its nodes by role and its edges by sign",
    has_figure=True,
    choices=[*NETWORK, Choice("edges", "Those between specific nodes, or all", lambda evidence: EDGES)],
)
