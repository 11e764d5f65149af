"""A small run of every closed-loop task, shared by the tests of replay."""

import shutil
from dataclasses import replace

from brainless_engine.runs.record import Record
from brainless_engine.runs.record.writer import Writer

FOUR = """
name = "four"
blocks = 2
trials = 2
[models.falandays]
[tasks.tracking]
ticks = 200
[tasks.pong]
ticks = 900
[tasks.cartpole]
[tasks.delayed_cue]
[sweep]
scale = [0.3, 1]
[conditions]
both = {}
targets = { adapt_weights = false }
"""
FAILING = """
name = "failing"
blocks = 1
trials = 1
[models.falandays]
weight_rate = 100
[tasks.tracking]
ticks = 1500
"""


def cell_at(record, *levels):
    return next(cell for cell in record.plan().cells if set(levels) <= set(cell.levels.values()))


def altered(record, folder, **changes):
    """A copy with another plan. With another seed, it is as if another machine had computed its rows."""
    copy = Record(shutil.copytree(record.path, folder / record.id))
    writer = Writer(copy.path, copy.ledger())
    with writer.commit():
        writer.add_plan("", replace(copy.plan(), **changes))
    return copy
