"""The widths and formats of a figure for a paper. Unlike `printing`, this can be imported without matplotlib."""

from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from brainless_engine.errors import BrainlessError
from brainless_engine.figures.description import Facets, Figure, Intervals, Panel, Raster
from brainless_engine.optional import missing_extra

if TYPE_CHECKING:
    from brainless_engine.figures.printing import Printable

FORMATS = ("pdf", "svg", "png")
COLUMNS = {"single": 85.0, "double": 175.0}  # in millimetres, which most journals take without scaling
NARROWEST, WIDEST = 60, 400
LONG_LABEL = 24  # letters in the label of a row, beyond which one column is too narrow
Width = str | float | None  # a name in `COLUMNS`, or millimetres; None leaves it to the figure


def can_print() -> bool:
    return bool(find_spec("matplotlib"))


def check_can_print() -> None:
    if not can_print():
        raise missing_extra("reports", "figures need matplotlib")


def millimetres(width: Width) -> float | None:
    """Read a width as a user gives it. Empty text is no width."""
    if width is None or not (text := str(width).strip().lower()):
        return None
    with suppress(ValueError):
        if NARROWEST <= (number := COLUMNS.get(text) or float(text.removesuffix("mm"))) <= WIDEST:
            return number
    raise BrainlessError(f"a width is single, double, or millimetres from {NARROWEST} to {WIDEST}, not '{text[:40]}'")


def is_wide(panel: Panel) -> bool:
    """Whether a panel needs two columns to itself."""
    long = isinstance(panel, Intervals) and any(len(label) > LONG_LABEL for label in panel.rows)
    return long or isinstance(panel, Facets | Raster)


def fitting_width(figure: Figure) -> float:
    """Choose one column for a figure of one panel, if that is not a wide one, and otherwise two."""
    first, *others = (panel for row in figure for panel in row)
    return COLUMNS["double" if others or is_wide(first) else "single"]


def printed(figure: Figure, width: Width = None, title: str = "", caption: str = "") -> "Printable":
    """Draw a figure with matplotlib. The title stands above it, and the caption goes into its files' properties."""
    check_can_print()
    from brainless_engine.figures.printing import draw

    drawn = draw(figure, millimetres(width) or fitting_width(figure), title)
    drawn.caption = caption
    return drawn
