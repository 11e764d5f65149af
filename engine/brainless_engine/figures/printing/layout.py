"""Lays out a figure's panels from the top down, each with its letter and title.

Every label is measured before it is placed, so none overlaps another or leaves the sheet. That is also several times
quicker than matplotlib's own layout, which draws a figure repeatedly to find out.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise, product, repeat
from string import ascii_lowercase
from typing import NamedTuple, TypeVar

from brainless_engine.figures.description import (
    Curves,
    Facets,
    Figure,
    Heatmap,
    Intervals,
    Listing,
    Message,
    Panel,
    Plot,
    Raster,
    curve_labels,
)
from brainless_engine.figures.printing import panels
from brainless_engine.figures.printing.chart import OVERHANG, Chart
from brainless_engine.figures.printing.heatmaps import ColourBar, heatmap
from brainless_engine.figures.printing.legend import Legend
from brainless_engine.figures.printing.lettering import height_of, width_of, wrapped
from brainless_engine.figures.printing.sheet import Printable, Sheet
from brainless_engine.figures.printing.style import GAP, LINE

EDGE = 2  # around the figure, in points
BETWEEN = 8  # panels
NARROWEST, NARROWEST_FACET = 122, 88
_MINUS = re.compile(r"(?<!\w)-(?=\d)")
T = TypeVar("T")


def _in_rows(items: Sequence[T], most: float) -> list[Sequence[T]]:
    """Break items into the fewest rows of at most that many, as evenly as can be."""
    rows = -(-len(items) // max(1, int(most)))
    abreast = -(-len(items) // rows)
    return [items[first : first + abreast] for first in range(0, len(items), abreast)]


def _letters() -> Iterator[str]:
    """Yield a to z, then aa, ab and so on."""
    return ("".join(letters) for length in count(1) for letters in product(ascii_lowercase, repeat=length))


def _widths(rows: Sequence[Sequence[Panel]], room: float) -> Iterator[float]:
    """Yield the width of the panels in each row. A shorter row of plots keeps the width of those above."""
    abreast = 1
    for above, row in pairwise([(), *rows]):
        if not (len(row) < len(above) and all(isinstance(panel, Curves | Plot | Heatmap) for panel in row)):
            abreast = len(row)
        yield (room + BETWEEN) / abreast - BETWEEN


class Cell(NamedTuple):
    """A panel's share of its row, with its drawn data if it is one pair of axes."""

    panel: Panel
    chart: Chart | None
    left: float
    width: float


def _line_up(cells: Iterable[Cell]) -> None:
    """Give the plots of each column the same margin, so that their axes line up."""
    columns: dict[tuple[float, float], list[Chart]] = {}
    for panel, chart, left, width in cells:
        if chart and isinstance(panel, Curves | Plot):
            columns.setdefault((left, width), []).append(chart)
    for charts in columns.values():
        widest = max(chart.margin for chart in charts)
        for chart in charts:
            chart.least_margin = widest


class Layout:
    """One figure while it is being laid out. A method that draws returns the height that it took."""

    def __init__(self, width: float) -> None:
        self.sheet, self.legend = Sheet(width), Legend()

    def figure(self, figure: Figure, title: str) -> Printable:
        """Draw the title, the panels and the legend. A row that is too wide for the sheet is broken into several."""
        room = self.sheet.width - 2 * EDGE
        rows = [part for row in figure if row for part in _in_rows(row, room // NARROWEST)]
        described = [panel for row in rows for panel in row]
        # Panels go without letters if a plot uses letters for its points.
        lettered = len(described) > 1 and not any(isinstance(panel, Plot) and panel.letters for panel in described)
        letters = _letters() if lettered else repeat("")
        grid = [self._cells(row, width) for row, width in zip(rows, _widths(rows, room), strict=True)]
        _line_up(cell for cells in grid for cell in cells)
        top = EDGE + (self.sheet.write(title, EDGE, EDGE, room) + GAP if title else 0)
        for cells in grid:
            top += max(self._heading(next(letters), cell, top) for cell in cells)
            top += max(self._body(cell, top) for cell in cells) + BETWEEN
        return self.sheet.finished(top + (self.legend.draw(self.sheet, top) or EDGE - BETWEEN))

    def _cells(self, row: Sequence[Panel], width: float) -> list[Cell]:
        """Draw the data of a row's panels. A vertical axis that is labelled like the one before it goes without."""
        cells = [
            Cell(each, self._chart(each, width), EDGE + n * (width + BETWEEN), width) for n, each in enumerate(row)
        ]
        labels = [cell.chart.y_label if cell.chart else "" for cell in cells]
        for cell, (before, own) in zip(cells[1:], pairwise(labels), strict=True):
            if cell.chart and own == before:
                cell.chart.y_label = ""
        return cells

    def _chart(self, panel: Panel, width: float) -> Chart | None:
        """Draw the data of a panel that is one pair of axes."""
        match panel:
            case Curves():
                return panels.curves(self.sheet.new_axes(), panel, self.legend, width)
            case Plot():
                return panels.plot(self.sheet.new_axes(), panel, self.legend, width)
            case Intervals() if panel.rows:
                return panels.intervals(self.sheet.new_axes(), panel, self.legend, width)
            case Raster():
                return panels.raster(self.sheet.new_axes(), panel, self.legend, width)
            case Heatmap():
                return heatmap(self.sheet.new_axes(), panel, self.legend, width)
            case Facets():  # which are drawn in their place, but take their pens in the order of reading
                for label in curve_labels(panel.panels):
                    self.legend.pen(label, listed=False)
        return None

    def _heading(self, letter: str, cell: Cell, top: float) -> float:
        indent = width_of(letter, bold=True) + 1.5 * GAP if letter else 0
        lettered = self.sheet.write(letter, cell.left, top, cell.width, bold=True)
        return max(lettered, self.sheet.write(cell.panel.title, cell.left + indent, top, cell.width - indent)) + GAP

    def _body(self, cell: Cell, top: float) -> float:
        """Place what stands under a panel's heading."""
        panel, chart, left, width = cell
        if chart:
            if isinstance(panel, Heatmap):
                bar = ColourBar(self.sheet, panel, chart.height)
                bar.place(left + (width := width - bar.width), top)
            return chart.place(self.sheet, left + chart.margin, top, width - chart.margin - OVERHANG)
        match panel:
            case Facets():
                return self._facets(panel, left, top, width)
            case Listing():
                return self._listing(panel, left, top, width)
            case Message():
                return self.sheet.write(panel.text, left, top, width)
        return 0

    def _facets(self, facets: Facets, left: float, top: float, width: float) -> float:
        """Draw small panels on shared axes. Only the first of each row labels its vertical axis."""
        first, start = facets.panels[0], top
        rows = _in_rows(list[Curves | Heatmap](facets.panels), (width - 4 * LINE) // NARROWEST_FACET)
        charts = [[chart for panel in row if (chart := self._chart(panel, width / len(rows[0])))] for row in rows]
        margin, height = max(row[0].margin for row in charts), charts[0][0].height
        bar = ColourBar(self.sheet, first, height) if isinstance(first, Heatmap) else None
        step = (width - margin - (bar.width if bar else 0) + OVERHANG + GAP) / len(rows[0])
        inner = step - 2 * OVERHANG - GAP
        for row, own in zip(rows, charts, strict=True):
            lefts = [left + margin + column * step for column in range(len(row))]
            titles = zip(lefts, (panel.title for panel in row), strict=True)
            top += max(self.sheet.write(title, x, top, inner, centred=True) for x, title in titles) + GAP / 2
            if bar and row is rows[0]:
                bar.place(left + width - bar.width, top)
            for chart in own[1:]:
                chart.y_label = ""
                chart.axes.tick_params(labelleft=False)
            for chart in own:
                chart.x_label = ""
            top += max(chart.place(self.sheet, x, top, inner) for x, chart in zip(lefts, own, strict=True)) + GAP / 2
        span = step * (len(rows[0]) - 1) + inner
        return top + self.sheet.write(panels.along(first.x), left + margin, top, span, centred=True) - start

    def _listing(self, panel: Listing, left: float, top: float, width: float) -> float:
        """Draw a table between rules. If it is too wide, its widest columns wrap."""
        start, rows = top, [[_MINUS.sub("−", text) for text in row] for row in (panel.header, *panel.rows)]
        widths = [max(map(width_of, column)) + 0.1 for column in zip(*rows, strict=True)]
        room, limit = width - BETWEEN * (len(widths) - 1), max(widths)
        while limit > LINE and sum(min(each, limit) for each in widths) > room:
            limit -= 1
        widths = [min(each, limit) for each in widths]
        whole = sum(widths) + BETWEEN * (len(widths) - 1)
        for number, row in enumerate(rows):
            if number < 2:
                self.sheet.rule(left, top, whole)
                top += GAP
            for column, text in enumerate(row):
                self.sheet.write(text, left + sum(widths[:column]) + BETWEEN * column, top, widths[column])
            top += max(LINE, *(height_of(wrapped(*cell)) for cell in zip(row, widths, strict=True))) + 1
        self.sheet.rule(left, top, whole)
        return top - start
