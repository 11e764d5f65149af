"""The network's weights and constants, laid out for the kernels.

Cells sit in the lanes of float32 vectors, so a *row* is sixteen cells. A matrix is [presynaptic cell × row, lane].
Potentials are counted from rest, which is also the reset, and conductances are multiplied by h = dt/C.
The model is that of pinglab, by Eoin Murray.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Singles, aligned, compiled
from brainless_engine.kernels.tiles import Layout
from brainless_engine.systems.parameters import Settings

REST = -65.0  # mV
THRESHOLD, EXCITATORY, INHIBITORY = 15.0, 65.0, -15.0  # mV above rest: the threshold, and the two reversals
CLASSES = 10  # of MNIST, and of a network that is given no digits
WIDTH = 16  # the cells in a row: one AVX-512 register, or two of AVX2
HALF = WIDTH // 2  # where cells are summed or compared, the two halves of a row count as rows, one after the other
LAYOUT = Layout(WIDTH, WIDTH).text
TICKS_PER_MS = 10  # a tick is the default step. Refractory periods and the readout's spikes keep to it at any `dt`
WORD = 64  # populations are padded to this many cells, so that their spikes fill whole words


class Population(NamedTuple):
    """The rows and the constants of the E cells or of the I cells."""

    first: int  # its first row
    rows: int
    cells: int
    refractory: int  # steps
    h: np.float32
    leak: np.float32


class Weights(NamedTuple):
    """The two matrices that training changes, as the kernels read them."""

    w_in: Singles
    w_out: Singles
    classes: int

    @classmethod
    def of(cls, w_in: NDArray[Any], w_out: NDArray[Any]) -> Self:
        """Lay out matrices of [input, E cell] and [E cell, class]."""
        cells, classes = w_out.shape
        return cls(pack(w_in, rows_of(cells)), pack(w_out, output_rows(classes)), classes)

    def matrices(self) -> tuple[Singles, Singles]:
        """Return views of W_in as [input, E cell], and of W_out as [E cell, class]."""
        w_out = unpack(self.w_out, output_rows(self.classes), self.classes)
        return unpack(self.w_in, rows_of(len(w_out)), len(w_out)), w_out


class Network(NamedTuple):
    w_in: Singles
    w_out: Singles
    w_ei: Singles  # at a strength of 1, like `w_ie`
    w_ie: Singles
    e: Population
    i: Population
    classes: int
    steps_per_ms: int
    loop_at: int  # the first step whose spikes pass through the loop
    loop_until: int  # the first step after that whose spikes do not
    ei: np.float32  # what the two loop matrices are multiplied by; 0 leaves the I cells out
    ie: np.float32
    ampa: np.float32  # the share of a conductance that outlasts a step
    gaba: np.float32
    beta: np.float32  # the share of the readout that outlasts a step
    kappa: np.float32  # the factor on the readout's input, (1 - beta) / dt


class Spikes(NamedTuple):
    """The spikes of a trial's inputs or of one population, in order of time."""

    starts: NDArray[np.int64]  # [step + 1]: each step's place in `sources`
    sources: NDArray[np.uint16]


@compiled
def volley(spikes: Spikes, step: int) -> range:
    """Return the indices in `sources` of one step's spikes. They are unsigned, which spares a test for negatives."""
    return range(np.uint64(spikes.starts[step]), np.uint64(spikes.starts[step + 1]))


def timed(spikes: Spikes) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return each spike's step and source."""
    steps = np.arange(len(spikes.starts) - 1).repeat(np.diff(spikes.starts))
    return steps, spikes.sources[: len(steps)].astype(np.int64)


@compiled
def decay(x: float) -> float:
    """Return exp(-x) for x ≥ 0, and 0 beyond 30, by basic arithmetic.

    A maths library's last digit varies with the CPU, and training would amplify the difference.
    """
    if x > 30:
        return 0.0
    value = 1.0
    for term in range(10, 0, -1):
        value = 1 - value * x / (256 * term)
    for _ in range(8):
        value *= value
    return value


@compiled
def ticks_in(network: Network, step: int) -> int:
    """Count the ticks that end within a step. A readout unit can fire once at each."""
    return (step + 1) * TICKS_PER_MS // network.steps_per_ms - step * TICKS_PER_MS // network.steps_per_ms


def rows_of(cells: int) -> int:
    """Count the rows that hold a population, with its padding."""
    return -(-cells // WORD) * WORD // WIDTH


@compiled
def output_rows(classes: int) -> int:
    """Count the rows that hold the readout units."""
    return -(-classes // WIDTH)


def allocate(rows: int) -> Singles:
    """Allocate that many rows of zeros."""
    return aligned(rows, np.float32, WIDTH)


def steps_of(settings: Settings) -> int:
    return round(float(settings["duration"] / settings["dt"]))


def pack(matrix: NDArray[Any], rows: int) -> Singles:
    """Lay out a [presynaptic, postsynaptic] matrix as the kernels read it."""
    packed = allocate(len(matrix) * rows)
    packed.reshape(len(matrix), -1)[:, : matrix.shape[1]] = matrix
    return packed


def unpack(packed: Singles, rows: int, cells: int) -> Singles:
    """Return a [presynaptic, postsynaptic] view of a packed matrix, without its padding."""
    return packed.reshape(-1, rows * WIDTH)[:, :cells]


def _draw(rng: np.random.Generator, shape: tuple[int, int], mean: float, sd: float, sparsity: float) -> NDArray[Any]:
    """Draw sparse normal weights, clipped at 0, and scaled so that a cell's weights sum to about `mean`."""
    weights = np.maximum(mean + sd * rng.standard_normal(shape), 0)
    return np.where(rng.random(shape) < sparsity, 0, weights) / ((1 - sparsity) * shape[0])


def draw_weights(rng: np.random.Generator, inputs: int, settings: Settings, classes: int = CLASSES) -> Weights:
    """Draw W_in and W_out as they are before any training."""
    cells, mean = settings["e_cells"], settings["input_weight"]
    w_in = _draw(rng, (inputs, cells), mean, mean * settings["input_spread"], settings["input_sparsity"])
    w_out = _draw(rng, (cells, classes), 5.1, 3.8, 0) * settings.get("readout_weight", 0)
    return Weights.of(w_in, w_out)


def draw_loop(rng: np.random.Generator, settings: Settings) -> tuple[Singles, Singles]:
    """Draw W_EI and W_IE, for a strength and a ratio of 1."""
    e, i, sparsity = settings["e_cells"], settings["i_cells"], settings["loop_sparsity"]
    w_ei, w_ie = _draw(rng, (e, i), 1, 0.1, sparsity), _draw(rng, (i, e), 1, 0.1, sparsity)
    return pack(w_ei, rows_of(i)), pack(w_ie, rows_of(e))


def assemble(weights: Weights, loop: tuple[Singles, Singles], settings: Settings) -> Network:
    """Make a network from its weights, its loop and the constants that the settings give."""
    dt, strength, single = settings["dt"], settings["ei_strength"], np.float32
    steps_per_ms = round(1 / dt)

    def population(name: str, first: int, capacitance: float, leak: float) -> Population:
        cells, h = settings[f"{name}_cells"], dt / capacitance
        nearest = (settings[f"{name}_refractory"] * steps_per_ms + TICKS_PER_MS // 2) // TICKS_PER_MS
        return Population(first, rows_of(cells), cells, max(1, nearest), single(h), single(h * leak))

    e = population("e", 0, 1.0, 0.05)
    ampa, gaba, beta = (
        decay(dt / tau) for tau in (settings["tau_ampa"], settings["tau_gaba"], settings.get("tau_out", dt))
    )
    constants = strength, strength * settings["ei_ratio"], ampa, gaba, beta, (1 - beta) / dt
    at, until = settings.get("loop_at", 0), settings.get("loop_until") or settings["duration"]
    timing = steps_per_ms, at * steps_per_ms, until * steps_per_ms
    i = population("i", e.rows, 0.5, 0.1)
    return Network(weights.w_in, weights.w_out, *loop, e, i, weights.classes, *timing, *map(single, constants))


def draw_spikes(rng: np.random.Generator, levels: NDArray[np.uint8], rate: float, settings: Settings) -> Spikes:
    """Draw independent input spikes at each step. Grey level 255 fires at `rate`, and the others in proportion.

    Geometric gaps give the spikes that the lit inputs would have at full rate, which are then thinned.
    """
    lit, steps, chance = np.flatnonzero(levels), steps_of(settings), rate * settings["dt"] / 1000
    slots = len(lit) * steps if chance else 0
    places = np.array([-1])
    while places[-1] < slots - 1:
        gaps = rng.geometric(chance, int(1.1 * chance * slots) + 32).clip(max=slots + 1)
        places = np.concatenate([places, places[-1] + gaps.cumsum()])
    step, which = np.divmod(places[1 : np.searchsorted(places, slots)], len(lit))
    kept = 255 * rng.random(len(step)) < levels[lit[which]]
    return Spikes(np.bincount(step[kept] + 1, minlength=steps + 1).cumsum(), lit[which[kept]].astype(np.uint16))
