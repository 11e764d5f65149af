"""Plans on the task of `functions.py`, and the answers that they should give."""

import math
from pathlib import Path

PLUGIN = Path(__file__).with_name("functions.py")
_SPAN = f"{{ from = {-math.pi}, to = {math.pi} }}"
ISHIGAMI = f"""
name = "known"
blocks = 2
trials = 1
[models.falandays]
nodes = 10
[tasks.function]
[search]
method = "sensitivity"
fresh_blocks = 16
[search.space]
x1 = {_SPAN}
x2 = {_SPAN}
x3 = {_SPAN}
"""
BOWL = ISHIGAMI.replace("sensitivity", "evolve").replace("[tasks.function]", "[tasks.function]\nbowl = true")

# The parts of the variance of Ishigami's function with a = 7 and b = 0.1, in closed form
_V1, _V2, _V13 = (1 + 0.1 * math.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * math.pi**8 * 8 / 225
FIRST = [part / (_V1 + _V2 + _V13) for part in (_V1, _V2, 0)]
TOTAL = [part / (_V1 + _V2 + _V13) for part in (_V1 + _V13, _V2, _V13)]


def bowl(row):
    return -((row["x1"] - 1) ** 2) - (row["x2"] + 0.5) ** 2 - (row["x3"] - 2) ** 2
