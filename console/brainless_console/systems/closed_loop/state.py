"""A picture of any task's world, such as a plug-in's: each field of its state, with its recent course."""

import numpy as np

from brainless_console.app.replay.canvas import Canvas, Ink
from brainless_console.show.text import number
from brainless_console.systems.closed_loop.worlds import Past
from brainless_engine.systems.parameters import Settings

VALUE_WIDTH = 9


def state(canvas: Canvas, past: Past, settings: Settings) -> None:
    """A page of ticks fills from the left, as the spikes do. Each field is scaled to its own range so far."""
    shown = list(past.items())[: max(0, canvas.height - 1)]
    names = min(max(map(len, past)), canvas.width // 3)
    margin = names + VALUE_WIDTH + 2
    page, tick = max(1, (canvas.width - margin) * canvas.across), len(next(iter(past.values()))) - 1
    first = tick - tick % page
    facts = [f"{len(shown)} of {len(past)} fields"] * (len(shown) < len(past))
    body = canvas.titled("World", *facts, f"ticks {first:,}–{tick:,}")
    rows = body.height // max(1, len(shown))
    for place, (name, values) in enumerate(shown):
        strip = body.part(0, place * rows, body.width, rows - (rows > 3))
        strip.write(0, 0, f"{name[:names]:{names}} {number(values[-1]):>{VALUE_WIDTH}}")
        if (finite := values[np.isfinite(values)]).size:
            low, high = finite.min() / 2, finite.max() / 2  # halved, so nothing overflows
            heights = (values[first:] / 2 - low) / (high - low) if high > low else np.full(tick - first + 1, 0.5)
            across = (np.arange(len(heights)) + 0.5) / page
            chart = strip.part(margin, 0, strip.width, strip.height)
            chart.line(across, np.where(np.isfinite(heights), heights, np.nan), (Ink.MAIN, Ink.OTHER)[place % 2])
            if strip.height > 1:
                strip.write(0, 1, f"{number(2 * low)} to {number(2 * high)}"[: margin - 1], Ink.FAINT)
