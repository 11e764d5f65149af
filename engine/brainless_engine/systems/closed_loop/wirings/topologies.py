"""Draws the synapses of small-world, modular and spatial networks, as [destination, source] masks.

At a density of p, each has p N (N - 1) synapses on average and none from a node to itself, like a random network.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from brainless_engine.kernels.lanes import Floats, Mask
from brainless_engine.systems.parameters import Settings


def small_world(rng: Generator, settings: Settings, nodes: int, density: float, positions: Floats) -> Mask:
    """Give each node its nearest neighbours on a ring as sources, and draw some of them anew (Watts and Strogatz 1998).

    Every node keeps its number of sources. Those that are drawn anew are uniform among all that it did not keep.
    """
    counts = (density * (nodes - 1) + rng.random(nodes)).astype(np.intp)  # rounded up or down by chance
    places = np.arange(min(nodes - 1, counts.max()))
    steps = (places // 2 + 1) * np.where(places % 2, -1, 1)  # 1, -1, 2, -2 and so on
    kept = (places < counts[:, None]) & (rng.random((nodes, len(places))) >= settings["shortcut_share"])
    # Each node takes the sources with the lowest keys, and those that it keeps come first.
    keys, (node, place) = rng.random((nodes, nodes)), np.nonzero(kept)
    keys[node, (node + steps[place]) % nodes] = -1.0
    np.fill_diagonal(keys, np.inf)
    return np.asarray(keys < np.sort(keys, axis=1)[np.arange(nodes), np.minimum(counts, nodes - 1), None])


def modular(rng: Generator, settings: Settings, nodes: int, density: float, positions: Floats) -> Mask:
    """Cut the nodes into equal runs, with one chance of a synapse within a run and another between runs."""
    module, (inside, between) = modules(nodes, settings["modules"]), _module_chances(settings, nodes, density)
    draws = rng.random((nodes, nodes))
    mask = np.where(module[:, None] == module, draws < inside, draws < between)
    np.fill_diagonal(mask, False)
    return mask


def spatial(rng: Generator, settings: Settings, nodes: int, density: float, positions: Floats) -> Mask:
    """Pick pairs of nodes one after another, each with odds of exp(-distance / link_length) among those left."""
    # The pairs with the lowest of these keys are such a sample (Efraimidis and Spirakis 2006).
    keys = distances(positions[:nodes]) / settings["link_length"]
    keys += np.log(-np.log1p(-rng.random((nodes, nodes))))  # the logarithm of an exponential draw
    np.fill_diagonal(keys, np.inf)
    count = round(density * nodes * (nodes - 1))
    return np.asarray(keys < np.partition(keys, count, axis=None)[count])


TOPOLOGIES = {each.__name__: each for each in (small_world, modular, spatial)}


def modules(nodes: int, count: int) -> np.ndarray:
    """Return the module of each node."""
    return np.arange(nodes) * count // nodes


def distances(positions: Floats) -> Floats:
    """Return the distance between every two nodes."""
    squares = np.zeros((len(positions), len(positions)))
    for axis in positions.T:
        squares += np.square(axis[:, None] - axis)
    return np.sqrt(squares, out=squares)


def place(rng: Generator, settings: Settings, nodes: int, linked: int) -> Floats:
    """Put a small world's `linked` nodes round a circle of diameter 1, and all others anywhere in the unit square."""
    positions = rng.random((nodes, 2))
    if settings["topology"] == "small_world":
        angles = 2 * np.pi * np.arange(linked) / linked
        positions[:linked] = 0.5 + 0.5 * np.column_stack([np.cos(angles), np.sin(angles)])
    return positions


def faults(settings: Settings, nodes: int, density: float) -> Iterator[tuple[str, str]]:
    """Yield a fault if a modular network has no room for its synapses."""
    if settings["topology"] != "modular":
        return
    if 2 * settings["modules"] > nodes:
        yield "modules", f"is too many for {nodes} nodes, since a module needs two"
    elif max(_module_chances(settings, nodes, density)) > 1 + 1e-9:
        inside = _share_of_pairs_inside(nodes, settings["modules"])
        low, high = np.ceil(1000 * max(0, 1 - (1 - inside) / density)), np.floor(1000 * min(1, inside / density))
        room = f"{settings['modules']} modules of {nodes} nodes in all, at a density of {density:g}"
        yield "module_share", f"must be from {low / 1000:g} to {high / 1000:g} for the synapses to fit {room}"


def _module_chances(settings: Settings, nodes: int, density: float) -> tuple[float, float]:
    """Return the chance of a synapse within a module, and that between two."""
    share, inside = settings["module_share"], _share_of_pairs_inside(nodes, settings["modules"])
    return density * share / inside, density * (1 - share) / (1 - inside)


@lru_cache(maxsize=256)
def _share_of_pairs_inside(nodes: int, count: int) -> float:
    sizes = np.bincount(modules(nodes, count))
    return float(sizes @ (sizes - 1)) / (nodes * (nodes - 1))
