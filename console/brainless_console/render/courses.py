"""The courses that workers report, as plots."""

from collections.abc import Sequence

from rich.text import Text

from brainless_console.render.drawing import beside
from brainless_console.render.lines import Line, legend, lines
from brainless_engine.systems.progress_curves import ProgressCurve

NARROWEST = 24  # columns for one plot


def course_plots(courses: Sequence[ProgressCurve], width: int, height: int) -> Text:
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
