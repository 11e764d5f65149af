"""Declares the settings that every plan has, whatever its system: their names, defaults, ranges and help."""

from dataclasses import replace
from typing import Any

from brainless_engine.systems.interface import System
from brainless_engine.systems.parameters import Names, Parameter
from brainless_engine.systems.registry import offered

_LARGEST_SEED = 2**63 - 1  # TOML's largest integer
# The settings at the top of a plan, above its first table
HEAD = (
    Parameter("name", "", "What the run is called", 1, 100),
    Parameter("question", "", "What the run is meant to answer", 0, 2000),
    Parameter("seed", 0, "The root of every random draw", 0, _LARGEST_SEED),
    Parameter("partition", "development", "Names a set of seeds; a new name gives fresh random draws", 1, 200),
    Parameter(
        "blocks", 32, "Independent units, which set the precision; each system has its own default", 1, 1_000_000
    ),
    Parameter("trials", 4, "Trials in each block of a cell; each system has its own default", 1, 100_000),
    Names("measures", (), "Measures of the network to take in every trial; each becomes an outcome"),
)
LABEL_TEXT = Parameter("label", "", "What results call this condition, beside its name", 0, 2000)
ANALYSIS = (
    Parameter("resamples", 5000, "Bootstrap resamples of the blocks", 100, 100_000),
    Parameter("seed", 0, "The seed of those resamples", 0, _LARGEST_SEED),
    Parameter(
        "interval",
        "guarded",
        "How 95% intervals are made; the others cover less, and are for replication",
        choices=("guarded", "expanded", "percentile"),
        formerly="expanded",
    ),
    Parameter("bands", False, "Whether curves get a simultaneous band beside their pointwise intervals"),
    Parameter("by", "", "Splits results by something that each trial draws, such as delay", 0, 64),
    Parameter("effect", 0.0, "The smallest effect of interest, as for the power table; 0 gives none", 0, 1e9),
)
REFINE = (
    Parameter("rounds", 2, "Rounds of new values, each chosen from the results so far; 0 turns it off", 0, 20),
    Parameter("points", 2, "New values for each task in a round", 1, 20),
    Parameter(
        "axis",
        "",
        "The axis to refine; by default the first with two values above 0, else one that goes below 0",
        0,
        64,
    ),
    Parameter(
        "rule",
        "verdicts",
        "What leads it: clear verdicts first, or the signs of raw means, as the weight-scale study published",
        choices=("verdicts", "published"),
        formerly="published",
    ),
)
PRECISION = (
    Parameter("width", 0.05, "Add blocks until every interval of the primary contrast is this narrow", 1e-9, 1e9),
    Parameter("max_blocks", 1024, "The cap on those blocks", 1, 1_000_000),
    Parameter(
        "outcome",
        "",
        "The outcome in whose units the width is given; by default each task's main one",
        0,
        64,
        formerly="raw",
    ),
)
SEARCH = (
    Parameter(
        "method",
        "evolve",
        "evolve finds the best, sobol fills the space, and sensitivity finds what matters",
        choices=("evolve", "sobol", "sensitivity"),
    ),
    Parameter("points", 512, "The budget of candidates; each runs blocks x trials", 1, 1_000_000),
    Parameter("outcome", "", "What to optimise; by default the main outcome, or normalised over several tasks", 0, 64),
    Parameter("contrast", "", "Optimises this contrast in that outcome, by its name or as an expression", 0, 500),
    Parameter(
        "goal", "best", "Which end to look for; best is low for an error, else high", choices=("best", "high", "low")
    ),
    Names("held_out", (), "Tasks that the search never sees, and that its champion is scored on too"),
    Parameter("each_task", False, "Whether each task gets a search of its own, instead of one for their mean"),
    Parameter("repeats", 1, "Independent evolutions, each with the whole budget and a champion of its own", 1, 100),
    Parameter("population", 0, "Candidates in a generation; 0 chooses by the budget", 0, 10_000),
    Parameter(
        "fresh_blocks", 0, "Blocks that the champion is scored on; 0 gives as many as confirm uses", 0, 1_000_000
    ),
)
SPACE = "space"  # the table within [search] that has the searched parameters
CLAIM_OUTCOME = Parameter("outcome", "", "The outcome that a claim is about", 0, 64, formerly="raw")
# Tables of plain parameters, with what each is for
PLAIN: dict[str, tuple[tuple[Parameter, ...], str]] = {
    "search": (
        SEARCH,
        "Finds the best values of some parameters, or which matter. Off until it has a parameter.",
    ),
    "analysis": (ANALYSIS, "How intervals are made. None of this changes a trial."),
    "refine": (REFINE, "Adds values to an axis where the primary contrast changes most. Set rounds to turn it on."),
    "precision": (PRECISION, "Adds blocks until the intervals are narrow. Off unless a width is set."),
}
TABLES = ("models", "tasks", "sweep", "conditions", "contrasts", *PLAIN, "claims")


def head(system: System) -> list[Parameter]:
    """Return the settings in `HEAD`, with this system's own defaults and help."""
    own: dict[str, dict[str, Any]] = {
        "blocks": {
            "default": system.blocks,
            "help": f"Independent units, each one {system.block}; they set the precision",
        },
        "trials": {"default": system.trials, "help": "Trials in each block of a cell"},
        "measures": {"help": f"Each becomes an outcome: {', '.join(offered(system.measures)) or 'none is offered'}"},
    }
    return [replace(each, **own.get(each.name, {})) for each in HEAD]
