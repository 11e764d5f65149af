"""The animation of a closed-loop trial: its world, its spikes, and its weights and targets over time."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from brainless_console.app.replay.animation import Animation, Moment
from brainless_console.render.canvas import Backdrops, Canvas, Ink
from brainless_console.render.text import number
from brainless_console.systems.closed_loop.state import StatePicture
from brainless_console.systems.closed_loop.worlds import WORLDS
from brainless_engine.analysis.replay import Replay
from brainless_engine.kernels.lanes import Floats


def spread(values: Floats) -> Floats:
    """Return the 5th percentile, mean and 95th percentile of values [sample, item], as [statistic, sample].

    All three are NaN for a sample in which one of them is not finite.
    """
    if not values.size:
        return np.full((3, len(values)), np.nan)
    with np.errstate(all="ignore"):
        low, high = np.percentile(values, [5, 95], axis=1)
        lines = np.array([low, values.mean(axis=1), high])
    return np.where(np.isfinite(lines).all(axis=0), lines, np.nan)


class ClosedLoopAnimation(Animation):
    panels = ("world", "spikes", "weights", "targets")
    help = (
        "In the raster, time runs across and a dot is one spike. Weights and targets span the whole trial: the strong"
        " line is their mean, and the faint ones are the 5th and 95th percentiles; ~ marks a mean from a sample."
    )

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.arrays = arrays = replay.arrays
        self.frames, self.frames_per_tick = len(arrays["spikes"]), int(arrays["frames_per_tick"])
        self.world = {name.removeprefix("world_"): arrays[name] for name in arrays if name.startswith("world_")}
        self.spreads = {name: spread(arrays[name]) for name in ("weights", "targets")}
        self._state = StatePicture(self.world)
        self._backdrops = Backdrops()

    def draw(self, panel: str, canvas: Canvas, moment: Moment, shown: Sequence[Self]) -> int | None:
        frame = min(moment.frame, self.frames)
        if panel == "world" and self.replay.cell.task_kind not in WORLDS:
            self._state.draw(canvas, frame // self.frames_per_tick, moment.pace > 0)
        elif panel == "world":
            past = {name: values[: frame // self.frames_per_tick + 1] for name, values in self.world.items()}
            WORLDS[self.replay.cell.task_kind](canvas, past, self.replay.cell.settings)
        elif (controller := self.replay.cell.settings["controller"]) != "reservoir":
            if panel == "spikes":
                self._actions(canvas, frame // self.frames_per_tick, controller)
            else:
                canvas.titled(panel.title()).write(0, 0, "None: no network acts here", Ink.FAINT)
        elif panel == "spikes":
            self._raster(canvas, frame, moment.pace)
        else:
            return self._over_time(panel, canvas, moment, shown)
        return None

    def _actions(self, canvas: Canvas, ticks: int, controller: str) -> None:
        """Draw each effector's recent values up to the present tick, in place of the spikes of a network."""
        body = canvas.titled("Effectors", f"of the {controller} controller")
        for side, values in enumerate(self.arrays["effectors"].T):
            half = body.part(0, side * body.height // 2, body.width, body.height // 2)
            half.write(0, half.height // 2, f"e{side + 1}")
            chart = half.part(3, 0, half.width, half.height)
            room = max(1, min(len(values), chart.width * chart.across))
            page = values[max(0, ticks - 1) // room * room : ticks]
            chart.line([0, 1], [0, 0], Ink.FAINT)
            if len(page):
                chart.line((np.arange(len(page)) + 0.5) / room, 0.9 * page, Ink.OTHER if side else Ink.MAIN)

    def _raster(self, canvas: Canvas, frame: int, pace: int) -> None:
        """Draw a page of spikes that stands still while the cursor crosses it, which sends less than scrolling."""
        spikes, groups = self.arrays["spikes"], self.arrays["groups"]
        nodes, margin = len(groups), 0 if groups[0] == groups[-1] else 2
        body = canvas.part(margin, 1, canvas.width, canvas.height)
        dots = body.blank()
        rows, columns = dots.shape
        if not dots.size:
            return
        every = max(1, -(-2 * pace // columns))  # a page lasts two seconds at least
        latest = max(0, frame - 1)
        first = latest - latest % (columns * every)
        # Nodes and frames are left out, never merged: a dot is always one true spike.
        chosen = np.linspace(0, nodes - 1, min(nodes, rows)).round().astype(int)
        page = spikes[first : first + columns * every : every, chosen].T
        places = np.arange(len(chosen)) * rows // len(chosen)
        dots[places, : page.shape[1]] = page
        body.stamp(dots, Ink.MAIN)
        body.cursor(((latest - first) // every + 0.5) / columns, moving=pace > 0)
        if margin:
            for name, index in zip(*np.unique(groups[chosen], return_index=True), strict=True):
                canvas.write(0, 1 + places[index] // canvas.down, name[0], Ink.STRONG)
        firing = spikes[latest].sum() if frame else 0
        canvas.titled(
            "Spikes",
            f"1 frame in {every:,}" if every > 1 else f"{firing:>{len(str(nodes))}} of {nodes} nodes fire",
            f"{len(chosen)} {'nodes shown' if every > 1 else 'shown'}" if len(chosen) < nodes else "",
            f"frames {first + 1:,}–{min(self.frames, first + columns * every):,}",
        )

    def _over_time(self, name: str, canvas: Canvas, moment: Moment, shown: Sequence[Self]) -> int | None:
        """Draw the spread of the weights or targets over the whole trial, and return the column where time starts."""
        values, frames, frame = self.arrays[name], self.arrays["sample_frames"], moment.frame
        sample = int(np.searchsorted(frames, frame, "right")) - 1
        low, mean, high = self.spreads[name][:, sample]
        total = int(self.arrays["synapse_count"]) if name == "weights" else values.shape[1]
        about = "~" if values.shape[1] < total or frames[sample] < min(frame, self.frames) else ""
        facts = [
            f"mean {about}{number(mean)}" if np.isfinite(mean) else "not finite" if total else "no synapses",
            f"{values.shape[1]:,} of {total:,}" if values.shape[1] < total else "",
            f"at frame {frames[sample]:,}" if len(frames) <= self.frames else "",
            f"5–95% {number(low)} to {number(high)}" if np.isfinite(mean) else "",
        ]
        body = canvas.titled(name.title(), *facts)
        every = np.concatenate([animation.spreads[name] for animation in shown], axis=1)
        if np.isnan(every).all():
            return None
        bottom = float(np.nanmin(every))
        top = float(np.nanmax(every))
        length = max(animation.frames for animation in shown)
        if top - bottom <= 1e-9 * abs(top):
            bottom, top = bottom - (abs(bottom) / 10 or 1), top + (abs(top) / 10 or 1)
        labels = number(bottom), number(top)
        margin = max(6, *map(len, labels)) + 1
        for row, label in zip((body.height - 1, 0), labels, strict=True):
            body.write(0, row, label.rjust(margin - 1), Ink.FAINT)

        def lines(drawn: Canvas) -> None:
            heights = (self.spreads[name] / 2 - bottom / 2) / (top / 2 - bottom / 2)  # halved, so nothing overflows
            drawn.line(np.r_[frames, np.nan, frames] / length, np.r_[heights[0], np.nan, heights[2]], Ink.FAINT)
            drawn.line(frames / length, heights[1], Ink.MAIN)

        chart = body.part(margin, 0, body.width, body.height)
        self._backdrops.paint(chart, name, lines, (bottom, top, length))
        chart.cursor(frame / length, moving=moment.pace > 0)
        return margin


REPLAY = ClosedLoopAnimation
