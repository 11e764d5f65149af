"""What one evolved network predicts for a stimulus, against the true signals."""

import numpy as np
import pandas as pd

from brainless_console.render.text import number
from brainless_console.systems.pdne.choices import NETWORK, chosen_row
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Plot, Series
from brainless_engine.systems.analyses import Choice, Finding, View
from brainless_engine.systems.pdne import stimuli
from brainless_engine.systems.pdne.kinds import CHANNELS, SETS, UNRELATED, UNRELATED_CHANNELS
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.trial import predict


def prediction(answer: Answer, stimulus: str, **network: str) -> Finding:
    """Run the chosen network on a stimulus, and plot each channel's prediction over the truth."""
    cell, row, name = chosen_row(answer.evidence, **network)
    settings, start = cell.settings, cell.settings["warmup"]
    signal = stimuli.stimulus(stimulus, settings)
    truth, fit = predict(Network.decode(row["network"]), stimulus, settings)
    ticks = list(range(start, len(signal)))
    both = {"true": truth.targets[0, :, start:], "predicted": fit.predicted[0]}
    columns = {f"{kind}_{each}": both[kind][channel] for channel, each in enumerate(CHANNELS) for kind in both}

    switches = start + np.flatnonzero(np.diff(signal[start:] != 0, prepend=False, append=False))
    periods = {"stimulus on": [(on - 0.5, off - 0.5) for on, off in switches.reshape(-1, 2).tolist()]}
    channels, plots = UNRELATED_CHANNELS if settings["arm"] == UNRELATED else ("E", "I"), []
    for label, true, predicted in zip(channels, *both.values(), strict=True):
        series = [Series("true", ticks, true.tolist()), Series("predicted", ticks, predicted.tolist(), "crosses")]
        plots.append(Plot(Axis("tick"), Axis(label), series, periods))

    listed = ((each, text) for each in SETS for text in stimuli.listed(settings[each]))
    origins = (f"in {each}" for each, text in listed if (signal == stimuli.stimulus(text, settings)).all())
    errors = " and ".join(f"{number(each)} for {of}" for of, each in zip(channels, fit.errors, strict=True))
    floor = ", or over the variance floor where that is larger" if settings["variance_floor"] else ""
    return Finding(
        pd.DataFrame({"tick": ticks, "stimulus": signal[start:]} | columns),
        f"Squared error over the target's variance{floor}: {errors}.",
        f"{name}: {stimulus} ({next(origins, 'composed')})",
        [plots],
    )


def _planned_stimuli(evidence: Evidence) -> list[str]:
    return list(dict.fromkeys(each for name in SETS[::-1] for each in stimuli.listed(evidence.cells[0].settings[name])))


VIEW: RunView = View(
    prediction,
    "Predicted against true E and I, for a stimulus of the plan or one of your own",
    has_figure=True,
    choices=[Choice("stimulus", "As in 3.1@20,85 + 2@140-180", _planned_stimuli, free=True), *NETWORK],
)
