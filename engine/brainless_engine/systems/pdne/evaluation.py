"""Scores a network: scales its weights, runs it, fits each channel's readout, and predicts a second set of stimuli.

The two channels are the circuit's excitatory (E) and inhibitory (I) activity. For one stimulus, a channel's error is
its mean squared error divided by the target's variance. These errors are then averaged across the stimuli. A target
that hardly moves has almost no variance, so the divisor is never less than a floor that the training targets set.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from brainless_engine.kernels import kernel
from brainless_engine.kernels.lanes import WIDTH, Floats, Indices, Mask, allocate, load_at, store_at, zero
from brainless_engine.kernels.radius import Words, radius_room, spectral_radius
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.readout import predict, products, solve, total
from brainless_engine.systems.pdne.reservoir import SLACK, advance, copy, wire
from brainless_engine.systems.pdne.wilson_cowan import Signals

Errors = tuple[float, float]  # of E and of I
REJECTED = (math.inf, math.inf)
_FLAT = 1e-24  # a target with less variance is constant but for rounding, and gives an error of NaN


class Fit(NamedTuple):
    """A network's fitted readout, with its predictions and their errors."""

    errors: Errors
    weights: Floats  # [channel, node]; 0 outside the channel's readout set
    predicted: Floats  # [stimulus, channel, tick], from the end of the warm-up


def _evaluate(
    weights: Floats,
    gain: Floats,
    driven: Mask,
    readout: Mask,
    radius: float,
    limit: float,
    constants: tuple[float, float, float, float],
    sizes: tuple[int, int, int, int, int, int, int],
    stimuli: Floats,
    error_weights: Floats,
    traces: Floats,
    state: Floats,
    summed: Floats,
    ends: Indices,
    sources: Indices,
    strengths: Floats,
    rows: Indices,
    gram: Floats,
    fitted: Floats,
    predicted: Floats,
) -> Errors:
    """Run a network on all stimuli, fit both readouts, and return the errors of E and I.

    `radius` is the spectral radius that `weights` have now. Both errors are infinite if a readout cannot be fitted, or
    if E's error exceeds `limit`. The readouts' weights are left in `fitted`, and their predictions in `predicted`.

    The other arguments from `traces` on are working memory. `traces` has a row for each target and then for each node,
    `stride` numbers apart. Each row holds [tick, stimulus] for the training set and then, from `split` on, for the
    scored set.
    """
    target_radius, input_weight, leak, ridge = constants
    ticks, warmup, onset, trained, scored, split, stride = sizes
    nodes, width = len(gain), trained + scored
    wire(weights, gain, driven, target_radius / radius, input_weight, width, ends, sources, strengths)
    # List in `rows` the nodes that either readout uses, since only their activity needs to be kept.
    read_count = 0
    for node in range(nodes):
        rows[read_count] = node
        read_count += readout[0, node] | readout[1, node]

    for start in range(0, nodes * width, WIDTH):
        store_at(state, start, zero())
    for tick in range(ticks):
        for index in range(read_count * (tick >= warmup)):
            start, row = rows[index] * width, (2 + rows[index]) * stride
            copy(state, start, traces, row + (tick - warmup) * trained, trained)
            copy(state, start + trained, traces, row + split + (tick - warmup) * scored, scored)
        if tick >= onset:  # before the first pulse, every state stays 0
            copy(stimuli, tick * width, state, nodes * width, width)
            advance(state, summed, nodes, width, leak, ends, sources, strengths)
    for index in range(read_count):
        store_at(traces, (2 + rows[index]) * stride + (ticks - warmup) * trained, zero())

    # From here on, `rows` says where each regressor of one channel starts in `traces`, and then where its target does.
    e_error = error = math.inf
    for channel in range(2):
        count, e_error = 0, error  # on the second pass, `error` is still that of E
        for node in range(nodes):
            rows[count] = (2 + node) * stride
            count += readout[channel, node]
        rows[count] = channel * stride
        products(traces, rows, count, split - WIDTH, gram, summed)
        if count == 0 or not solve(gram, count, ridge):
            return math.inf, math.inf
        for index in range(count):
            fitted[channel, index] = gram[count, index]
        predict(traces, rows, count, split, fitted[channel], predicted[channel])
        squares = zero()
        for at in range(0, predicted.shape[1], WIDTH):
            miss = load_at(predicted[channel], at) - load_at(traces, channel * stride + split + at)
            squares += miss * miss * load_at(error_weights[channel], at)
        error = total(squares, summed)
        if channel == 0 and error > limit:
            return math.inf, math.inf
    return e_error, error


def _radius(weights: Floats, reach: Words, members: Words, h: Floats) -> float:
    return spectral_radius(weights, reach, members, h)


@cache
def _kernels() -> tuple[Callable[..., float], Callable[..., Errors]]:
    return kernel(_radius, "pdne-radius"), kernel(_evaluate, "pdne-evaluation")


def radius(weights: Floats) -> float:
    """Return the spectral radius of a weight matrix."""
    return _kernels()[0](weights, *radius_room(len(weights)))


def _padded(count: int) -> int:
    """Round a count up to a whole number of vectors."""
    return -(-count // WIDTH) * WIDTH


def _flat(count: int) -> Floats:
    """Allocate a flat array for that many values, with slack for vectors that run over its end."""
    return allocate(_padded(count + SLACK) // WIDTH).ravel()


def _means(values: Floats) -> Floats:
    """Average along the last axis, with exact sums."""
    return np.asarray(np.apply_along_axis(math.fsum, -1, values) / values.shape[-1])


def _variances(targets: Floats) -> Floats:
    centred = targets - _means(targets)[..., None]
    return _means(centred * centred)


class Evaluator:
    """Scores networks on one pair of stimulus sets.

    It holds working memory, so only one thread may use it. No result depends on the networks that it scored before.
    """

    def __init__(self, train: Signals, scored: Signals, settings: Settings) -> None:
        """Lay out the stimuli and targets for the kernel, and work out what each squared error is divided by."""
        ticks, warmup = settings["ticks"], settings["warmup"]
        self._shape = ticks - warmup, len(scored.stimuli)
        self._targets = [each.targets[:, :, warmup:].transpose(1, 2, 0).reshape(2, -1) for each in (train, scored)]
        self._split, self._length = _padded(self._targets[0].shape[1]) + WIDTH, _padded(math.prod(self._shape))
        # Rows that are an odd number of cache lines apart do not compete for the same sets of the processor's cache.
        self._stride = (self._split + self._length + WIDTH) | WIDTH
        stimuli = np.vstack([train.stimuli, scored.stimuli]).T
        self._width, onset = stimuli.shape[1], int(stimuli.any(axis=1).argmax())
        error_weights = np.zeros((2, self._length))
        self._truth = scored.targets[:, :, warmup:]
        floors = settings["variance_floor"] * _means(_variances(train.targets[:, :, warmup:]).T)
        variances = np.maximum(_variances(self._truth), floors)
        self._divisors = np.where(variances > _FLAT, variances, math.nan)  # [stimulus, channel]
        weight = 1 / (self._divisors.T * math.prod(self._shape))
        error_weights[:, : math.prod(self._shape)] = np.tile(weight, self._shape[0])
        self._fixed_arguments = (
            tuple(settings[name] for name in ("radius", "input_weight", "leak", "ridge")),
            (ticks, warmup, onset, len(train.stimuli), len(scored.stimuli), self._split, self._stride),
            np.append(stimuli, zero()),
            error_weights,
        )
        self._capacity = 0

    def _make_room(self, nodes: int) -> None:
        """Allocate working memory for networks of up to that many nodes."""
        self._capacity, self._radius_room = nodes, radius_room(nodes)
        traces = _flat((2 + nodes) * self._stride)
        for channel in range(2):
            for start, targets in zip((0, self._split), self._targets, strict=True):
                traces[channel * self._stride + start :][: targets.shape[1]] = targets[channel]
        self._fitted, self._predicted = np.zeros((2, nodes)), np.zeros((2, self._length))
        synapses = nodes * (nodes + 1)
        self._working_memory = (
            *(traces, _flat((nodes + 1) * self._width + SLACK), _flat(nodes * self._width)),
            *(np.zeros(nodes + 1, np.uint32), np.zeros(synapses, np.uint32), np.zeros(synapses)),
            *(np.zeros(nodes + 1, np.uint32), np.zeros((nodes + 2, nodes + 2)), self._fitted, self._predicted),
        )

    def errors(self, network: Network, limit: float = math.inf) -> Errors:
        """Return a network's errors, or `REJECTED` if it has no cycle, no readout, or an E error above `limit`."""
        if network.nodes > self._capacity:
            self._make_room(network.nodes + 16)
        radius_of, evaluate = _kernels()
        found = radius_of(network.weights, *self._radius_room)
        return (
            evaluate(*network, found, limit, *self._fixed_arguments, *self._working_memory) if found > 0 else REJECTED
        )

    def fit(self, network: Network, cap: float = 0) -> Fit:
        """Fit and score a network. A `cap` above 0 limits what any one stimulus counts for in a channel's error."""
        errors, weights = self.errors(network), np.zeros((2, network.nodes))
        if errors == REJECTED:
            return Fit(errors, weights, np.full((self._shape[1], 2, self._shape[0]), math.nan))
        for channel, members in enumerate(network.readout):
            weights[channel, members] = self._fitted[channel, : members.sum()]
        predicted = self._predicted[:, : math.prod(self._shape)].reshape(2, *self._shape).transpose(2, 0, 1).copy()
        if cap and ((by_stimulus := _means(np.square(predicted - self._truth)) / self._divisors) > cap).any():
            errors = tuple(_means(np.minimum(by_stimulus, cap).T).tolist())
        return Fit(errors, weights, predicted)
