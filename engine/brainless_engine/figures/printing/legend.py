"""The one legend of a figure, which hands out the looks of its series and stands under all of its panels."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from brainless_engine.figures.printing.lettering import width_of, wrapped
from brainless_engine.figures.printing.sheet import POINTS_PER_INCH, Sheet
from brainless_engine.figures.printing.style import DASHES, FONT_SIZE, GAP, GREY, pen

HANDLE, PAD, BETWEEN = 20, 4, 10  # the length of a sample, and the room after it and between columns, in points
HATCHES = ("", "////", "\\\\\\\\", "....", "||||", "----")


class Legend:
    """Things with the same label look alike in every panel, and different labels look different."""

    def __init__(self) -> None:
        self._numbers: dict[str, dict[str, int]] = {}  # for each kind of thing, its labels in order of appearance
        self._series: dict[str, Artist] = {}
        self._notes: dict[str, Artist] = {}  # what else there is to explain, which follows the series

    def _number(self, kind: str, label: str) -> int:
        """Return the label's number among those of its kind, counting from 0 in the order of first use."""
        numbers = self._numbers.setdefault(kind, {})
        return numbers.setdefault(label, len(numbers))

    def pen(self, label: str, listed: bool = True, long: bool = False, **changes: Any) -> dict[str, Any]:
        """Return the look of a series. One without a label is black, so that it is not taken for another.

        A `long` line has too many points to mark. It gets a few markers only if its dashes may be another's too.
        """
        number = self._number("series", label) if label else 0
        looks: dict[str, Any] = pen(number) | ({} if label else {"color": "black"}) | changes
        if long:
            looks |= {"marker": ""} if number < len(DASHES) else {"markevery": 0.2}
        if label and listed:
            self._series.setdefault(label, Line2D([], [], **looks))
        return looks

    def note(self, label: str, **looks: Any) -> dict[str, Any]:
        """List a line or marker that is not a series, if it has a label, and return its look."""
        if label:
            self._notes.setdefault(label, Line2D([], [], **looks))
        return looks

    def mark(self, label: str) -> dict[str, Any]:
        """Return the look of a line across a panel."""
        dashes = DASHES[1 + self._number("marks", label) % (len(DASHES) - 1)] if label else "-"
        return self.note(label, color=GREY, linewidth=0.6, linestyle=dashes, zorder=1)

    def period(self, label: str) -> dict[str, Any]:
        """Return the look of a stretch of time. Only the first is shaded, so that it shows through the others."""
        hatch = HATCHES[self._number("periods", label) % len(HATCHES)]
        looks: dict[str, Any] = {"facecolor": "none" if hatch else GREY, "edgecolor": GREY, "hatch": hatch}
        return self.area(label, **looks, alpha=0.35 if hatch else 0.18, linewidth=0)

    def area(self, label: str, **looks: Any) -> dict[str, Any]:
        """List a shaded area, and return its look."""
        self._notes.setdefault(label, Patch(**looks))
        return looks

    def draw(self, sheet: Sheet, top: float) -> float:
        """Draw the legend in as few rows as fit the sheet, and return its height."""
        series = sorted(self._series.items(), key=lambda entry: self._number("series", entry[0]))
        if not (entries := [*series, *self._notes.items()]):
            return 0
        room = sheet.width - 2 * GAP
        labels = [wrapped(label, room - HANDLE - PAD) for label, _ in entries]
        widths = np.array([width_of(label) + HANDLE + PAD + BETWEEN for label in labels])
        options = (-(-len(labels) // rows) for rows in range(1, len(labels) + 1))
        columns = next((n for n in options if sum(map(max, np.array_split(widths, n))) <= room + BETWEEN), 1)
        legend = sheet.figure.legend(
            [handle for _, handle in entries],
            [" "] * len(labels),
            loc="upper center",
            bbox_to_anchor=(sheet.width / 2, top),
            bbox_transform=sheet.points,
            ncols=columns,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            labelspacing=0.4,
            handlelength=HANDLE / FONT_SIZE,
            handletextpad=PAD / FONT_SIZE,
            columnspacing=BETWEEN / FONT_SIZE,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)  # only now, since matplotlib leaves out a label that starts with an underscore
        return legend.get_window_extent().height * POINTS_PER_INCH / sheet.figure.dpi + GAP
