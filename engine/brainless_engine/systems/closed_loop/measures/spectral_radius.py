"""The spectral radius of the recurrent weights at the end of a trial."""

from collections.abc import Callable
from functools import cache

from brainless_engine.kernels import kernel
from brainless_engine.kernels.lanes import Floats
from brainless_engine.kernels.radius import Words, radius_room, spectral_radius
from brainless_engine.systems.closed_loop.measures.named import NamedMeasure
from brainless_engine.systems.closed_loop.measures.trial import Trial


def _radius(weights: Floats, reach: Words, members: Words, room: Floats) -> float:
    return spectral_radius(weights, reach, members, room)


@cache
def _kernel() -> Callable[..., float]:
    return kernel(_radius, "spectral-radius")


def _compute(trial: Trial) -> float:
    return _kernel()(trial.weights, *radius_room(len(trial.weights)))


SPECTRAL_RADIUS = NamedMeasure(
    name="spectral_radius",
    help="spectral radius of the final recurrent weights",
    compute=_compute,
    source="weights",
    low=0,
    jump=0.1,
    relative_jump=1,
    nanoseconds=lambda frames, nodes, synapses: 5e4 + 2.5 * nodes**3,
)
