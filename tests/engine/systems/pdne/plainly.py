"""PDNE in plain NumPy, to hold the engine against, and the reference data."""

import numpy as np

from brainless_engine.systems.pdne.channels import flows
from brainless_engine.systems.pdne.evaluation import Evaluator
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.targets import Targets
from brainless_engine.systems.registry import defaults

DEFAULTS = defaults("pdne", "wilson_cowan")
FLOWS = flows(DEFAULTS)


def signals(text, settings):
    """The engine's signals for any stimuli."""
    return Targets(settings | {"train": text}).of_arm("train", settings["arm"])


def predict(network, text, settings):
    """The engine's fit for any stimuli."""
    return Evaluator(signals(settings["train"], settings), signals(text, settings), settings).fit(network)


def stored(shared, name):
    """A reference network, and its selection errors."""
    with np.load(shared / "data" / "pdne" / "networks.npz") as data:
        parts = (np.ascontiguousarray(data[f"{name}_{part}"]) for part in ("A", "gain", "input", "readout"))
        weights, gain, driven, readout = parts
        return Network(weights, gain, driven[None], readout), data[f"{name}_nmse"]


def states(network, stimuli, settings):
    """As [stimulus, tick, node], from the end of the warm-up."""
    weights = network.weights * settings["radius"] / abs(np.linalg.eigvals(network.weights)).max()
    past, leak = [np.zeros((len(stimuli), network.nodes))], settings["leak"]
    for now in stimuli.T[:-1]:
        drive = past[-1] @ weights.T + settings["input_weight"] * now.T @ network.driven
        past.append((1 - leak) * past[-1] + leak * np.tanh(network.gain * drive))
    return np.stack(past, axis=1)[:, settings["warmup"] :]


def errors_of(predicted, train, scored, settings):
    """As [stimulus, channel]."""
    trained, truth = (each.targets[:, :, settings["warmup"] :] for each in (train, scored))
    floor = settings["variance_floor"] * np.nanvar(trained, axis=2).mean(axis=0)
    return np.nanmean((predicted - truth) ** 2, axis=2) / np.maximum(np.nanvar(truth, axis=2), floor)


def fit(network, train, scored, settings, cap=np.inf):
    """The errors, readout weights and predictions; by least squares on the padded design, not the normal equations."""
    wanted = train.targets[:, :, settings["warmup"] :]
    known = ~np.isnan(wanted[:, 0])
    trained, readout = states(network, train.stimuli, settings)[known], np.zeros(network.readout.shape)
    for channel, members in enumerate(network.readout):
        design = np.vstack([trained[:, members], settings["ridge"] ** 0.5 * np.eye(members.sum())])
        readout[channel, members] = np.linalg.lstsq(design, np.append(wanted[:, channel][known], [0] * members.sum()))[
            0
        ]
    predicted = np.einsum("stn,cn->sct", states(network, scored.stimuli, settings), readout)
    predicted[np.isnan(scored.targets[:, :, settings["warmup"] :])] = np.nan
    return errors_of(predicted, train, scored, settings).clip(max=cap).mean(axis=0), readout, predicted
