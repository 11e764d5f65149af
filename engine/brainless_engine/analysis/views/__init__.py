"""The views that a run of any system may have, beyond its cells, contrasts and trials.

Each is one file here, which is named after the view and defines its `VIEW`. Listing them imports none of them, so that
the command line's help stays quick.
"""

from pkgutil import iter_modules

_FIRST = (
    "champion",
    "progress",
    "calibration",
    "claims",
    "decisions",
    "crossings",
    "variance",
    "power",
    "pairing",
    "ports",
    "flaws",
    "unflawed",
)
NAMES = tuple(dict.fromkeys([*_FIRST, *(module.name for module in iter_modules(__path__))]))  # in the order offered
