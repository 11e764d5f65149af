"""The contrasts estimated again without the blocks that have a flaw."""

from brainless_engine.analysis import tables
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.systems.analyses import Finding, View
from brainless_engine.systems.cell_names import level_name


def table(answer: Answer) -> Finding:
    before = answer.results.contrasts([answer.outcome], answer.expressions)
    again = answer.review.unflawed().contrasts([answer.outcome], answer.expressions)
    pairs = [(old, new) for old, new in zip(before, again, strict=True) if new.blocks != old.blocks]
    rows = [(old.value, new.value, new.low, new.high, new.blocks, old.side != new.side) for old, new in pairs]
    changed = [
        ", ".join([old.name, *(level_name(*level) for level in old.levels.items())])
        for old, new in pairs
        if old.side != new.side
    ]
    words = f"Without the flawed blocks, {len(changed)} of {len(pairs)} contrasts change their verdict"
    named = f", among them {'; '.join(changed[:3])}" if changed else ""
    if emptied := sum(not new.blocks for _, new in pairs):
        named += f"; no block is left for {emptied} of them"
    return Finding(
        tables.with_estimates(
            answer.plan, [old for old, _ in pairs], rows, "with_all estimate low high blocks verdict_changes"
        ),
        f"{words}{named}." if pairs else "No contrast rests on a flawed block.",
    )


VIEW: RunView = View(
    table,
    "Review: contrasts without the flawed blocks",
    lambda plan: plan.contrasts and "unflawed" in plan.system.review,
)
