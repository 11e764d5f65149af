"""Chooses the digits that a run trains, validates and scores on. The record keeps them, so it needs no data file."""

import io
import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.npz import npz_bytes
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.ping import sources
from brainless_engine.systems.ping.images import SIDE, Part
from brainless_engine.systems.ping.kinds import DEALT_BLOCKS, DOWNLOAD, TRIALS
from brainless_engine.systems.ping.network import CLASSES
from brainless_engine.systems.preparations import SLOW, Preparation
from brainless_engine.systems.seeds import Seeds

KIND = "digit"
FEWEST = 10
PARTS = ("train", "validation", "score")
MNIST: dict[str, list[Any]] = {"shape": [SIDE, SIDE], "classes": list(range(CLASSES))}  # unless `about` says otherwise


class Digits(NamedTuple):
    """The three sets of digits, of which no two have a digit in common."""

    train: Part
    validation: Part  # empty unless the recipe chooses an epoch
    score: Part  # all that could be scored on, in the order in which blocks take them
    about: dict[str, Any]  # the source, its checksums, and the part of it that `score.indices` count in

    @property
    def shape(self) -> list[int]:
        """An image's rows and columns."""
        return list(self.about.get("shape", MNIST["shape"]))

    @property
    def classes(self) -> list[Any]:
        """The data's own number or name for each class."""
        return list(self.about.get("classes", MNIST["classes"]))

    @property
    def numbers(self) -> NDArray[np.int64]:
        """Each class's number in the trial rows: the data's own, or its place if the data has names."""
        return np.array([place if isinstance(each, str) else each for place, each in enumerate(self.classes)])


def preparation(settings: Settings, seeds: Seeds) -> Preparation:
    """Declare the preparation that reads the digits and splits them into their three sets."""
    signature = {"data": settings["data"], "most": settings["train_digits"], "validated": settings["recipe"] == "full"}
    seconds = SLOW if settings["data"] == DOWNLOAD else 0
    return Preparation(KIND, signature | {"seeds": list(seeds)}, ".npz", local=True, seconds=seconds)


def _fifths(labels: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Mark every fifth digit of each class."""
    chosen = np.zeros(len(labels), np.bool_)
    chosen[np.argsort(labels, kind="stable")[4::5]] = True
    return chosen


def _unseen(part: Part, seen: set[bytes]) -> Part:
    """Drop the digits whose images are in `seen`, and add the others to it.

    A file may hold a digit twice, and two sets or two blocks could then share it.
    """
    fresh = []
    for image in map(bytes, part.images):
        fresh.append(image not in seen)
        seen.add(image)
    return part.take(np.array(fresh, np.bool_))


def choose(source: sources.DataSet, most: int, validated: bool, seeds: Seeds) -> Digits:
    """Split a source into at most `most` training digits, any validation digits, and the scoring digits.

    The scoring digits depend only on the source and the seeds, so any two trainings are scored on the same ones.
    """

    def shuffled(part: Part, name: str) -> Part:
        return part.take(seeds.generator("ping-digits", [name]).permutation(len(part.labels)))

    train = shuffled(source.train, "train")
    if source.test:
        score = shuffled(source.test, "score")
    else:
        held = _fifths(train.labels)
        train, score = train.take(~held), shuffled(train.take(held), "score")
    seen: set[bytes] = set()
    score, train = (_unseen(part, seen) for part in (score, train))
    train = train.take(np.s_[: most + most // 4 * validated])
    held = _fifths(train.labels) & validated
    if (left := len(train.labels)) < FEWEST:
        raise BrainlessError(f"data: it has {left} different digits besides those for scoring; training needs {FEWEST}")
    about: dict[str, Any] = {
        "source": source.name,
        "sha256": source.checksums,
        "scored_from": "test" if source.test else "train",
    }
    about |= {
        name: own for name, own in {"shape": source.shape, "classes": source.classes}.items() if own != MNIST[name]
    }
    return Digits(train.take(~held), train.take(held), score, about)


def prepare(signature: dict[str, Any]) -> bytes:
    """Read and split the digits, and return them as the .npz that a record stores."""
    source = sources.read(signature["data"])
    digits = choose(source, signature["most"], signature["validated"], Seeds(*signature["seeds"]))
    arrays = {f"{part}_{name}": array for part in PARTS for name, array in getattr(digits, part)._asdict().items()}
    return npz_bytes({"about": json.dumps(digits.about), **arrays}, compressed=True)


@lru_cache(maxsize=4)
def load(data: bytes) -> Digits:
    with np.load(io.BytesIO(data)) as arrays:
        train, validation, score = (Part(*(arrays[f"{part}_{name}"] for name in Part._fields)) for part in PARTS)
        return Digits(train, validation, score, json.loads(str(arrays["about"])))


def stored(settings: Settings, seeds: Seeds, prepared: Mapping[str, bytes]) -> Digits | None:
    """Load the digits for these settings, or return None if they have not been prepared yet."""
    data = prepared.get(preparation(settings, seeds).file)
    return load(data) if data else None


def share(settings: Settings, available: int, blocks: int) -> int:
    """Return how many scoring digits each block gets, or raise an error if there are too few for these blocks.

    No two blocks have a digit in common, or they would not be independent.
    """
    each: int = settings["block_digits"] or max(1, min(TRIALS, available // DEALT_BLOCKS))
    if blocks * each > available:
        raise BrainlessError(
            f"data: its {available:,} scoring digits are enough for {available // each:,} blocks of {each:,}, not"
            f" {blocks:,}. Use fewer blocks, or a new run with a lower block_digits"
        )
    return each


def dealt(digits: Digits, settings: Settings, block: int, trial: int) -> int:
    """Return the index in `digits.score` of a trial's digit. Trials beyond the block's share repeat its digits."""
    each = share(settings, len(digits.score.labels), block + 1)
    return block * each + trial % each


def describe(settings: Settings, digits: Digits | None, blocks: int, trials: int) -> str:
    """Say which digits a plan uses, if that many blocks score on them. `digits` is None before a download."""
    if digits:
        source, uses = settings["data"], [f"{len(digits.train.labels):,} digits to train on"]
        uses += [f"{len(digits.validation.labels):,} to choose the epoch"] if len(digits.validation.labels) else []
        if digits.about.keys() & MNIST:
            uses[0] = f"{digits.shape[0]} × {digits.shape[1]} pixels, {len(digits.classes)} classes, {uses[0]}"
        available, tested = len(digits.score.labels), digits.about["scored_from"] == "test"
    else:
        source, uses = "MNIST, downloaded once", [f"up to {settings['train_digits']:,} digits to train on"]
        available, tested = sources.DOWNLOAD_TEST_DIGITS, True
    if blocks:
        scored = blocks * min(trials, share(settings, available, blocks))
        pool = f"its {available:,} test digits" if tested else f"{available:,} held out from training"
        uses.append(f"{scored:,} of {pool} to score on")
    return f"{source}: {', '.join(uses)}"
