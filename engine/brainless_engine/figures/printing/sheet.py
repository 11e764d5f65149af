"""The sheet that a figure is laid out on. Places are in points, to the right of and below its top left corner."""

import io
from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, ScaledTranslation

from brainless_engine.figures.printing.lettering import height_of, wrapped
from brainless_engine.figures.printing.style import styled

POINTS_PER_INCH = 72
PRINT_DPI = 600  # what journals ask of line art; in a vector file, it applies to the spikes of a raster
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that one record always gives the same file


class Printable(Figure):
    """A matplotlib figure that saves in our style, and shows in a notebook without pyplot."""

    caption = ""  # what a reader needs to know besides the figure, if it was made from a run

    def savefig(self, *arguments: Any, **options: Any) -> None:
        options.setdefault("dpi", PRINT_DPI)
        with styled():
            super().savefig(*arguments, **options)

    def rendered(self, form: str, dpi: int = PRINT_DPI) -> bytes:
        """Return the figure as the bytes of an `svg`, `pdf` or `png` file, with its caption among the properties."""
        described = {"Subject" if form == "pdf" else "Description": self.caption} if self.caption else {}
        self.savefig(file := io.BytesIO(), format=form, dpi=dpi, metadata=_UNDATED.get(form, {}) | described)
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.rendered("png", 150)


class Sheet:
    """A figure of a fixed width, whose height is known only once everything has its place."""

    def __init__(self, width: float) -> None:
        self.figure = Printable((width / POINTS_PER_INCH, 1))
        self.figure.set_layout_engine("none")  # whatever the user's own settings say
        self.width = width
        inches = Affine2D().scale(1 / POINTS_PER_INCH, -1 / POINTS_PER_INCH)
        corner = ScaledTranslation(0, 1, cast(Affine2D, self.figure.transFigure))
        self.points = inches + self.figure.dpi_scale_trans + corner
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}

    def new_axes(self) -> Axes:
        return self.figure.add_axes((0, 0, 1, 1))

    def place(self, axes: Axes, left: float, top: float, width: float, height: float) -> None:
        self._boxes[axes] = left, top, width, height

    def write(
        self, text: str, left: float, top: float, width: float, bold: bool = False, centred: bool = False
    ) -> float:
        """Write text within that width, and return its height."""
        if text := wrapped(text, width, bold):
            looks: dict[str, Any] = {"weight": "bold" if bold else "normal", "ha": "center" if centred else "left"}
            self.figure.text(left + width / 2 if centred else left, top, text, va="top", transform=self.points, **looks)
        return height_of(text)

    def rule(self, left: float, top: float, width: float) -> None:
        """Draw a thin horizontal line."""
        self.figure.add_artist(
            Line2D([left, left + width], [top, top], linewidth=0.5, color="black", transform=self.points)
        )

    def finished(self, height: float) -> Printable:
        """Give the figure its height, and move each axes to its place."""
        self.figure.set_size_inches(self.width / POINTS_PER_INCH, height / POINTS_PER_INCH)
        for axes, (left, top, wide, high) in self._boxes.items():
            axes.set_position((left / self.width, 1 - (top + high) / height, wide / self.width, high / height))
        return self.figure
