"""Fits the ticks and labels around a panel whose data are drawn, and gives it its place on the sheet."""

from collections.abc import Collection
from math import ceil

from matplotlib.axes import Axes

from brainless_engine.figures.labels import shortened
from brainless_engine.figures.printing.lettering import height_of, one_line, width_of, wrapped
from brainless_engine.figures.printing.sheet import Sheet
from brainless_engine.figures.printing.style import FONT_SIZE, GAP, LINE, TICK
from brainless_engine.figures.printing.ticks import APART, Ticks, are_numbers, numbered, spaced, with_minus

OVERHANG = 7  # how far a tick's label may reach beyond the end of its axis, in points
LONGEST_UPRIGHT = 80  # of a tick's label that is turned on its side


def fitted(ticks: Ticks, width: float, lines: int = 1) -> Ticks:
    """Make each label fit that many lines of that width. Words are abbreviated only if wrapping is not enough."""
    labels = [with_minus(one_line(label)) for label in ticks.values()]
    if any(height_of(wrapped(label, width)) > lines * LINE for label in labels):
        letters = int(width * lines / max(width_of(label) / len(label) for label in labels if label))
        labels = shortened(labels, ceil(0.8 * letters))
    return {place: wrapped(label, width) for place, label in zip(ticks, labels, strict=True)}


def upright_ticks(axes: Axes, height: float, levels: Ticks | None = None, first: Collection[str] = ()) -> float:
    """Label a vertical axis with round numbers or with these levels, and return the width that the labels take."""

    def size(label: str) -> float:
        return height_of(label) - (LINE - FONT_SIZE) - APART / 2

    ruler = axes.yaxis
    ticks = numbered(ruler, height, size, GAP) if levels is None else spaced(ruler, levels, height, size, GAP, first)
    axes.set_yticks(list(ticks), list(ticks.values()))
    return TICK + max(map(width_of, ticks.values()), default=0)


class Chart:
    """A panel's axes, with its data drawn. Its height is settled first, which gives its margin and then its width.

    An axis has the ticks that are given for it, or else round numbers. The `named` ones are the last to be left out.
    """

    def __init__(
        self,
        axes: Axes,
        height: float,
        labels: tuple[str, str],
        across: Ticks | None = None,
        down: Ticks | None = None,
        named: Collection[str] = (),
    ) -> None:
        self.axes, self.height, self.across = axes, height, across
        self.x_label, self.y_label = labels[0], wrapped(labels[1], height)
        self._beside = upright_ticks(axes, height, down, named)
        self.least_margin = 0.0

    @property
    def margin(self) -> float:
        """The room that it needs to the left of its data."""
        return max(self.least_margin, self._beside + (height_of(self.y_label) + GAP if self.y_label else 0))

    def place(self, sheet: Sheet, left: float, top: float, width: float) -> float:
        """Put the area of the data there, with the labels around it, and return the height that it all takes."""
        axes = self.axes
        sheet.place(axes, left, top, width, self.height)
        height = self.height + TICK + self._level_ticks(width)
        # Fixed places spare matplotlib the search for them, which takes as long as the drawing.
        axes.set_title("", y=1)
        axes.set_xlabel(label := wrapped(self.x_label, width + 2 * OVERHANG))
        axes.xaxis.set_label_coords(left + width / 2, top + height + GAP / 2, sheet.points)
        axes.set_ylabel(self.y_label)
        axes.yaxis.set_label_coords(left - self._beside - GAP, top + self.height / 2, sheet.points)
        return height + (height_of(label) + GAP / 2 if label else 0)

    def _level_ticks(self, width: float) -> float:
        """Label the horizontal axis, and return the labels' height. Words that have no room are turned upright."""
        ruler, upright = self.axes.xaxis, False
        if self.across is None:
            ticks = numbered(ruler, width, width_of, OVERHANG)
        else:
            levels = {place: with_minus(one_line(label)) for place, label in self.across.items()}
            ticks = spaced(ruler, levels, width, width_of, OVERHANG)
            if upright := len(ticks) < len(levels) and not are_numbers(levels):
                ticks = spaced(ruler, fitted(levels, LONGEST_UPRIGHT), width, height_of, OVERHANG)
        self.axes.set_xticks(list(ticks), list(ticks.values()), rotation=90 if upright else 0)
        return max(map(width_of if upright else height_of, ticks.values()), default=0)
