"""The keys of a trial's random streams, as BrainlessLab has them. Cells whose keys are equal meet the same draws."""

from brainless_engine.systems.closed_loop import interventions
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.task import Task, networked
from brainless_engine.systems.parameters import Parameter, Settings

Keys = tuple[str | int, ...]
NAMES = ("pairing_key", "construction_key", "mechanism_key", "construction_scope")  # of the parameters below
USUAL_WORLDS, USUAL_MECHANISM = "paired-worlds", "paired-mechanism"
# For each scope, what one block is, and what an interval over such blocks does not say by itself.
SCOPES = {
    "block": ("wiring", ""),
    "trial": ("set of trials, each on a wiring of its own", ""),
    "evaluation": (
        "set of worlds, on the one wiring that all blocks share",
        "With construction_scope = evaluation all blocks share one wiring, so intervals cover its worlds only, and "
        "say nothing of other wirings.",
    ),
}


def parameters(model: Model) -> tuple[Parameter, ...]:
    """Declare the parameters that choose a model's random streams."""

    def wants_randomness(settings: Settings) -> str:
        if networked(settings):
            used = bool(model.has_noise(settings) or interventions.random_streams(settings))
        else:
            used = settings["controller"] == "null"
        return "" if used else "noise, a shuffle, a lesion, a loss of sensors or the null controller"

    return (
        Parameter("pairing_key", USUAL_WORLDS, "Cells with the same key meet the same worlds", 1, 200),
        Parameter("construction_key", "paired-construction", "Cells with the same key share wiring draws", 1, 200),
        Parameter(
            "mechanism_key",
            USUAL_MECHANISM,
            "Cells with the same key share noise, shuffles, lesions, lost sensors and random actions",
            1,
            200,
            wants=wants_randomness,
        ),
        Parameter(
            "construction_scope",
            "block",
            "A new wiring for each block, for each trial, or one for the whole evaluation",
            choices=tuple(SCOPES),
        ),
    )


def used(model: Model, settings: Settings) -> list[str]:
    """Name the streams that a cell's trials draw on. "drive" is BrainlessLab's name for that of the noise."""
    if not networked(settings):
        return ["world", "control"] if settings["controller"] == "null" else ["world"]
    noise = ["drive"] if model.has_noise(settings) else []
    return ["construction", "world", *interventions.random_streams(settings), *noise]


def keys(stream: str, model: Model, task: Task, settings: Settings, block: int, trial: int) -> Keys:
    """Return the keys from which one trial's seed for that stream is made."""
    if stream == "world":
        return settings["pairing_key"], task.stream_name, block, trial
    if stream == "construction":
        scope = {"block": (block,), "trial": (block, trial), "evaluation": ()}[settings["construction_scope"]]
        sizes = settings["nodes"], task.receptors, task.effectors
        return settings["construction_key"], model.stream_name, *sizes, *scope
    # BrainlessLab keys two streams by the model. The rest go by the task, so that they pair two models too.
    return (
        settings["mechanism_key"],
        (model if stream in ("drive", "input-shuffle") else task).stream_name,
        block,
        trial,
    )


def by_wiring(settings: Settings, trials: int) -> list[range]:
    """Divide a block's trials into the groups that share a wiring."""
    if settings["construction_scope"] == "trial" and networked(settings):
        return [range(trial, trial + 1) for trial in range(trials)]
    return [range(trials)]
