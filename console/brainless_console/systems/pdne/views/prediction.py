"""What one evolved network predicts for a stimulus, against the true signals."""

import pandas as pd

from brainless_console.render.text import number
from brainless_console.systems.pdne.choices import CHANNEL, NETWORK, STIMULUS, chosen_row, drawn_channels, undrawn
from brainless_console.systems.pdne.stimulus import periods
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Plot, Series
from brainless_engine.systems.analyses import Finding, View
from brainless_engine.systems.pdne.channels import channels, inputs
from brainless_engine.systems.pdne.controls import signal_names
from brainless_engine.systems.pdne.experiments import Experiments
from brainless_engine.systems.pdne.network import Network


def prediction(answer: Answer, stimulus: str, channel: str, **network: str) -> Finding:
    """Run the chosen network on a stimulus, and plot each channel's prediction over the truth."""
    cell, row, name = chosen_row(answer.evidence, **network)
    scorer, signals, origin = Experiments(answer.evidence, cell).on_stimulus(stimulus)
    settings, fit = cell.settings, scorer.fit(Network.decode(row["network"]))
    start, end = settings["warmup"], signals.lengths[0]
    both = {"true": signals.targets[0, :, start:end], "predicted": fit.predicted[0, :, : end - start]}
    ticks, labels, drawn, plots = list(range(start, end)), signal_names(cell), drawn_channels(cell, channel), []
    for place in drawn:
        true, predicted = (each[place].tolist() for each in both.values())
        series = [Series("true", ticks, true), Series("predicted", ticks, predicted, "crosses")]
        plots.append(Plot(Axis("tick"), Axis(labels[place]), series, periods(signals.stimuli[0], start)))

    columns = {"tick": ticks} | dict(zip(inputs(settings), signals.stimuli[0, :, start:end], strict=True))
    columns |= {f"{kind}_{each}": both[kind][place] for place, each in enumerate(channels(settings)) for kind in both}
    errors = " and ".join(f"{number(fit.errors[place])} for {labels[place]}" for place in drawn)
    floor = ", or over the variance floor where that is larger" if settings["variance_floor"] else ""
    return Finding(
        pd.DataFrame(columns),
        f"Squared error over the target's variance{floor}: {errors}.{undrawn(cell)}",
        f"{name}: {stimulus} ({f'in {origin}' if origin else 'composed'})",
        [plots],
    )


VIEW: RunView = View(
    prediction,
    "Predicted against true signals, for a recording, a stimulus of the plan or one of your own",
    has_figure=True,
    choices=[STIMULUS, *NETWORK, CHANNEL],
)
