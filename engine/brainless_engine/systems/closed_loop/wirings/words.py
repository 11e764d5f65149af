"""Says what a cell takes from its wiring file, and so what its intervals cover."""

from pathlib import PurePath

from brainless_engine.systems.closed_loop.wirings.graph import unpack
from brainless_engine.systems.parameters import Settings


def _name(settings: Settings) -> str:
    """Return the file's name without its folders, which a published sentence must not show."""
    return PurePath(settings["wiring"]).name


def unit(settings: Settings) -> str:
    """Say what one block is, where each has a wiring of its own from the file."""
    return f"{'rewiring of' if settings['rewire'] else 'set of worlds, on'} {_name(settings)}"


def scope(settings: Settings) -> str:
    """Say what the intervals of a cell cover when its blocks all start from one wiring."""
    if settings["rewire"]:
        return f"Intervals of a rewired cell cover the rewirings of {_name(settings)}."
    return (
        f"Every block of {_name(settings)} has the same synapses, so intervals cover only the worlds and any ports or"
        " weights that are drawn, and say nothing of other networks."
    )


def subject(settings: Settings) -> str:
    """Say what a verdict is limited to. A rewired cell says the same, so that a contrast of the two says it once."""
    return f"for the network in {_name(settings)}"


def describe(settings: Settings, data: bytes) -> str:
    """Say what was read from a cell's file."""
    graph, about = unpack(data)
    parts = {"weight": "weights", "inputs": "receptors", "outputs": "effectors", "inhibitory": "inhibitory nodes"}
    has = [
        word
        for name, word in (parts | {"targets": "targets", "positions": "positions"}).items()
        if name in graph.arrays
    ]
    size = f"{len(graph.names):,} nodes and {len(graph.source):,} synapses"
    return "; ".join([f"{settings['wiring']}: {size}, with {', '.join(has) or 'no weights'}", *about["notes"]])
