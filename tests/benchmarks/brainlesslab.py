"""Runs BrainlessLab's plans through the commands, and compares every trial with the reference data.

python -m tests.benchmarks.brainlesslab
"""

import io
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

from tests.support import SHARED, command

DATA = SHARED / "data" / "brainlesslab"
TOLERANCE = 1e-9


def output(*arguments):
    done = command(*arguments)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, arguments))} failed:\n{done.stderr}")
    return done.stdout


def table(source, *renamed):
    frame = pd.read_csv(source, keep_default_na=False).rename(columns=dict(renamed))
    return frame.set_index(["condition", "block", "trial"]).sort_index()[["raw", "ticks"]]


def trials(plan):
    output("run", plan, "--workers", 1)
    return table(io.StringIO(output("results", "latest", "--table", "trials", "--csv")))


def outcome(plan):
    found, expected = trials(plan), table(plan.with_suffix(".csv"), ("target", "condition"))
    furthest = (found - expected).abs().max(axis=None, skipna=False)
    return found.index.equals(expected.index) and furthest <= TOLERANCE, f"{len(found)} rows, within {furthest:.1g}"


def original(plan, folder):
    imported = folder / plan.name
    imported.write_text(output("import", plan), encoding="utf-8")
    direct = trials(plan)
    return direct.equals(trials(imported)), f"{len(direct)} rows, as given and as imported"


if __name__ == "__main__":
    plans, originals = sorted((DATA / "outcomes").glob("*.toml")), sorted(DATA.glob("*.toml"))
    if not (plans and originals):
        sys.exit(f"the reference data is not in {DATA}")
    passed = []
    with tempfile.TemporaryDirectory() as name:
        os.environ.update(XDG_STATE_HOME=name, BRAINLESS_RUNS=f"{name}/runs")  # a queue of its own
        for plan in (*plans, *originals):
            good, words = outcome(plan) if plan in plans else original(plan, Path(name))
            passed.append(good)
            print(f"{'ok    ' if good else 'FAILED'} {plan.stem}: {words}", flush=True)
    sys.exit(not all(passed))
