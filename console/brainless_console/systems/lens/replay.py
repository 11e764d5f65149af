"""The animation of one patch of a lens run, for the Replay page."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from brainless_console.app.replay.animation import Animation, Moment
from brainless_console.render.canvas import Canvas, Ink
from brainless_console.systems.lens import panels
from brainless_console.systems.lens.scene import RAMP
from brainless_engine.analysis.replay import Replay
from brainless_engine.systems.lens.cable import TICKS, Lens, Simulation
from brainless_engine.systems.lens.oja import PRESENTATIONS
from brainless_engine.systems.lens.scene import SIDE, Patch


class LensAnimation(Animation):
    panels = ("inside", "soma", "weights", "patch")
    frames, frames_per_tick = TICKS, 1

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        arrays, lens = replay.arrays, Lens.of(replay.cell.settings)
        self.pair = panels.Pair(
            Simulation(lens, arrays["currents"], arrays["voltages"]),
            Simulation(lens.original, arrays["original_currents"], arrays["original_voltages"]),
        )

    def draw(self, panel: str, canvas: Canvas, moment: Moment, shown: Sequence[Self]) -> int | None:
        arrays, pairs = self.replay.arrays, [animation.pair for animation in shown]
        if panel == "soma":
            return self.pair.trace(canvas, panel, moment.frame, moment.pace > 0, pairs)
        if panel == "inside":
            self.pair.inside(canvas, moment.frame, pairs)
        elif panel == "weights":
            presentations = PRESENTATIONS * self.replay.cell.settings["adaptations"]
            panels.weights(canvas, tuple(arrays["weights"]), tuple(arrays["x"]), presentations)
        else:
            self._patch(canvas, Patch(*arrays["patch"].tolist()))
        return None

    def _patch(self, canvas: Canvas, patch: Patch) -> None:
        """Draw the patch's pixels as characters, beside the four inputs that were measured from them."""
        body, arrays = canvas.titled("Patch", str(tuple(patch))), self.replay.arrays
        box = arrays["scene"][patch.row :, patch.column :][:SIDE, :SIDE]
        for row, values in enumerate((box[::2] + box[1::2]) / 2):
            body.write(0, row, "".join(RAMP[level] for level in np.rint(values * (len(RAMP) - 1)).astype(int)))
        body.write(SIDE + 2, 0, self.replay.cell.settings["measurement"], Ink.FAINT)
        body.write(SIDE + 2, 1, panels.inputs(arrays["x"]))


REPLAY = LensAnimation
