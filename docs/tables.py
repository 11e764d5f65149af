"""Rewrites the parameter tables of these pages from the declarations: python docs/tables.py"""

import re
from collections import Counter
from pathlib import Path

from brainless_engine.plan import contrasts, design, document, limits, settings
from brainless_engine.systems.closed_loop.wirings import parameters as wirings
from brainless_engine.systems.parameters import MOST_ITEMS, format_value
from brainless_engine.systems.registry import MODELS, SYSTEMS, TASKS, system_of

PAGES = sorted(Path(__file__).parent.glob("*.md"))
LIKE = {"trained_drive": "mnist", "recordings": "wilson_cowan"}  # tasks that repeat keys of another on their page
LIMITS = {
    "Characters in a plan": limits.MOST_BYTES,
    "Levels of nesting": document.MOST_DEPTH,
    "Entries in a table, or values on an axis": limits.MOST_LABELS,
    "Items in a list parameter": MOST_ITEMS,
    "Characters in a contrast": contrasts.LONGEST,
    "Cells": limits.MOST_CELLS,
    "Estimates that the contrasts give, for one outcome": limits.MOST_ESTIMATES,
    "Trials in all": limits.MOST_TRIALS,
    "Estimated GiB for one worker": limits.MOST_MEMORY // 2**30,
    "GiB of recorded quantities": limits.MOST_RECORDED // 2**30,
    "Faults reported at once": limits.MOST_FAULTS,
}


def markdown(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def parameters(declared, required=()):
    def row(p):
        default = "required" if p.name in required else f"`{format_value(p.default)}`" if p.default != "" else "none"
        if declared is settings.HEAD and p.name in ("blocks", "trials"):
            default = ", ".join(f"{each.name.replace('_', ' ')} `{getattr(each, p.name)}`" for each in SYSTEMS)
        needs = "".join(f"; needs `{name} = {format_value(value)}`" for name, value in p.needs.items())
        return f"`{p.name}`", default, p.allowed, p.help + needs

    return markdown(["Key", "Default", "Allowed", "Meaning"], map(row, declared))


def shared(kinds):
    """By name, the parameters that several kinds declare alike, apart from their defaults."""
    every = [p for declared in {id(kind.parameters): kind.parameters for kind in kinds}.values() for p in declared]
    counts = Counter((p.name, p.help) for p in every)
    return {p.name: next(q for q in every if q.name == p.name) for p in every if counts[p.name, p.help] > 1}


def keys(kind, common):
    """Its own in a table, and those of `common` by name unless it has them all."""
    own = [p for p in kind.parameters if p.name not in common]
    names = ", ".join(
        f"`{p.name}{f' = {format_value(p.default)}' * (p.default != common[p.name].default)}`"
        for p in kind.parameters
        if p.name in common
    )
    listed = [f"Shared keys: {names}.\n"] * (len(kind.parameters) - len(own) < len(common))
    return "\n".join([parameters(own)] * bool(own) + listed)


def beyond(kind, other):
    """Make a table of the keys that `kind` declares differently from `other`, and name the rest."""
    alike = [p for p in kind.parameters if p in other.parameters]
    names = ", ".join(f"`{p.name}`" for p in alike)
    return parameters(p for p in kind.parameters if p not in alike) + f"\nAs for `{other.name}`: {names}.\n"


def tables():
    loop = system_of("falandays")
    models, tasks = shared(loop.models.values()), shared(loop.tasks.values())
    common = dict.fromkeys(loop.models, models) | dict.fromkeys(loop.tasks, tasks)
    # The page explains once how an intervention ends, and wirings have a page of their own.
    ends = [models[name.removesuffix("_at") + "_until"] for name in models if name.endswith("_at")]
    elsewhere = (*ends, *wirings.PARAMETERS, *wirings.DELAYS)
    found = {
        "plan": parameters(settings.HEAD, ["name"]),
        **{table: parameters(declared, ["width"]) for table, (declared, _) in settings.PLAIN.items()},
        "range": parameters(design.RANGE, ["from", "to", "points"]),
        "models": parameters(p for p in models.values() if p not in elsewhere),
        "wirings": parameters((*wirings.PARAMETERS, *wirings.DELAYS)),
        "tasks": parameters(tasks.values()),
        "limits": markdown(["What", "At most"], [(what, f"{most:,}") for what, most in LIMITS.items()]),
    }
    for name, kind in (MODELS | TASKS).items():
        presets = ", ".join(f"`{key} = {format_value(value)}`" for key, value in kind.preset.items())
        first = next(other for other in (MODELS | TASKS).values() if other.parameters is kind.parameters)
        own = keys(kind, common.get(name, {})) if first is kind else f"`{name}` has the keys of `{first.name}`.\n"
        if name in LIKE:
            own = beyond(kind, TASKS[LIKE[name]])
        found[name] = own + f"\nPreset for the model: {presets}.\n" * bool(presets)
    return found


def refreshed(text):
    """The page with each table put between its `<!-- table: NAME -->` and `<!-- end -->`."""
    made = tables()
    return re.sub(r"(<!-- table: (\w+) -->\n).*?(?=<!-- end -->)", lambda m: m[1] + made[m[2]], text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page.read_text(encoding="utf-8")), encoding="utf-8")
