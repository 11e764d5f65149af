"""Turns numba's long reports of why it cannot compile something into one line number and one sentence."""

import re
import traceback
from collections.abc import Sequence

from brainless_engine.errors import hint
from brainless_engine.plugins.source import MODULE

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_KNOWN = {
    r"(setitem|iadd|isub|imul|itruediv)\S*\(readonly |Cannot modify readonly": (
        "this array can only be read here. Weights change only in adapt_weights, and targets in start or"
        " adapt_targets; draws, inputs, past spikes and the file's constants never do"
    ),
    r">>> (?:[gs]etitem\(.*?\), (?:\w*Tuple\(.*)?|zeros\(|ones\()float64": (
        "a whole number is needed here. Fields and parameters are floats, so write int(...)"
    ),
    r"NameError: name '(\w+)' is not defined": "{0} is not defined",
    r"Untyped global name '(\w+)'": (
        "compiled code cannot use {0}. It can use numbers, tuples, arrays, the functions of this file, and those of"
        " math and NumPy that numba has"
    ),
    r"module '([\w.]+)' has no attribute '(\w+)'": "{0} has no {1}",
    r"Use of unsupported NumPy function '([\w.]+)'": "numba cannot compile this use of {0}",
    r"IMPORT_NAME": "compiled code cannot import; do that at the top of the file",
    r"yield in a closure": "compiled code has no generator expressions; put this one in [ ]",
    r"STORE_GLOBAL": "compiled code cannot change a global; make it part of the state",
    r"Net\(.*\)\.(\w+) = ": "net.{0} cannot be replaced. To fill one of the model's arrays, write net.NAME[:] = ...",
}


def line_of_error(error: Exception) -> int:
    """Find the plug-in's line that an error is about, or 0. Where the error omits it, numba's frames may have it."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    holders = [*(frame.f_locals.get(name) for frame in frames for name in ("inst", "constraint")), error]
    places = (getattr(holder, "loc", None) for holder in holders)
    lines = [each.line for each in places if each and each.filename.startswith(MODULE)]
    return int([0, *re.findall(rf'{MODULE}\w+(?:", line | \()(\d+)', str(error)), *lines][-1])


def explain(error: Exception, fields: Sequence[str]) -> str:
    """Say in a sentence why numba failed. `fields` are those of the world or the net that the function was given."""
    text = _COLOURS.sub("", str(error))
    found = re.search(r"(?:^|Field |Unknown attribute )'(\w+)'(?:$| was not found| of type \w*Net\()", text)
    if fields and found:
        return f"there is no field '{found[1]}'. {hint(found[1], fields)}"
    for pattern, words in _KNOWN.items():
        if found := re.search(pattern, text):
            return words.format(*found.groups())
    lines = [line.strip(" >") for line in text.splitlines() if line.strip() and not line.startswith("Failed in ")]
    if lines and lines[0].startswith("No implementation of function"):
        lines[0] = f"it has nothing for {lines[1]}"
    said = re.sub(r"Record\(.*?;(?:True|False)\)", "world", lines[0]) if lines else type(error).__name__
    return f"numba cannot compile this: {said[:200]}"
