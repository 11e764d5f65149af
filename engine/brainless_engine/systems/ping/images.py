"""Checks the images and labels of a data set, and finds its classes. A fault is raised as a ValueError."""

import math
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.systems.ping.network import CLASSES
from brainless_engine.systems.user_files import UserFile

SIDE = 28
PIXELS = SIDE * SIDE
MOST_PIXELS, MOST_CLASSES, LONGEST_NAME = 128 * 128, 256, 40
Arrays = dict[str, NDArray[Any]]  # train_images and train_labels, and perhaps test_images and test_labels
_HEADINGS = {"class": "label", "labels": "label", "target": "label", "split": "part"}
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "-", "?")


class Part(NamedTuple):
    """A set of digits with their labels."""

    images: NDArray[np.uint8]  # [digit, pixel]
    labels: NDArray[np.uint8]  # places among the classes
    indices: NDArray[np.int64]  # each one's place in its part of the source

    def take(self, chosen: Any) -> "Part":
        return Part(self.images[chosen], self.labels[chosen], self.indices[chosen])


def from_table(file: UserFile) -> Arrays:
    """Read a CSV file with a row for each image: its label, perhaps its part, and a numbered column for each pixel."""
    table = file.table(["label"], _HEADINGS)
    pixels = [name for name in table.columns if name not in ("label", "part")]
    for name in pixels:
        if not re.search(r"\d", name) or name.startswith("unnamed"):
            raise ValueError(f"its column {name[:40]!r} is not label, part or a numbered pixel, such as p12. Remove it")
    if not 0 < len(pixels) <= MOST_PIXELS:
        raise ValueError(f"it has {len(pixels):,} columns of pixels, and may have 1 to {MOST_PIXELS:,}")
    pixels.sort(key=lambda name: ([int(number) for number in re.findall(r"\d+", name)], name))
    images, labels = np.column_stack([table.numbers(name) for name in pixels]), np.array(table.texts("label"), object)
    if (not_grey := np.argwhere(~_grey(images))).size:
        row, column = not_grey[0]
        raise ValueError(
            f"line {table.lines[row]}: {pixels[column]} is {images[row, column]:g}, not a whole number from 0 to 255"
        )
    parts = [part.lower() for part in table.texts("part")] if "part" in table.columns else ["train"] * len(labels)
    for line, label, part in zip(table.lines, labels, parts, strict=True):
        if part not in ("train", "test"):
            raise ValueError(f"line {line}: part is {part[:40]!r}, not train or test")
        if len(label) > LONGEST_NAME:
            raise ValueError(f"line {line}: its label has more than {LONGEST_NAME} characters")
    if "train" not in parts:
        raise ValueError("no row has the part train")
    arrays: Arrays = {}
    for part in set(parts):
        rows = np.array(parts) == part
        arrays |= {f"{part}_images": images[rows], f"{part}_labels": labels[rows].astype(str)}
    return arrays


def checked(arrays: Arrays) -> tuple[Part, Part | None, list[int], list[Any]]:
    """Check the arrays of a data set, and return its training and test parts, an image's shape, and its classes."""
    names = ["train", "test"] if "test_images" in arrays else ["train"]
    images = [_images(arrays[f"{name}_images"], name) for name in names]
    pixels = [math.prod(each.shape[1:]) for each in images]
    if pixels[0] != pixels[-1] or len({each.shape[1:] for each in images if each.ndim == 3}) > 1:
        raise ValueError(f"the train images have the shape {images[0].shape}, and the test images {images[-1].shape}")
    labels = [_labels(arrays[f"{name}_labels"], name, len(own)) for name, own in zip(names, images, strict=True)]
    if len({type(label) for own in labels for label in own}) > 1:
        if words := {label for own in labels for label in own if isinstance(label, str) and len(label) > 1}:
            raise ValueError(f"the label {min(words)!r} stands among numbers. Labels must be all numbers, or all names")
        labels = [[str(label) for label in own] for own in labels]  # digits among letters
    classes = _classes(labels[0], labels[-1], pixels[0])
    places = {label: place for place, label in enumerate(classes)}
    train, *test = (
        Part(own.reshape(len(own), -1), np.array([places[each] for each in given], np.uint8), np.arange(len(own)))
        for own, given in zip(images, labels, strict=True)
    )
    side = math.isqrt(pixels[0])
    shape = images[0].shape[1:] if images[0].ndim == 3 else (side, side) if side**2 == pixels[0] else (1, pixels[0])
    return train, test[0] if test else None, list(shape), classes


def _grey(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Mark the numbers that are grey levels."""
    return np.asarray((values >= 0) & (values <= 255) & (values == values.round()))


def _images(images: NDArray[Any], part: str) -> NDArray[np.uint8]:
    """Check the images of a part, and return them as [digit, pixel] or [digit, row, column]."""
    images = images[..., 0] if images.shape[3:] == (1,) else images
    if images.ndim not in (2, 3) or not images.size:
        raise ValueError(
            f"the {part} images have the shape {images.shape}, not (images, rows, columns) or (images, pixels)"
        )
    if images[0].size > MOST_PIXELS:
        raise ValueError(f"the {part} images have {images[0].size:,} pixels, and the limit is {MOST_PIXELS:,}")
    if images.dtype.kind not in "iuf" or not (images.dtype == np.uint8 or _grey(images).all()):
        raise ValueError(f"the {part} images must be whole numbers from 0 to 255")
    if images.max() <= 1:
        raise ValueError(f"the {part} images are black: their grey levels must run from 0 to 255")
    return images.astype(np.uint8)


def _labels(labels: NDArray[Any], part: str, count: int) -> list[Any]:
    """Check the labels of a part, and return them as whole numbers, or else as names."""
    if labels.shape not in ((count,), (count, 1)):
        raise ValueError(f"the {part} labels have the shape {labels.shape}, for {count:,} images")
    if labels.dtype.kind not in "iufbUS":
        raise ValueError(f"the {part} labels must be whole numbers or names")
    different, places = np.unique(labels.ravel(), return_inverse=True)
    read = [_label(text.strip(), part) for text in different.astype(str).tolist()]
    return [read[place] for place in places.tolist()]


def _label(text: str, part: str) -> int | str:
    """Read one label. A name is put in lower case, unless it is a single letter, whose case may be its class."""
    text = text.lower() if len(text) > 1 else text
    numeric = re.fullmatch(r"[+-]?(inf|(\d+\.?\d*|\.\d+)(e[+-]?\d+)?)", text)
    if numeric and abs(number := float(text)) < 1e15 and number.is_integer():
        return int(number)
    if numeric or text in _MISSING or re.fullmatch(r"[\d.,]+", text):
        raise ValueError(f"a {part} label is {text[:LONGEST_NAME]!r}, which is neither a whole number nor a name")
    if len(text) > LONGEST_NAME or not text.isprintable():
        raise ValueError(f"the {part} label {text[:LONGEST_NAME]!r} is not one line of up to {LONGEST_NAME} characters")
    return text


def _classes(train: list[Any], test: list[Any], pixels: int) -> list[Any]:
    """List the classes in order. Images of MNIST's size with digits for labels have all its ten classes."""
    if pixels == PIXELS and {*train, *test} <= set(range(CLASSES)):
        return list(range(CLASSES))
    if not 2 <= len(classes := sorted(set(train))) <= MOST_CLASSES:
        raise ValueError(f"it must have 2 to {MOST_CLASSES} classes, and its train labels name {len(classes):,}")
    if strangers := set(test).difference(classes):
        raise ValueError(f"the test label {min(strangers)!r} is not among the train labels")
    return classes
