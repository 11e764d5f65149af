"""The worlds, one to a file."""

from brainless_engine.systems.closed_loop.tasks.cartpole import CARTPOLE
from brainless_engine.systems.closed_loop.tasks.delayed_cue import DELAYED_CUE
from brainless_engine.systems.closed_loop.tasks.pong import PONG
from brainless_engine.systems.closed_loop.tasks.tracking import TRACKING

TASKS = {task.name: task for task in (TRACKING, PONG, CARTPOLE, DELAYED_CUE)}
