"""Declares the PDNE model and its task. The defaults are those of Yadav (arXiv:2603.13635)."""

from typing import NamedTuple

from brainless_engine.systems.base import Kind
from brainless_engine.systems.parameters import Parameter, Settings, Value

EVOLVED, UNEXPOSED, UNSELECTED, UNRELATED = ARMS = ("evolved", "unexposed", "unselected", "unrelated")
FILTERS, CIRCUITS = UNRELATED_SIGNALS = ("filters", "circuits")
CHANNELS = ("e", "i")
UNRELATED_CHANNELS = ("fast", "slow")  # the unrelated control's targets, which replace E and I
# Each entry of a population matrix, named by the way that the signal flows, as its (source, destination) channels.
FLOWS = {"e_to_e": (0, 0), "e_to_i": (0, 1), "i_to_e": (1, 0), "i_to_i": (1, 1)}
ROLES = ("e", "i", "shared", "peripheral")
ROLE_NAMES = dict(zip(ROLES, ("E-specific", "I-specific", "shared", "peripheral"), strict=True))


class Convention(NamedTuple):
    """A way to read the signs of a network's edges, with the names of the columns that it fills."""

    name: str
    agreement: str
    chance: str
    excess: str
    prefix: str  # starts the column names of its population matrix

    def entry(self, flow: str) -> str:
        return self.prefix + flow


ORIENTED = Convention("oriented", "oriented_agreement", "oriented_chance", "oriented_excess", "oriented_")
UNORIENTED = Convention("unoriented", "sign_agreement", "sign_chance", "sign_excess", "")  # as in Yadav's paper


_AMPLITUDES = (2.2, 2.35, 2.45, 3.15, 3.25, 3.32)
_ZERO_SHOT_STARTS = (
    ("50",) * 6,
    ("20,85", "25,90", "30,80", "15,85", "20,85", "35,100"),
    ("20,80,140", "25,85,145", "25,75,150", "15,85,145", "15,80,140", "20,90,150"),
)
_ZERO_SHOT = "; ".join(f"{size}@{at}" for row in _ZERO_SHOT_STARTS for size, at in zip(_AMPLITUDES, row, strict=True))
SETS = ("train", "select", "zero_shot")


def _grows(settings: Settings) -> str:
    """Say what a parameter of growth needs in order to have an effect, or return "" if this arm grows."""
    return "an arm other than unexposed" if settings["arm"] == UNEXPOSED else ""


def _evolving(name: str, default: float, help: str, low: float, high: float) -> Parameter:
    """Declare a parameter that has no effect on the unexposed arm, which never changes its network."""
    return Parameter(name, default, help, low, high, wants=_grows)


MODEL = Kind(
    name="pdne",
    version=1,
    help="A reservoir that is grown and pruned on its prediction error",
    parameters=(
        Parameter("arm", EVOLVED, "The evolved network, or one of its three controls", choices=ARMS),
        Parameter("radius", 0.2, "The spectral radius that the weights are scaled to", 1e-3, 10),
        Parameter("leak", 0.2, "The share of a node's state that each tick replaces", 1e-3, 1),
        Parameter("input_weight", 0.8, "From the stimulus to each driven node", 1e-3, 100),
        Parameter("ridge", 5e-10, "The readout's penalty", 1e-12, 1e3),
        Parameter("gain_low", 0.01, "The least gain of a node", 0, 100),
        Parameter("gain_high", 1.0, "The greatest gain of a node", 1e-3, 100),
        Parameter("start_nodes", 25, "In the starting network", 2, 500),
        Parameter("start_degree", 1.0, "Each starting edge exists with this chance, over start_nodes", 0.25, 500),
        Parameter("start_weight_low", 0.0, "Starting weights are uniform from this to 1, before scaling", -1, 1),
        Parameter("start_share", 0.5, "Of the starting nodes, in the driven set and in each readout set", 0, 1),
        _evolving("steps", 200, "The most steps of an evolution", 1, 500),
        _evolving("target_error", 0.005, "It ends once neither selection error exceeds this", 0, 1e3),
        _evolving("decimals", 6, "Selection errors are rounded to so many before they are compared", 1, 15),
        _evolving("prune_share", 0.2, "Attempts in one pruning, for each node", 0, 10),
        _evolving("grow_attempts", 26, "The most attempts in one step of growth", 1, 1000),
        _evolving("new_edges", 5, "A new node gets from 1 to so many edges", 1, 100),
        _evolving("new_weight", 1.0, "Their weights are uniform within plus or minus this", 1e-3, 100),
        _evolving("inward_chance", 0.5, "That such an edge leads into the new node", 0, 1),
        _evolving("driven_chance", 0.5, "That a new node is driven", 0, 1),
        _evolving("readout_chance", 0.5, "That a new node joins a readout set", 0, 1),
        Parameter("role_threshold", 0.05, "A node counts for a channel above this share of its top weight", 0, 0.99),
        Parameter("permutations", 32768, "Labellings drawn for a chance level, if there are more", 100, 2**20),
        Parameter("orient", True, "Whether to measure the oriented signs too, which a verdict needs", formerly=False),
    ),
)

TASK = Kind(
    name="wilson_cowan",
    version=1,
    help="Predict the E and I populations of a Wilson-Cowan circuit from the pulses that drive it",
    parameters=(
        Parameter("weight_e_to_e", 13.0, "The circuit's coupling from E into E", -100, 100),
        Parameter("weight_e_to_i", 10.0, "From E into I", -100, 100),
        Parameter("weight_i_to_e", -10.0, "From I into E", -100, 100),
        Parameter("weight_i_to_i", 0.0, "From I into I. A coupling of 0 has no sign to agree with", -100, 100),
        Parameter("tau_e", 10.0, "E's time constant, in ticks", 0.1, 1000),
        Parameter("tau_i", 5.0, "I's time constant", 0.1, 1000),
        Parameter("slope_e", 6.0, "Of E's sigmoid", 0.01, 100),
        Parameter("slope_i", 4.0, "Of I's sigmoid", 0.01, 100),
        Parameter("threshold_e", 2.5, "Of E's sigmoid", -100, 100),
        Parameter("threshold_i", 2.0, "Of I's sigmoid", -100, 100),
        Parameter("start_activity", 0.01, "Of both populations at tick 0", 0, 1),
        Parameter("substeps", 20, "Runge-Kutta steps in a tick", 1, 1000),
        Parameter("ticks", 200, "In each stimulus", 10, 2000),
        Parameter("warmup", 10, "Ticks that are neither fitted nor scored", 0, 1998),
        Parameter("pulse_ticks", 25, "The length of a pulse that is given by its start alone", 1, 2000),
        Parameter(
            "train",
            "3.1@20,85; 2.25@30,90; 3.2@25,115; 2.4@55,125; 3.3@30,125; 2.1@40,100",
            "The stimuli that the readout is fitted on, each as AMPLITUDE@START,START",
            1,
            2000,
        ),
        Parameter(
            "select",
            "2.35@25,95; 3.15@20,85; 3.25@15,115; 2.15@30,80; 3.15@45,105; 2.3@20,60",
            "Those whose error the evolution selects on",
            1,
            2000,
        ),
        Parameter("zero_shot", _ZERO_SHOT, "Those that only score the final network", 1, 2000),
        Parameter(
            "variance_floor",
            0.1,
            "An error is divided by at least this share of the training targets' mean variance",
            0,
            1,
            formerly=0.0,
        ),
        Parameter(
            "error_cap", 1.0, "The most that one zero-shot stimulus's error counts; 0 is no cap", 0, 1e9, formerly=0.0
        ),
        Parameter(
            "unrelated_signals",
            FILTERS,
            "The control's targets: filters of the stimulus, or the E of two rescaled circuits",
            choices=UNRELATED_SIGNALS,
            needs={"arm": UNRELATED},
            formerly=CIRCUITS,
        ),
        Parameter("fast_factor", 0.7, "On one unrelated signal's time constant", 0.01, 100, needs={"arm": UNRELATED}),
        Parameter("slow_factor", 1.4, "On the other's", 0.01, 100, needs={"arm": UNRELATED}),
    ),
)


def expected_signs(settings: Settings) -> dict[str, int]:
    """Return the sign of each of the circuit's couplings that is not 0."""
    return {flow: 1 if weight > 0 else -1 for flow in FLOWS if (weight := settings[f"weight_{flow}"])}


def conventions(settings: Settings) -> tuple[Convention, ...]:
    """Return the conventions for signs that a cell's trials measure, with the main one first."""
    return (ORIENTED, UNORIENTED) if settings["orient"] else (UNORIENTED,)


def effective(settings: Settings) -> dict[str, Value]:
    """Return the settings that have an effect on this arm."""
    return {p.name: settings[p.name] for p in (*MODEL.parameters, *TASK.parameters) if not p.lacks(settings)}


def start_members(settings: Settings) -> int:
    """Return the size of the starting network's driven set, which is also that of each readout set."""
    return int(settings["start_share"] * settings["start_nodes"])


def arrow(flow: str) -> str:
    """Format a flow for the reader, as in E→I."""
    return flow.replace("_to_", "→").upper()
