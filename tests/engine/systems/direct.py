"""Runs cells on their system in this process, with no record."""

from functools import cache
from itertools import groupby

import numpy as np

from brainless_engine.plan.expand import resolve
from brainless_engine.systems.calibration import Calibration


def plan_of(task, conditions=({},), model="falandays", **settings):
    """A plan with one cell for each of `conditions`."""
    labelled = {f"c{number}": condition for number, condition in enumerate(conditions)}
    return resolve({"name": "test", "models": {model: settings}, "tasks": {task: {}}, "conditions": labelled})


@cache
def _null():
    """Raw scores do not depend on the calibration, which would take longer than these trials."""
    null = Calibration(id="", signature={}, method="analytic", null_mean=0, upper_bound=1, scores=[])
    return null.model_dump_json().encode()


def prepared(system, cells):
    local = [each for cell in cells for each in system.preparations(cell, None, range(1)) if each.local]
    files = {each.file: system.prepare(each, None) for each in local}
    return files | {system.preparation(cell).file: _null() for cell in cells}


def rows(plan, blocks, trials, seeds=None, cells=None):
    """Each column as [block, cell, trial]. Neighbouring cells of one bundle run together."""
    cells = cells or plan.cells
    bundles = [list(bundle) for _, bundle in groupby(cells, plan.system.bundle)]
    found = [
        plan.system.run(each, blocks, trials, seeds or plan.seeds, prepared(plan.system, each)) for each in bundles
    ]
    return {
        name: np.hstack([np.reshape(part[name], (len(blocks), -1, trials)) for part in found])
        for name in set.intersection(*map(set, found))
    }
