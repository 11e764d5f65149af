"""Times typing on the Plans page, in a small plan and in one near the limit of cells.

python -m tests.benchmarks.plans_page
"""

import os
import statistics
import tempfile
from pathlib import Path

from tests.benchmarks.console import terminal

HEAD = 'name = "timed"\nblocks = 2\n[models.falandays]\n[tasks.tracking]\n[sweep]\n'
LETTERS = "αβγδεζηθικλμνξοπρστυ"  # none is on the screen until it is typed


def typing(conditions):
    lines = "".join(f"c{n} = {{ leak = {n / 2000} }}\n" for n in range(conditions))
    Path("timed.toml").write_text(f"{HEAD}scale = {{ from = 0, to = 1, points = 19 }}\n[conditions]\n{lines}")
    for view, keys in (("a field", ["\r", "\r"]), ("the TOML", ["t", "#"])):
        with terminal(Path("runs"), 200, 50) as screen:
            screen.wait_for("No runs")
            screen.press("2")
            screen.wait_for("timed.toml")
            for key in ("\x1b[F", "\x1b[A", "\r"):
                screen.watch(0.5)
                screen.press(key)
            screen.wait_for("Valid")
            for key in keys:
                screen.press(key)
                screen.watch(0.5)
            delays = []
            for number, letter in enumerate(LETTERS):
                screen.press(letter)
                delays.append(1000 * screen.wait_for(letter))
                screen.watch(1 if number % 5 == 4 else 0.1)  # a pause after each word lets checking begin
            screen.watch(3)
            sent, share = screen.watch(3)
            print(
                f"{19 * conditions:,} cells, in {view}: a letter takes {statistics.median(delays):.0f} ms (median), "
                f"{max(delays):.0f} ms (worst); then idle: {share:.1%} of a core, {sent:.0f} bytes/s"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = scratch
        os.chdir(scratch)
        for conditions in (4, 1000):
            typing(conditions)
