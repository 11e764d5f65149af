"""How many blocks a new run needs to find an effect."""

from brainless_engine.analysis import precision, tables
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.systems.analyses import Finding, View


def table(answer: Answer) -> Finding:
    given = answer.results.settings.effect
    rows = [precision.need(estimate, given) for estimate in answer.contrasts]
    frame = tables.with_estimates(answer.plan, answer.contrasts, rows, " ".join(precision.Need._fields))
    words = (
        "The blocks that a new run of this plan needs to give the effect a clear verdict four times in five. "
        "blocks_needed allows for a wider spread than these blocks show; blocks_at_least takes it as seen."
    )
    if not given:
        words += " No effect was given, so each is the one observed, which overstates a chosen peak."
    elif any(each.geometric and each.contrast and not each.contrast.ratio for each in answer.contrasts):
        words += f" For a geometric mean, the effect is the ratio that a gain of {given:g} would make."
    return Finding(frame.astype({"blocks_needed": "Int64", "blocks_at_least": "Int64"}), words)


VIEW: RunView = View(table, "Blocks needed to find an effect", lambda plan: plan.contrasts and not plan.fixed_blocks)
