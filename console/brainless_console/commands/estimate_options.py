"""The options that say which estimates and views to show, which `results`, `figure` and others share."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

from brainless_console.commands import arguments
from brainless_engine.errors import BrainlessError

if TYPE_CHECKING:
    from brainless_engine.api.runs import How

Interval = StrEnum("Interval", "guarded expanded percentile")

Choices = Annotated[
    list[str] | None, Option("--choose", metavar="KEY=VALUE", help="What a view shows, as in block=3. Repeatable.")
]
Contrasts = Annotated[
    list[str] | None, Option(metavar="EXPR", help="A contrast of the plan by name, or a new one. Repeatable.")
]
Outcome = Annotated[
    str | None, Option(metavar="NAME", help="raw, normalised, geometric, a measure, or a recorded quantity.")
]
IntervalKind = Annotated[Interval | None, Option(case_sensitive=False, help="Override the plan's interval.")]
Places = Annotated[
    list[str] | None,
    Option("--at", metavar="FACTOR=LEVEL", help="Keep this level, as in task=pong. Repeat it to keep several."),
]
Bands = Annotated[bool, Option("--bands", help="Add the simultaneous 95% band that verdicts rest on.")]
By = Annotated[
    str | None, Option(metavar="COLUMN", help="Split by what each trial drew, such as delay; 'none' pools them.")
]
Effect = Annotated[
    float | None,
    Option(metavar="SIZE", help="For --table power: the effect to find. Default: the observed one."),
]
CompleteBlocks = Annotated[
    bool, Option("--complete-blocks", help="Leave out blocks with a failed or undefined trial, and give a mean.")
]
Latex = Annotated[bool, Option("--latex", help="Print only the table, rounded, as LaTeX.")]
Markdown = Annotated[bool, Option("--markdown", help="Print only the table, rounded, as Markdown.")]
Csv = Annotated[bool, Option("--csv", help="Print only the table, as CSV at full precision.")]


def form(**flags: bool) -> str:
    """Name the one form of a table that is asked for, or else `text`."""
    asked = [name for name, given in flags.items() if given]
    if len(asked) > 1:
        raise BrainlessError(f"choose --{asked[0]} or --{asked[1]}, not both")
    return asked[0] if asked else "text"


def chosen(choices: list[str] | None) -> dict[str, str]:
    return arguments.settings("--choose", "block=3", choices or ())


def how(
    places: list[str] | None,
    interval: Interval | None,
    bands: bool,
    by: str | None,
    effect: float | None,
    complete_blocks: bool,
) -> "How":
    """Turn these options into the API's keyword arguments of the same meaning."""
    from brainless_engine.plan.picking import typed_places

    return {
        "at": typed_places(places or ()),
        "complete_blocks": complete_blocks,
        "interval": interval.value if interval else None,
        "bands": bands or None,
        "by": by,
        "effect": effect,
    }
