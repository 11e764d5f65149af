"""How the networks' error depends on the amplitude of a stimulus and on its number of pulses."""

import numpy as np
import pandas as pd

from brainless_console.render.text import count
from brainless_console.systems.pdne.choices import CELL, CHANNEL, drawn_channels, named, undrawn
from brainless_console.systems.pdne.means import QUARTILES, runs_used
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Plot, Series
from brainless_engine.systems.analyses import Finding, View
from brainless_engine.systems.pdne.channels import channels, inputs
from brainless_engine.systems.pdne.controls import signal_names
from brainless_engine.systems.pdne.experiments import Experiments
from brainless_engine.systems.pdne.stimuli import peaks_and_pulses
from brainless_engine.systems.pdne.targets import PROBES, Recorded

MANY = 4  # so many pulses or more share a series


def amplitude(answer: Answer, cell: str, channel: str) -> Finding:
    """Plot the median error on each probe against its amplitude, in a series for each number of pulses."""
    shown = named(answer.plan.cells)[cell]
    experiments = Experiments(answer.evidence, shown)
    targets, names = experiments.targets, channels(shown.settings)
    peaks, pulses = peaks_and_pulses(targets.true(PROBES).stimuli[:, 0])
    quartiles = np.quantile(experiments.probed(), list(QUARTILES.values()), axis=0)  # [quartile, probe, channel]
    trained, _ = peaks_and_pulses(targets.true("train").stimuli[:, 0])
    recorded, plots = isinstance(targets, Recorded), []
    for place in drawn_channels(shown, channel):
        series = [
            Series("trained at", trained.tolist(), [float(np.nanmin(quartiles[0])) / 2] * len(trained), "crosses")
        ]
        for number in np.unique(pulses.clip(max=MANY)).tolist():
            own, label = (
                pulses.clip(max=MANY) == number,
                count(number, "pulse") + (" or more" if number == MANY else ""),
            )
            series.append(
                Series(label, peaks[own].tolist(), quartiles[0, own, place].tolist(), "markers" if recorded else "line")
            )
        plots.append(Plot(Axis("amplitude"), Axis(f"error {signal_names(shown)[place]}", [1], log=True), series))

    probes = ({"recording": targets.names("zero_shot")} if recorded else {}) | {"amplitude": peaks, "pulses": pulses}
    frames = [
        pd.DataFrame(probes | {"channel": name} | dict(zip(QUARTILES, quartiles[..., place], strict=True)))
        for place, name in enumerate(names)
    ]
    what = (
        f"A point is a zero-shot recording, placed by the peak and the pulses of {inputs(shown.settings)[0]}."
        if recorded
        else "The pulses are evenly spaced."
    )
    return Finding(
        pd.concat(frames, ignore_index=True),
        f"{what} Errors have no cap. The line at 1 is as large as the target's variance.{undrawn(shown)}",
        f"{cell}: median error of {runs_used(answer.evidence, experiments)}",
        [plots],
    )


VIEW: RunView = View(
    amplitude,
    "Error against a stimulus's amplitude and number of pulses",
    has_figure=True,
    choices=[CELL, CHANNEL],
)
