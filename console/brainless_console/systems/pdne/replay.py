"""The animation of an evolution: what the network predicts, how it is made up, and its size and errors."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from brainless_console.app.replay.animation import Animation, Moment
from brainless_console.render.canvas import Canvas, Ink
from brainless_console.render.text import number
from brainless_engine.analysis.replay import Replay
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.pdne.channels import arrow, channels, couplings, flows, label, role_names
from brainless_engine.systems.pdne.kinds import WILSON_COWAN, conventions

_MARGIN = 9


class EvolutionAnimation(Animation):
    panels = ("prediction", "structure", "size", "error")
    frames_per_tick, tick = 1, "step"

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.arrays = arrays = replay.arrays
        self.frames = len(arrays["step"]) - 1
        self.channels = channels(replay.cell.settings)[:2]  # there is room for no more
        errors = np.array([arrays[f"selection_{name}"] for name in self.channels])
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
        truth, half = self.arrays["example_targets"][:, -predicted.shape[1] :], body.height // len(self.channels)
        known, margin = ~np.isnan(truth[0]), 1 + min(8, max(map(len, self.channels)))
        along = np.linspace(0, 1, known.sum())
        for channel, name in enumerate(self.channels):
            body.write(0, channel * half, label(name)[: margin - 1], Ink.STRONG)
            chart = body.part(margin, channel * half, body.width, half)
            bottom, reach = truth[channel, known].min(), np.ptp(truth[channel, known]) or 1
            true, own = (
                np.clip(0.1 + 0.8 * (each[channel, known] - bottom) / reach, -1, 2) for each in (truth, predicted)
            )
            dotted = (np.arange(chart.width) + 0.25) / max(1, chart.width)
            chart.points(dotted, np.interp(dotted, along, true), Ink.FAINT)
            chart.line(along, own, Ink.MAIN)

    def _structure(self, canvas: Canvas, step: int) -> None:
        """Draw how many nodes have each role at this step, and the weights between the populations."""
        settings, counts = self.replay.cell.settings, self.arrays["role_counts"]
        convention, names, expected = conventions(settings)[0], role_names(settings).values(), couplings(settings)
        body = canvas.titled("Structure", f"step {step}", f"{convention.name} weights")
        wide = min(20, max(11, *(len(name) + 1 for name in names)))
        for row, (name, nodes) in enumerate(zip(names, counts[step], strict=True)):
            body.write(0, row, f"{name[: wide - 1]:{wide}}{nodes:>3}")
            body.write(wide + 4, row, "▇" * round((body.width - wide - 4) * nodes / counts.max()), Ink.MAIN)
        for row, flow in enumerate(flows(settings), len(names) + (body.height > 8)):
            weight, coupling = self.arrays[convention.entry(flow)][step], expected.get(flow, 0)
            entry = "no edge" if np.isnan(weight) else number(weight, signed=True, like=0.1)
            body.write(0, row, line := f"{arrow(flow)} {entry:>10}")
            if self.replay.cell.task_kind == WILSON_COWAN.name:
                body.write(len(line) + 1, row, f"circuit {coupling:+g}" if coupling else "circuit 0", Ink.FAINT)
            elif coupling:
                body.write(len(line) + 1, row, "expected +" if coupling > 0 else "expected -", Ink.FAINT)

    def _over_time(self, name: str, canvas: Canvas, moment: Moment, shown: Sequence[Self]) -> int | None:
        """Draw the size or the errors over all steps, with a cursor. Return the column where the steps start."""
        step, curves = min(moment.frame, self.frames), self.curves[name]
        if name == "size":
            body = canvas.titled("Size", f"{curves[0, step]} nodes", f"{self.arrays['edges'][step]} edges")
        else:
            errors = (f"{label(each)} {number(self.arrays['selection_' + each][step])}" for each in self.channels)
            body = canvas.titled("Error", *errors, "log scale")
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
            for channel, each, share in zip(self.channels, heights, (0.6, 0.8), strict=False):
                if np.isfinite(each[at := int(share * self.frames)]):
                    chart.mark(at / length, each[at], label(channel), Ink.STRONG)
        chart.cursor(moment.frame / length, moving=moment.pace > 0)
        return _MARGIN


REPLAY = EvolutionAnimation
