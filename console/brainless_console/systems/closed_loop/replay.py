"""The animation of a closed-loop trial: its world, its spikes, its ports, and its state over time."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Self

import numpy as np

from brainless_console.app.replay.animation import Animation, Moment
from brainless_console.render.canvas import Backdrops, Canvas, Ink
from brainless_console.render.shapes import draw_picture
from brainless_console.render.text import number
from brainless_console.systems.closed_loop import ports
from brainless_console.systems.closed_loop.probes import PICTURES
from brainless_console.systems.closed_loop.raster import raster
from brainless_console.systems.closed_loop.state import StatePicture
from brainless_engine.analysis.replay import Replay
from brainless_engine.kernels.lanes import Floats, read_only
from brainless_engine.systems.closed_loop.lineup import task_of

MOST_POINTS = 2048  # of the membranes' lines, which a screen could not tell from more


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
    more_panels = (("world", "ports", "receptors", "effectors"), ("inputs", "ports", "membranes", "targets"))
    help = (
        "In the raster, time runs across and a dot is one spike. Ports is the raster by group: the nodes of each"
        " effector (e1, e2), others that a receptor feeds (in), and those with no port (no). Inputs has a mark for each"
        " link from a receptor, across, to those nodes. Weights, targets and membranes span the whole trial: the strong"
        " line is their mean, and the faint ones are the 5th and 95th percentiles; ~ marks a mean from a sample."
        " A dotted line is where an intervention begins or ends."
    )

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.arrays = arrays = replay.arrays
        self.frames, self.frames_per_tick = len(arrays["spikes"]), int(arrays["frames_per_tick"])
        self.world = {
            name.removeprefix("world_"): read_only(arrays[name]) for name in arrays if name.startswith("world_")
        }
        every = max(1, -(-len(arrays["membranes"]) // MOST_POINTS))
        # Each course is the frames run at its samples, and its values as [sample, item].
        self.courses = {name: (arrays["sample_frames"], arrays[name]) for name in ("weights", "targets")}
        self.courses["membranes"] = arrays["kept_frames"][::every] + 1, arrays["membranes"][::every]
        self.spreads = {name: spread(values) for name, (_, values) in self.courses.items()}
        self.receptor_range = arrays["receptors"].min(initial=0), arrays["receptors"].max(initial=0)
        self.most_effect = arrays["effectors"].max(initial=1, where=np.isfinite(arrays["effectors"]))
        names = dict.fromkeys(arrays["groups"].tolist())
        populations = {name[0] if len(names) > 1 else "": np.flatnonzero(arrays["groups"] == name) for name in names}
        self._groups = {"spikes": populations, "ports": ports.by_port(arrays)}
        self._picture = task_of(replay.cell).picture
        self._state = StatePicture(self.world)
        self._backdrops = Backdrops()

    def draw(self, panel: str, canvas: Canvas, moment: Moment, shown: Sequence[Self]) -> int | None:
        frame, controller = min(moment.frame, self.frames), self.replay.cell.settings["controller"]
        tick, networked = frame // self.frames_per_tick, controller == "reservoir"
        if panel == "world":
            self._world(canvas, tick, moment.pace > 0)
        elif panel == "effectors" or (panel == "spikes" and not networked):
            top, whose = max(each.most_effect for each in shown), "" if networked else f"of the {controller} controller"
            ports.effectors(canvas, self.arrays["effectors"], tick, top, whose)
        elif not networked:
            canvas.titled(panel.title()).write(0, 0, "None: no network acts here", Ink.FAINT)
        elif panel in self._groups:
            raster(canvas, panel.title(), self.arrays["spikes"], self._groups[panel], moment, self.changes)
        elif panel == "inputs":
            weights, groups = self.arrays["input_weights"], self._groups["ports"]
            self._backdrops.paint(canvas, panel, lambda drawn: ports.wiring(drawn, weights, groups))
        elif panel == "receptors":
            self._receptors(canvas, frame, shown)
        else:
            return self._over_time(panel, canvas, moment, shown)
        return None

    def _world(self, canvas: Canvas, tick: int, moving: bool) -> None:
        """Draw the task's own picture if it has one, or a probe's rows of symbols, or else the world's fields."""
        cell, past = self.replay.cell, {name: values[: tick + 1] for name, values in self.world.items()}
        if self._picture:
            draw_picture(canvas, "World", self._picture(SimpleNamespace(**past), cell.settings))
        elif cell.task_kind in PICTURES:
            PICTURES[cell.task_kind](canvas, past, cell.settings)
        else:
            self._state.draw(canvas, tick, moving)

    def _receptors(self, canvas: Canvas, frame: int, shown: Sequence[Self]) -> None:
        """Draw what the receptors gave in the last frame that has run, or in the latest before it that was kept."""
        kept, values = self.arrays["kept_frames"], self.arrays["receptors"]
        ends = [end for each in shown for end in each.receptor_range]
        place = int(np.searchsorted(kept, frame)) - 1
        note = f"at frame {kept[place] + 1:,}" if frame and kept[place] + 1 < frame else ""
        ports.receptors(canvas, values[place] if frame else np.zeros(values.shape[1]), (min(ends), max(ends)), note)

    def _over_time(self, name: str, canvas: Canvas, moment: Moment, shown: Sequence[Self]) -> int | None:
        """Draw the spread of one of the courses over the whole trial, and return the column where time starts."""
        (frames, values), frame = self.courses[name], moment.frame
        if name == "membranes" and not values.size:
            canvas.titled("Membranes").write(0, 0, "None: the model has no state of that name", Ink.FAINT)
            return None
        sample = max(0, int(np.searchsorted(frames, frame, "right")) - 1)
        low, mean, high = self.spreads[name][:, sample]
        total = int(self.arrays["synapse_count"]) if name == "weights" else values.shape[1]
        about = "~" if values.shape[1] < total or frames[sample] != min(frame, self.frames) else ""
        facts = [
            f"mean {about}{number(mean)}" if np.isfinite(mean) else "not finite" if total else "no synapses",
            f"{values.shape[1]:,} of {total:,}" if values.shape[1] < total else "",
            f"at frame {frames[sample]:,}" if len(frames) < self.frames or frames[sample] > frame else "",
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
        for change in self.changes:
            chart.rule(change / length)
        chart.cursor(frame / length, moving=moment.pace > 0)
        return margin


REPLAY = ClosedLoopAnimation
