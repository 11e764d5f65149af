"""The parameters that choose a wiring's file, topology, ports and rewiring."""

from collections.abc import Callable

from brainless_engine.systems.parameters import Parameter, Settings

FILE, INITIAL, DRAWN = "file", "initial", "drawn"
RANDOM = "random"


def from_file(settings: Settings) -> bool:
    """Say whether a cell's wiring comes from a file. A model that draws its own lacks the parameter."""
    return bool(settings.get("wiring"))


def structured(settings: Settings) -> bool:
    """Say whether a cell's synapses come from a file or a topology, and not from its model's own draw."""
    return from_file(settings) or settings.get("topology", RANDOM) != RANDOM


def _wants(holds: Callable[[Settings], bool], words: str) -> Callable[[Settings], str]:
    return lambda settings: "" if holds(settings) else words


_A_FILE = _wants(from_file, "a wiring file")
_NO_FILE = _wants(lambda settings: not from_file(settings), "a drawn wiring, not a file")
_NODE_LISTS = "names with commas between nodes and semicolons between {0}s; * is a wildcard"

PARAMETERS = (
    Parameter("wiring", "", "A GraphML, CSV or .npz file with the network; without one, it is drawn", 0, 4096),
    Parameter(
        "wiring_weights",
        FILE,
        "The file's weights and targets, those that a saved trial started with, or drawn ones",
        choices=(FILE, INITIAL, DRAWN),
        wants=_A_FILE,
    ),
    Parameter("wiring_ports", FILE, "The file's ports, or drawn ones", choices=(FILE, DRAWN), wants=_A_FILE),
    Parameter("receptor_nodes", "", f"The nodes to feed: {_NODE_LISTS.format('receptor')}", 0, 20_000, wants=_A_FILE),
    Parameter("effector_nodes", "", f"The nodes to read: {_NODE_LISTS.format('effector')}", 0, 20_000, wants=_A_FILE),
    Parameter(
        "rewire",
        False,
        "Whether each block shuffles the synapses, keeping every node's degrees",
        wants=_wants(structured, "a wiring file, or a topology other than random"),
    ),
    Parameter(
        "topology",
        RANDOM,
        "How the synapses are laid out. Each has as many on average",
        choices=(RANDOM, "small_world", "modular", "spatial"),
        wants=_NO_FILE,
    ),
    Parameter(
        "shortcut_share",
        0.1,
        "Chance that a synapse of the ring gets a random source",
        0,
        1,
        needs={"topology": "small_world"},
        wants=_NO_FILE,
    ),
    Parameter("modules", 4, "Modules of equal size", 2, 5000, needs={"topology": "modular"}, wants=_NO_FILE),
    Parameter(
        "module_share",
        0.8,
        "Share of the synapses that lie within a module",
        0,
        1,
        needs={"topology": "modular"},
        wants=_NO_FILE,
    ),
    Parameter(
        "link_length",
        0.1,
        "The distance in the unit square over which a synapse's odds fall by a factor of e",
        0.001,
        1000,
        needs={"topology": "spatial"},
        wants=_NO_FILE,
    ),
)
LONGEST_DELAY = 100  # frames
DELAYS = (  # only for models that run in lanes, since one that is written for one trial reads the spikes for itself
    Parameter("conduction_delay", 0, "Frames that every synapse adds to the usual one", 0, LONGEST_DELAY),
    Parameter("distance_delay", 0.0, "Frames that a synapse adds for each unit of its length, rounded", 0, 1e6),
)
