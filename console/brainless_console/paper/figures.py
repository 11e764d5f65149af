"""Puts a run's estimates or views together as one figure for print, with its caption, and saves it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from brainless_console import views
from brainless_console.paper import captions
from brainless_console.render.text import safe
from brainless_console.systems import credits
from brainless_engine.analysis.print_plots import KINDS, estimates_figure
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.results import Estimate
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.figures.description import Curves, Figure
from brainless_engine.figures.paper import FORMATS, Width, check_can_print, millimetres, printed
from brainless_engine.runs.outputs import destination, writing

if TYPE_CHECKING:
    from brainless_engine.figures.printing import Printable


class Picture(NamedTuple):
    """Some rows of a figure, with their part of its caption."""

    figure: Figure
    title: str
    words: str

    @classmethod
    def of_view(cls, shown: views.Shown) -> "Picture":
        if not any(shown.figure):
            raise BrainlessError(f"there is nothing to draw. {shown.words}")
        return cls(shown.figure, shown.title, captions.of_view(shown))

    @classmethod
    def of_estimates(
        cls, estimates: Sequence[Estimate], kind: str = "", axis: str | None = None, focus: str = ""
    ) -> "Picture":
        if not estimates:
            raise BrainlessError("there are no such estimates; if the plan has no contrasts, give one")
        if not any(each.blocks or each.failed for each in estimates):
            raise BrainlessError("no block has finished yet")
        figure = estimates_figure(estimates, kind, axis, focus)
        extremes = not focus and any(isinstance(panel, Curves) and panel.dimmed for row in figure for panel in row)
        said = "Of many curves, those with the highest and the lowest estimates are drawn in full." if extremes else ""
        return cls(figure, "", captions.joined(captions.of_estimates(estimates), said))


def pictures(answer: Answer, names: Sequence[str], asked: Mapping[str, str], axis: str | None) -> list[Picture]:
    """Make the named views, which may include a plot, a heatmap or a ranking of the estimates.

    Without a name, make what answers the plan's question: its leading view, unless the query asks for estimates.
    """
    query, known = answer.query, views.with_figures(answer.plan)
    names = list(dict.fromkeys(name.strip().lower() for name in names))
    if query.table not in (None, "cells", "contrasts"):
        names.append(query.table)
    for name in names:
        if name not in (*KINDS, *known):
            tabular = name == "trials" or name in views.offered(answer.plan)
            problem = f"{name} is a table, which results --latex prints" if tabular else f"no view '{name[:64]}'"
            raise BrainlessError(f"{problem}. {hint(name, [*KINDS, *known])}")
    of_estimates = query.contrasts or query.levels or axis or query.table in ("cells", "contrasts")
    if not names:
        leading = [name for name, view in known.items() if view.leading]
        names = [""] if of_estimates or query.outcome or not leading else leading[:1]
    own = [name for name in names if name in known]
    if own == names and (of_estimates or (query.outcome and query.table not in own)):
        raise BrainlessError(f"{own[0]} goes with --choose, and not with --table, --contrast, --outcome or --at")
    choices = views.shared_out(asked, {name: known[name] for name in own})
    return [
        Picture.of_view(views.show(answer, name, choices[name]))
        if name in own
        else Picture.of_estimates(_estimates(answer), name, axis)
        for name in names
    ]


def _estimates(answer: Answer) -> list[Estimate]:
    """Give the query's table, or the contrasts that it names, or else the cells beside the primary contrast."""
    table = answer.query.table or ("contrasts" if answer.query.contrasts else None)
    expressions = {"cells": {}, "contrasts": answer.expressions}.get(table or "", answer.plan.primary)
    found = answer.asking(table=None).estimate([answer.outcome], expressions)  # a table would keep every tick
    return [each for each in found if each.contrast or table != "contrasts"]


def figure(
    answer: Answer, names: Sequence[str], asked: Mapping[str, str], axis: str | None, width: Width, title: str | None
) -> "Printable":
    """Draw the named views of an answer as one figure. What is wrong with the arguments is said before slow work."""
    check_can_print()
    size = millimetres(width)
    return composed(answer, pictures(answer, names, asked, axis and axis.strip().lower()), size, title)


def composed(answer: Answer, parts: Sequence[Picture], width: Width = None, title: str | None = None) -> "Printable":
    """Draw pictures one above the other. By default a lone view keeps its title, and of several, each lone panel."""
    rows = [row for part in parts for row in (part.figure if len(parts) == 1 or title is not None else _titled(part))]
    if title is None:
        title = parts[0].title if len(parts) == 1 else ""
    caption = captions.warned(answer, captions.joined(*(part.words for part in parts), *credits(answer.plan)))
    return printed(rows, width, captions.warned(answer, title), safe(caption))


def _titled(part: Picture) -> Figure:
    """Return the picture's figure. If that is a single panel with no title, the panel takes the picture's."""
    match part.figure:
        case [[only]] if not only.title:
            return [[only._replace(title=part.title)]]
    return part.figure


def figure_path(given: Path, overwrite: bool = False) -> Path:
    """Check that a figure can be saved under this name, whose ending picks its format. Without one, it is a PDF."""
    if (form := given.suffix[1:].lower() or FORMATS[0]) not in FORMATS:
        raise BrainlessError(f"end the figure's name with .pdf, .svg or .png, not .{form[:20]}")
    return destination(given, f".{form}", overwrite)


def save_figure(drawn: "Printable", path: Path, overwrite: bool = False) -> Path:
    """Write the figure to a path that `figure_path` gave."""
    with writing(path, overwrite) as file:
        file.write(drawn.rendered(path.suffix[1:].lower()))
    return path
