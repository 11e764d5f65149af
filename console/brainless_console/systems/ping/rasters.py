"""One trial's spikes under several strengths of the loop, stacked on one time axis."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from rich.text import Text

from brainless_console.app.replay.canvas import Canvas, Ink
from brainless_console.render.drawing import PENS
from brainless_console.render.exhibit import BLOCK, Choice, Exhibit
from brainless_console.render.text import number, plain
from brainless_console.systems.ping.choices import AT, compared, series
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.replay import Replay, replay
from brainless_engine.analysis.titles import tick

if TYPE_CHECKING:
    import pandas as pd

STACKED = 6
SHOWN = {"e": 200, "i": 64}  # cells
_MARGIN = 19
TRIAL = Choice("trial", "Within the block", lambda evidence: list(map(str, range(evidence.results.plan.trials))))


def raster(canvas: Canvas, played: Replay, population: str, span: float, ink: Ink) -> None:
    """On an axis of `span` ms."""
    steps, cells, count = _spikes(played, population)
    canvas.points((steps + 0.5) * played.arrays["dt"] / span, (cells + 0.5) / count, ink)


def _spikes(played: Replay, population: str) -> tuple[NDArray[np.intp], NDArray[np.intp], int]:
    shown = played.arrays[f"{population}_spikes"][:, : SHOWN[population]]
    steps, cells = shown.nonzero()
    return steps, cells, shown.shape[1]


class Rasters(Exhibit):
    name = "rasters"
    help = "The E and I spikes of one trial, at up to six strengths of the loop"
    choices = (TRIAL, BLOCK, AT)

    def __init__(self, evidence: Evidence, chosen: Mapping[str, str]) -> None:
        super().__init__(evidence, chosen)
        cells, block, trial = series(evidence)[chosen["at"]], int(chosen["block"]), int(chosen["trial"])
        places = np.linspace(0, len(cells) - 1, min(STACKED, len(cells))).round().astype(int)
        self.replays = [replay(evidence.results.record, cells[place], block, trial) for place in places]
        self.factor, first = compared(evidence.results.plan), self.replays[0].arrays
        digit = f" (digit {first['label']})" if "label" in first else ""
        self.title = f"{chosen['at']}, block {block}, trial {trial}{digit}: spikes by {self.factor}"
        e, i = (_spikes(self.replays[0], name)[2] for name in SHOWN)
        self.words = f"The first {e} E and {i} I cells. Several share a row of dots, and a dot means that one fired."
        self.words += " After the arrow is the network's answer." * bool(digit)
        for each in self.replays:
            if not each.matches:
                self.words += f" The spikes at {tick(each.cell.levels[self.factor])} differ from the recorded trial's."

    def draw(self, width: int, height: int) -> Text:
        each = max(2, (height - 1) // len(self.replays))
        gap, span = each > 4, max(played.cell.settings["duration"] for played in self.replays)
        heights = {"e": each - gap - max(1, (each - gap) // 4), "i": max(1, (each - gap) // 4)}
        lines = []
        for played in self.replays:
            arrays = played.arrays
            notes = (
                tick(played.cell.levels[self.factor]),
                f"→ {arrays['logits'].argmax()}" if "logits" in arrays else "",
            )
            for name, note, (_, hue) in zip(SHOWN, notes, PENS, strict=False):
                canvas = Canvas(max(1, width - _MARGIN), heights[name])
                raster(canvas, played, name, span, Ink.MAIN)
                head = plain(note, "bold" * (name == "e"))
                head.truncate(7, overflow="ellipsis", pad=True)
                head.append(f" {name.upper()}{number(float(arrays[f'{name}_rate']), like=10):>6} Hz", "not bold")
                for row, text in enumerate(str(canvas).split("\n")):
                    lead = Text(" " * (_MARGIN - 1)) if row else head
                    lines.append(Text.assemble(lead, ("│", "dim"), (text, f"color({hue})")))
            lines += [Text()] * gap
        end = f"{span:,} ms"
        axis = Text(f"{'0':>{_MARGIN}} {'─' * (width - _MARGIN - len(end) - 2)} {end}", "dim")
        return Text("\n", no_wrap=True).join([*lines[: min(height - 1, len(lines) - gap)], axis])

    def frame(self) -> "pd.DataFrame":
        cells, rows = [], []
        for played in self.replays:
            for name in SHOWN:
                steps, fired, _ = _spikes(played, name)
                cells += [played.cell] * len(steps)
                times = (steps * played.arrays["dt"]).round(9).tolist()
                rows += [[name.upper(), cell, time] for cell, time in zip(fired.tolist(), times, strict=True)]
        return self.evidence.frame(cells, rows, ["population", "neuron", "time_ms"])
