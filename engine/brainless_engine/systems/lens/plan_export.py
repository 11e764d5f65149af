"""Writes the Lens page's settings as a plan that compares the current lens with the original, on every patch."""

import textwrap
from collections.abc import Iterator
from typing import Any

import tomli_w

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.lens.bench import Bench
from brainless_engine.systems.lens.kinds import PULSES
from brainless_engine.systems.lens.scene import LEAST_CONTOUR, blocks
from brainless_engine.systems.parameters import Parameter


def plan_text(bench: Bench) -> str:
    """Return the plan as TOML, with the `remarks` as comments at the top."""
    lens = bench.lens
    if not blocks(bench.scene):
        raise BrainlessError(
            f"No tile of this picture has a contour of {LEAST_CONTOUR}, so a plan would have no block."
        )
    current: dict[str, Any] = {"extent": lens.extent, "leak": lens.leak}
    if lens.context:
        current["delay"] = lens.delay
    if _learned_here(bench):
        current |= {"adaptations": len(bench.lessons), "learning_rate": bench.settings["learning_rate"]}
    elif bench.lessons:
        current["weights"] = list(bench.weights)
    shared = {name: getattr(lens, name) for name in ("context", "return_pulse", "amplification")}
    shared |= {
        each.name: bench.settings[each.name] for each in _changed_pulses(bench) if not each.lacks(bench.settings)
    }
    task = {"measurement": bench.settings["measurement"]}
    if bench.picture:
        task["picture"] = str(bench.picture.path)
        if not task["picture"].isprintable() or task["picture"] != task["picture"].strip():
            raise BrainlessError("A plan cannot spell this picture's path; give the file a plainer name.")
    document = {
        "name": "my-lens",
        "question": "How does the current lens differ from the original, over the patches of the scene?",
        "models": {"lens": shared},
        "tasks": {"patches": task},
        "conditions": {"original": {}, "current": current},
        "contrasts": {"ratio": "current / original", "difference": "current - original"},
    }
    comments = "".join(f"# {line}\n" for remark in remarks(bench) for line in textwrap.wrap(remark, 70))
    return comments + tomli_w.dumps(document)


def remarks(bench: Bench) -> Iterator[str]:
    """Yield a sentence for each way in which the plan differs from what the page shows."""
    patches = blocks(bench.scene)
    among = "is one of them" if bench.patch in patches else "is not one of them"
    yield f"The plan runs on all {len(patches)} tiles with contour. The screen's patch {tuple(bench.patch)} {among}."
    if _learned_here(bench):
        yield "Each tile adapts to itself, as the screen did to its patch."
    elif bench.lessons:
        yield "The weights were learned on other inputs or at other rates, so every tile gets them as they stand."
    if not bench.lens.context and bench.lens.delay != bench.lens.original.delay:
        yield "The delay is left out, since context is off."
    if idle := [each.name for each in _changed_pulses(bench) if each.lacks(bench.settings)]:
        yield f"Settings of a pulse that is off are left out: {', '.join(idle)}."
    if bench.picture:
        yield "The picture is read again at the launch, and the record keeps its pixels."


def _changed_pulses(bench: Bench) -> list[Parameter]:
    return [each for each in PULSES if bench.settings[each.name] != each.default]


def _learned_here(bench: Bench) -> bool:
    """Whether every Adapt action was made on the inputs of the current patch, at the current rate."""
    return set(bench.lessons) == {(bench.x, bench.settings["learning_rate"])}
