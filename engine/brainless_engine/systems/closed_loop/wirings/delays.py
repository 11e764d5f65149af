"""Gives a wiring its conduction delays: a fixed number of frames, and more by each synapse's length."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.wirings.graph import Graph
from brainless_engine.systems.closed_loop.wirings.parameters import LONGEST_DELAY, from_file
from brainless_engine.systems.closed_loop.wirings.topologies import distances
from brainless_engine.systems.parameters import Settings


def of(wiring: Wiring, settings: Settings) -> NDArray[np.uint8]:
    """Return the frames that each synapse adds, as [destination, source]."""
    lengths = distances(wiring.positions) if settings["distance_delay"] else 0.0
    frames = settings["conduction_delay"] + np.rint(settings["distance_delay"] * lengths)
    return np.asarray(frames * wiring.mask, np.uint8)


def _excess(settings: Settings, farthest: float) -> str:
    """Say what is wrong if the farthest two nodes, which any block might join, would have too long a delay."""
    longest = settings["conduction_delay"] + round(settings["distance_delay"] * farthest)
    said = f"nodes {farthest:.3g} apart would have a delay of {longest:,} frames, and the limit is {LONGEST_DELAY}"
    return said if longest > LONGEST_DELAY else ""


def faults(settings: Settings) -> Iterator[tuple[str, str]]:
    """Yield a fault if a drawn network's delays could pass the limit."""
    if not from_file(settings) and (excess := _excess(settings, math.sqrt(2))):
        yield "distance_delay", excess


def check_file(graph: Graph, settings: Settings) -> None:
    """Raise a ValueError if a file cannot have the delays that its cell asks for."""
    if not settings["distance_delay"]:
        return
    if graph.positions is None:
        raise ValueError("distance_delay needs the nodes' positions, which it lacks")
    if excess := _excess(settings, float(distances(graph.positions).max())):
        raise ValueError(f"with this distance_delay, {excess}")
