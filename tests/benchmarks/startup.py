"""Seconds from the command `run smoke` to its results, with compiled kernels and on a first run.

    python -m tests.benchmarks.startup [OTHER_CHECKOUT] [--repeats N] [--skip-first]

Another checkout, such as an earlier release, is timed in turns with this one, so that both meet the same load.
"""

import argparse
import os
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.benchmarks.timing import cpu, seconds

HERE = Path(__file__).parents[2]


def smoke(checkout, folder, **variables):
    """Time one run with a checkout's code, in a queue of its own."""
    path = os.pathsep.join(str(checkout / part) for part in ("engine", "console"))
    variables |= {"PYTHONPATH": path, "BRAINLESS_RUNS": f"{folder}/runs", "XDG_STATE_HOME": f"{folder}/state"}
    environment = os.environ | variables
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    return seconds("run", "smoke", cwd=folder, env=environment)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--skip-first", action="store_true", help="leave out the runs with an empty cache")
    options = parser.parse_args()
    checkouts = [HERE, options.other.resolve()] if options.other else [HERE]
    print(f"{cpu()}, load {os.getloadavg()[0]:.1f}")
    with TemporaryDirectory() as folder:
        turns = [[smoke(checkout, folder) for checkout in checkouts] for _ in range(1 + options.repeats)][1:]
        for number, (checkout, times) in enumerate(zip(checkouts, zip(*turns, strict=True), strict=True)):
            print(f"{checkout}: median {median(times):.2f} s, from {min(times):.2f} to {max(times):.2f}")
            if not options.skip_first:
                print(f"  first run {smoke(checkout, folder, BRAINLESS_CACHE=f'{folder}/cache-{number}'):.1f} s")
    if options.other:
        print(f"This checkout takes {median(here / other for here, other in turns):.2f} of the other's time.")


if __name__ == "__main__":
    main()
