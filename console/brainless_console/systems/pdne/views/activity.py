"""The activity of one network's nodes during a stimulus, by role."""

import numpy as np
import pandas as pd

from brainless_console.render.text import count
from brainless_console.systems.pdne.choices import NETWORK, STIMULUS, chosen_row
from brainless_console.systems.pdne.stimulus import periods
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Message, Panel, Plot, Series
from brainless_engine.systems.analyses import Choice, Finding, View
from brainless_engine.systems.pdne.channels import role_names
from brainless_engine.systems.pdne.experiments import Experiments
from brainless_engine.systems.pdne.network import Network


def activity(answer: Answer, stimulus: str, role: str, **chosen: str) -> Finding:
    """Plot the mean size of each role's activity, beside the activity of each node of the chosen role."""
    cell, row, name = chosen_row(answer.evidence, **chosen)
    experiments, network = Experiments(answer.evidence, cell), Network.decode(row["network"])
    scorer, signals, _ = experiments.on_stimulus(stimulus)
    start, end, names = cell.settings["warmup"], signals.lengths[0], role_names(cell.settings)
    states, ticks = scorer.activity(network)[0, :, : end - start], list(range(start, end))
    roles, on = np.array(list(names))[experiments.roles(network)], periods(signals.stimuli[0], start)
    sizes = [
        Series(names[each], ticks, abs(states[roles == each]).mean(axis=0).tolist()) for each in names if each in roles
    ]
    own = [Series(names[role], ticks, each.tolist()) for each in states[roles == role]]
    nodes: Panel = Message(f"No node is {names.get(role, role)}.")
    if own:
        nodes = Plot(Axis("tick"), Axis(f"activity of {count(len(own), names[role] + ' node')}"), own, on)
    columns = {f"{each}_{node}": states[node] for node, each in enumerate(roles)}
    return Finding(
        pd.DataFrame({"tick": ticks} | columns),
        "The left panel averages absolute values, since the sign of a node's activity is arbitrary. Choose role for the"
        " nodes on the right.",
        f"{name}: {stimulus}",
        [[Plot(Axis("tick"), Axis("mean absolute activity"), sizes, on), nodes]],
    )


def _roles(evidence: Evidence) -> list[str]:
    return list(dict.fromkeys(role for cell in evidence.cells for role in role_names(cell.settings)))


VIEW: RunView = View(
    activity,
    "The activity of one network's nodes during a stimulus, by role",
    has_figure=True,
    choices=[Choice("role", "Whose nodes are drawn one by one", _roles), STIMULUS, *NETWORK],
)
