"""Runs plans in BrainlessLab's format through the commands, as given and as imported, and checks every trial.

python -m tests.benchmarks.brainlesslab
"""

import io
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

from tests.support import command

OUTCOMES = Path(__file__).parents[1] / "engine" / "plan" / "brainlesslab" / "outcomes"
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


def agrees(plan, expected):
    found = trials(plan)
    furthest = (found - expected).abs().max(axis=None, skipna=False)
    good = found.index.equals(expected.index) and furthest <= TOLERANCE
    print(f"{'ok    ' if good else 'FAILED'} {plan.stem}: {len(found)} rows, within {furthest:.1g}", flush=True)
    return good


if __name__ == "__main__":
    passed = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_STATE_HOME=folder, BRAINLESS_RUNS=f"{folder}/runs")  # a queue of its own
        for plan in sorted(OUTCOMES.glob("*.toml")):
            imported = Path(folder) / f"{plan.stem}-imported.toml"
            imported.write_text(output("import", plan), encoding="utf-8")
            expected = table(plan.with_suffix(".csv"), ("target", "condition"))
            passed += [agrees(each, expected) for each in (plan, imported)]
    sys.exit(not all(passed))
