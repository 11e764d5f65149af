"""Parses stimuli. `3.1@20,85` is two pulses of 3.1, `2@30-90` is one from tick 30 up to 90, and `+` adds them."""

import re

import numpy as np
from numpy.typing import NDArray

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.parameters import Settings

MOST_STIMULI = 64  # in a set
PROBED_AMPLITUDES, PROBED_PULSES = 20, 3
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


def probes(settings: Settings) -> Floats:
    """Make stimuli of one to three evenly spaced pulses, at amplitudes from near 0 to a quarter beyond training's."""
    train, warmup = stimuli(settings["train"], settings), settings["warmup"]
    grid = np.linspace(1.25 * min(0, train.min()), 1.25 * max(0, train.max()), PROBED_AMPLITUDES + 1)
    trains = []
    for count in range(1, min(PROBED_PULSES, (settings["ticks"] - warmup) // 2) + 1):
        gap, held = (settings["ticks"] - warmup) // count, np.zeros(settings["ticks"])
        for start in range(warmup + gap // 8, warmup + count * gap, gap):
            held[start : start + min(settings["pulse_ticks"], gap // 2)] = 1
        trains.append(np.outer(grid[grid != 0] if grid.any() else [0], held))
    return np.concatenate(trains)


def peaks_and_pulses(amplitudes: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """Return each stimulus's amplitude furthest from 0, and its number of pulses.

    A pulse starts on passing half of that peak, and ends on falling to a quarter, so noise does not divide it.
    """
    size = abs(amplitudes)
    peaks, counts = np.take_along_axis(amplitudes, size.argmax(axis=1)[:, None], 1)[:, 0], []
    for own, peak in zip(size, abs(peaks), strict=True):
        clear = own[(own > peak / 2) | (own <= peak / 4)]
        counts.append(np.count_nonzero(np.diff((clear > peak / 2).astype(int), prepend=0) == 1))
    return peaks, np.array(counts)
