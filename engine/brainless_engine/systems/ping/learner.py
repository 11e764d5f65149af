"""Computes the loss and gradient of batches of digits. The result is the same to the bit on any number of threads.

Each digit's gradient is made by one thread, and they are added up in the batch's order.
"""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats, Singles
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.ping import adam, backward, forward
from brainless_engine.systems.ping.network import Network, Spikes, decay, steps_of, timed
from brainless_engine.systems.ping.sources import PIXELS

BUDGET_WEIGHT = 0.001
Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]  # the builtin, or an executor's


class Example(NamedTuple):
    spikes: Callable[[], Spikes]  # drawn by the thread that needs them
    label: int


class Metrics(NamedTuple):
    """The loss, accuracy and firing rates for one digit, or their means over several."""

    loss: float
    accuracy: float
    e_rate: float
    i_rate: float


def cross_entropy(logits: Floats, label: int) -> tuple[float, Floats]:
    """Return the cross-entropy loss, and its derivative by the logits."""
    below = (logits.max() - logits).tolist()
    shares = np.array([decay(each) for each in below])
    error = shares / shares.sum()
    error[label] -= 1
    return below[label] + math.log(shares.sum()), error


class Learner:
    """Runs a network on examples. `each` maps a function over them, and each thread gets its own working memory."""

    def __init__(self, network: Network, settings: Settings, each: Map = map) -> None:
        self.network, self.settings, self.each = network, settings, each
        self.feedback = backward.loop_feedback(network, settings["damping"], settings["gradient"] == "exact")
        self.totals = np.zeros_like(network.w_in), np.zeros_like(network.w_out)
        self._per_thread = threading.local()

    def _run_forward(self, spikes: Spikes, saving: bool) -> forward.Activity:
        """Run one trial. With `saving`, keep the states that the backward pass needs."""
        own, steps = self._per_thread, steps_of(self.settings)
        if not hasattr(own, "now"):
            own.now, own.workspace = forward.activity(self.network, steps), backward.workspace(self.network, steps)
        now: forward.Activity = own.now
        forward.run(self.network, spikes, now, own.workspace.saved if saving else forward.NOTHING)
        return now

    def _score(self, now: forward.Activity, label: int) -> tuple[Metrics, Floats]:
        """Return a finished trial's metrics, and the derivative of its loss by the logits."""
        loss, error = cross_entropy(now.logits, label)
        rates = forward.rates(self.network, now, self.settings["duration"])
        return Metrics(loss, float(now.logits.argmax() == label), *rates), error

    def assess(self, examples: Sequence[Example]) -> Metrics:
        """Return the mean metrics of these examples, without computing a gradient."""
        metrics = self.each(
            lambda example: self._score(self._run_forward(example.spikes(), False), example.label)[0], examples
        )
        return Metrics(*np.mean(list(metrics), axis=0))

    def _excess(self, examples: Sequence[Example]) -> Floats:
        """Return how far each E cell's mean spike count over a batch exceeds the budget.

        Every digit's gradient depends on this, so the whole batch is first run forward once.
        """
        cells, budget = self.network.e.cells, self.settings["spike_budget"]
        if not budget:
            return np.zeros(cells)

        def counts(example: Example) -> Any:
            return np.bincount(timed(self._run_forward(example.spikes(), False).e)[1], minlength=cells)

        return np.asarray(np.maximum(sum(self.each(counts, examples)) / len(examples) - budget, 0))

    def gradient(self, examples: Sequence[Example]) -> tuple[Metrics, tuple[Singles, Singles]]:
        """Return a batch's mean metrics, and the gradients by W_in and W_out, summed over its digits."""
        excess = self._excess(examples)
        feedback = backward.with_readout(self.feedback, self.network, 2 * BUDGET_WEIGHT * excess)

        def backpropagate(example: Example) -> tuple[Metrics, backward.Gradient]:
            now = self._run_forward(spikes := example.spikes(), True)
            metrics, error = self._score(now, example.label)
            return metrics, backward.run(self.network, feedback, spikes, now, self._per_thread.workspace, error)

        (w_in, w_out), metrics = self.totals, []
        w_in[:], w_out[:] = 0, 0
        by_pixel = w_in.reshape(PIXELS, -1)
        for own, gradient in self.each(backpropagate, examples):
            adam.add_rows(by_pixel, gradient.sources, gradient.w_in.reshape(-1, by_pixel.shape[1]))
            w_out += gradient.w_out
            metrics.append(own)
        mean = Metrics(*np.mean(metrics, axis=0))
        return mean._replace(loss=mean.loss + BUDGET_WEIGHT * float((excess * excess).sum())), self.totals
