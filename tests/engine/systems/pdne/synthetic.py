"""The falsification test on networks with a known truth."""

from math import nan
from types import SimpleNamespace

import numpy as np

from brainless_engine.analysis.evidence import Evidence
from brainless_engine.plan.files import PlanFile
from brainless_engine.systems.pdne import structure
from brainless_engine.systems.pdne.kinds import FLOWS, expected_signs
from tests.engine.systems.pdne.plainly import DEFAULTS

SIGNS = expected_signs(DEFAULTS)
PLAN = PlanFile.open("pdne-memory", ["analysis.resamples=1000"]).plan()


def measured(rng, planted=0.0, nodes=16):
    """A random network whose weights are mostly positive, like a real one's. `planted` of its edges take the signs."""
    roles = rng.choice(4, nodes, p=[0.35, 0.3, 0.15, 0.2])
    weights = rng.uniform(-0.5, 1, (nodes, nodes)) * (rng.random((nodes, nodes)) < 0.1)
    for flow, sign in SIGNS.items():
        source, to = FLOWS[flow]
        chosen = np.outer(roles == to, roles == source) & (rng.random(weights.shape) < planted)
        weights[chosen] = sign * abs(weights[chosen])
    matrix = structure.population_matrix(weights, roles)
    agreement, chance = structure.agreement(matrix, SIGNS), structure.chance(weights, roles, SIGNS, 256, rng).level
    signs = {"sign_agreement": agreement, "sign_chance": chance, "sign_excess": agreement - chance}
    return matrix | signs | {"raw": rng.random(), "nodes": rng.integers(40, 90), "error": ""}


def arm(rng, runs, planted=0.0):
    """Its rows, as [block, trial]."""
    rows = [measured(rng, planted) for _ in range(runs)]
    return {name: np.array([[row[name]] for row in rows], object if name == "error" else float) for name in rows[0]}


def fail(rows, block):
    for name, values in rows.items():
        values[block] = "it broke" if name == "error" else nan


class Made(Evidence):
    """The real intervals and tables, over given rows."""

    def __init__(self, effect=0.0, **arms):
        self.arms, self.effect, self.provisional = arms, effect, False
        self.cells = [cell for cell in PLAN.cells if cell.condition in arms]
        self.results = SimpleNamespace(plan=PLAN, settings_for=lambda blocks: PLAN.analysis)

    def rows(self, cell):
        return self.arms[cell.condition]
