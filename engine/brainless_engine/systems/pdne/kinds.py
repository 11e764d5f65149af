"""Declares the PDNE model and its tasks. The defaults are those of Yadav (arXiv:2603.13635)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Cell, Kind
from brainless_engine.systems.parameters import MOST_ITEMS, Parameter, Settings, Value
from brainless_engine.systems.pdne.channels import CIRCUIT, MOST_CHANNELS, STIMULUS, Keys

EVOLVED, UNEXPOSED, UNSELECTED, UNRELATED = ARMS = ("evolved", "unexposed", "unselected", "unrelated")
FILTERS, CIRCUITS = UNRELATED_SIGNALS = ("filters", "circuits")
EVERY, MEAN = JUDGES = ("every", "mean")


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
        Parameter("input_weight", 0.8, "From an input to each node that it drives", 1e-12, 1e12),
        Parameter("ridge", 5e-10, "The readout's penalty", 1e-12, 1e3),
        Parameter("gain_low", 0.01, "The least gain of a node", 0, 100),
        Parameter("gain_high", 1.0, "The greatest gain of a node", 1e-3, 100),
        Parameter("start_nodes", 25, "In the starting network", 2, 500),
        Parameter("start_degree", 1.0, "Each starting edge exists with this chance, over start_nodes", 0.25, 500),
        Parameter("start_weight_low", 0.0, "Starting weights are uniform from this to 1, before scaling", -1, 1),
        Parameter("start_share", 0.5, "Of the starting nodes, in the driven set and in each readout set", 0, 1),
        _evolving("steps", 200, "The most steps of an evolution", 1, 500),
        _evolving("target_error", 0.005, "It ends once no selection error exceeds this", 0, 1e3),
        Parameter(
            "judge", EVERY, "A change must suit every channel's error, or their mean", choices=JUDGES, wants=_grows
        ),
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

_WARMUP = Parameter("warmup", 10, "Ticks that are neither fitted nor scored", 0, 1998)
PULSES = (
    Parameter("ticks", 200, "In each stimulus", 10, 2000),
    _WARMUP,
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
)
_SCORING = (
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
)
_FACTORS = (
    Parameter("fast_factor", 0.7, "On the first unrelated signal's time constant", 0.01, 100, needs={"arm": UNRELATED}),
    Parameter("slow_factor", 1.4, "On the last one's", 0.01, 100, needs={"arm": UNRELATED}),
)

WILSON_COWAN = Kind(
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
        *PULSES,
        *_SCORING,
        Parameter(
            "unrelated_signals",
            FILTERS,
            "The control's targets: filters of the stimulus, or the E of two rescaled circuits",
            choices=UNRELATED_SIGNALS,
            needs={"arm": UNRELATED},
            formerly=CIRCUITS,
        ),
        *_FACTORS,
    ),
)


def brought(channels: tuple[str, ...], excitatory: tuple[str, ...], inhibitory: tuple[str, ...]) -> list[Parameter]:
    """Declare the parameters of any target that a user brings, with these defaults."""
    return [
        Keys("channels", channels, "The signals to predict", 1, MOST_CHANNELS),
        Keys("excitatory", excitatory, "The flows that are expected to be positive, such as e_to_i", 0, MOST_ITEMS),
        Keys("inhibitory", inhibitory, "Those that are expected to be negative", 0, MOST_ITEMS),
        *(replace(each, formerly=None) for each in _SCORING),
        Parameter("unrelated_tau", 10.0, "The unrelated signals' time constant", 1, 1000, needs={"arm": UNRELATED}),
        *_FACTORS,
    ]


SPLIT = (
    Parameter("select_share", 0.25, "Of the recordings, for selection, if the file gives no sets", 0.01, 0.9),
    Parameter("zero_shot_share", 0.25, "For the final score. The rest are for training", 0.01, 0.9),
    Parameter("split_seed", 0, "Another number gives another such split", 0, 2**31 - 1),
)
RECORDINGS = Kind(
    name="recordings",
    version=1,
    help="Predict the channels of your own recordings from their inputs",
    parameters=(
        Parameter("data", "", "The path of a CSV table or an .npz", 0, 4096),
        Keys("inputs", STIMULUS, "The signals that drive a network", 1, MOST_CHANNELS),
        *brought(CIRCUIT, (), ()),
        *SPLIT,
        _WARMUP,
        Parameter("subtract_baseline", False, "From each signal, subtract its mean over the training warm-ups"),
    ),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class FunctionTask(Kind):
    """A task whose targets are computed by a plug-in's function, from stimuli like those of Wilson-Cowan."""

    responses: Callable[[Floats, Settings], Floats]  # from [stimulus, tick] to [stimulus, channel, tick]
    channels: tuple[str, ...]  # all that it gives, of which a plan may predict some
    reads: tuple[str, ...]  # its own parameters


TASKS: dict[str, Kind] = {task.name: task for task in (WILSON_COWAN, RECORDINGS)}  # plug-ins join these


def conventions(settings: Settings) -> tuple[Convention, ...]:
    """Return the conventions for signs that a cell's trials measure, with the main one first."""
    return (ORIENTED, UNORIENTED) if settings["orient"] else (UNORIENTED,)


def effective(cell: Cell) -> dict[str, Value]:
    """Return the settings that have an effect on a cell's arm."""
    declared = (*MODEL.parameters, *TASKS[cell.task_kind].parameters)
    return {p.name: cell.values[p.name] for p in declared if not p.lacks(cell.settings)}


def start_members(settings: Settings) -> int:
    """Return the size of each of the starting network's driven sets and readout sets."""
    return int(settings["start_share"] * settings["start_nodes"])
