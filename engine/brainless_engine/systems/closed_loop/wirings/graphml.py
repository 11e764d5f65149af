"""Turns GraphML into a graph's arrays and back. An edge points the way that the signal flows.

A node's entry in a matrix is an attribute of its own: `x`, `y` and `z`, or `receptor_0`, `effector_1` and so on.
"""

import io
import re
import warnings
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
from numpy.typing import NDArray

from brainless_engine.systems.closed_loop.wirings.graph import BY_SYNAPSE, Graph

_AXES = ("x", "y", "z")
_PORTS = {"inputs": "receptor", "outputs": "effector"}
_NUMBERS = {
    "inhibitory": "inhibitory",
    "targets": "target",
    "initial_targets": "initial_target",
    "thresholds": "threshold",
}
MOST_PORTS = 10_000


def parse(data: bytes) -> tuple[dict[str, NDArray[Any]], dict[str, list[Any]]]:
    """Return the arrays of a GraphML file, by the names of `Graph`'s fields, and every attribute of its edges."""
    import networkx as nx

    try:
        with warnings.catch_warnings(action="ignore"):  # of keys with no type, which are then text
            graph: Any = nx.read_graphml(io.BytesIO(data), force_multigraph=True)
    except (ParseError, nx.NetworkXError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"it is not valid GraphML ({str(error)[:200]})") from None
    names, edges = list(graph), list(graph.edges(data=True))
    if not graph.is_directed():
        edges += [(target, source, own) for source, target, own in edges if source != target]
    nodes = _columns((graph.nodes[name] for name in names), graph.graph.get("node_default", {}))
    places = {name: place for place, name in enumerate(names)}
    arrays = {
        "names": np.array(_names(names, nodes), str),
        "source": np.array([places[edge[0]] for edge in edges], np.intp),
        "target": np.array([places[edge[1]] for edge in edges], np.intp),
        "model": np.array(str(graph.graph.get("model", ""))),
    }
    for field, key in _NUMBERS.items():
        if key in nodes:
            arrays[field] = numbers(nodes[key], "node", key, 0 if field == "inhibitory" else None)
    if axes := [numbers(nodes[key], "node", key) for key in _AXES if key in nodes]:
        arrays["positions"] = np.column_stack(axes)
    for field, port in _PORTS.items():
        if found := [int(match[1]) for key in nodes if (match := re.fullmatch(rf"{port}_(\d{{1,9}})", key))]:
            if max(found) >= MOST_PORTS:
                raise ValueError(f"it has {port}_{max(found)}, and the limit is {MOST_PORTS:,} {port}s")
            keys = (f"{port}_{number}" for number in range(max(found) + 1))
            arrays[field] = np.column_stack([numbers(nodes.get(key, [0] * len(names)), "node", key, 0) for key in keys])
    return arrays, _columns((edge[2] for edge in edges), graph.graph.get("edge_default", {}))


def numbers(values: list[Any], owner: str, key: str, absent: float | None = None) -> NDArray[np.float64]:
    """Convert an attribute of every node or edge to numbers. Only if `absent` is given may some lack it."""
    if absent is None and None in values:
        raise ValueError(f"{values.count(None):,} of its {owner}s lack the {key} that the others have")
    try:
        return np.array([absent if value is None else value for value in values], np.float64)
    except (ValueError, TypeError, OverflowError):
        raise ValueError(f"the {key} of every {owner} must be a number") from None


def _columns(owners: Iterable[dict[str, Any]], defaults: dict[str, Any]) -> dict[str, list[Any]]:
    """Return each attribute's value for every node or edge, by its name in lower case. A missing one is None."""
    rows = [defaults | own for own in owners]
    return {key.strip().lower(): [row.get(key) for row in rows] for key in sorted(set().union(*rows))}


def _names(ids: list[str], attributes: dict[str, list[Any]]) -> list[Any]:
    """Return the nodes' names. Some programs give ids like n0 and n1, and keep the names in an attribute."""
    if all(re.fullmatch(r"n?\d+", each) for each in ids):
        for names in filter(None, map(attributes.get, ("name", "label"))):
            if None not in names and len(set(map(str, names))) == len(names):
                return names
    return ids


def write(graph: Graph, **about: str) -> bytes:
    """Write a graph as GraphML, with every digit of its numbers."""
    import networkx as nx

    arrays, names = graph.arrays, graph.names.tolist()
    nodes = {key: arrays[field] for field, key in _NUMBERS.items() if field in arrays}
    nodes |= dict(zip(_AXES, arrays["positions"].T, strict=False)) if "positions" in arrays else {}
    ports = {f"{port}_{number}": own for field, port in _PORTS.items() for number, own in enumerate(arrays[field].T)}
    written: Any = nx.DiGraph(None, **about)
    written.add_nodes_from(names)
    for key, values in (nodes | ports).items():
        plain = (values.astype(int) if values.dtype == bool else values).tolist()  # networkx's "True" is no XML boolean
        # A port is written on its own nodes, and on the first so that the file has even a port with no links.
        kept = {0, *np.flatnonzero(values).tolist()} if key in ports else range(len(names))
        nx.set_node_attributes(written, {names[place]: plain[place] for place in kept}, key)
    columns = (graph.names[graph.source], graph.names[graph.target], *(arrays[field] for field in BY_SYNAPSE))
    for source, target, *weights in zip(*(column.tolist() for column in columns), strict=True):
        written.add_edge(source, target, **dict(zip(BY_SYNAPSE, weights, strict=True)))
    nx.write_graphml(written, file := io.BytesIO(), named_key_ids=True)
    return file.getvalue()
