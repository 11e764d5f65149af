"""Declares the lens model and its task. The Lens page's controls take their ranges from here too."""

from brainless_engine.systems.base import Kind
from brainless_engine.systems.lens.cable import Lens
from brainless_engine.systems.lens.oja import PRESENTATIONS, RATE, UNIFORM
from brainless_engine.systems.lens.patches import ALL, CONTOUR
from brainless_engine.systems.lens.scene import MEASUREMENTS
from brainless_engine.systems.parameters import Parameter, Paths, Settings

_ORIGINAL = Lens()
PATCH, OTHERS = "patch", "others"


def _pulse(name: str, help: str, low: float, high: float, **needs: bool) -> Parameter:
    """Declare the time or the size of a pulse, whose default is the original lens's."""
    return Parameter(name, getattr(_ORIGINAL, name), help, low, high, needs=needs)


def _adapts(settings: Settings) -> str:
    """Say what a parameter of learning needs in order to have an effect, or return "" if the weights adapt."""
    return "" if settings["adaptations"] else "adaptations above 0"


PULSES = (
    _pulse("input_size", "The current into a branch, over its weight and its input", 0, 2),
    _pulse("input_duration", "Ticks for which each branch is fed; the last stops at 150", 1, 150),
    _pulse("input_stagger", "Ticks from one branch's start to the next one's", 0, 49),
    _pulse("context_size", "The context pulse's current", 0, 2, context=True),
    _pulse("context_duration", "Its length in ticks", 1, 200, context=True),
    _pulse("return_at", "The tick at which the return pulse starts", 0, 400, return_pulse=True),
    _pulse("return_size", "Its current", 0, 2, return_pulse=True),
    _pulse("return_duration", "Its length in ticks", 1, 50, return_pulse=True),
)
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
        Parameter("return_pulse", _ORIGINAL.return_pulse, "A pulse into the soma"),
        Parameter("amplification", _ORIGINAL.amplification, "A saturating current that grows with voltage"),
        Parameter("weights", UNIFORM, "The four input weights with which each block starts", -2, 2),
        Parameter("adaptations", 0, f"Adapt actions, of {PRESENTATIONS} presentations each", 0, 1000),
        Parameter("learning_rate", RATE, "Of Oja's rule", 0, 1, wants=_adapts),
        Parameter(
            "learn_from",
            PATCH,
            "The block's own patch, or all those that share no pixel with it",
            choices=(PATCH, OTHERS),
            wants=_adapts,
        ),
        *PULSES,
    ),
)
PATCHES = Kind(
    name="patches",
    version=1,
    help="Patches of 8 x 8 pixels from the built-in scene or from your pictures",
    parameters=(
        Parameter("measurement", MEASUREMENTS[0], "What the four inputs measure in a patch", choices=MEASUREMENTS),
        Paths("picture", "", "Pictures to use instead of the built-in scene", 0, 4096),
        Parameter("patches", CONTOUR, f"The tiles with {CONTOUR}, {ALL} tiles, or as in 24,6; 32,0", 1, 2000),
    ),
)
