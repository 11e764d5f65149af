"""The animation of one trial, a millisecond at a time: its spikes, its input, and the two populations' rates."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from brainless_console.app.replay.animation import Animation, Moment
from brainless_console.render.canvas import Canvas, Ink
from brainless_console.render.text import number
from brainless_console.systems.ping.views.rasters import SHOWN, shown_spikes
from brainless_engine.analysis.replay import Replay

_MARGIN = 5


class TrialAnimation(Animation):
    panels = ("spikes", "input", "e", "i")
    frames_per_tick, tick = 1, "millisecond"

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.arrays = arrays = replay.arrays
        self.frames = replay.cell.settings["duration"]
        self.rates = {name: 1000 * arrays[f"{name}_spikes"].reshape(self.frames, -1).sum(axis=1) for name in SHOWN}
        self.rates = {name: total / arrays[f"{name}_spikes"].shape[1] for name, total in self.rates.items()}

    def draw(self, panel: str, canvas: Canvas, moment: Moment, shown: Sequence[Self]) -> int | None:
        now, span = min(moment.frame, self.frames), max(animation.frames for animation in shown)
        if panel == "input":
            if "image" in self.arrays:
                self._digit(canvas, now)
                return None
            body = self._inputs(canvas, span)
        else:
            body = self._spikes(canvas, span) if panel == "spikes" else self._rate(panel, canvas, now, span, shown)
        body.part(_MARGIN, 0, body.width, body.height).cursor(moment.frame / span, moving=moment.pace > 0)
        return _MARGIN

    def _spikes(self, canvas: Canvas, span: int) -> Canvas:
        """Draw the E spikes above the I spikes, and return the canvas under the heading."""
        e, i = (min(most, self.arrays[f"{name}_spikes"].shape[1]) for name, most in SHOWN.items())
        body = canvas.titled("Spikes", f"{self.frames:,} ms", f"{e} E and {i} I cells")
        split = body.height - max(1, body.height // 4)
        for name, top, height, ink in (("e", 0, split, Ink.MAIN), ("i", split, body.height, Ink.OTHER)):
            body.write(_MARGIN - 2, top, name.upper(), Ink.STRONG)
            spikes = shown_spikes(self.replay, name)
            body.part(_MARGIN, top, body.width, height).points(np.divide(spikes.times, span), spikes.heights, ink)
        return body

    def _inputs(self, canvas: Canvas, span: int) -> Canvas:
        """Draw the input spikes, and return the canvas under the heading."""
        body = canvas.titled("Input", f"{self.replay.cell.settings['input_rate']:g} Hz", "a row of dots for each")
        chart = body.part(_MARGIN, 0, body.width, body.height)
        rows = max(1, chart.height * chart.down)
        chart.points(
            self.arrays["input_steps"] * self.arrays["dt"] / span, (self.arrays["input_sources"] + 0.5) / rows, Ink.MAIN
        )
        return body

    def _digit(self, canvas: Canvas, now: int) -> None:
        """Draw the digit, and a bar for each class's logit so far."""
        readout, image = self.arrays["readout"], self.arrays["image"]
        names, label = self.arrays["classes"].tolist(), str(self.arrays["label_name"])
        logits = readout[: now * len(readout) // self.frames].sum(axis=0, dtype=float) / len(readout)
        logits = self.arrays["logits"] if now == self.frames else logits
        so_far = " so far" if now < self.frames else ""
        answer = f"answer {names[logits.argmax()]}{so_far}" if logits.any() else "no spike yet"
        body = canvas.titled("Digit", f"class {label}", answer, "logits above the lowest")
        picture = body.part(0, 0, min(body.width // 2, 2 * body.height), body.height).fitted(
            image.shape[1] / image.shape[0]
        )
        dots = picture.blank()
        rows, columns = (
            ((np.arange(size) + 0.5) * side / size).astype(int)
            for size, side in zip(dots.shape, image.shape, strict=True)
        )
        picture.stamp(image[np.ix_(rows, columns)] > 100, Ink.PLAIN)
        bars = body.part(picture.width + 2, 0, body.width, body.height)
        lengths = (logits - logits.min()) / (max(np.ptp(self.arrays["logits"]), np.ptp(logits)) or 1)
        margin = min(max(map(len, names)), max(1, bars.width // 2)) + 1
        for row, each in enumerate(sorted(np.argsort(-logits, kind="stable")[: bars.height])):
            bars.write(0, row, names[each][: margin - 1], Ink.STRONG if names[each] == label else Ink.PLAIN)
            bars.write(margin, row, "▇" * round(max(0, bars.width - margin) * lengths[each]), Ink.MAIN)

    def _rate(self, name: str, canvas: Canvas, now: int, span: int, shown: Sequence[Self]) -> Canvas:
        """Draw one population's rate in each millisecond, and return the canvas under the heading."""
        rates, top = self.rates[name], max(1, *(animation.rates[name].max() for animation in shown))
        mean = f"mean {number(float(self.arrays[f'{name}_rate']), like=10)} Hz"
        body = canvas.titled(f"{name.upper()} rate", mean, f"now {rates[now - 1]:.0f}" if now else "")
        for row, value in ((body.height - 1, 0), (0, top)):
            body.write(0, row, f"{value:.0f}".rjust(_MARGIN - 1), Ink.FAINT)
        body.part(_MARGIN, 0, body.width, body.height).line(
            (np.arange(self.frames) + 0.5) / span, rates / top, Ink.MAIN
        )
        return body


REPLAY = TrialAnimation
