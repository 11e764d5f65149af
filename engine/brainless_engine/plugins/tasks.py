"""Checks a plug-in's task: its declaration as it is loaded, and its functions whenever they run."""

import math
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from brainless_engine.errors import hint
from brainless_engine.figures.shapes import Picture
from brainless_engine.kernels.lanes import Floats, compiled, read_only
from brainless_engine.plugins.checks import compile_lazily, refuse_other_fields, repeatable
from brainless_engine.plugins.declarations import KeptColumn, TaskDeclaration
from brainless_engine.plugins.roles import Role
from brainless_engine.plugins.source import Mistake, PluginError, ReadableSettings, Source, line_of
from brainless_engine.systems.base import Column
from brainless_engine.systems.closed_loop.models import MODELS
from brainless_engine.systems.closed_loop.models.defaults import essential_names
from brainless_engine.systems.closed_loop.models.falandays import FALANDAYS
from brainless_engine.systems.closed_loop.normals import normal, normal_quantiles
from brainless_engine.systems.closed_loop.task import (
    CONTROLLER,
    Action,
    Past,
    Task,
    World,
    as_action,
    lone_actions,
    steer,
)
from brainless_engine.systems.parameters import Settings

TRIED_FRAMES = 20_000
MOST_DRAWS = 10_000_000


def declare(task: Task, **origin: str) -> TaskDeclaration:
    """Check a task's fields, and return them as data. `origin` gives its file's name and hash."""
    refuse_other_fields(task, {*TaskDeclaration.model_fields, *TaskDeclaration.FUNCTIONS, "picture"})
    own = {each.name for each in task.parameters}
    if name := min(own & essential_names(FALANDAYS), default=None):
        raise PluginError(f"'{name}' is a parameter that the loop gives every model; give the task's another name")
    if name := min(own & task.preset.keys(), default=None):
        raise PluginError(f"preset has '{name}', which is the task's own parameter; set its default instead")
    of_models = {p.name: p for name, model in list(MODELS.items()) if "@" not in name for p in model.parameters}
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
    as_data = {
        "parameters": [each for each in task.parameters if each is not CONTROLLER],
        "preset": preset,
        "oracle": bool(task.oracle),
        "kept": [KeptColumn.of(each) for each in task.kept],
    }
    return TaskDeclaration.model_validate(vars(task) | origin | as_data)


def guard(source: Source, line: int, task: Task, declared: TaskDeclaration) -> Task:
    """Return the task with checks around each of its functions. `line` is where the source declares it."""
    whole, arrays = tuple(each.name for each in declared.kept if each.whole), tuple(declared.arrays)
    changes: dict[str, Any] = {"writes": (*declared.state, *arrays), "whole": whole, "arrays": arrays}
    many, noisy = declared.effectors > 2, bool(declared.noise)
    acting: dict[str, Any] = {"returns": "an action" if many else "two numbers", "effectors": declared.effectors}
    code = compile_lazily(
        source,
        line,
        task,
        start=Role(task.start, "world, draws", "nothing", **changes),
        # Calibrations run without `sense`, so a world that it changed would have the wrong null.
        sense=Role(task.sense, f"world, frame, receptors{', noise' if noisy else ''}"),
        draw_noise=Role(_draw_noise, "world, frame, quantiles", writes=("_noise",)),
        act=Role(
            task.act, "world, effectors, draws" if many else "world, e1, e2, draws", "True, False or nothing", **changes
        ),
        score=Role(task.score, "world", "a number"),
        null=Role(task.null, "draw", **acting),
        **({"oracle": Role(task.oracle, "world", **acting)} if task.oracle else {}),
    )
    digest, sense_line = source.digest, line_of(task.sense, line)
    lengths: dict[tuple[Any, ...], int] = {}

    def draw(rng: np.random.Generator, settings: Settings) -> Floats:
        # The noise has its seed from far along the world's stream, so that it shifts none of the author's draws.
        seed = [rng.bit_generator.jumped().random_raw() >> 11] if noisy else []  # type: ignore[attr-defined]
        with source.blamed(line_of(task.draw, line)):
            draws = np.array(task.draw(rng, ReadableSettings(settings, declared.drawn_by)), np.float64)
            if draws.ndim != 1 or len(draws) > MOST_DRAWS or not np.isfinite(draws).all():
                raise PluginError(f"draw must return a flat list or array of finite numbers, {MOST_DRAWS:,} at most")
            usual = lengths.setdefault(tuple(settings[name] for name in declared.drawn_by), len(draws))
            if len(draws) != usual:
                raise PluginError(f"draw must give every trial as many numbers, and gave {usual} and {len(draws)}")
        return np.append(draws, seed) if noisy else draws

    def best(settings: Settings) -> float:
        with source.blamed(line_of(task.best, line)):
            readable = tuple(name for name in declared.names if name != "input_gain")
            top = float(task.best_score(ReadableSettings(settings, readable)))
            if not math.isfinite(top):
                raise PluginError("best must be a finite number")
        return top

    def picture(past: Past, settings: Settings) -> Picture:
        assert task.picture
        with source.blamed(line_of(task.picture, line)):
            if not isinstance(drawn := task.picture(past, ReadableSettings(settings, tuple(declared.names))), Picture):
                raise PluginError("picture must return a Picture")
        return drawn

    # The author's draws are read-only, since other trials meet the same ones. Any seed of the noise follows them.
    seeds = int(noisy)
    keep_seed = _keep_seed if noisy else _ignore_draws
    sense_world = (
        _noisy_sense(code, declared.frames)
        if noisy
        else compiled(lambda world, frame, receptors: code.sense(world, frame, receptors))
    )

    @compiled
    def start(world: World, draws: Floats) -> None:
        keep_seed(world, draws)
        code.start(world, read_only(draws[: len(draws) - seeds]))

    @compiled
    def sense(world: World, frame: int, receptors: Floats) -> None:
        sense_world(world, frame, receptors)
        finite = True
        for receptor in range(len(receptors)):
            finite &= math.isfinite(receptors[receptor])
        if not finite:
            raise Mistake(digest, sense_line, "sense gives a receptor a value that is not a finite number")

    @compiled
    def act(world: World, e1: float, e2: float, draws: Floats) -> bool:
        return bool(code.act(world, e1, e2, read_only(draws[: len(draws) - seeds])))

    @compiled
    def act_on_many(world: World, effectors: Action, draws: Floats) -> bool:
        return bool(code.act(world, effectors, read_only(draws[: len(draws) - seeds])))

    @compiled
    def score(world: World) -> float:
        return float(code.score(world))

    action, lone = as_action(declared.effectors), lone_actions(declared.effectors)
    null = compiled(lambda draw: action(code.null(draw)))
    if many and task.null is steer:
        null = compiled(lambda draw: lone[int(draw * len(lone))])
    oracle = compiled(lambda world: action(code.oracle(world)))

    # The rest comes from the data, so that the task is the same whether or not a record is opened with its code.
    guarded = replace(declared.kind(), best=best, draw=draw, start=start, sense=sense, score=score, null=null)
    return replace(
        guarded,
        act=act_on_many if many else act,
        oracle=oracle if task.oracle else None,
        picture=picture if task.picture else None,
    )


@compiled
def _ignore_draws(world: World, draws: Floats) -> None:
    pass


@compiled
def _keep_seed(world: World, draws: Floats) -> None:
    world["_noise_seed"][0] = draws[-1]


def _draw_noise(world: World, frame: int, quantiles: Floats) -> None:
    """Put in a world the noise of that frame of its trial."""
    noise, seed = world["_noise"], np.uint64(world["_noise_seed"][0])
    for place in range(len(noise)):
        noise[place] = normal(quantiles, seed, frame * len(noise) + place)


def _noisy_sense(code: Any, frames: int) -> Any:
    """Make the compiled function that gives a task's `sense` its noise."""
    quantiles = normal_quantiles()

    @compiled
    def sense(world: World, frame: int, receptors: Floats) -> None:
        code.draw_noise(world, int(world.tick) * frames + frame, quantiles)
        code.sense(world, frame, receptors, read_only(world["_noise"]))

    return sense


def try_out(source: Source, line: int, task: Task) -> None:
    """Run one trial of random actions at the defaults, or the start of a long one, to find mistakes early."""
    settings = {parameter.name: parameter.default for parameter in task.parameters}
    draws = np.asarray(repeatable(source, line, "draw", lambda rng: task.draw(rng, settings)))
    # The receptors are one column of an array, as in the loop, so that `sense` is compiled only once.
    rng, world, receptors = np.random.default_rng(0), task.worlds([settings])[0], np.zeros((task.receptors, 2))[:, 0]
    task.start(world, draws)
    if task.picture:
        task.picture(
            SimpleNamespace(**{name: np.array([world[name]]) for name in (*task.state, *task.arrays)}), settings
        )
    ended = False
    while not ended and world.tick * task.frames < TRIED_FRAMES:
        before = [world[name].tobytes() for name in task.arrays]
        for frame in range(task.frames):
            receptors[:] = 0.0
            task.sense(world, frame, receptors)
        if task.oracle:
            task.oracle(world)
        # The compiler refuses most such changes at their line, but cannot see those that go through a slice.
        if before != [world[name].tobytes() for name in task.arrays]:
            source.refuse(line, "sense and oracle may not change the world's arrays; do that in start or act")
        ended = task.code.advance(world, task.null(rng.random()), draws)
    best = task.best_score(settings)
    if ended and (score := task.score(world)) > best:
        source.refuse(line, f"random actions scored {score:g}, which is above `best`, {best:g}")
