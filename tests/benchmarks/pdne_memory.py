"""Checks PDNE's test of memory on the networks of a finished `pdne-memory` run, and their error by amplitude.

    python -m tests.benchmarks.pdne_memory RUN

Each network keeps its edges, roles, error and size. Its edges get random signs, with the circuit's planted on a share
of those in the evolved arm, and half its nodes are then flipped. Studies are drawn from many such copies of the run.
"""

import sys
from collections import Counter

import numpy as np

from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.results import Results
from brainless_engine.runs.lookup import find, runs_folder
from brainless_engine.systems.pdne.evaluation import Evaluator
from brainless_engine.systems.pdne.kinds import ARMS, ORIENTED, UNORIENTED
from brainless_engine.systems.pdne.memory import SUPPORTED, USUAL_EFFECT, Study, memory_verdict
from brainless_engine.systems.pdne.network import Network
from tests.engine.systems.pdne.plainly import predict, signals
from tests.engine.systems.pdne.synthetic import Made, as_rows, flipped, part, planted, statistics

COPIES, STUDIES = 4, 1000
AMPLITUDES = (0.5, 1.5, 1.8, 2, 2.2, 2.5, 2.8, 3, 3.3, 3.5, 4)


def fitted(evidence, cell):
    """Each run's weights and readout weights, with its error and size."""
    rows, train = evidence.rows(cell), signals(cell.settings["train"], cell.settings)
    evaluator, networks = Evaluator(train, train, cell.settings), map(Network.decode, rows["network"].ravel())
    return [
        (network.weights, evaluator.fit(network).weights, {"raw": raw, "nodes": network.nodes, "error": ""})
        for network, raw in zip(networks, rows["raw"].ravel(), strict=True)
    ]


def copies(rng, runs, share=0.0):
    """In pairs of opposite signs, so that with none planted the pool's mean excess is 0 and not merely near it."""
    rows = []
    for weights, readout, others in runs * (COPIES // 2):
        signs, seed = rng.choice([-1, 1], weights.shape), rng.integers(2**32)
        for either in (signs, -signs):
            network = planted(rng, weights * either, abs(readout), share)
            rows.append(statistics(*flipped(*network, rng.random(len(weights)) < 0.5), seed) | others)
    return as_rows(rows)


def rates(evidence):
    rng, (evolved, *others) = np.random.default_rng(0), (fitted(evidence, cell) for cell in evidence.cells)
    controls, passed = [copies(rng, runs) for runs in others], True
    for share in (0, 0.5, 1):
        pools = dict(zip(ARMS, [copies(rng, evolved, share), *controls], strict=True))
        excess = {each.name: round(float(pools["evolved"][each.excess].mean()), 3) for each in (ORIENTED, UNORIENTED)}
        print(f"{share:.0%} planted: mean excess {excess}")
        for runs in (100, 400):
            verdicts, above = Counter(), 0
            for picks in rng.integers(len(evolved) * COPIES, size=(STUDIES, runs)):
                made = Made(**{name: part(pool, picks) for name, pool in pools.items()})
                deciding = Study(made, made.cells[0]).deciding(ORIENTED)
                verdicts[memory_verdict(deciding, USUAL_EFFECT)[0]] += 1
                above += deciding["excess"].low > 0
            print(f"  {STUDIES} studies of {runs} runs: {dict(verdicts)}; the excess alone is above 0 in {above}")
            passed &= {0: above <= 0.05 * STUDIES, 1: verdicts[SUPPORTED] >= 0.8 * STUDIES}.get(share, True)
    return passed


def amplitudes(evidence):
    cell = evidence.cells[0]
    networks = [Network.decode(each) for each in evidence.rows(cell)["network"].ravel()[:100]]
    for amplitude in AMPLITUDES:
        errors = [np.mean(predict(network, f"{amplitude}@50", cell.settings).errors) for network in networks]
        print(f"one pulse of {amplitude}: median error {np.median(errors):.2g}, with no cap")


def main():
    evidence = Evidence(Results(find(sys.argv[1], runs_folder())))
    amplitudes(evidence)
    sys.exit(not rates(evidence))


if __name__ == "__main__":
    main()
