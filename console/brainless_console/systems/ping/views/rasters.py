"""One trial's spikes under several strengths of the loop, stacked on one time axis."""

import numpy as np

from brainless_console.render.text import number
from brainless_console.systems import BLOCK, TRIAL
from brainless_console.systems.ping.choices import AT, compared, series
from brainless_engine import Run
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.analysis.replay import Replay
from brainless_engine.analysis.titles import tick
from brainless_engine.figures.description import Raster, Spikes
from brainless_engine.systems.analyses import Finding, View

MOST_STACKED = 6
SHOWN = {"e": 200, "i": 64}  # the most neurons of each population that are drawn


def shown_spikes(played: Replay, population: str, note: str = "") -> Spikes:
    """Describe the spikes of a population's first neurons, each at the middle of its time step."""
    arrays, fired = played.arrays, played.arrays[f"{population}_spikes"][:, : SHOWN[population]]
    steps, neurons = fired.nonzero()
    label = f"{population.upper()}{number(float(arrays[f'{population}_rate']), like=10):>6} Hz"
    return Spikes(note, label, (steps + 0.5) * arrays["dt"], (neurons + 0.5) / fired.shape[1])


def rasters(answer: Answer, trial: str, block: str, at: str) -> Finding:
    """Replay one trial at evenly spread levels of the compared factor, and stack its spikes."""
    cells, factor = series(answer.evidence)[at], compared(answer.plan)
    places = np.linspace(0, len(cells) - 1, min(MOST_STACKED, len(cells))).round().astype(int)
    replays = [Run(answer.results.record).replay(int(block), int(trial), cells[place]) for place in places]
    first = replays[0].arrays
    e, i = (min(most, first[f"{name}_spikes"].shape[1]) for name, most in SHOWN.items())
    words = f"The first {e} E and {i} I cells. Several share a row of dots, and a dot means that one fired."
    digit = f" (class {first['label_name']})" if "label" in first else ""
    if digit:
        words += " After the arrow is the network's answer."
    stacked, rows = [], []
    for played in replays:
        arrays, level = played.arrays, tick(played.cell.levels[factor])
        answered = f"→ {arrays['classes'][arrays['logits'].argmax()]}" if "logits" in arrays else ""
        stacked.append([shown_spikes(played, "e", level), shown_spikes(played, "i", answered)])
        for name, most in SHOWN.items():
            steps, neurons = arrays[f"{name}_spikes"][:, :most].nonzero()
            times = (steps * arrays["dt"]).round(9).tolist()
            rows += [(played.cell, name.upper(), *spike) for spike in zip(neurons.tolist(), times, strict=True)]
        if not played.matches:
            words += f" The spikes at {level} differ from the recorded trial's."
    return Finding(
        answer.evidence.frame(rows, ["population", "neuron", "time_ms"]),
        words,
        f"{at}, block {block}, trial {trial}{digit}: spikes by {factor}",
        [[Raster(stacked, max(played.cell.settings["duration"] for played in replays), "ms")]],
    )


VIEW: RunView = View(
    rasters,
    "The E and I spikes of one trial, at up to six strengths of the loop",
    has_figure=True,
    choices=[TRIAL, BLOCK, AT],
)
