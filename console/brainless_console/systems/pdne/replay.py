"""The animation of an evolution: what the network predicts, how it is made up, and its size and errors."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from brainless_console.app.replay.animation import Animation, Moment
from brainless_console.render.canvas import Canvas, Ink
from brainless_console.render.text import number
from brainless_engine.analysis.replay import Replay
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.pdne.kinds import CHANNELS, FLOWS, ROLE_NAMES, arrow, conventions

_MARGIN = 9


class EvolutionAnimation(Animation):
    panels = ("prediction", "structure", "size", "error")
    frames_per_tick, tick = 1, "step"

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.arrays = arrays = replay.arrays
        self.frames = len(arrays["step"]) - 1
        errors = np.array([arrays[f"selection_{name}"] for name in CHANNELS])
        self.curves = {"size": arrays["nodes"][None], "error": np.where(errors > 0, errors, np.nan)}

    def draw(self, panel: str, canvas: Canvas, moment: Moment, shown: Sequence[Self]) -> int | None:
        step = min(moment.frame, self.frames)
        if panel in self.curves:
            return self._over_time(panel, canvas, moment, shown)
        (self._prediction if panel == "prediction" else self._structure)(canvas, step)
        return None

    def _prediction(self, canvas: Canvas, step: int) -> None:
        """Draw the step's prediction of each channel over the true signal."""
        body = canvas.titled("Prediction", "truth is dotted", "first selection stimulus")
        predicted = self.arrays["example_predicted"][step]
        truth, half = self.arrays["example_targets"][:, -predicted.shape[1] :], body.height // 2
        along, bottom, top = np.linspace(0, 1, truth.shape[1]), truth.min() - 0.15, truth.max() + 0.15
        for channel, name in enumerate(CHANNELS):
            body.write(0, channel * half, name.upper(), Ink.STRONG)
            chart = body.part(2, channel * half, body.width, half)
            true, own = (np.clip((each[channel] - bottom) / (top - bottom), -1, 2) for each in (truth, predicted))
            dotted = (np.arange(chart.width) + 0.25) / max(1, chart.width)
            chart.points(dotted, np.interp(dotted, along, true), Ink.FAINT)
            chart.line(along, own, Ink.MAIN)

    def _structure(self, canvas: Canvas, step: int) -> None:
        """Draw how many nodes have each role at this step, and the weights between the populations."""
        convention, counts = conventions(self.replay.cell.settings)[0], self.arrays["role_counts"]
        body = canvas.titled("Structure", f"step {step}", f"{convention.name} weights")
        for row, (name, nodes) in enumerate(zip(ROLE_NAMES.values(), counts[step], strict=True)):
            body.write(0, row, f"{name:11}{nodes:>3}")
            body.write(15, row, "▇" * round((body.width - 15) * nodes / counts.max()), Ink.MAIN)
        for row, flow in enumerate(FLOWS, len(ROLE_NAMES) + (body.height > 8)):
            weight, coupling = self.arrays[convention.entry(flow)][step], self.replay.cell.settings[f"weight_{flow}"]
            entry = "no edge" if np.isnan(weight) else number(weight, signed=True, like=0.1)
            body.write(0, row, f"{arrow(flow)} {entry:>10}")
            body.write(15, row, f"circuit {coupling:+g}" if coupling else "circuit 0", Ink.FAINT)

    def _over_time(self, name: str, canvas: Canvas, moment: Moment, shown: Sequence[Self]) -> int | None:
        """Draw the size or the errors over all steps, with a cursor. Return the column where the steps start."""
        step, curves = min(moment.frame, self.frames), self.curves[name]
        if name == "size":
            body = canvas.titled("Size", f"{curves[0, step]} nodes", f"{self.arrays['edges'][step]} edges")
        else:
            e, i = (number(self.arrays[f"selection_{each}"][step]) for each in CHANNELS)
            body = canvas.titled("Error", f"E {e}", f"I {i}", "log scale")
        every: Floats = np.concatenate([animation.curves[name].ravel() for animation in shown])
        if not (every := every[np.isfinite(every)]).size:
            return None
        bottom, top, length = every.min(), every.max(), max(1, *(animation.frames for animation in shown))
        for row, value in ((body.height - 1, bottom), (0, top)):
            body.write(0, row, f"{value:.3g}".rjust(_MARGIN - 1), Ink.FAINT)
        chart, scaled = body.part(_MARGIN, 0, body.width, body.height), np.log if name == "error" else np.asarray
        heights = (scaled(curves) - scaled(bottom)) / ((scaled(top) - scaled(bottom)) or 1)
        for each, ink in reversed(list(zip(heights, (Ink.MAIN, Ink.FAINT), strict=False))):
            chart.line(self.arrays["step"] / length, np.where(np.isfinite(each), each, np.nan), ink)
        if name == "error" and chart.inks.size:  # letters tell the lines apart, away from where they may meet
            for label, each, share in zip("EI", heights, (0.6, 0.8), strict=True):
                if np.isfinite(each[at := int(share * self.frames)]):
                    chart.mark(at / length, each[at], label, Ink.STRONG)
        chart.cursor(moment.frame / length, moving=moment.pace > 0)
        return _MARGIN


REPLAY = EvolutionAnimation
