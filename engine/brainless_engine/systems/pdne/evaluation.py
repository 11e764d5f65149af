"""Scores a network: scales its weights, runs it, fits each channel's readout, and predicts a second set of stimuli.

For one stimulus, a channel's error is its mean squared error divided by the target's variance. These errors are then
averaged across the stimuli. A target that hardly moves has almost no variance, so the divisor is never less than a
floor that the training targets set.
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
from brainless_engine.systems.pdne.signals import Signals

Errors = tuple[float, ...]  # of each channel
FLAT = 1e-24  # a target with less variance is constant but for rounding, and gives an error of NaN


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
    limits: Floats,
    constants: tuple[float, float, float, float],
    sizes: tuple[int, int, int, int, int, int, int],
    stimuli: Floats,
    error_weights: Floats,
    recorded: Floats,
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
    errors: Floats,
) -> bool:
    """Run a network on all stimuli, and fit each channel's readout. Return False as soon as one is rejected.

    That is when it cannot be fitted, or its error exceeds its limit. `radius` is the spectral radius that `weights`
    have now. The results are left in `fitted`, `predicted` and `errors`. `recorded` is empty unless the training
    stimuli differ in length, and is then 1 at each [tick, stimulus] that one has and 0 after its end.

    The other arguments from `traces` on are working memory. `traces` has a row for each target and then for each node,
    `stride` numbers apart. Each row holds [tick, stimulus] for the training set and then, from `split` on, for the
    scored set.
    """
    target_radius, input_weight, leak, ridge = constants
    ticks, warmup, onset, trained, scored, split, stride = sizes
    nodes, channels, width = len(gain), len(readout), trained + scored
    wire(weights, gain, driven, target_radius / radius, input_weight, width, ends, sources, strengths)
    # List in `rows` the nodes that any readout uses, since only their activity needs to be kept.
    read_count = 0
    for node in range(nodes):
        rows[read_count], read = node, False
        for channel in range(channels):
            read |= readout[channel, node]
        read_count += read

    for start in range(0, nodes * width, WIDTH):
        store_at(state, start, zero())
    for tick in range(ticks):
        for index in range(read_count * (tick >= warmup)):
            start, row = rows[index] * width, (channels + rows[index]) * stride
            copy(state, start, traces, row + (tick - warmup) * trained, trained)
            copy(state, start + trained, traces, row + split + (tick - warmup) * scored, scored)
        if tick >= onset:  # before the first pulse, every state stays 0
            copy(stimuli, tick * len(driven) * width, state, nodes * width, len(driven) * width)
            advance(state, summed, nodes, width, leak, ends, sources, strengths)
    for index in range(read_count):
        row = (channels + rows[index]) * stride
        store_at(traces, row + (ticks - warmup) * trained, zero())
        for at in range(0, len(recorded), WIDTH):
            store_at(traces, row + at, load_at(traces, row + at) * load_at(recorded, at))

    # From here on, `rows` says where each regressor of one channel starts in `traces`, and then where its target does.
    for channel in range(channels):
        count = 0
        for node in range(nodes):
            rows[count] = (channels + node) * stride
            count += readout[channel, node]
        rows[count] = channel * stride
        products(traces, rows, count, split - WIDTH, gram, summed)
        if count == 0 or not solve(gram, count, ridge):
            return False
        for index in range(count):
            fitted[channel, index] = gram[count, index]
        predict(traces, rows, count, split, fitted[channel], predicted[channel])
        squares = zero()
        for at in range(0, predicted.shape[1], WIDTH):
            miss = load_at(predicted[channel], at) - load_at(traces, channel * stride + split + at)
            squares += miss * miss * load_at(error_weights[channel], at)
        errors[channel] = total(squares, summed)
        if errors[channel] > limits[channel]:
            return False
    return True


def _radius(weights: Floats, reach: Words, members: Words, h: Floats) -> float:
    return spectral_radius(weights, reach, members, h)


@cache
def _kernels() -> tuple[Callable[..., float], Callable[..., bool]]:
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


def means(values: Floats) -> Floats:
    """Average along the last axis with exact sums, leaving out the NaN after the end of a recording."""
    known = ~np.isnan(values)
    return np.asarray(np.apply_along_axis(math.fsum, -1, np.where(known, values, 0)) / known.sum(axis=-1))


def variances(targets: Floats) -> Floats:
    """Return the variance along the last axis."""
    centred = targets - means(targets)[..., None]
    return means(centred * centred)


def _by_tick(targets: Floats) -> Floats:
    """Turn [stimulus, channel, tick] into a flat [tick, stimulus] for each channel, with 0 in place of NaN."""
    return np.nan_to_num(targets.transpose(1, 2, 0).reshape(targets.shape[1], -1))


class Evaluator:
    """Scores networks on one pair of stimulus sets.

    It holds working memory, so only one thread may use it. No result depends on the networks that it scored before.
    """

    def __init__(self, train: Signals, scored: Signals, settings: Settings) -> None:
        """Lay out the stimuli and targets for the kernel, and work out what each squared error is divided by."""
        (_, self._inputs, ticks), warmup = train.stimuli.shape, settings["warmup"]
        self._shape, channels = (ticks - warmup, len(scored.stimuli)), train.targets.shape[1]
        self._targets = [_by_tick(each.targets[:, :, warmup:]) for each in (train, scored)]
        self._split, self._length = _padded(self._targets[0].shape[1]) + WIDTH, _padded(math.prod(self._shape))
        # Rows that are an odd number of cache lines apart do not compete for the same sets of the processor's cache.
        self._stride = (self._split + self._length + WIDTH) | WIDTH
        stimuli = np.vstack([train.stimuli, scored.stimuli]).T
        self._width, onset = stimuli.shape[2], int(stimuli.any(axis=(1, 2)).argmax())
        self._truth = scored.targets[:, :, warmup:]
        floors = settings["variance_floor"] * means(variances(train.targets[:, :, warmup:]).T)
        floored = np.maximum(variances(self._truth), floors)
        self._divisors = np.where(floored > FLAT, floored, math.nan)  # [stimulus, channel]
        weight = 1 / (self._divisors.T * ((scored.lengths - warmup) * len(scored.stimuli)))
        error_weights = np.zeros((channels, self._length))
        error_weights[:, : math.prod(self._shape)] = np.tile(weight, self._shape[0]) * _by_tick(~np.isnan(self._truth))
        recorded = np.zeros(self._split - WIDTH if train.lengths.min() < ticks else 0)
        if len(recorded):
            recorded[: self._targets[0].shape[1]] = _by_tick(~np.isnan(train.targets[:, :1, warmup:]))[0]
        self._limits, self._errors, self.rejected = np.zeros(channels), np.zeros(channels), (math.inf,) * channels
        self._fixed_arguments = (
            tuple(settings[name] for name in ("radius", "input_weight", "leak", "ridge")),
            (ticks, warmup, onset, len(train.stimuli), len(scored.stimuli), self._split, self._stride),
            np.append(stimuli, zero()),
            error_weights,
            recorded,
        )
        self._capacity = 0

    def _make_room(self, nodes: int) -> None:
        """Allocate working memory for networks of up to that many nodes."""
        self._capacity, self._radius_room = nodes, radius_room(nodes)
        channels = len(self._errors)
        self._traces = traces = _flat((channels + nodes) * self._stride)
        for channel in range(channels):
            for start, targets in zip((0, self._split), self._targets, strict=True):
                traces[channel * self._stride + start :][: targets.shape[1]] = targets[channel]
        self._fitted, self._predicted = np.zeros((channels, nodes)), np.zeros((channels, self._length))
        synapses = nodes * (nodes + self._inputs)
        self._working_memory = (
            *(traces, _flat((nodes + self._inputs) * self._width + SLACK), _flat(nodes * self._width)),
            *(np.zeros(nodes + 1, np.uint32), np.zeros(synapses, np.uint32), np.zeros(synapses)),
            *(np.zeros(nodes + 1, np.uint32), np.zeros((nodes + 2, nodes + 2)), self._fitted, self._predicted),
        )

    def errors(self, network: Network, limits: float | Errors = math.inf) -> Errors:
        """Return a network's errors, or `rejected` if it has no cycle, an empty readout, or an error over its limit."""
        if network.nodes > self._capacity:
            self._make_room(network.nodes + 16)
        (radius_of, evaluate), self._limits[:] = _kernels(), limits
        found = radius_of(network.weights, *self._radius_room)
        arguments = *network, found, self._limits, *self._fixed_arguments, *self._working_memory, self._errors
        return tuple(self._errors.tolist()) if found > 0 and evaluate(*arguments) else self.rejected

    def fit(self, network: Network, cap: float = 0) -> Fit:
        """Fit and score a network. A `cap` above 0 limits what any one stimulus counts for in a channel's error."""
        errors, weights = self.errors(network), np.zeros(network.readout.shape)
        if errors == self.rejected:
            return Fit(errors, weights, np.full(self._truth.shape, math.nan))
        for channel, members in enumerate(network.readout):
            weights[channel, members] = self._fitted[channel, : members.sum()]
        predicted = self._by_stimulus(self._predicted)
        if cap and ((each := self.stimulus_errors(predicted)) > cap).any():
            errors = tuple(means(np.minimum(each, cap).T).tolist()) if not np.isnan(each).any() else errors
        return Fit(errors, weights, predicted)

    def stimulus_errors(self, predicted: Floats) -> Floats:
        """Return the errors of a prediction as [stimulus, channel], with no cap."""
        with np.errstate(invalid="ignore"):  # a rejected network has no prediction
            return means(np.square(predicted - self._truth)) / self._divisors

    def activity(self, network: Network) -> Floats:
        """Run a network that has a cycle on the scored set, and return its states as [stimulus, node, tick]."""
        # Every node is read out so that its states are kept, and the limit stops the fitting early.
        self.errors(network._replace(readout=np.ones_like(network.readout)), -math.inf)
        rows = self._traces[len(network.readout) * self._stride :][: network.nodes * self._stride]
        return self._by_stimulus(rows.reshape(network.nodes, -1)[:, self._split :])

    def _by_stimulus(self, rows: Floats) -> Floats:
        """Copy rows of [tick, stimulus] to [stimulus, row, tick], with NaN after the end of a recording."""
        values = rows[:, : math.prod(self._shape)].reshape(-1, *self._shape).transpose(2, 0, 1)
        return np.where(np.isnan(self._truth[:, :1]), math.nan, values)
