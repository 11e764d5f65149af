"""Judges the layout of a printed figure by where matplotlib really draws each label."""

from itertools import combinations
from unittest import mock


def layout_faults(figure):
    """List the labels that leave the figure or overlap each other, and any legend or axes that covers other axes."""
    from matplotlib.text import Text

    boxes, draw = {}, Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip() and not (text.axes and text in text.axes.texts):
            boxes[text] = text.get_window_extent(renderer).padded(-0.5)

    with mock.patch.object(Text, "draw", noting):
        figure.rendered("png", figure.dpi)
    whole = figure.bbox.padded(0.5)
    faults = [f"clipped: {text.get_text()}" for text, box in boxes.items() if whole.count_contains(box.corners()) < 4]
    pairs = combinations(boxes, 2)
    faults += [f"overlap: {a.get_text()}, {b.get_text()}" for a, b in pairs if boxes[a].overlaps(boxes[b])]
    keys = {text for legend in figure.legends for text in legend.get_texts()}
    for axes in figure.axes:
        others = [other.bbox for other in figure.axes if other is not axes]
        if axes.bbox.count_overlaps([*others, *(boxes[text] for text in keys)]) or axes.bbox.width < 5:
            faults.append(f"covered: {axes}")
    return faults
