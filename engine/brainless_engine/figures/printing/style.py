"""The look of a printed figure: matplotlib's settings, and the pens that tell series apart. Lengths are in points."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl

FONT_SIZE = 7  # journals ask for 6 to 8 points at the printed size
LINE = 9  # the height of a line of text
TICK = 4.5  # from an axis to its tick labels
GAP = 4  # between things that belong together
GREY, FAINT = "#808080", "#cfcfcf"
# Okabe and Ito's colours, which stay apart for colour-blind readers. Their yellow is too pale for a thin line.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvP<X"
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)))

_SETTINGS = {
    "text.parse_math": False,  # a label is the user's text
    "text.usetex": False,
    "text.hinting": "no_hinting",  # so that text is as wide at every resolution as it was measured to be
    "font.family": ["sans-serif", "DejaVu Sans"],  # matplotlib brings the second, which fills in for missing letters
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    **dict.fromkeys(("font.size", "axes.labelsize", "axes.titlesize", "legend.fontsize"), FONT_SIZE),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.grid"), False),
    "axes.linewidth": 0.6,
    **{
        f"{axis}tick.{name}": value
        for axis in "xy"
        for name, value in {"labelsize": FONT_SIZE, "major.size": 2.5, "major.pad": 2, "major.width": 0.6}.items()
    },
    "savefig.bbox": None,  # cropping would change the width
    "pdf.fonttype": 42,  # this and the next keep text as text, which a drawing program can edit
    "svg.fonttype": "none",
    "svg.hashsalt": "brainless",
}
_styling = threading.RLock()


def _renew_lock() -> None:
    """Give a forked child a new lock, since it lacks the thread that may have held the old one."""
    global _styling
    _styling = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


@contextmanager
def styled() -> Iterator[None]:
    """Apply our settings for a while. Matplotlib's settings belong to the whole process, so threads take turns.

    `rc_context` would put back every setting, and so undo what another thread has chosen meanwhile.
    """
    settings: Any = mpl.rcParams
    with _styling, warnings.catch_warnings(action="ignore"):  # of missing glyphs
        usual = {name: settings[name] for name in _SETTINGS}
        settings.update(_SETTINGS)
        try:
            yield
        finally:
            settings.update(usual)


def pen(number: int) -> dict[str, Any]:
    """Return the look of a figure's nth series. The first 32 differ even in black and white, and 224 in colour."""
    lap, place = divmod(number, len(MARKERS))
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": MARKERS[place],
        "linestyle": DASHES[(lap + place) % len(DASHES)],
        "linewidth": 0.9,
        "markersize": 3,
        "markeredgewidth": 0.6,
    }
