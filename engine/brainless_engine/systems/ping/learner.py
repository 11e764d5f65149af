"""Computes the loss and gradient of batches of digits. The result is the same to the bit on any number of threads.

Each digit's gradient is made by one thread, and they are added up in the batch's order. A thread takes a few digits
through one call of a kernel, since Python between them would hold the lock that all threads share.
"""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine import kernels
from brainless_engine.kernels.lanes import Floats, Singles, compiled
from brainless_engine.kernels.tiles import flattened, tiled
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.ping import adam, backward, forward
from brainless_engine.systems.ping.network import LAYOUT, WIDTH, Network, Spikes, allocate, decay, steps_of, timed

BUDGET_WEIGHT = 0.001
HANDFUL = 4  # the digits that a thread takes at a time
# A digit's scores are how far its class's logit is below the highest, the softmax's denominator, and so on.
BEHIND, DENOMINATOR, RIGHT, E_SPIKES, I_SPIKES, SCORES = range(6)
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]  # the builtin, or an executor's
_per_thread = threading.local()


class Example(NamedTuple):
    spikes: Callable[[], Spikes]  # drawn when they are needed
    label: int


class Metrics(NamedTuple):
    """The means over some digits of their loss, accuracy and firing rates."""

    loss: float
    accuracy: float
    e_rate: float
    i_rate: float


class Handful(NamedTuple):
    """The labels and input spikes of a few digits, one after another, with room for their scores."""

    labels: NDArray[np.int64]
    starts: NDArray[np.int64]  # [digit, step + 1]: places in `sources`
    sources: NDArray[np.uint16]
    fired: NDArray[np.int64]  # each digit's inputs that fire at all
    places: NDArray[np.int64]  # each spike's place in `fired`
    shares: Floats  # [class]: working memory for the softmax
    scores: Floats  # [digit, score]


def _handfuls(examples: Sequence[Example], network: Network) -> Iterator[Handful]:
    """Draw the examples' spikes, and yield them a few digits at a time."""
    inputs = len(network.w_in) // network.e.rows
    for first in range(0, len(examples), HANDFUL):
        own = examples[first : first + HANDFUL]
        starts, sources = zip(*(example.spikes() for example in own), strict=True)
        counts, joined = np.array([len(each) for each in sources]), np.concatenate(sources)
        keys = (inputs * np.arange(len(own))).repeat(counts) + joined
        fired = np.bincount(keys) > 0
        yield Handful(
            np.array([example.label for example in own], np.int64),
            np.array(starts) + (counts.cumsum() - counts)[:, None],
            joined,
            np.flatnonzero(fired) % inputs,
            (fired.cumsum() - 1)[keys],
            np.zeros(network.classes),
            np.zeros((len(own), SCORES)),
        )


@compiled
def _sum(values: Floats) -> Any:
    """Add up values in a fixed order: in pairs within each eight, and then the rest one by one."""
    total, whole = 0.0, len(values) // 8 * 8
    for first in range(0, whole, 8):
        a = values[first:]
        total += ((a[0] + a[1]) + (a[2] + a[3])) + ((a[4] + a[5]) + (a[6] + a[7]))
    for place in range(whole, len(values)):
        total += values[place]
    return total


@compiled
def _score(now: forward.Activity, label: int, shares: Floats, scores: Floats, error: Singles) -> None:
    """Write a finished trial's scores, and the derivative of its cross-entropy by each step's readout."""
    totals, steps, answer = flattened(now.totals), forward.steps_in(now), 0
    for each in range(now.classes):
        answer = each if totals[each] > totals[answer] else answer
    highest = np.float64(totals[answer]) / steps
    for each in range(now.classes):
        shares[each] = decay(highest - np.float64(totals[each]) / steps)
    scores[BEHIND], scores[DENOMINATOR] = highest - np.float64(totals[label]) / steps, _sum(shares)
    scores[RIGHT], scores[E_SPIKES], scores[I_SPIKES] = answer == label, now.e.starts[steps], now.i.starts[steps]
    for each in range(now.classes):
        flattened(error)[each] = (shares[each] / scores[DENOMINATOR] - (each == label)) / steps


def _learn(*arguments: Any) -> None:
    """Run and score each digit of a handful, and put its gradient in its own rows of `w_in` and `w_out`, if any."""
    network, feedback, handful, now, work, w_in, w_out = tiled(arguments, LAYOUT)
    saved, rows = work.saved if len(w_in) else work.saved[:0], len(network.w_out)
    for digit in range(len(handful.labels)):
        spikes = Spikes(handful.starts[digit], handful.sources)
        forward.simulate(network, spikes, now, saved, saved[:0])
        _score(now, handful.labels[digit], handful.shares, handful.scores[digit], work.error)
        if len(w_out):
            into = backward.Gradient(handful.places, w_in, w_out[digit * rows : (digit + 1) * rows])
            backward.backpropagate(network, feedback, spikes, now, work, into)


@cache
def _kernel() -> Any:
    return kernels.kernel(_learn, "ping-learn")


def _memory(network: Network, steps: int) -> tuple[forward.Activity, backward.Workspace]:
    """Return this thread's working memory. Like networks share it, so that it stays in the core's cache."""
    shape = network.e, network.i, network.classes, steps, bool(network.ei)  # without the loop, I spikes stay as found
    if getattr(_per_thread, "shape", None) != shape:
        _per_thread.shape = shape
        _per_thread.now, _per_thread.work = forward.activity(network, steps), backward.workspace(network, steps)
    return _per_thread.now, _per_thread.work


class Learner:
    """Runs a network on examples. `each` maps a function over them, on one thread or several."""

    def __init__(self, network: Network, settings: Settings, each: Map = map) -> None:
        self.network, self.settings, self.each, self.steps = network, settings, each, steps_of(settings)
        self.feedback = backward.loop_feedback(network, settings["damping"], settings["gradient"] == "exact")
        self.totals = np.zeros_like(network.w_in), np.zeros_like(network.w_out)

    def _run(self, to_input: bool, to_readout: bool, handful: Handful) -> tuple[Handful, Singles, Singles]:
        """Score a handful, and return it with its digits' gradients by W_in and W_out, as far as they are wanted."""
        network = self.network
        w_in = allocate(len(handful.fired) * network.e.rows if to_input else 0)
        w_out = allocate(len(handful.labels) * len(network.w_out) if to_readout else 0)
        _kernel()(network, self.feedback, handful, *_memory(network, self.steps), w_in, w_out)
        return handful, w_in, w_out

    def _mean(self, scores: Sequence[Floats]) -> Metrics:
        """Turn the scores of some handfuls into their digits' mean metrics."""
        e, i = (cells.cells * self.settings["duration"] for cells in (self.network.e, self.network.i))
        metrics = [
            (
                each[BEHIND] + math.log(each[DENOMINATOR]),
                each[RIGHT],
                1000 * each[E_SPIKES] / e,
                1000 * each[I_SPIKES] / i,
            )
            for each in np.concatenate(scores).tolist()
        ]
        return Metrics(*np.mean(metrics, axis=0))

    def assess(self, examples: Sequence[Example]) -> Metrics:
        """Return the mean metrics of these examples, without computing a gradient."""
        done = self.each(partial(self._run, False, False), _handfuls(examples, self.network))
        return self._mean([handful.scores for handful, _, _ in done])

    def _excess(self, examples: Sequence[Example]) -> Floats:
        """Return how far each E cell's mean spike count over a batch exceeds the budget.

        Every digit's gradient depends on this, so the whole batch is first run forward once.
        """
        cells, budget = self.network.e.cells, self.settings["spike_budget"]
        if not budget:
            return np.zeros(cells)

        def counts(example: Example) -> Any:
            now, _ = _memory(self.network, self.steps)
            forward.run(self.network, example.spikes(), now)
            return np.bincount(timed(now.e)[1], minlength=cells)

        return np.asarray(np.maximum(sum(self.each(counts, examples)) / len(examples) - budget, 0))

    def gradient(self, examples: Sequence[Example], to_input: bool = True) -> tuple[Metrics, tuple[Singles, Singles]]:
        """Return a batch's mean metrics, and the gradients by W_in and W_out, summed over its digits.

        The first takes most of the time, and is left at 0 unless `to_input`.
        """
        excess = self._excess(examples)
        self.feedback = backward.with_readout(self.feedback, self.network, 2 * BUDGET_WEIGHT * excess)
        (by_input, by_readout), scores, width = self.totals, [], self.network.e.rows * WIDTH
        by_input[:], by_readout[:] = 0, 0
        for handful, w_in, w_out in self.each(partial(self._run, to_input, True), _handfuls(examples, self.network)):
            if to_input:
                adam.add_rows(by_input.reshape(-1, width), handful.fired, w_in.reshape(-1, width))
            for own in w_out.reshape(-1, *by_readout.shape):
                by_readout += own
            scores.append(handful.scores)
        mean = self._mean(scores)
        return mean._replace(loss=mean.loss + BUDGET_WEIGHT * float((excess * excess).sum())), self.totals
