"""Maps BrainlessLab's keys to our parameters."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from brainless_engine.plan.settings import HEAD
from brainless_engine.systems.parameters import Parameter, Value
from brainless_engine.systems.registry import TASKS

MOST_TICKS = 1_000_000
Reader = Callable[[Any], Mapping[str, Any]]  # turns a value into our settings, or raises a ValueError
Terms = Mapping[str, str | Reader]  # for each key, our parameter's name, or a reader where it takes more than that


def reader(parameter: Parameter) -> Reader:
    """Return a reader that checks a value as one of our parameters does."""

    def read(given: Any) -> dict[str, Value]:
        value = parameter.read(given)
        if isinstance(given, str) and parameter.name in SEEDED and value != given:
            raise ValueError("starts or ends with a space, which would be dropped here and so change the seeds")
        return {parameter.name: value}

    return read


def choice(name: str, *choices: str) -> Reader:
    """Return a reader for a setting that takes one of these words."""
    return reader(Parameter(name, choices[0], "", choices=choices))


def _text(name: str) -> Reader:
    return reader(Parameter(name, "", "", 0, 2000))


def _whole(name: str, low: int) -> Reader:
    """Return a reader for a whole number from `low` to `MOST_TICKS`."""
    return reader(Parameter(name, 0, "", low, MOST_TICKS))


def _switch(*names: str) -> Reader:
    """Return a reader for one boolean that sets all of these parameters."""
    return lambda given: dict.fromkeys(names, Parameter("", False, "").read(given))


def _only(value: object, reason: str) -> Reader:
    """Return a reader that accepts only this value, and sets nothing."""

    def read(given: Any) -> dict[str, Value]:
        if type(given) is not type(value) or given != value:
            quoted = isinstance(given, str) and not isinstance(value, str)  # "4" is not 4
            raise ValueError(f"{(repr(given) if quoted else str(given).lower())[:40]} is not supported: {reason}")
        return {}

    return read


def _same(*names: str) -> dict[str, str]:
    """Map keys that have the same name in both formats."""
    return {name: name for name in names}


def _dale_switch(given: Any) -> dict[str, Value]:
    """Read BrainlessLab's `axis`, which is "unsigned" or "dale", as our switch for Dale's law."""
    return {"dale": choice("axis", "unsigned", "dale")(given)["axis"] == "dale"}


def _input_probabilities(given: Any) -> dict[str, Value]:
    """Read the list that gives each receptor its own chance of a link to a node."""
    return {"input_probabilities": Parameter("", (0.0,), "", 0, 1).read(given)}


def _speed(given: Any) -> dict[str, Value]:
    """Read the stimulus's speed in radians, as our `stimulus_speed` in degrees.

    The task converts it back to radians. So of a few nearly equal values, this takes the one that comes back closest to
    the given number, which is exactly that number where possible.
    """
    radians: Any = Parameter("", 0.0, "", 0, math.pi).read(given)
    guess = math.degrees(radians)
    near = (float(f"{guess:.12g}"), guess, math.nextafter(guess, 0), math.nextafter(guess, 180))
    return {"stimulus_speed": min(near, key=lambda degrees: abs(math.radians(degrees) - radians))}


def _angle(name: str) -> Reader:
    """Return a reader for one angle, which our parameter holds as a list of one."""
    return lambda given: {name: (Parameter("", 0.0, "", -1000, 1000).read(given),)}


def _direction(given: Any) -> dict[str, Value]:
    if isinstance(given, bool) or given not in (-1, 1):
        raise ValueError("must be 1 or -1")
    return {"direction0": int(given)}


def _ranges(given: Any) -> dict[str, Value]:
    """Read CartPole's four pairs of [lowest, highest] as our flat list of eight numbers."""
    if not (isinstance(given, list) and [len(each) if isinstance(each, list) else 0 for each in given] == [2] * 4):
        raise ValueError("must be four pairs of [lowest, highest]")
    ends = next(p for p in TASKS["cartpole"].parameters if p.name == "initial_ranges")
    return {ends.name: ends.read([end for pair in given for end in pair])}


def controller(task: str) -> Reader:
    """Return a reader for the controllers of one of our tasks, with BrainlessLab's names for the null."""
    ours = next(p.choices for p in TASKS[task].parameters if p.name == "controller")
    read = choice("controller", *NULLS, *(name for name in ours if name != "null"))
    return lambda given: {"controller": "null"} if read(given)["controller"] in NULLS else read(given)


SEEDED = ("partition", "pairing_key", "construction_key", "mechanism_key")
NULLS = ("reference_null", "reference_nullblindpolicy")
_HEAD = {parameter.name: reader(parameter) for parameter in HEAD}
FORMAT: Terms = {
    "format": _only("brainlesslab-plan", 'a plan has "brainlesslab-plan". In a record, the plan is request.toml'),
    "format_version": _only(4, "only version 4, which BrainlessLab's Python 0.4 writes, can be read"),
}
TOP: Terms = {
    "id": _HEAD["name"],
    "operation": choice("operation", "profile", "sweep", "ablate", "benchmark", "calibrate"),
    "question": _HEAD["question"],
    "version": _text("version"),
    "diagnostic": _switch("diagnostic"),
    "evidence": choice("evidence", "exploratory", "planned", "tuned", "frozen", "retired"),
}
EVALUATION: Terms = {
    "blocks": _HEAD["blocks"],
    "trials_per_block": _HEAD["trials"],
    "horizon": _whole("ticks", 1),
    "warmup": _whole("warmup", 0),
    "construction_scope": choice("construction_scope", "block", "trial", "evaluation"),
    "root_seed": _HEAD["seed"],
    "seed_partition": _HEAD["partition"],
}
NUMERICS: Terms = {
    "dtype": choice("dtype", "float64", "float32"),
    "fast_math": _only(False, "it must be false"),
    "reduction": _only("ordered", 'it must be "ordered"'),
    "rng": _only("philox-host-v1", 'it must be "philox-host-v1"'),
}
PLAN_DEFAULTS = {
    "operation": "profile",
    "question": "",
    "version": "1",
    "diagnostic": False,
    "evidence": "exploratory",
    "blocks": 1,
    "trials": 1,
    "warmup": 0,
    "construction_scope": "block",
    "dtype": "float64",
    "seed": 0,
    "partition": "development",
}
TARGET: Terms = {"label": _text("label"), **_same("pairing_key", "construction_key", "mechanism_key")}
COMPOSITION: Terms = {"count": "nodes", "input_gain": "input_gain"}
VERBS = {
    "freeze_weights": "freeze_weights_at",
    "freeze_plasticity": "freeze_plasticity_at",
    "blind_input": "blind_at",
    "shuffle_input": "shuffle_at",
}
INTERVENTION: Terms = {"tick": _whole("tick", 1), "verb": choice("verb", *VERBS)}


class Node(NamedTuple):
    """One of BrainlessLab's kinds of node, which we call a model."""

    parameters: Terms
    defaults: Mapping[str, Value]  # BrainlessLab's, where they are not our defaults and presets


_LEARN_ON = _switch("adapt_weights", "adapt_targets")
_USUAL: dict[str, Value] = {"nodes": 200, "input_gain": 1.0}
NODES = {
    "falandays": Node(
        {
            **_same("leak", "input_weight", "rectify", "repair_masks", "membrane_noise", "noise_gain"),
            "lrate_wmat": "weight_rate",
            "lrate_targ": "target_rate",
            "threshold_mult": "threshold",
            "targ_min": "target_floor",
            "link_p": "link_probability",
            "input_link_p": _input_probabilities,
            "weight_init_mode": "weight_init",
            "weight_init_std": "weight_sd",
            "recurrent_init_scale": "scale",
            "learn_on": _LEARN_ON,
            "axis": _dale_switch,
            "inhibitory_frac": "inhibitory_share",
            "drive": choice("drive", "none", "oosawa"),
        },
        _USUAL | {"ports": "bernoulli", "weight_init": "excitatory"},
    ),
    "sorn": Node(
        {
            "inhibitory_fraction": "inhibitory_ratio",
            **{f"p_{matrix}": f"{matrix}_probability" for matrix in ("ee", "ei", "ie")},
            "p_input": "input_share",
            "p_output": "output_share",
            "ee_row_sum": "scale",
            **{f"{matrix}_row_sum": f"{matrix}_sum" for matrix in ("ei", "ie", "input")},
            "T_E_max": "threshold_range",
            "T_I_max": "inhibitory_range",
            "eta_stdp": "stdp_rate",
            "eta_ip": "threshold_rate",
            "H_ip": "firing_goal",
            "learn_on": _LEARN_ON,
        },
        _USUAL | {"input_share": 0.05, "output_share": 0.05},
    ),
}


class TaskKind(NamedTuple):
    """One of BrainlessLab's kinds of task, and how its options map to our parameters."""

    options: Terms
    least_scored_ticks: int = 1  # a plan may have fewer only if it says diagnostic = true
    our_name: str = ""  # empty if it is the same as BrainlessLab's


_CUED, _TRAIN = ("cue_ticks", "response_ticks"), ("pulse_count", "evidence_fraction", "pulse_ticks")
WORLDS = {
    "tracking": TaskKind(
        {
            "stim_speed_rad": _speed,
            "movement_amp": "turn_rate",
            **_same("eye_offset_deg", "sensor_offsets_deg", "sensory_gain", "randomize_start"),
            "theta0": _angle("theta0"),
            "phi0": _angle("phi0"),
            "direction0": _direction,
        },
        2000,
    ),
    "pong": TaskKind(_same("sensory_gain"), 6000),
    "cartpole_plank_easy": TaskKind({"initial_ranges": _ranges}, 15000, "cartpole"),
    "delayed_cue": TaskKind(_same("delays", "cue_mode", *_CUED)),
    "recall_interference": TaskKind(
        _same("delay", "distractors", "distractor_ticks", "distractor_mode", "cue_mode", *_CUED)
    ),
    "delayed_xor": TaskKind(_same("gap", "cue_mode", *_CUED)),
    "evidence_accumulation": TaskKind(_same(*_TRAIN, "input_mode", "response_ticks")),
    "context_integration": TaskKind(_same(*_TRAIN, "context_mode", "congruency", *_CUED)),
    "temporal_order": TaskKind(_same("gap", "terminal_ticks", "input_mode", *_CUED)),
    "reversal_adaptation": TaskKind(_same("rounds", "feedback_ticks", "reversal_range", "feedback_mode", *_CUED)),
}
