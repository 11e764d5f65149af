"""Small networks and made-up digits."""

import gzip

import numpy as np

from brainless_engine.systems.ping import network
from brainless_engine.systems.registry import defaults

SMALL = {"e_cells": 70, "i_cells": 13, "duration": 25, "input_weight": 6.0, "readout_weight": 5.0}


def built(seed=0, classes=10, **changes):
    settings = {**defaults("ping", "mnist"), **SMALL, **changes}
    rng = np.random.default_rng(seed)
    return network.assemble(
        network.draw_weights(rng, 784, settings, classes), network.draw_loop(rng, settings), settings
    ), settings


def matrices(net):
    """W_in, W_out, W_EI and W_IE in float64."""
    e, i = (net.e.rows, net.e.cells), (net.i.rows, net.i.cells)
    packed = (
        (net.w_in, e, 1),
        (net.w_out, (network.output_rows(net.classes), net.classes), 1),
        (net.w_ei, i, net.ei),
        (net.w_ie, e, net.ie),
    )
    return [network.unpack(matrix, *shape).astype(float) * gain for matrix, shape, gain in packed]


def dense(trials, inputs=784):
    """Input spikes as [step, trial, input]."""
    steps = len(trials[0].starts) - 1
    spikes = np.zeros((steps, len(trials), inputs))
    for place, each in enumerate(trials):
        np.add.at(spikes, (np.arange(steps).repeat(np.diff(each.starts)), place, each.sources), 1)
    return spikes


def stripes(count, seed=0):
    """Images whose class is the place of a noisy stripe, and their labels."""
    labels = np.arange(count, dtype=np.uint8) % 10
    lit = (np.arange(28)[None, :, None] - 4) // 2 == labels[:, None, None]
    return (lit * np.random.default_rng(seed).integers(150, 256, (count, 28, 28))).astype(np.uint8), labels


def arrays(train=100, test=60):
    names = "train_images", "train_labels", "test_images", "test_labels"
    return dict(zip(names, (*stripes(train), *stripes(test, 1)), strict=True))


def bars(count, seed=0):
    """Images of 3 × 5 pixels with one bright row, and the row's name."""
    rows, rng = np.arange(count) % 3, np.random.default_rng(seed)
    images = np.where(np.arange(3)[:, None] == rows[:, None, None], rng.integers(150, 256, (count, 3, 5)), 0)
    return images, np.array(["top", "middle", "bottom"])[rows]


def write_idx(folder, given, zipped=True):
    folder.mkdir(exist_ok=True)
    for key, array in given.items():
        name = f"{key.replace('test', 't10k').replace('_', '-')}-idx{3 if 'images' in key else 1}-ubyte"
        data = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()
        (folder / (name + ".gz" * zipped)).write_bytes(gzip.compress(data) if zipped else data)
    return folder
