"""The built-in tasks. `TASKS` also holds the plug-ins' once they are loaded."""

from dataclasses import replace

from brainless_engine.systems.closed_loop.task import Task
from brainless_engine.systems.closed_loop.tasks.cartpole import CARTPOLE
from brainless_engine.systems.closed_loop.tasks.memory_capacity import MEMORY_CAPACITY
from brainless_engine.systems.closed_loop.tasks.pong import PONG
from brainless_engine.systems.closed_loop.tasks.probes import PROBES
from brainless_engine.systems.closed_loop.tasks.tracking import TRACKING
from brainless_engine.systems.closed_loop.tasks.wall import WALL


def _paper(task: Task, **preset: float) -> Task:
    """Declare a task with the same worlds, whose preset is the network of Falandays et al. (2024)."""
    return replace(
        task,
        name=f"{task.name}_2024",
        help=f"{task.help}, with the 2024 paper's network",
        preset={**task.preset, **preset},
        seed_name=task.stream_name,
        code_name=task.code.name,
    )


PAPER = (
    _paper(TRACKING, nodes=200, input_weight=0.75),
    _paper(PONG, nodes=500, input_weight=2.75, target_rate=0.1),
    _paper(WALL, nodes=200),
)
TASKS = {task.name: task for task in (TRACKING, PONG, CARTPOLE, WALL, *PROBES, MEMORY_CAPACITY, *PAPER)}
