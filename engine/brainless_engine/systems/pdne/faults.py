"""Finds the settings of a cell that are each in range, but do not fit together."""

from collections import Counter
from collections.abc import Iterator

from brainless_engine.errors import BrainlessError, hint
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne import kinds
from brainless_engine.systems.pdne.channels import all_flows, channels, expected_signs
from brainless_engine.systems.pdne.columns import declared
from brainless_engine.systems.pdne.stimuli import stimuli

Faults = Iterator[tuple[str, str]]  # each is a key and a message


def faults(cell: Cell) -> Faults:
    """Yield each setting of the cell that does not fit the others, with the reason."""
    settings, task = cell.settings, kinds.TASKS[cell.task_kind]
    if settings["gain_low"] > settings["gain_high"]:
        yield "gain_low", f"must not exceed gain_high, which is {settings['gain_high']:g}"
    if not kinds.start_members(settings):
        yield "start_share", f"leaves none of the {settings['start_nodes']} starting nodes driven or read out"
    yield from _of_recordings(settings) if task is kinds.RECORDINGS else _of_pulses(settings)
    yield from _of_circuit(settings) if task is kinds.WILSON_COWAN else _of_channels(settings)
    if isinstance(task, kinds.FunctionTask):
        for name in channels(settings):
            if name not in task.channels:
                yield "channels", f"the plug-in has no channel {name}. {hint(name, task.channels)}"


def _of_pulses(settings: Settings) -> Faults:
    """Yield the faults in the stimuli of a task that is driven by pulses."""
    if settings["warmup"] > settings["ticks"] - 2:
        yield "warmup", f"must leave at least two of the {settings['ticks']} ticks"
    for name in kinds.SETS:
        try:
            stimuli(settings[name], settings)
        except BrainlessError as error:
            yield name, str(error)


def _of_circuit(settings: Settings) -> Faults:
    """Yield the faults in the couplings and the time step of the Wilson-Cowan circuit."""
    if not expected_signs(settings):
        yield "weight_e_to_e", "all four couplings are 0, which leaves no sign to agree with"
    rescaled = (settings["arm"], settings["unrelated_signals"]) == (kinds.UNRELATED, kinds.CIRCUITS)
    factor = min(settings["fast_factor"], settings["slow_factor"]) if rescaled else 1
    if settings["substeps"] * (shortest := factor * min(settings["tau_e"], settings["tau_i"])) < 1:
        yield "substeps", f"is too few for a time constant of {shortest:g} ticks; a step must not be longer"


def _of_recordings(settings: Settings) -> Faults:
    """Yield the faults in the settings for recordings that can be found without reading their file."""
    if not settings["data"] or "\0" in settings["data"]:
        yield "data", 'must be the path of a CSV table or an .npz, as in data = "recordings.csv"'
    for key in ("inputs", "channels"):
        for name in {"recording", "set"}.intersection(settings[key]):
            yield key, f"cannot have {name}, which says what a row belongs to"
    if both := {*settings["inputs"]} & {*settings["channels"]}:
        yield "channels", f"has {min(both)}, which is also an input"
    if settings["select_share"] + settings["zero_shot_share"] >= 1:
        yield "select_share", "and zero_shot_share must leave some recordings for training"
    if settings["subtract_baseline"] and not settings["warmup"]:
        yield "subtract_baseline", "needs a warmup above 0, in which to measure the baseline"


def _of_channels(settings: Settings) -> Faults:
    """Check the names of a user's channels, and the signs that are expected between them."""
    known = all_flows(settings)
    unknown = [(key, flow) for key in ("excitatory", "inhibitory") for flow in settings[key] if flow not in known]
    for key, flow in unknown:
        yield key, f"{flow} is not a flow between the channels. {hint(flow, known)}"
    for flow in sorted({*settings["excitatory"]} & {*settings["inhibitory"]}):
        yield "inhibitory", f"has {flow}, which is also excitatory"
    if len(channels(settings)) == 1 and expected_signs(settings):
        yield "channels", "must be two or more to test expected signs, since chance comes from exchanging their labels"
    for name in channels(settings):
        if "_to_" in f"_{name}_":
            yield "channels", f"{name} has the word 'to', which would make the names of flows ambiguous; rename it"
    names = Counter([*(column.name for column in ([] if unknown else declared(settings))), *settings])
    for name, count in names.most_common():
        if count > 1 and name != "steps":  # that is both a setting and a column already
            yield "channels", f"would give a column the name {name}, which is taken; rename that channel"
            break
