"""PDNE in plain NumPy, to hold the engine against, and the reference data."""

import numpy as np

from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.registry import defaults

DEFAULTS = defaults("pdne", "wilson_cowan")


def stored(shared, name):
    """A reference network, and its selection errors."""
    with np.load(shared / "data" / "pdne" / "networks.npz") as data:
        parts = (np.ascontiguousarray(data[f"{name}_{part}"]) for part in ("A", "gain", "input", "readout"))
        return Network(*parts), data[f"{name}_nmse"]


def fit(network, train, scored, settings, cap=np.inf):
    """The errors, readout weights and predictions; by least squares on the padded design, not the normal equations."""
    weights = network.weights * settings["radius"] / abs(np.linalg.eigvals(network.weights)).max()
    leak, warmup = settings["leak"], settings["warmup"]

    def states(stimuli):
        past = [np.zeros((len(stimuli), network.nodes))]
        for now in stimuli.T[:-1]:
            drive = past[-1] @ weights.T + settings["input_weight"] * np.outer(now, network.driven)
            past.append((1 - leak) * past[-1] + leak * np.tanh(network.gain * drive))
        return np.stack(past, axis=1)[:, warmup:]

    trained, readout = states(train.stimuli).reshape(-1, network.nodes), np.zeros((2, network.nodes))
    for channel, members in enumerate(network.readout):
        design = np.vstack([trained[:, members], settings["ridge"] ** 0.5 * np.eye(members.sum())])
        wanted = np.append(train.targets[:, channel, warmup:], np.zeros(members.sum()))
        readout[channel, members] = np.linalg.lstsq(design, wanted)[0]
    predicted, truth = np.einsum("stn,cn->sct", states(scored.stimuli), readout), scored.targets[:, :, warmup:]
    floor = settings["variance_floor"] * train.targets[:, :, warmup:].var(axis=2).mean(axis=0)
    errors = ((predicted - truth) ** 2).mean(axis=2) / np.maximum(truth.var(axis=2), floor)
    return errors.clip(max=cap).mean(axis=0), readout, predicted
