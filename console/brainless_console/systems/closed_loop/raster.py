"""The raster of a closed-loop trial. Nodes and frames are left out, never merged, so a dot is always one true spike."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from brainless_console.app.replay.animation import Moment
from brainless_console.render.canvas import Canvas, Ink

Groups = Mapping[str, NDArray[np.intp]]  # the nodes under each label, from the top down
MARGIN = 3  # columns for the labels


def bands(canvas: Canvas, groups: Groups) -> Iterator[tuple[Canvas, NDArray[np.intp], Ink]]:
    """Share the lines among the groups, and label them. Yield each one's part, the nodes that fit, and its ink."""
    sizes = np.array([len(nodes) for nodes in groups.values()])
    lines = np.ones(len(sizes), int)  # however small a group is, it has a line
    for _ in range(canvas.height - len(sizes)):
        # Small groups, such as an effector's, are shown whole first. Lines to spare then go by size.
        cut = lines * canvas.down < sizes
        lines[np.argmax(cut / lines if cut.any() else sizes / lines)] += 1
    margin, top = MARGIN if any(groups) else 0, 0
    for (label, nodes), height, ink in zip(groups.items(), lines.tolist(), cycle((Ink.MAIN, Ink.OTHER))):
        canvas.write(0, top, label, Ink.STRONG)
        band, top = canvas.part(margin, top, canvas.width, height), top + height
        chosen = np.linspace(0, len(nodes) - 1, min(len(nodes), band.height * band.down)).round().astype(int)
        yield band, nodes[chosen], ink


def raster(
    canvas: Canvas, title: str, spikes: NDArray[np.bool_], groups: Groups, moment: Moment, changes: Sequence[int]
) -> None:
    """Draw a page of spikes that stands still while the cursor crosses it, which sends less than scrolling.

    `changes` are the frames at which interventions begin and end.
    """
    (frames, nodes), body = spikes.shape, canvas.part(0, 1, canvas.width, canvas.height)
    page = body.part(MARGIN if any(groups) else 0, 0, body.width, body.height)
    if not page.inks.size:
        return
    columns, shown = page.width * page.across, set[int]()
    every = max(1, -(-2 * moment.pace // columns))  # a page lasts two seconds at least
    latest, span = max(0, min(moment.frame, frames) - 1), columns * every
    first = latest - latest % span
    for band, chosen, ink in bands(body, groups):
        band.bands(spikes[first : first + span : every, chosen].T, ink)
        shown.update(chosen.tolist())
    for change in changes:
        if change < first + span:
            page.rule((change - first) / span)
    page.cursor(((latest - first) // every + 0.5) / columns, moving=moment.pace > 0)
    firing = spikes[latest].sum() if moment.frame else 0
    canvas.titled(
        title,
        f"1 frame in {every:,}" if every > 1 else f"{firing:>{len(str(nodes))}} of {nodes} nodes fire",
        f"{len(shown)} {'nodes shown' if every > 1 else 'shown'}" if len(shown) < nodes else "",
        f"frames {first + 1:,}–{min(frames, first + span):,}",
    )
