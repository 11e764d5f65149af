"""Reads the user's files for a plan, in the process that the user started.

So a relative path means what it did to them, a bad file refuses a launch, and the record never needs the file again.
"""

from collections.abc import Callable

from brainless_engine.plan.schema import Plan
from brainless_engine.systems.preparations import SLOW, Job


def read_local_files(plan: Plan, recorded: Callable[[str], bytes | None] = lambda name: None) -> dict[str, bytes]:
    """The local preparations that a record lacks, by file name. Slow ones (a download) wait for its supervisor."""
    known, made = {}, {}
    for name, (_, each) in plan.all_preparations.items():
        if each.local and (data := recorded(name)):
            known[name] = data
        elif each.local and each.seconds < SLOW and not each.needs:
            known[name] = made[name] = plan.system.prepare(each, Job({}, 1))
    blocks = max(plan.blocks, plan.precision.max_blocks if plan.precision else 0)
    for cell in plan.cells:
        plan.system.check_local_data(cell, plan.seeds, blocks, known)
    return made
