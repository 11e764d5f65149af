"""PDNE's speed, and its acceptance checks that are too long for the tests. Name parts to run only those."""

import os
import runpy
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path
from unittest import mock

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.results import Results
from brainless_engine.systems.pdne.evaluation import Evaluator
from tests.benchmarks.timing import cpu
from tests.engine.systems.pdne.plainly import DEFAULTS, signals, stored
from tests.support import SHARED, finished

TIMES_THE_BASELINE, MOST_SECONDS = 30, 30
# Mean and SD over 100 runs of an independent implementation
REFERENCE = {
    "nodes": (65, 14),
    "edges": (143, 41),
    "share_e": (0.20, 0.06),
    "share_i": (0.21, 0.06),
    "share_shared": (0.20, 0.07),
    "selection_e": (0.0049, 0.0016),
    "selection_i": (0.0099, 0.0024),
    "zero_shot_e": (0.0117, 0.0036),
    "zero_shot_i": (0.0162, 0.0034),
    "e_to_e": (0.031, 0.23),
    "e_to_i": (0.022, 0.23),
    "i_to_e": (0.042, 0.23),
    "i_to_i": (-0.010, 0.23),
}


def rows(record):
    evidence = Evidence(Results(record))
    return [evidence.rows(cell) for cell in evidence.cells]


def evaluation():
    """All of it each time: the radius, twelve stimuli and both fits."""
    baseline = runpy.run_path(str(SHARED / "baseline" / "plain_pdne.py"))["evaluate"]
    data, (network, _) = dict(np.load(SHARED / "data" / "pdne" / "wilson_cowan.npz")), stored(SHARED, "evolved")
    evaluator = Evaluator(signals(DEFAULTS["train"], DEFAULTS), signals(DEFAULTS["select"], DEFAULTS), DEFAULTS)
    both = partial(baseline, *network._replace(driven=network.driven[0]), data), partial(evaluator.errors, network)
    yield "the errors are the baseline's", np.allclose(both[0](), both[1](), rtol=0.002)
    times = [
        [timeit.timeit(each, timer=time.process_time, number=n) / n for each, n in zip(both, (1, 10), strict=True)]
        for _ in range(40)
    ]
    theirs, ours = 1e3 * np.min(times, axis=0)
    yield f"66 nodes: {ours:.3f} ms against {theirs:.1f}, {theirs / ours:.0f}x", theirs / ours >= TIMES_THE_BASELINE


def agrees(found):
    for name, (mean, sd) in REFERENCE.items():
        values = found[name][~np.isnan(found[name])]
        gap = (values.mean() - mean) / np.sqrt(values.var(ddof=1) / len(values) + sd**2 / 100)
        yield f"{name} {values.mean():.3g} ± {values.std(ddof=1):.2g}, {gap:+.1f} standard errors off", abs(gap) < 4


def plan():
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, BRAINLESS_CACHE=f"{folder}/cache"):
        for cache in ("compiling included", "compiled"):
            start = time.monotonic()
            record = finished("pdne", Path(folder) / "runs", workers=2)
            seconds = time.monotonic() - start
            yield f"pdne on 2 workers, {cache}: {seconds:.1f} s", seconds <= MOST_SECONDS
        yield from agrees(rows(record)[0])


def identity():
    with tempfile.TemporaryDirectory() as folder:
        run = partial(finished, "pdne-memory", Path(folder), "blocks=2", "steps=60")
        usual = rows(run(workers=2))
        plainest = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NPY_ENABLE_CPU_FEATURES": "X86_V2"}
        with mock.patch.dict(os.environ, plainest, OPENBLAS_CORETYPE="Nehalem"):
            other = rows(run(workers=1))
    same = [repr(a[name].tolist()) == repr(b[name].tolist()) for a, b in zip(usual, other, strict=True) for name in a]
    yield "every column is the same to the bit on 1 worker with no AVX", all(same)


def main():
    parts = {part.__name__: part for part in (evaluation, plan, identity)}
    print(cpu())
    passed = True
    for name in sys.argv[1:] or parts:
        for words, good in parts[name]():
            print("ok  " if good else "FAIL", words, flush=True)
            passed &= bool(good)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
