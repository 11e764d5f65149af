"""Whom to credit for the closed loop's models and tasks."""

from brainless_engine.systems.base import Cell
from brainless_engine.systems.closed_loop.tasks import PAPER

_BY_KIND = {
    "falandays": "The Falandays model is by Falandays, Nguyen and Spivey (2021), and Falandays et al. (2024).",
    "sorn": "SORN is by Lazar, Pipa and Triesch (2009).",
    "cartpole": "CartPole's spike coding is that of Plank et al. (2025).",
    **{task.name: "The presets of the 2024 tasks are the networks of Falandays et al. (2024)." for task in PAPER},
}


def credits(cell: Cell) -> list[str]:
    own = [_BY_KIND[kind] for kind in (cell.model_kind, cell.task_kind) if kind in _BY_KIND]
    return [*own, "The closed loop's protocol follows BrainlessLab (github.com/btgaskin/brainless-lab)."]
