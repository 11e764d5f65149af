"""Plain lines against one axis, and the courses that workers report, drawn with them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from brainless_console.show.plots import PENS, beside, figure, finish, flow, pen, value_ruler
from brainless_console.show.text import plain, safe
from brainless_engine.systems.courses import Course

NARROWEST = 24  # columns for one plot


class Line(NamedTuple):
    xs: Sequence[float | None]
    ys: Sequence[float | None]  # a point that is missing or not finite is left out


def lines(title: str, drawn: Sequence[Line], width: int, height: int) -> Text:
    """Each line ends in the marker that `legend` gives it."""
    known = [
        [(x, y) for x, y in zip(*line, strict=True) if x is not None and y is not None and math.isfinite(x + y)]
        for line in drawn
    ]
    points = [point for line in known for point in line] or [(0.0, 0.0)]
    with figure(width, height - 1) as canvas:
        for line, (mark, hue) in zip(known, PENS, strict=False):
            if line:
                xs, ys = map(list, zip(*line, strict=True))
                canvas.draw(canvas.signal(xs, ys, marker=pen("braille", hue)).lines())
                canvas.draw(canvas.signal(xs[-1:], ys[-1:], marker=pen(mark, hue)))
        value_ruler(canvas.ruler("x"), [x for x, _ in points], width // 12)
        value_ruler(canvas.ruler("y"), [y for _, y in points], (height - 3) // 2)
        return Text("\n", no_wrap=True).join([Text(safe(title)[:width].center(width), "bold"), finish(canvas)])


def legend(axis: str, labels: Sequence[str], width: int) -> list[Text]:
    keys = [plain(f"{mark} {label}", f"color({hue})") for label, (mark, hue) in zip(labels, PENS, strict=False)]
    return flow([plain(axis, "dim"), *keys], width)


def course_plots(courses: Sequence[Course], width: int, height: int) -> Text:
    """A plot for each quantity of the last course, with a line for every course that has the same ones."""
    axis, *names = courses[-1].series
    courses = [course for course in courses if course.series.keys() == courses[-1].series.keys()]
    names = names[: max(1, width // NARROWEST)]
    keys = legend(axis, [f"{course.label} {course.share:.0%}" for course in courses], width)
    each = width // len(names)
    plots = [
        lines(name.replace("_", " "), [Line(c.series[axis], c.series[name]) for c in courses], each, height - len(keys))
        for name in names
    ]
    return Text("\n", no_wrap=True).join([beside(plots, each), *keys])
