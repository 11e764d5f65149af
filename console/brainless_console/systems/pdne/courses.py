"""Pictures of one network: how it evolved, and what it predicts."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from rich.text import Text

from brainless_console.render.drawing import GREY, PENS, beside, figure, finish, pen, value_ruler
from brainless_console.render.exhibit import Choice, Exhibit
from brainless_console.render.lines import Line, legend, lines
from brainless_console.render.text import count, number
from brainless_console.systems.pdne.choices import NETWORK, chosen_row
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.systems.pdne.kinds import CHANNELS, SETS, UNRELATED, UNRELATED_CHANNELS
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.stimuli import listed, stimulus
from brainless_engine.systems.pdne.trial import predict

if TYPE_CHECKING:
    import pandas as pd


class Evolution(Exhibit):
    name = "evolution"
    help = "Size and selection error over one evolution, against the median of all"
    choices = NETWORK

    def __init__(self, evidence: Evidence, chosen: Mapping[str, str]) -> None:
        super().__init__(evidence, chosen)
        cell, row, name = chosen_row(evidence, chosen)
        self.own = json.loads(row["history"])
        every = [json.loads(each) for each in evidence.rows(cell)["history"].ravel() if each]
        self.runs, steps = len(every), list(range(max(len(each["step"]) for each in every)))
        held = {key: [np.take(each[key], steps, mode="clip") for each in every] for key in self.own}
        self.median = {key: np.median(values, axis=0).tolist() for key, values in held.items()} | {"step": steps}
        self.title = f"{name}: {count(int(row['steps']), 'step')}, {count(int(row['evaluations']), 'network')} tried"
        self.words = (
            f"From {self.own['nodes'][0]} to {self.own['nodes'][-1]} nodes, with final selection errors of"
            f" {number(row['selection_e'])} (E) and {number(row['selection_i'])} (I)."
            " A run that has ended stays in the median at its last value."
        )

    def draw(self, width: int, height: int) -> Text:
        both = self.median, self.own  # the later line is drawn on top
        panels = {"nodes": [Line(each["step"], each["nodes"]) for each in both]}
        with np.errstate(divide="ignore"):
            for name in CHANNELS:
                logs = [Line(each["step"], np.log10(each[f"selection_{name}"]).tolist()) for each in both]
                panels[f"log10 error {name.upper()}"] = logs
        keys = legend("step", [f"median of {count(self.runs, 'run')}", "this run"], width)
        plots = [lines(title, drawn, width // 3, height - len(keys)) for title, drawn in panels.items()]
        return Text("\n", no_wrap=True).join([beside(plots, width // 3), *keys])

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        medians = pd.DataFrame(self.median).set_index("step").add_prefix("median_")
        return pd.DataFrame(self.own).join(medians, on="step")


def _stimuli(evidence: Evidence) -> list[str]:
    return list(dict.fromkeys(each for name in SETS[::-1] for each in listed(evidence.cells[0].settings[name])))


class Prediction(Exhibit):
    name = "prediction"
    help = "Predicted against true E and I, for a stimulus of the plan or one of your own"
    choices = (Choice("stimulus", "As in 3.1@20,85 + 2@140-180", _stimuli, free=True), *NETWORK)

    def __init__(self, evidence: Evidence, chosen: Mapping[str, str]) -> None:
        super().__init__(evidence, chosen)
        cell, row, name = chosen_row(evidence, chosen)
        settings, text = cell.settings, chosen["stimulus"]
        drive, start = stimulus(text, settings), settings["warmup"]
        truth, fit = predict(Network.decode(row["network"]), text, settings)
        self.ticks, self.drive = list(range(start, len(drive))), drive[start:]
        self.true, self.predicted = truth.targets[0, :, start:], fit.predicted[0]
        self.channels = UNRELATED_CHANNELS if settings["arm"] == UNRELATED else ("E", "I")
        sets = [each for each in SETS if any((drive == stimulus(s, settings)).all() for s in listed(settings[each]))]
        self.title = f"{name}: {text} ({f'in {sets[0]}' if sets else 'composed'})"
        errors = " and ".join(f"{number(each)} for {of}" for of, each in zip(self.channels, fit.errors, strict=True))
        floor = ", or over the variance floor where that is larger" if settings["variance_floor"] else ""
        self.words = f"Squared error over the target's variance{floor}: {errors}."

    def _plot(self, channel: int, width: int, height: int) -> Text:
        """The prediction is a row of crosses, one to a column, so that it needs no colour to tell it from the truth."""
        true, predicted = self.true[channel], self.predicted[channel]
        low, high = min(true.min(), predicted.min()), max(true.max(), predicted.max())
        floor, apart = low - (high - low) / max(2, height - 5), max(1, len(self.ticks) // max(1, width - 8))
        with figure(width, height - 1) as canvas:
            if pulsed := np.compress(self.drive != 0, self.ticks).tolist():
                canvas.draw(canvas.signal(pulsed, [floor] * len(pulsed), marker=pen("━", GREY)))
            canvas.draw(canvas.signal(self.ticks, true.tolist(), marker=pen("braille", PENS[0][1])).lines())
            canvas.draw(canvas.signal(self.ticks[::apart], predicted[::apart].tolist(), marker=pen("×", PENS[1][1])))
            value_ruler(canvas.ruler("x"), self.ticks, width // 12)
            value_ruler(canvas.ruler("y"), [floor, high], (height - 3) // 2)
            return Text("\n").join([Text(self.channels[channel].center(width), "bold"), finish(canvas)])

    def draw(self, width: int, height: int) -> Text:
        plots = [self._plot(channel, width // 2, height - 1) for channel in range(2)]
        keys = Text.assemble(
            ("tick  ", "dim"),
            ("⠒⠒ true  ", f"color({PENS[0][1]})"),
            ("× predicted  ", f"color({PENS[1][1]})"),
            ("━ stimulus on", f"color({GREY})"),
        )
        return Text("\n", no_wrap=True).join([beside(plots, width // 2), keys])

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        both = {"true": self.true, "predicted": self.predicted}
        columns = {f"{kind}_{name}": both[kind][channel] for channel, name in enumerate(CHANNELS) for kind in both}
        return pd.DataFrame({"tick": self.ticks, "stimulus": self.drive} | columns)
