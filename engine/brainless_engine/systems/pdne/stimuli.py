"""Parses stimuli. `3.1@20,85` is two pulses of 3.1, `2@30-90` is one from tick 30 up to 90, and `+` adds them."""

import re

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.parameters import Settings

MOST_STIMULI = 64  # in a set
_SPAN = r"[0-9]{1,6}(?: *- *[0-9]{1,6})?"
_TERM = re.compile(rf"(-?(?:[0-9]{{1,3}}(?:\.[0-9]*)?|\.[0-9]+)) *@ *({_SPAN}(?: *, *{_SPAN})*)")


def listed(text: str) -> list[str]:
    """Split a set of stimuli at its semicolons."""
    return [each.strip() for each in text.strip("; ").split(";")]


def stimulus(text: str, settings: Settings) -> Floats:
    """Parse one stimulus, and return its amplitude at each tick."""
    amplitude = np.zeros(settings["ticks"])
    for term in text.split("+"):
        if not (found := _TERM.fullmatch(term.strip())):
            raise BrainlessError(
                f"'{term.strip()[:40]}' is not a stimulus. Write AMPLITUDE@START,START as in 3.1@20,85;"
                " 30-90 gives a pulse its end, and + adds pulses of another amplitude"
            )
        held = np.zeros(len(amplitude), bool)
        for span in found[2].split(","):
            start, *ends = map(int, span.split("-"))
            end = ends[0] if ends else start + settings["pulse_ticks"]
            if start >= min(end, len(amplitude)):
                raise BrainlessError(f"the pulse at {span.strip()} holds no tick from 0 to {len(amplitude) - 1}")
            held[start:end] = True
        amplitude += float(found[1]) * held
    return amplitude


def stimuli(text: str, settings: Settings) -> Floats:
    """Parse a set of stimuli, and return their amplitudes as [stimulus, tick]."""
    if len(each := listed(text)) > MOST_STIMULI:
        raise BrainlessError(f"has {len(each)} stimuli; the limit is {MOST_STIMULI}")
    return np.array([stimulus(one, settings) for one in each])
