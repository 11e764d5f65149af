"""The declaration of a model: a network that senses and acts. Built-in models and plug-ins both use it.

`models/defaults.py` fills in what a declaration leaves out.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Kind
from brainless_engine.systems.closed_loop.network import NetworkCode, Wiring
from brainless_engine.systems.closed_loop.wirings.graph import Graph
from brainless_engine.systems.parameters import Parameter, Settings

# One trial's network. The synapses onto a node are numbered from starts[node] to starts[node + 1], and each has one of
# `sources` and of `weights`. It also has each node's `targets`, the model's state, and its numeric parameters.
Net = Any
NODES = Parameter("nodes", 64, "Nodes in the reservoir", 1, 5000)
WEIGHT_SCALE = Parameter("scale", 1.0, "Multiplies the initial recurrent weights", 0, 1e6)
DTYPE = Parameter(
    "dtype",
    "float64",
    "The precision of the network's numbers. float32 is faster, and gives other trials with the same means",
    choices=("float64", "float32"),
)
SWITCHES = (
    Parameter("adapt_weights", True, "Whether the recurrent weights adapt"),
    Parameter("adapt_targets", True, "Whether the targets adapt; SORN's are its excitatory thresholds"),
)


SYNAPSES = "wiring_synapses"  # a cell's count of them, once its wiring file has been read


class Adoption(NamedTuple):
    """How a model takes on the synapses of a file or a topology."""

    density: str  # the parameter that gives the chance of a synapse within the first population
    # Checks a file's graph, or raises a ValueError. Returns it in the model's order, and the settings that it decides.
    fit: Callable[[Graph, Settings], tuple[Graph, Settings]]
    # Puts a graph's synapses in a drawn wiring. It may ask for a generator, to draw the weights that the graph lacks.
    adopt: Callable[[Wiring, Graph, Settings, Callable[[], np.random.Generator]], Wiring]


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(Kind):
    """A network. Its dynamics are either `step` and its rules, written for one trial, or `code`, for all lanes."""

    version: int = 1
    parameters: Sequence[Parameter] = ()  # type: ignore[assignment]
    preset: Settings = field(init=False, default_factory=dict)  # only a task has one
    # Draws a block's wiring from (rng, settings, receptors). By default, it is the very wiring that falandays has.
    # The loop also passes the number of effectors, which a plug-in finds among its settings.
    wire: Callable[..., Wiring] | None = None
    wired_by: Sequence[str] | None = None  # the parameters that `wire` reads; trials that differ in others share lanes
    noisy: bool | Callable[[Settings], bool] = False  # whether each node gets a fresh standard normal in each frame

    # The dynamics of one trial, which are compiled. After `start`, only the two rules may change the weights and the
    # targets, so that a plan can freeze them.
    state: Sequence[str] = ()  # arrays with a value for each node, which start at 0
    synapse_state: Sequence[str] = ()  # arrays with a value for each synapse, which start at 0
    start: Callable[[Net], None] | None = None
    step: Callable[[Net, Floats, Floats, Floats], None] | None = None  # (net, sensory, previous, spikes)
    adapt_weights: Callable[[Net, Floats, Floats], None] | None = None  # (net, previous, spikes), after `step`
    adapt_targets: Callable[[Net, Floats, Floats], None] | None = None  # the same, after `adapt_weights`

    # Only built-in models may set the rest.
    code: NetworkCode | None = None  # dynamics that step all lanes at once, which is several times as fast
    # Gives the drawn weights their values. Trials that differ only in what it reads, `weighed_by`, share lanes.
    weigh: Callable[[Wiring, Settings], Wiring] = lambda drawn, settings: drawn
    weighed_by: Sequence[str] = ()
    adoption: Adoption | None = None  # with it, the model has the parameters of `wirings/parameters.py`
    plastic: Callable[[Settings], bool] = itemgetter("adapt_weights")  # whether its rule changes the weights
    homeostatic: Callable[[Settings], bool] = itemgetter("adapt_targets")  # whether its rule changes the targets
    groups: Callable[[Settings], Mapping[str, int]] = lambda settings: {"all": settings["nodes"]}  # sizes, in order
    weight_change_jump: float = 8.0  # relative; it is large where a rare network learns while the rest are silent
    # For estimates of time and memory: how many synapses to expect, and how many fixed weights that all lanes share.
    synapses: Callable[[Settings], float] = lambda settings: 0.1 * settings["nodes"] ** 2
    fixed_weights: Callable[[Settings], float] = lambda settings: 0

    @property
    def has_membranes(self) -> bool:
        """Whether its nodes have membranes to look at. A model for one trial keeps them in a state of that name."""
        return not self.step or "membrane" in self.state

    def has_noise(self, settings: Settings) -> bool:
        return self.noisy(settings) if callable(self.noisy) else self.noisy

    def weights_adapt(self, settings: Settings) -> bool:
        """Say whether the model has a rule for its weights, and it acts under these settings."""
        return bool((self.adapt_weights or not self.step) and self.plastic(settings))

    def targets_adapt(self, settings: Settings) -> bool:
        """Say whether the model has a rule for its targets, and it acts under these settings."""
        return bool((self.adapt_targets or not self.step) and self.homeostatic(settings))

    def variant(self, settings: Settings) -> tuple[Any, ...]:
        """Return the values that set a cell's weights apart from those of other cells on the same wiring."""
        return tuple(settings[name] for name in self.weighed_by)
