"""Converts one target of a BrainlessLab plan to the settings of a cell, and checks it by its rules and by ours."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from brainless_engine.plan.brainlesslab import vocabulary as lab
from brainless_engine.plan.brainlesslab.tables import Given, Remarks, Table
from brainless_engine.plan.design import LABEL
from brainless_engine.plan.faults import Key
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.registry import MODELS, TASKS, defaults, system_of
from brainless_engine.systems.seeds import Seeds

_ROW_SUMS = ("scale", "ei_sum", "ie_sum", "input_sum")


@dataclass(frozen=True)
class Target:
    """One target of a BrainlessLab plan, in our terms. It becomes a condition."""

    key: Key
    id: str
    label: str
    model: str
    task: str
    settings: dict[str, Any]  # every parameter of the model and the task
    world: Hashable  # its task, pairing key and task settings. A target that it is contrasted with must have the same
    explicit: set[str]  # the settings that it gives itself, and that have an effect


def read_target(table: Table, plan: Given) -> Target | None:
    """Read one [[targets]] table. Report its faults and notes, and return None if it has a fault.

    `plan` has the settings that the file gives to all targets. `kind` is BrainlessLab's name for our `task`.
    """
    remarks, before = table.remarks, len(table.remarks.faults)
    given = Given({"id": "", "label": "", "drive": "none", "model": "falandays", "task": "delayed_cue"})
    if not _read_tables(table, given):
        return None
    name, label, drive, model, kind = map(given.values.pop, ("id", "label", "drive", "model", "task"))
    for noise in ("membrane_noise", "noise_gain") if drive == "none" else ():
        if given.values.pop(noise, 0):
            remarks.note(given.keys[noise], 'has no effect without drive = "oosawa", and is left out')
    task = lab.WORLDS[kind].our_name or kind
    usual = defaults(model, task)
    shared = {name: value for name, value in plan.values.items() if name in usual}
    settings = {**usual, **lab.NODES[model].defaults, **shared, **given.values}
    world = [settings[p.name] for p in TASKS[task].parameters if p.name not in ("input_gain", "controller")]
    explicit = given.values.keys() & usual.keys()
    target = Target(table.key, name, label, model, task, settings, (task, settings["pairing_key"], *world), explicit)

    for key, message in (*_timing_faults(target, kind, given, plan), *_ineffective_interventions(settings, given)):
        remarks.fault(key, message)
    _reset_ineffective(target, given, remarks)
    cell = Cell(0, model, task, {}, name, model, task, settings)
    seeds = Seeds(plan.values["seed"], plan.values["partition"])
    for ours, message in system_of(cell).faults(cell, seeds, plan.values["trials"]):
        if ours != "warmup":  # which `_timing_faults` has judged, in the file's own words
            remarks.fault(given.keys.get(ours) or plan.keys.get(ours, table.key), message)
    for ours, message in _departures(target):
        remarks.note(given.keys[ours], message)
    return target if len(remarks.faults) == before else None


def _departures(target: Target) -> Iterator[tuple[str, str]]:
    """Yield each setting under which our trials differ from BrainlessLab's, with a note that says how."""
    settings = target.settings
    for name in _ROW_SUMS if target.model == "sorn" and settings["controller"] == "reservoir" else ():
        if not settings[name]:
            difference = "BrainlessLab then skips these weights' draws and we do not, so this wiring differs from its"
            yield name, f"is 0. {difference}"
    if settings["controller"] not in ("reservoir", "null", "constant_left", "constant_right"):
        yield "controller", "follows our own definition, so its scores may differ from BrainlessLab's"
    count, lead = settings.get("pulse_count", 0), settings.get("evidence_fraction", 0)
    if any(pulses % 1 for pulses in (count * (1 + lead) / 2, count * (1 - lead) / 2)):
        difference = "BrainlessLab truncates it and we round it, so trains can differ from its by a pulse"
        yield "evidence_fraction", f"gives a count of pulses that is not exact in binary. {difference}"


def _read_tables(table: Table, given: Given) -> bool:
    """Read a target's tables into `given`, and return whether its kinds and its task's options are valid.

    If they are not, further checks would only find false faults.
    """
    composition = table.table("composition")
    node, world = composition.table("node"), composition.table("task")
    node.read({"kind": lab.choice("model", *lab.NODES)}, given)
    world.read({"kind": lab.choice("task", *lab.WORLDS)}, given)
    model, kind = given.values["model"], given.values["task"]
    task = lab.WORLDS[kind].our_name or kind
    declared = (*MODELS[model].parameters, *TASKS[task].parameters)

    table.require("id")
    table.read({"id": _identifier, **lab.TARGET}, given, declared)
    composition.read(lab.COMPOSITION, given, declared)
    _read_interventions(table, given)
    parameters, options = node.table("parameters"), world.table("options")
    # Under a kind that is unknown, every key would be a second fault.
    if known_model := "model" in given.keys or "kind" not in node.entries:
        parameters.read(lab.NODES[model].parameters, given, declared)
        parameters.close()
    before = len(table.remarks.faults)
    if known_task := "task" in given.keys or "kind" not in world.entries:
        options.read(lab.WORLDS[kind].options, given, declared)
        options.close()
    sound = known_model and known_task and len(table.remarks.faults) == before
    table.read({"controller": lab.controller(task)}, given)
    for each in (table, composition, node, world):
        each.close()
    return sound


def _identifier(given: Any) -> dict[str, str]:
    """Read a target's id, which must also be a valid name for a condition."""
    if not (isinstance(given, str) and LABEL.fullmatch(given) and given == given.strip()):
        raise ValueError(
            "cannot name a condition here: it must be text that starts with a letter or digit, does not end with a "
            "space, and has at most 64 characters"
        )
    return {"id": given}


def _read_interventions(target: Table, into: Given) -> None:
    """Add the tick of each of a target's interventions to its settings."""
    for table in target.tables("interventions", 100):
        table.require("tick", "verb")
        table.read(lab.INTERVENTION, one := Given())
        table.close()
        if len(one.values) == len(lab.INTERVENTION):
            name = lab.VERBS[one.values["verb"]]
            if name in into.values:
                table.remarks.fault(table.key, f"repeats {one.values['verb']}")
            into.values[name], into.keys[name] = one.values["tick"], table.key


def _most_ticks(target: Target) -> int:
    task: Any = TASKS[target.task]
    return int(task.most_ticks(target.settings))


def _timing_faults(target: Target, kind: str, given: Given, plan: Given) -> Iterator[tuple[Key, str]]:
    """Yield the faults in a target's horizon, warm-up and ticks of intervention."""
    longest, warmup = _most_ticks(target), plan.values["warmup"]
    horizon, least = plan.values.get("ticks", longest), lab.WORLDS[kind].least_scored_ticks
    if warmup and "warmup" not in target.settings:
        yield plan.keys["warmup"], f"must be 0, since {kind} has no warm-up"
    elif horizon <= warmup:
        yield plan.keys["warmup"], f"must be below the horizon, which is {horizon} for {kind}"
    elif horizon < longest:
        yield plan.keys["ticks"], f"is {horizon}, and an episode of {kind} can last {longest} ticks"
    elif horizon - warmup < least and not plan.values["diagnostic"]:
        key = plan.keys.get("ticks") or plan.keys["warmup"]
        yield key, f"leaves {horizon - warmup} scored ticks; {kind} needs {least}, unless diagnostic = true"
    for verb, name in lab.VERBS.items():
        if target.settings[name] > horizon:
            yield given.keys[name], f"{verb} at tick {target.settings[name]} is beyond the horizon of {horizon}"


def _ineffective_interventions(settings: Settings, given: Given) -> Iterator[tuple[Key, str]]:
    """Yield a fault for each intervention that BrainlessLab refuses because it would have no effect."""
    weights, plasticity, blind, shuffle = (settings[name] for name in lab.VERBS.values())
    no_weight_rate = settings.get("weight_rate") == 0
    without_learning = {"when learn_on is false": not settings["adapt_weights"]}
    without_input = {"at an input_gain of 0": not settings["input_gain"]}
    causes = {
        "freeze_weights": without_learning
        | {"when lrate_wmat is 0": no_weight_rate, "at or after freeze_plasticity": 0 < plasticity <= weights},
        "freeze_plasticity": without_learning
        | {"when both rates are 0": no_weight_rate and not settings["target_rate"]},
        "blind_input": without_input,
        "shuffle_input": without_input | {"at or after blind_input": 0 < blind <= shuffle},
    }
    for verb, name in lab.VERBS.items():
        applying = {"without the reservoir controller": settings["controller"] != "reservoir"} | causes[verb]
        if settings[name] and (cause := next(filter(applying.get, applying), "")):
            yield given.keys[name], f"{verb} has no effect {cause}"


def _reset_ineffective(target: Target, given: Given, remarks: Remarks) -> None:
    """Put each setting that has no effect back to our default, since a plan of ours may not hold one."""
    settings, usual = target.settings, defaults(target.model, target.task)
    lab_usual = {**usual, **lab.NODES[target.model].defaults}
    inert = {
        name: "every episode has ended by then" for name in lab.VERBS.values() if settings[name] > _most_ticks(target)
    }
    for parameter in (*MODELS[target.model].parameters, *TASKS[target.task].parameters):
        if settings[parameter.name] != usual[parameter.name] and (lacking := parameter.lacks(settings)):
            inert[parameter.name] = f"it needs {lacking}"
    for name, reason in inert.items():
        if name in given.values and settings[name] != lab_usual[name]:
            remarks.note(given.keys[name], f"has no effect, and is left out: {reason}")
        settings[name] = usual[name]
    idle = (p.name for p in (*MODELS[target.model].parameters, *TASKS[target.task].parameters) if p.lacks(settings))
    target.explicit.difference_update(inert, idle)
