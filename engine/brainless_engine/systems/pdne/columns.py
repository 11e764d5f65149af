"""The columns of a trial's row, with the range and the jump of each. docs/pdne.md says how the jumps were set."""

from typing import Any

from brainless_engine.systems.base import Column
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne.channels import arrow, channels, expected_signs, flows, label, role_names
from brainless_engine.systems.pdne.kinds import UNEXPOSED, UNSELECTED, Convention, conventions

_ERROR = {"low": 0, "relative_jump": 2, "lower_is_better": True}
_UNSELECTED_ERROR = _ERROR | {"relative_jump": 16}  # with no selection and no cap, a rare network is far worse
_SIZE = {"low": 0, "relative_jump": 0.5}
_GAIN = {"low": 0, "relative_jump": 0.5}
_ROLE_GAIN = {"low": 0, "relative_jump": 1}  # a role may have a single node
_SHARE = {"low": 0, "high": 1, "jump": 0.25}
_AGREEMENT = {"low": -1, "high": 1, "jump": 1}
_EFFORT: dict[str, Any] = {"low": 0, "jump": 2, "relative_jump": 2}  # some arms take no step in almost every run
_EXCESS = {"low": -2, "high": 2, "jump": 1}


def _outcome(name: str, help: str, spread: dict[str, Any]) -> Column:
    return Column(name, float, help, outcome=True, **spread)


def _optional(name: str, help: str, spread: dict[str, Any]) -> Column:
    """Declare a statistic that a network can lack, and which is therefore not an outcome.

    The structure table averages it, and counts the networks that lack it.
    """
    return Column(name, float, f"The {help}; empty with none", **spread)


def _signs(convention: Convention, settings: Settings) -> list[Column]:
    """Declare the columns that one convention for reading signs fills."""
    # Scaling a start whose cycles are weak makes its weights very large. Long growth dilutes them with new edges.
    diluted = settings["arm"] != UNEXPOSED and settings["steps"] >= 200
    name, weight = convention.name, {"jump": (2 if diluted else 8) * max(1, settings["new_weight"])}
    agreements = [
        _outcome(convention.agreement, f"agreement of the {name} signs with the circuit's, from -1 to 1", _AGREEMENT),
        _outcome(convention.chance, f"mean {name} agreement when the channels' labels are permuted", _AGREEMENT),
        _outcome(convention.excess, f"{name} agreement less its chance level", _EXCESS),
    ]
    return [
        *(agreements if expected_signs(settings) else ()),
        *(
            _optional(convention.entry(flow), f"mean {name} weight of the edges that carry {arrow(flow)}", weight)
            for flow in flows(settings)
        ),
    ]


def declared(settings: Settings) -> list[Column]:
    """Declare the columns of a cell with these settings."""
    roles, names = role_names(settings).items(), channels(settings)
    every = "both channels" if len(names) == 2 else "all channels"
    selection = _UNSELECTED_ERROR if settings["arm"] == UNSELECTED else _ERROR
    return [
        _outcome("raw", f"zero-shot error of {every}", _ERROR),
        *(_outcome(f"zero_shot_{name}", f"zero-shot error of {label(name)}", _ERROR) for name in names),
        _outcome("selection_error", f"error on the selection set, the mean of {every}", selection),
        *(_outcome(f"selection_{name}", f"selection error of {label(name)}", selection) for name in names),
        _outcome("nodes", "nodes of the final network", _SIZE),
        _outcome("edges", "edges of the final network", _SIZE),
        _outcome("density", "edges over the square of the nodes", {**_SIZE, "high": 1}),
        *(_outcome(f"share_{role}", f"share of the nodes that are {name}", _SHARE) for role, name in roles),
        _outcome("gain", "mean gain of the nodes", _GAIN),
        *(column for convention in conventions(settings) for column in _signs(convention, settings)),
        *(_optional(f"gain_{role}", f"mean gain of the {name} nodes", _ROLE_GAIN) for role, name in roles),
        Column("chance_exact", int, "1 if the chance levels count every labelling, 0 if they draw a sample"),
        Column("steps", int, "Steps taken", **_EFFORT),
        Column("evaluations", int, "Networks tried on the way", **_EFFORT),
        Column("network", bytes, "The final network, as JSON"),
        Column("history", bytes, "Its size and selection errors after each step, as JSON"),
    ]


def columns(settings: Settings) -> dict[str, Column]:
    """Return the columns of a cell with these settings, by name."""
    return {column.name: column for column in declared(settings)}
