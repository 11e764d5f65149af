"""Trains a network, as a preparation. Random draws are keyed by epoch and digit, so it can resume at any update."""

import hashlib
import io
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from brainless_engine import cache
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems import progress_curves
from brainless_engine.systems.npz import npz_bytes
from brainless_engine.systems.parameters import Settings, format_value
from brainless_engine.systems.ping import adam, digits, kinds, starts
from brainless_engine.systems.ping.forward import seconds_of
from brainless_engine.systems.ping.images import Part
from brainless_engine.systems.ping.learner import Example, Learner, Map, Metrics
from brainless_engine.systems.ping.network import (
    Spikes,
    Weights,
    assemble,
    draw_loop,
    draw_spikes,
    draw_weights,
)
from brainless_engine.systems.preparations import Job, Preparation
from brainless_engine.systems.seeds import Seeds

KIND = "training"
VERSION = [1, 1]  # part of a training's file name, by which a record finds it
SHORT_BATCH, SHORT_UPDATES, FULL_BATCH, FULL_EPOCHS = 32, 1050, 256, 50
CHECKPOINT_SECONDS = 5.0
LEARNED = {"both": [0, 1], "input": [0], "readout": [1], "none": []}  # by `train_weights`: places in W_in, W_out
SMOOTHED = 16  # the updates that each point of the progress curve averages


class Trained(NamedTuple):
    """The result of a training."""

    weights: Weights
    metrics: Floats  # [epoch, metric]: means over the training digits, as each was shown
    validation: Floats  # [epoch]: accuracy; NaN if the recipe has no validation digits
    kept: int  # the epoch, counted from 1; 0 if nothing was trained
    skipped: int  # updates whose gradient was not finite


def preparation(settings: Settings, seeds: Seeds, block: int | None) -> Preparation:
    """Declare the training for these settings and this block, or for all blocks if `block` is None.

    Its signature leaves out the settings that affect only the trials, so cells that differ only there share it.
    """
    used = {p.name: settings[p.name] for p in (*kinds.START, *kinds.LEARNING)}
    used |= {p.name: settings[p.name] if settings["retrain"] else p.default for p in (*kinds.DYNAMICS, kinds.TAU_OUT)}
    looped = settings["train_strength"] > 0
    used |= {p.name: settings[p.name] if settings["retrain"] and looped else p.default for p in kinds.LOOP}
    used |= {"ei_strength": used.pop("train_strength"), "gradient": used["gradient"] if looped else "mean"}
    signature = {"version": VERSION, "seeds": list(seeds), "number": block or 0}
    if settings["train_weights"] != "both":  # left out by default, so that earlier records find their trainings
        used["train_weights"] = settings["train_weights"]
    needs = digits.preparation(settings, seeds), *_starting_from(settings, seeds, block)
    count = settings["train_digits"]
    back = 2.5 + 25 * (used["gradient"] == "exact") if 0 in LEARNED[settings["train_weights"]] else 0.2
    seconds = count * schedule(used, count)[1] * seconds_of(used) * (1 + (used["spike_budget"] > 0) + back)
    return Preparation(KIND, signature | {"settings": used}, ".npz", needs, block=block, seconds=seconds)


def _starting_from(settings: Settings, seeds: Seeds, block: int | None) -> list[Preparation]:
    """List the preparation that gives a training its first weights, unless it draws them."""
    if settings["start"] == kinds.PRETRAINED:
        first = {"start": kinds.DRAWN, "train_weights": "both", "train_strength": 0.0}
        return [preparation({**settings, **first, "learning_rate": settings["pretrain_learning_rate"]}, seeds, block)]
    return [given] if (given := starts.preparation(settings)) else []


def stages(last: Preparation) -> list[Preparation]:
    """List a training's pretraining, if it has one, and then the training itself."""
    return [each for each in (*last.needs, last) if each.kind == KIND]


def _given_weights(preparation: Preparation, inputs: Mapping[str, bytes], data: digits.Digits) -> starts.Matrices:
    """Return the matrices that a training is given to start from. It draws the others."""
    signature, source = preparation.signature, preparation.needs[-1]
    if source.kind == KIND:
        return dict(zip(starts.AXES, load(inputs[source.file]).weights.matrices(), strict=True))
    if source.kind == starts.KIND:
        starts.check(starts.load(inputs[source.file]), signature["settings"]["e_cells"], data, signature["number"] + 1)
        return starts.matrices(inputs[source.file], signature["number"])
    return {}


def schedule(settings: Settings, count: int) -> tuple[int, int]:
    """Return the size of a batch and the number of epochs, for that many training digits."""
    full = settings["recipe"] == "full"
    batch = settings["batch"] or (FULL_BATCH if full else SHORT_BATCH)
    if settings.get("train_weights") == "none":
        return batch, 0
    return batch, settings["epochs"] or (FULL_EPOCHS if full else max(1, round(SHORT_UPDATES / -(-count // batch))))


class Training:
    """A training in progress. `state` lists every array that a checkpoint must hold."""

    def __init__(self, preparation: Preparation, data: digits.Digits, given: starts.Matrices, each: Map = map) -> None:
        signature = preparation.signature
        self.settings, self.seeds, self.number = signature["settings"], Seeds(*signature["seeds"]), signature["number"]
        self.train, self.validation = data.train, data.validation
        self.label = f"training {preparation.id[:4]} (loop {format_value(self.settings['ei_strength'])})"
        drawn = draw_weights(self._generator("weights"), self.train.images.shape[1], self.settings, len(data.classes))
        start = Weights.of(*map(given.get, starts.AXES, drawn.matrices()))
        self.weights, self.classes = start[:2], start.classes
        self.learned = LEARNED[self.settings.get("train_weights", "both")]
        # A training that goes on from another must not be shown that one's order of digits and input spikes again.
        self.after = [hashlib.sha256(b"".join(map(bytes, self.weights))).hexdigest()] if given else []
        loop = draw_loop(self._generator("loop"), self.settings)
        self.learner = Learner(assemble(start, loop, self.settings), self.settings, each)
        self.batch, self.epochs = schedule(self.settings, len(self.train.labels))
        self.batches = -(-len(self.train.labels) // self.batch)
        self.moments = [np.zeros((2, *matrix.shape), np.float32) for matrix in self.weights]
        self.kept = [matrix.copy() for matrix in self.weights]
        self.metrics = np.zeros((self.epochs * self.batches, len(Metrics._fields)))  # [update, metric]
        self.accuracies = np.full(self.epochs, np.nan)  # on the validation digits
        self.counters = np.zeros(3, np.int64)  # updates tried, those skipped, and the epoch kept
        self.state: list[Any] = [*self.weights, *self.moments, *self.kept, self.metrics, self.accuracies, self.counters]

    def _generator(self, *keys: str | int) -> np.random.Generator:
        return self.seeds.generator("ping-training", [self.number, *keys])

    def _examples(self, part: Part, places: Sequence[int], *keys: str | int) -> list[Example]:
        """Make an example of each of these digits. Its spikes are drawn later, from the keys and its index."""

        def spikes(place: int) -> Spikes:
            rng = self._generator(*keys, place, *self.after)
            return draw_spikes(rng, part.images[place], self.settings["train_rate"], self.settings)

        return [Example(partial(spikes, place), int(part.labels[place])) for place in places]

    @property
    def finished(self) -> bool:
        return bool(self.counters[0] == len(self.metrics))

    def update(self) -> None:
        """Train on the next batch. After an epoch, keep its weights, unless an earlier epoch validated as well."""
        done, skipped, kept = self.counters.tolist()
        epoch, batch = divmod(done, self.batches)
        order = self._generator("order", epoch, *self.after).permutation(len(self.train.labels))
        places = order[batch * self.batch : (batch + 1) * self.batch].tolist()
        examples = self._examples(self.train, places, "spikes", epoch)
        self.metrics[done], totals = self.learner.gradient(examples, 0 in self.learned)
        weights, moments, gradients = (
            [each[place] for place in self.learned] for each in (self.weights, self.moments, totals)
        )
        skipped += not adam.update(
            weights, moments, gradients, len(places), done - skipped, self.settings["learning_rate"]
        )
        if batch == self.batches - 1:
            if count := len(self.validation.labels):
                examples = self._examples(self.validation, range(count), "validation")
                self.accuracies[epoch] = self.learner.assess(examples).accuracy
            if not (count and kept) or self.accuracies[epoch] > self.accuracies[kept - 1]:
                kept = epoch + 1
                for copy, matrix in zip(self.kept, self.weights, strict=True):
                    copy[:] = matrix
        self.counters[:] = done + 1, skipped, kept

    def report(self) -> None:
        """Report the smoothed loss, accuracy and E rate so far, for the Monitor page."""
        done = int(self.counters[0])
        ends = np.arange(1, done + 1)
        sums, starts = (
            np.vstack([0 * self.metrics[:1], self.metrics[:done].cumsum(axis=0)]),
            np.maximum(ends - SMOOTHED, 0),
        )
        loss, accuracy, e_rate, _ = (sums[ends] - sums[starts]).T / (ends - starts)
        share = done / len(self.metrics)
        progress_curves.report(
            self.label, share, epoch=ends / self.batches, loss=loss, accuracy=accuracy, e_rate=e_rate
        )

    def save(self, path: Path | None) -> None:
        """Write a checkpoint to the cache."""
        np.savez(file := io.BytesIO(), *self.state)
        cache.write(path, file.getvalue())

    def restore(self, path: Path | None) -> None:
        """Go on from a checkpoint, if there is a whole one."""
        if data := cache.read(path):
            with np.load(io.BytesIO(data)) as saved:
                for array, values in zip(self.state, saved.values(), strict=True):
                    array[:] = values

    def result(self) -> bytes:
        """Return the .npz that a record stores. It is not compressed, so its bytes do not depend on zlib's version."""
        sizes = np.diff(np.arange(self.batches) * self.batch, append=len(self.train.labels))
        metrics = np.average(self.metrics.reshape(-1, self.batches, len(Metrics._fields)), axis=1, weights=sizes)
        (w_in, w_out), (_, skipped, kept) = Weights(self.kept[0], self.kept[1], self.classes).matrices(), self.counters
        arrays: dict[str, Any] = {
            "w_in": w_in,
            "w_out": w_out,
            "marks": metrics.astype(np.float32),  # which hides the last digit of the maths library's logarithm
        }
        return npz_bytes({**arrays, "validation": self.accuracies, "kept": kept, "skipped": skipped})


@lru_cache
def _shared_map(threads: int) -> Map:
    """Return a `map` on one pool for all of a process's trainings, so that no core rests while any of them has work."""
    return ThreadPoolExecutor(threads, "training").map if threads > 1 else map


def prepare(preparation: Preparation, job: Job) -> bytes:
    """Run a training to its end, from its checkpoint if it has one, and return the result's bytes."""
    data = digits.load(job.inputs[preparation.needs[0].file])
    training = Training(preparation, data, _given_weights(preparation, job.inputs, data), _shared_map(job.threads))
    saved = time.monotonic()
    training.restore(job.checkpoint)
    while not training.finished:
        training.update()
        training.report()
        if time.monotonic() - saved >= CHECKPOINT_SECONDS:
            training.save(job.checkpoint)
            saved = time.monotonic()
    return training.result()


@lru_cache(maxsize=4)
def load(data: bytes) -> Trained:
    with np.load(io.BytesIO(data)) as arrays:
        weights = Weights.of(arrays["w_in"], arrays["w_out"])
        metrics = arrays["marks"].astype(np.float64)
        return Trained(weights, metrics, arrays["validation"], int(arrays["kept"]), int(arrays["skipped"]))
