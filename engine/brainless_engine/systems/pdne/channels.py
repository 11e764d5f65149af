"""Names a cell's inputs and channels, and the roles and flows that follow from them.

A channel is one signal that networks predict. A flow, such as `e_to_i`, stands for the edges from the nodes that are
specific to one channel into those that are specific to another.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from brainless_engine.systems.parameters import Names, Settings

CIRCUIT = ("e", "i")  # the channels of Wilson-Cowan
STIMULUS = ("stimulus",)  # the one input of a target that is computed from pulses
SHARED, PERIPHERAL = "shared", "peripheral"
MOST_CHANNELS = 64  # and the most inputs
MOST_PAIRED = 8  # with more channels, only the flows that have an expected sign are measured


def key(heading: str) -> str:
    """Turn a heading such as "Rate (Hz)" into a name that can be part of a column's: `rate_hz`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub("→|->", " to ", heading.lower())))


@dataclass(frozen=True)
class Keys(Names):
    """A setting that lists inputs, channels or flows. Commas part the names in a text."""

    def read(self, given: Any) -> Any:
        """Read a list of names, or a text of names between commas, and drop the blanks and the repeats."""
        if isinstance(given, str):
            given = given.split(",")
        names = super().read([str(each) for each in given] if isinstance(given, list | tuple) else given)
        keys = tuple(dict.fromkeys(filter(None, map(key, names))))
        if not self.low <= len(keys) <= self.high:
            raise ValueError(f"has {len(keys)} names; it takes from {self.low} to {self.high}")
        return keys


def channels(settings: Settings) -> Sequence[str]:
    return tuple(settings.get("channels", CIRCUIT))


def inputs(settings: Settings) -> Sequence[str]:
    return tuple(settings.get("inputs", STIMULUS))


def label(channel: str) -> str:
    """Write a channel's name for the reader. A single letter is a capital, as in E."""
    return channel.upper() if len(channel) == 1 else channel


def role_names(settings: Settings) -> dict[str, str]:
    """Return each role with its name for the reader: one for each channel, and then shared and peripheral."""
    return {name: f"{label(name)}-specific" for name in channels(settings)} | {SHARED: SHARED, PERIPHERAL: PERIPHERAL}


def all_flows(settings: Settings) -> dict[str, tuple[int, int]]:
    """Return every flow, with the places of its source and its destination among the channels."""
    pairs = product(enumerate(channels(settings)), repeat=2)
    return {f"{source}_to_{to}": (start, end) for (start, source), (end, to) in pairs}


def flows(settings: Settings) -> dict[str, tuple[int, int]]:
    """Return those of `all_flows` that trials measure."""
    every = all_flows(settings)
    if len(channels(settings)) <= MOST_PAIRED:
        return every
    return {flow: every[flow] for flow in expected_signs(settings)}


def couplings(settings: Settings) -> dict[str, float]:
    """Return the circuit's coupling for each flow, or else the 1 or -1 of each sign that the plan expects."""
    if "excitatory" in settings:
        return dict.fromkeys(settings["excitatory"], 1.0) | dict.fromkeys(settings["inhibitory"], -1.0)
    return {flow: settings[f"weight_{flow}"] for flow in all_flows(settings)}


def expected_signs(settings: Settings) -> dict[str, int]:
    """Return the sign of each coupling that is not 0."""
    return {flow: 1 if weight > 0 else -1 for flow, weight in couplings(settings).items() if weight}


def arrow(flow: str) -> str:
    """Format a flow for the reader, as in E→I."""
    return "→".join(map(label, flow.split("_to_")))
