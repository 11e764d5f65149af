"""What silencing the nodes of each role does to each channel's error, beside silencing as many at random."""

import numpy as np
import pandas as pd

from brainless_console.systems.pdne.choices import CELL, CHANNEL, drawn_channels, named, undrawn
from brainless_console.systems.pdne.means import QUARTILES, runs_used
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Intervals
from brainless_engine.systems.analyses import Choice, Finding, View
from brainless_engine.systems.pdne.channels import channels, role_names
from brainless_engine.systems.pdne.controls import signal_names
from brainless_engine.systems.pdne.experiments import Experiments

REFITTED, KEPT = READOUTS = ("refitted", "kept")
LESIONS = ("role", "random")


def lesions(answer: Answer, cell: str, readout: str, channel: str) -> Finding:
    """Show the median and the quartiles of the factor by which each lesion raises the zero-shot error."""
    shown = named(answer.plan.cells)[cell]
    experiments, names = Experiments(answer.evidence, shown), channels(shown.settings)
    ratios, drawn = experiments.lesioned(readout == REFITTED), drawn_channels(shown, channel)
    rows, spans = [], {place: dict[str, tuple[float, float, float]]() for place in drawn}
    for number, (role, role_name) in enumerate(role_names(shown.settings).items()):
        present = ratios[~np.isnan(ratios[:, number, 0, 0]), number]  # [run, lesion, channel]
        if not len(present):
            continue
        quartiles = np.quantile(present, list(QUARTILES.values()), axis=0)
        for lesion, place in np.ndindex(present.shape[1:]):
            figures = quartiles[:, lesion, place]
            rows.append((role, LESIONS[lesion], names[place], *figures, len(present)))
            if place in drawn and (number in drawn or number >= len(names)):
                label = f"random ({role_name})" if lesion else role_name
                spans[place][label] = tuple(np.log10(figures).tolist())
    axis = Axis("log10 of the factor on the zero-shot error", [0])
    return Finding(
        pd.DataFrame(rows, columns=["role", "lesion", "channel", *QUARTILES, "runs"]),
        "The axis is log10 of the factor on the zero-shot error, so 1 is tenfold. A lesion holds a role's nodes at 0,"
        f" or as many drawn at random. Bars are quartiles over runs, not intervals.{undrawn(shown)}",
        f"{cell}: median effect of lesions in {runs_used(answer.evidence, experiments)}, readouts {readout}",
        [[Intervals(axis, spans[place], title=f"error {signal_names(shown)[place]}") for place in drawn]],
    )


VIEW: RunView = View(
    lesions,
    "The rise in error when the nodes of a role are silenced, against as many at random",
    has_figure=True,
    choices=[CELL, Choice("readout", "Fitted again after the lesion, or kept", lambda evidence: READOUTS), CHANNEL],
)
