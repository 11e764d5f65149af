"""Fits an author's task to the closed loop."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from brainless_engine.errors import hint
from brainless_engine.kernels.lanes import Floats, compiled, frozen
from brainless_engine.plugins import interface
from brainless_engine.plugins.declarations import Kept, TaskDeclaration
from brainless_engine.plugins.roles import Role, absent, compiled_roles, repeatable, standard
from brainless_engine.plugins.source import Mistake, Only, PluginError, Source, line_of
from brainless_engine.systems.base import Column
from brainless_engine.systems.closed_loop.models import MODELS
from brainless_engine.systems.closed_loop.task import WARMUP, Task, World, input_gain, ticks
from brainless_engine.systems.parameters import Settings

REHEARSED_FRAMES = 20_000
MOST_DRAWS = 10_000_000


def declare(task: interface.Task, **origin: str) -> TaskDeclaration:
    parameters = standard(task.parameters, (ticks(1000), input_gain()), WARMUP)
    of_models = {p.name: p for name, model in list(MODELS.items()) if "@" not in name for p in model.parameters}
    for name in sorted({each.name for each in parameters} & of_models.keys()):
        raise PluginError(f"'{name}' is a parameter of a built-in model; give the task's another name")
    preset = {}
    for name, value in task.preset.items():
        if name not in of_models:
            raise PluginError(f"preset has '{name}', which no built-in model has. {hint(name, of_models)}")
        try:
            preset[name] = of_models[name].read(value)
        except ValueError as error:
            raise PluginError(f"in the preset, {name} {error}") from None
    for column in task.kept:
        if not isinstance(column, Column) or column.type not in ((float,) if column.outcome else (int, float)):
            raise PluginError("each of kept is a Column of type int or float, and an outcome's is float")
    anything = [each.name for each in parameters if each.name != "input_gain"]
    return TaskDeclaration.model_validate(
        vars(task)
        | origin
        | {
            "parameters": parameters,
            "preset": preset,
            "oracle": bool(task.oracle),
            "kept": [Kept.of(each) for each in task.kept],
            "drawn_by": anything if task.drawn_by is None else task.drawn_by,
        }
    )


def outline(declared: TaskDeclaration) -> Task:
    """All that can be known without the code."""
    missing = absent(declared)
    return Task(
        name=declared.key,
        seed_name=declared.name,  # so that an edit leaves the worlds as they were
        version=1,
        help=declared.help,
        parameters=tuple(each.parameter for each in declared.parameters),
        preset=declared.preset,
        receptors=declared.receptors,
        frames=declared.frames,
        score_help=declared.score_help,
        state=declared.state,
        kept=tuple(each.column for each in declared.kept),
        worst=-np.inf if declared.worst is None else declared.worst,
        jump=declared.jump or 0.0,
        chance=declared.chance,
        drawn_by=declared.drawn_by,
        best=missing,
        draw=missing,
        start=missing,
        sense=missing,
        act=missing,
        score=missing,
        null=missing,
        oracle=missing if declared.oracle else None,
    )


def adapt(source: Source, task: interface.Task, declared: TaskDeclaration) -> Task:
    changes = {"writes": declared.state, "whole": tuple(each.name for each in declared.kept if each.whole)}
    code = compiled_roles(
        source,
        task,
        start=Role(task.start, "world, draws", "nothing", **changes),
        # Calibrations run without `sense`, so a world that it changed would have the wrong null.
        sense=Role(task.sense, "world, frame, receptors"),
        act=Role(task.act, "world, e1, e2, draws", "True, False or nothing", **changes),
        score=Role(task.score, "world", "a number"),
        null=Role(task.null, "draw", "two numbers"),
        **({"oracle": Role(task.oracle, "world", "two numbers")} if task.oracle else {}),
    )
    digest, sensing = source.digest, line_of(task.sense, task.line)
    lengths: dict[tuple[Any, ...], int] = {}

    def draw(rng: np.random.Generator, settings: Settings) -> Floats:
        with source.blamed(line_of(task.draw, task.line)):
            draws = np.array(task.draw(rng, Only(settings, declared.drawn_by)), np.float64)
            if draws.ndim != 1 or len(draws) > MOST_DRAWS or not np.isfinite(draws).all():
                raise PluginError(f"draw must return a flat list or array of finite numbers, {MOST_DRAWS:,} at most")
            usual = lengths.setdefault(tuple(settings[name] for name in declared.drawn_by), len(draws))
            if len(draws) != usual:
                raise PluginError(f"draw must give every trial as many numbers, and gave {usual} and {len(draws)}")
        return draws

    def best(settings: Settings) -> float:
        with source.blamed(line_of(task.best, task.line)):
            readable = tuple(name for name in declared.names if name != "input_gain")
            top = float(task.best(Only(settings, readable)) if callable(task.best) else task.best)
            if not math.isfinite(top):
                raise PluginError("best must be a finite number")
        return top

    @compiled
    def start(world: World, draws: Floats) -> None:
        code.start(world, frozen(draws))  # other trials meet the same draws

    @compiled
    def sense(world: World, frame: int, receptors: Floats) -> None:
        code.sense(world, frame, receptors)
        sound = True
        for receptor in range(len(receptors)):
            sound &= math.isfinite(receptors[receptor])
        if not sound:
            raise Mistake(digest, sensing, "sense gives a receptor a value that is not a finite number")

    @compiled
    def act(world: World, e1: float, e2: float, draws: Floats) -> bool:
        return bool(code.act(world, e1, e2, frozen(draws))) or bool(world.tick + 1 >= world.ticks)

    @compiled
    def score(world: World) -> float:
        return float(code.score(world))

    @compiled
    def null(draw: float) -> tuple[float, float]:
        e1, e2 = code.null(draw)
        return float(e1), float(e2)

    @compiled
    def oracle(world: World) -> tuple[float, float]:
        e1, e2 = code.oracle(world)
        return float(e1), float(e2)

    whole = replace(outline(declared), best=best, draw=draw, start=start, sense=sense, act=act, score=score, null=null)
    return replace(whole, oracle=oracle) if task.oracle else whole


def rehearse(source: Source, line: int, task: Task) -> None:
    """One trial of random actions at the defaults, or the start of a long one."""
    assert task.null
    settings = {parameter.name: parameter.default for parameter in task.parameters}
    draws = repeatable(source, line, "draw", lambda rng: task.draw(rng, settings))
    rng, world, receptors = np.random.default_rng(0), task.worlds([settings])[0], np.zeros((task.receptors, 2))[:, 0]
    task.start(world, draws)
    ended = False
    while not ended and world["tick"] * task.frames < REHEARSED_FRAMES:
        for frame in range(task.frames):
            receptors[:] = 0.0
            task.sense(world, frame, receptors)
        if task.oracle:
            task.oracle(world)
        ended = task.act(world, *task.null(rng.random()), draws)
        world["tick"] += 1
    best = task.best(settings)
    if ended and (score := task.score(world)) > best:
        source.refuse(line, f"random actions scored {score:g}, which is above `best`, {best:g}")
