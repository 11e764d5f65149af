"""How the gains of the final networks' nodes are spread, by role."""

import numpy as np
import pandas as pd

from brainless_console.systems.pdne.choices import CELL, named
from brainless_console.systems.pdne.means import runs_used
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Plot, Series
from brainless_engine.systems.analyses import Finding, View
from brainless_engine.systems.pdne.channels import role_names
from brainless_engine.systems.pdne.experiments import Experiments

BINS = 5


def gains(answer: Answer, cell: str) -> Finding:
    """Plot the share of each role's nodes in each fifth of the range that gains are drawn from."""
    shown = named(answer.plan.cells)[cell]
    experiments, settings = Experiments(answer.evidence, shown), shown.settings
    gain = np.concatenate([network.gain for network in experiments.networks])
    roles = np.concatenate(list(map(experiments.roles, experiments.networks)))
    edges = np.histogram_bin_edges(gain, BINS, (settings["gain_low"], settings["gain_high"]))
    middles, series, frames = ((edges[:-1] + edges[1:]) / 2).tolist(), [], []
    for number, (role, name) in enumerate(role_names(settings).items()):
        if (counts := np.histogram(gain[roles == number], edges)[0]).any():
            shares = counts / counts.sum()
            series.append(Series(name, middles, shares.tolist()))
            columns = {"role": role, "gain_from": edges[:-1], "gain_to": edges[1:], "nodes": counts, "share": shares}
            frames.append(pd.DataFrame(columns))
    even = [1 / BINS] if settings["gain_low"] < settings["gain_high"] else []
    return Finding(
        pd.concat(frames, ignore_index=True),
        "Nodes are pooled over the runs, and counted in the table. Gains are drawn evenly, which is the flat line. The"
        " roles view gives each role's mean gain with its interval.",
        f"{cell}: gains in {runs_used(answer.evidence, experiments)}",
        [[Plot(Axis("gain"), Axis("share of the role's nodes", even, includes=[0]), series)]],
    )


VIEW: RunView = View(gains, "The spread of the nodes' gains, by role", has_figure=True, choices=[CELL])
