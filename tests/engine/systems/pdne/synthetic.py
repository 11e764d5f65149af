"""The falsification test on networks with a known truth."""

from math import nan
from types import SimpleNamespace

import numpy as np

from brainless_engine.analysis.evidence import Evidence
from brainless_engine.plan.files import PlanFile
from brainless_engine.systems.pdne import structure
from brainless_engine.systems.pdne.channels import expected_signs
from brainless_engine.systems.pdne.kinds import conventions
from tests.engine.systems.pdne.plainly import DEFAULTS, FLOWS

SIGNS = expected_signs(DEFAULTS)
SETTINGS = DEFAULTS | {"permutations": 256}
PLAN = PlanFile.open("pdne-memory", ["analysis.resamples=1000"]).plan()


def drawn(rng, nodes=16):
    """Weights that are mostly positive, like a real network's, and readout weights that give all four roles."""
    roles = rng.choice(4, nodes, p=[0.35, 0.3, 0.15, 0.2])
    weights = rng.uniform(-0.5, 1, (nodes, nodes)) * (rng.random((nodes, nodes)) < 0.1)
    return weights, np.where([np.isin(roles, (0, 2)), np.isin(roles, (1, 2))], 1, rng.uniform(-0.01, 0.01, (2, nodes)))


def planted(rng, weights, readout, share):
    """With the circuit's signs on that share of the edges that count. Readout weights must be positive."""
    roles, weights = structure.roles_of(readout, SETTINGS["role_threshold"]), weights.copy()
    for flow, sign in SIGNS.items():
        source, to = FLOWS[flow]
        chosen = np.outer(roles == to, roles == source) & (rng.random(weights.shape) < share)
        weights[chosen] = sign * abs(weights[chosen])
    return weights, readout


def flipped(weights, readout, which):
    """With those nodes negated: their edges, in and out, and their readout weights."""
    turn = np.diag(np.where(which, -1.0, 1.0))
    return turn @ weights @ turn, readout @ turn


def statistics(weights, readout, seed=0):
    found = {}
    for convention in conventions(SETTINGS):
        found |= structure.sign_statistics(convention, weights, readout, SETTINGS, np.random.default_rng(seed))
    return found


def as_rows(runs):
    """From a dictionary for each run to columns of [block, trial]."""
    return {name: np.array([[run[name]] for run in runs], object if name == "error" else float) for name in runs[0]}


def arm(rng, runs, share=0.0):
    """The rows of networks with signs planted on that share of their edges, and half their nodes then flipped."""
    rows = []
    for _ in range(runs):
        network = flipped(*planted(rng, *drawn(rng), share), rng.random(16) < 0.5)
        others = {"raw": rng.uniform(0.01, 0.02), "nodes": rng.integers(40, 90), "error": ""}
        rows.append(statistics(*network, rng.integers(2**32)) | others)
    return as_rows(rows)


def part(rows, which):
    return {name: values[which].copy() for name, values in rows.items()}


def fail(rows, block):
    for name, values in rows.items():
        values[block] = "it broke" if name == "error" else nan


class Made(Evidence):
    """The real verdicts, intervals and tables, over given rows."""

    def __init__(self, effect=0.0, plan=PLAN, provisional=False, **arms):
        self.arms, self.effect, self.provisional = arms, effect, provisional
        self.cells = [cell for cell in plan.cells if cell.condition in arms]
        self.results = SimpleNamespace(plan=plan, settings_for=lambda blocks: plan.analysis, sequential=provisional)

    def prepared(self, cell, block=0):
        return {}

    def rows(self, cell):
        return self.arms[cell.condition]
