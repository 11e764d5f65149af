"""Pictures of where a network meets its world: the receptors, the effectors, and their links to the nodes."""

import numpy as np

from brainless_console.render.canvas import Canvas, Ink
from brainless_console.render.text import number
from brainless_console.systems.closed_loop.raster import MARGIN, Groups, bands
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Arrays


def by_port(arrays: Arrays) -> Groups:
    """Group the nodes: those of each effector, the others that a receptor feeds, and the rest.

    A node of several effectors is in each group. Within a group, nodes are sorted by the mean place of their receptors.
    """
    fed, outputs = arrays["input_weights"] != 0, arrays["effector_nodes"]
    order = np.argsort(fed @ np.arange(1, fed.shape[1] + 1) / np.maximum(1, fed.sum(axis=1)), kind="stable")
    members = {f"e{side + 1}": own for side, own in enumerate(outputs.T)}
    members |= {"in": fed.any(axis=1) & ~outputs.any(axis=1), "no": ~fed.any(axis=1) & ~outputs.any(axis=1)}
    return {name: order[own[order]] for name, own in members.items() if own.any()}


def wiring(canvas: Canvas, weights: Floats, groups: Groups) -> None:
    """Draw a mark for each link from a receptor, across, to a node, down. `weights` is [node, receptor]."""
    body, links, shown = canvas.part(0, 1, canvas.width, canvas.height), weights[weights != 0], set[int]()
    receptors = weights.shape[1]
    room = max(0, body.width - MARGIN) * body.across
    columns = np.linspace(0, receptors - 1, min(receptors, room)).round().astype(int).repeat(max(1, room // receptors))
    for band, nodes, ink in bands(body, groups):
        band.bands(weights[np.ix_(nodes, columns)] != 0, ink)
        shown.update(nodes.tolist())
    sizes = " to ".join(dict.fromkeys(map(number, (links.min(), links.max())))) if links.size else ""
    whole = len(shown) == len(weights) and room >= receptors
    canvas.titled("Inputs", "" if whole else "in part", f"weight {sizes}" if sizes else "no links", "receptors across")


def receptors(canvas: Canvas, values: Floats, extent: tuple[float, float], note: str) -> None:
    """Draw a bar for each receptor's value, on a scale over `extent`, which includes 0."""
    low, high = extent
    facts = note, f"{np.count_nonzero(values)} of {len(values)} lit", f"{number(low)} to {number(high)}"
    body = canvas.titled("Receptors", *facts)
    dots, span = body.blank(), (high - low) or 1.0
    rows, columns = dots.shape
    if not dots.size:
        return
    # A column of dots that stands for several receptors reaches as far as any of them.
    firsts = np.arange(columns) * len(values) // columns
    tops, bottoms = np.maximum.reduceat(values, firsts).clip(0), np.minimum.reduceat(values, firsts).clip(max=0)
    levels = high - (np.arange(rows)[:, None] + 0.5) / rows * span
    body.line([0, 1], -low / span, Ink.FAINT)
    body.stamp((levels <= tops) & (levels >= bottoms) & (tops > bottoms), Ink.MAIN)


def effectors(canvas: Canvas, values: Floats, ticks: int, top: float, *facts: str) -> None:
    """Draw each effector's recent values, given as [tick, effector], up to the present tick."""
    now = [f"e{side + 1} {value:.2f}" for side, value in enumerate(values[ticks - 1])] if ticks else []
    body = canvas.titled("Effectors", *facts, *now, f"0 to {number(top)}")
    shown = values.T[: max(2, body.height)]
    for side, own in enumerate(shown):
        half = body.part(0, side * body.height // len(shown), body.width, body.height // len(shown))
        half.write(0, half.height // 2, f"e{side + 1}")
        chart = half.part(MARGIN, 0, half.width, half.height)
        room = max(1, min(len(own), chart.width * chart.across))
        page = own[max(0, ticks - 1) // room * room : ticks]
        chart.line([0, 1], [0, 0], Ink.FAINT)
        if len(page):
            chart.line((np.arange(len(page)) + 0.5) / room, 0.9 * page / top, Ink.OTHER if side % 2 else Ink.MAIN)
