"""Draws the spikes of several trials on a terminal, stacked on one time axis."""

from itertools import cycle

import numpy as np
from rich.text import Text

from brainless_console.render.canvas import Canvas, Ink
from brainless_console.render.plotext_tools import PENS
from brainless_console.render.text import fitted
from brainless_engine.figures.description import Raster

_NOTE, _MARGIN = 7, 19  # columns for a note, and for all that stands left of the spikes


def raster(panel: Raster, width: int, height: int) -> Text:
    """Draw each trial's populations as rows of dots, one trial under another, above the time axis."""
    per_trial = max(2, (height - 1) // len(panel.trials))
    gap = 1 if per_trial > 4 else 0
    thin, lines = max(1, (per_trial - gap) // 4), []
    notes = iter(fitted((spikes.note for trial in panel.trials for spikes in trial), _NOTE))
    for trial in panel.trials:
        for index, (spikes, (_, hue)) in enumerate(zip(trial, cycle(PENS), strict=False)):
            rows = thin if index else max(1, per_trial - gap - thin * (len(trial) - 1))
            canvas = Canvas(max(1, width - _MARGIN), rows)
            canvas.points(np.divide(spikes.times, panel.duration), spikes.heights, Ink.MAIN)
            head = Text(next(notes), "" if index else "bold")
            head.align("left", _NOTE)
            head.append(f" {spikes.label:{_MARGIN - _NOTE - 2}}", "not bold")
            for row, text in enumerate(str(canvas).split("\n")):
                lines.append(Text.assemble(" " * (_MARGIN - 1) if row else head, ("│", "dim"), (text, f"color({hue})")))
        lines += [Text()] * gap
    end = f"{panel.duration:,g} {panel.unit}"
    axis = Text(f"{'0':>{_MARGIN}} {'─' * (width - _MARGIN - len(end) - 2)} {end}", "dim")
    return Text("\n", no_wrap=True).join([*lines[: min(height - 1, len(lines) - gap)], axis])
