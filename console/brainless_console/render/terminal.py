"""Draws a figure's description on a terminal, within a given number of columns and lines."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from brainless_console.render import plots
from brainless_console.render.curves import curves
from brainless_console.render.grids import Grid, table
from brainless_console.render.heatmap import heatmaps
from brainless_console.render.layout import beside, centred, grid_shape, in_grid
from brainless_console.render.raster import raster
from brainless_console.render.text import fitted, plain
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
    legend_labels,
)

SHORTEST = 9  # lines in which a plot can be read
NARROWEST = 28  # columns that a listing leaves to each panel beside it


def draw(figure: Figure, width: int, height: int) -> Text:
    """Draw the rows of panels. A row of listings takes the lines that it needs, and the other rows share the rest."""
    panels = [panel for row in figure for panel in row]
    stacked = len(panels) == len(figure) and all(isinstance(panel, Plot | Curves) for panel in panels)
    if stacked and height < SHORTEST * len(panels) and width >= NARROWEST * len(panels):
        figure = [panels]  # one above another, they would be too flat to read
    labels, numeric = legend_labels(panels), [panel for panel in panels if isinstance(panel, Plot)]
    legend = plots.legend(numeric, labels, width) if numeric else []
    listings = {
        index: _row(row, labels, width, height)
        for index, row in enumerate(figure)
        if all(isinstance(panel, Listing) for panel in row)
    }
    rest = height - len(legend) - sum(len(text.split()) for text in listings.values())
    each = rest // max(1, len(figure) - len(listings))
    rows = [listings.get(index) or _row(row, labels, width, each) for index, row in enumerate(figure)]
    lines = [line for row in rows for line in row.split(allow_blank=True)]
    return Text("\n", no_wrap=True, overflow="crop").join([*lines[: height - len(legend)], *legend])


def _tiling(panels: Sequence[Panel], width: int, height: int) -> tuple[int, int, float]:
    """Choose the columns and rows that give panels most room. Also return that room, as a multiple of their need."""
    needs = [_smallest(panel) for panel in panels]
    narrowest, shortest = max(wide for wide, _ in needs), max(tall for _, tall in needs)

    def room(across: int, down: int) -> float:
        return min(width // across / narrowest, height // down / (shortest + 1))

    return *(shape := grid_shape(len(panels), room)), room(*shape)


def fit(panels: Sequence[Panel], width: int, height: int) -> bool:
    """Whether `tiled` can draw all these panels large enough to be read."""
    return _tiling(panels, width, height)[2] >= 1


def tiled(panels: Sequence[Panel], width: int, height: int) -> Text:
    """Draw unrelated panels under their titles, in the grid that gives them most room."""
    columns, rows, _ = _tiling(panels, width, height)
    wide, tall = width // columns, height // rows
    inner = wide - 2 if columns > 1 else wide
    parts = []
    for panel in panels:
        rule = plain(f"{panel.title} ", "bold") + Text("─" * (inner - cell_len(panel.title) - 1), "dim")
        rule.truncate(inner, overflow="ellipsis")
        parts.append(Text("\n").join([rule, draw_panel(panel, inner, max(4, tall - 1))]))
    return in_grid(parts, [wide] * columns)


def _smallest(panel: Panel) -> tuple[int, int]:
    """Return the fewest columns and lines in which a panel can be read."""
    match panel:
        case Intervals():
            return 24 + min(14, max(map(len, panel.rows))), min(len(panel.rows), 8) + 3
        case Heatmap():
            return 10 + 7 * len(panel.columns), len(panel.rows) + 3
        case Facets():
            width, height = _smallest(panel.panels[0])
            each = width * 3 // 4 if isinstance(panel.panels[0], Heatmap) else 16  # they share their labels
            return max(width, each * len(panel.panels)), height + 1
        case Message():
            return 24, 3
    return 38, SHORTEST


def _row(row: Sequence[Panel], labels: Sequence[str], width: int, height: int) -> Text:
    """Draw panels side by side. A listing takes the columns that it needs, and the others share the rest."""
    listed = {index: panel for index, panel in enumerate(row) if isinstance(panel, Listing)}
    others = len(row) - len(listed)
    gaps = {index: 2 if index < len(row) - 1 else 0 for index in listed}  # the last panel needs none after it
    room = width - NARROWEST * others - sum(gaps.values())
    listings = {index: _listing(panel, room, height) for index, panel in listed.items()}
    widths = {index: gaps[index] + max(line.cell_len for line in text.split()) for index, text in listings.items()}
    each = (width - sum(widths.values())) // max(1, others)
    inner = each - 1 if len(row) > 1 else each
    parts = [listings.get(index) or _titled(panel, labels, inner, height) for index, panel in enumerate(row)]
    return beside(parts, [widths.get(index, each) for index in range(len(row))])


def _titled(panel: Panel, labels: Sequence[str], width: int, height: int) -> Text:
    """Draw a panel under its title. A terminal has no room for a label beside an axis, so that can be the title."""
    title = panel.title or (panel.y.label if isinstance(panel, Plot | Curves) else "")
    if not title and isinstance(panel, Plot) and panel.x.label:
        title = f"→ {panel.x.label}"
    if not title:
        return draw_panel(panel, width, height, labels)
    return Text("\n").join([*centred([title], width), draw_panel(panel, width, height - 1, labels)])


def draw_panel(panel: Panel, width: int, height: int, labels: Sequence[str] = ()) -> Text:
    """Draw one panel without its title. `labels` are those of the whole figure's legend."""
    match panel:
        case Curves():
            return curves([panel], width, height)
        case Plot():
            return plots.plot(panel, labels or legend_labels([panel]), width, height)
        case Intervals():
            return plots.intervals(panel, width, height)
        case Heatmap():
            return heatmaps([panel], width, height)
        case Facets():
            if lines := [each for each in panel.panels if isinstance(each, Curves)]:
                return curves(lines, width, height, titled=True)
            return heatmaps([each for each in panel.panels if isinstance(each, Heatmap)], width, height, titled=True)
        case Raster():
            return raster(panel, width, height)
        case Listing():
            return _listing(panel, width, height)
        case Message():
            return plain(textwrap.fill(panel.text, width), "dim")


def _listing(panel: Listing, width: int, height: int) -> Text:
    """Lay out a listing under its title. If even its brief rows are too wide, their first column is shortened."""
    titles = [plain(panel.title, "bold")] if panel.title else []
    room = height - 1 - len(titles)
    shown = len(panel.rows) if len(panel.rows) <= room else max(0, room - 1)
    for rows in (panel.rows, panel.brief or panel.rows):
        grid = Grid(list(panel.header), [list(row) for row in rows[:shown]])
        if (excess := sum(grid.widths) + 2 * (len(grid.header) - 1) - width) <= 0:
            break
    else:
        names = fitted((row[0] for row in grid.rows), max(2, grid.widths[0] - excess))
        for row, name in zip(grid.rows, names, strict=True):
            row[0] = name
    more = [Text(f"{len(panel.rows) - shown} more rows", "dim")] if shown < len(panel.rows) else []
    return Text("\n").join([*titles, table(grid), *more])
