"""Declares the lens model and its task. The Lens page's controls take their ranges from here too."""

from brainless_engine.systems.base import Kind
from brainless_engine.systems.lens.cable import Lens
from brainless_engine.systems.lens.oja import PRESENTATIONS, UNIFORM
from brainless_engine.systems.lens.scene import MEASUREMENTS
from brainless_engine.systems.parameters import Parameter

_ORIGINAL = Lens()

LENS = Kind(
    name="lens",
    version=1,
    help="A toy dendrite: four leaky branches that meet at a soma",
    parameters=(
        # A smaller extent could make the Euler step unstable.
        Parameter("extent", _ORIGINAL.extent, "E: longer branches hold more charge and conduct less", 0.5, 2.5),
        Parameter("leak", _ORIGINAL.leak, "L: how fast charge drains; 0 keeps all of it", 0, 3),
        Parameter("context", _ORIGINAL.context, "A pulse into the middle of branch 0"),
        Parameter("delay", _ORIGINAL.delay, "D: that pulse starts at tick 100 + D", 0, 120, needs={"context": True}),
        Parameter("return_pulse", _ORIGINAL.return_pulse, "A pulse into the soma, at tick 260"),
        Parameter("amplification", _ORIGINAL.amplification, "A saturating current that grows with voltage"),
        Parameter("weights", UNIFORM, "The four input weights with which each block starts", -2, 2),
        Parameter("adaptations", 0, f"Adapt actions on the block's patch, of {PRESENTATIONS} presentations", 0, 1000),
    ),
)
PATCHES = Kind(
    name="patches",
    version=1,
    help="The 8 x 8 tiles of a scene that have some contour",
    parameters=(
        Parameter("measurement", MEASUREMENTS[0], "What the four inputs measure in a patch", choices=MEASUREMENTS),
        Parameter("picture", "", "The path of a picture to use instead of the built-in scene", 0, 4096),
    ),
)
