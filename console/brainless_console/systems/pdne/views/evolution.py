"""How one network's size and errors changed as it evolved, beside the median of all runs."""

import json

import numpy as np
import pandas as pd

from brainless_console.render.text import count, number
from brainless_console.systems.pdne.choices import CHANNEL, NETWORK, chosen_row, drawn_channels, undrawn
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Plot, Series
from brainless_engine.systems.analyses import Finding, View
from brainless_engine.systems.pdne.channels import channels, label


def evolution(answer: Answer, channel: str, **network: str) -> Finding:
    """Plot the history of the chosen network, and the median history of its cell, step by step."""
    cell, row, name = chosen_row(answer.evidence, **network)
    own = json.loads(row["history"])
    every = [json.loads(each) for each in answer.evidence.rows(cell)["history"].ravel() if each]
    steps = list(range(max(len(each["step"]) for each in every)))
    padded = {key: [np.take(each[key], steps, mode="clip") for each in every] for key in own}
    median = {key: np.median(values, axis=0).tolist() for key, values in padded.items()} | {"step": steps}
    histories = {f"median of {count(len(every), 'run')}": median, "this run": own}
    names = [channels(cell.settings)[place] for place in drawn_channels(cell, channel)]
    errors = {f"selection_{each}": Axis(f"error {label(each)}", log=True) for each in names}
    final = " and ".join(f"{number(row['selection_' + each])} ({label(each)})" for each in names)
    plots = [
        Plot(Axis("step"), axis, [Series(whose, each["step"], each[key]) for whose, each in histories.items()])
        for key, axis in ({"nodes": Axis("nodes")} | errors).items()
    ]
    return Finding(
        pd.DataFrame(own).join(pd.DataFrame(median).set_index("step").add_prefix("median_"), on="step"),
        f"From {own['nodes'][0]} to {own['nodes'][-1]} nodes, with final selection errors of {final}."
        f" A run that has ended stays in the median at its last value.{undrawn(cell)}",
        f"{name}: {count(int(row['steps']), 'step')}, {count(int(row['evaluations']), 'network')} tried",
        [plots],
    )


VIEW: RunView = View(
    evolution,
    "Size and selection error over one evolution, against the median of all",
    has_figure=True,
    choices=[*NETWORK, CHANNEL],
)
