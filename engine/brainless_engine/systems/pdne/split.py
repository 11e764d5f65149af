"""Divides recordings among the three sets, and checks that networks can be fitted and scored on them."""

import hashlib
from collections.abc import Iterator

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne.evaluation import FLAT, means, variances
from brainless_engine.systems.pdne.kinds import SETS, SPLIT
from brainless_engine.systems.pdne.recordings import Recordings
from brainless_engine.systems.pdne.signals import Signals


def members(found: Recordings, settings: Settings) -> dict[str, list[int]]:
    """Return the places of each set's recordings. Unless the file gives the sets, they are dealt at random.

    A recording is never divided, since neighbouring ticks are too alike to test a prediction. The deal depends on the
    recordings' names and on `split_seed` alone, so every block, and a confirmation, has the same one.
    """
    sets, count = found.sets, len(found.names)
    if not sets:
        order = sorted(
            found.names, key=lambda name: hashlib.sha256(f"{settings['split_seed']} {name}".encode()).digest()
        )
        select, zero_shot = (max(1, round(settings[f"{name}_share"] * count)) for name in SETS[1:])
        dealt = dict(zip(order, ["zero_shot"] * zero_shot + ["select"] * select + ["train"] * count, strict=False))
        sets = [dealt[name] for name in found.names]
    return {name: [place for place, own in enumerate(sets) if own == name] for name in SETS}


def divided(found: Recordings, settings: Settings) -> dict[str, Signals]:
    """Return the signals of each set, less their baselines if the plan asks for that."""
    places, signals = members(found, settings), found.signals
    if settings["subtract_baseline"]:
        stimuli, targets = (each - _baseline(each[places["train"]], settings)[:, None] for each in signals)
        signals = Signals(np.where(np.isnan(targets[:, :1]), 0, stimuli), targets)
    return {name: signals.picked(own) for name, own in places.items()}


def _baseline(values: Floats, settings: Settings) -> Floats:
    """Average each input or channel over the warm-up of these recordings."""
    return means(means(values[..., : settings["warmup"]]).T)


def check(found: Recordings, settings: Settings) -> None:
    """Raise an error that names the first reason why these recordings cannot serve a cell."""
    if fault := next(_faults(found, settings), None):
        raise BrainlessError(f"data: {settings['data']} cannot be used: {fault}")


def _faults(found: Recordings, settings: Settings) -> Iterator[str]:
    """Yield each reason why these recordings cannot be split into sets and trained on with these settings."""
    warmup, lengths = settings["warmup"], found.signals.lengths
    for each in SPLIT if found.sets else ():
        if settings[each.name] != each.default:
            yield f"it gives each recording's set, so {each.name} would have no effect"
    for name, own in members(found, settings).items():
        if not own:
            yield f"none of its {len(found.names):,} recordings is in the set {name}; each set needs at least one"
    if lengths.min() < warmup + 2:
        name = found.names[lengths.argmin()][:40]
        yield f"recording {name!r} has {lengths.min()} ticks, and needs two more than the warmup of {warmup}"
    train = divided(found, settings)["train"]
    if not train.stimuli.any():
        yield "its inputs are 0 throughout the training recordings, so nothing would drive a network"
    for name, variance in zip(settings["channels"], means(variances(train.targets[..., warmup:]).T), strict=True):
        if variance <= FLAT:
            yield f"its channel {name} varies by less than {FLAT**0.5:g} in training; leave it out, or rescale it"


def describe(found: Recordings, settings: Settings) -> str:
    """Say how the recordings are used, and name any setting that their scale calls for."""
    train, lengths = divided(found, settings)["train"], found.signals.lengths
    counts = ", ".join(f"{len(own):,} {name}" for name, own in members(found, settings).items())
    words = [
        f"{found.origin[0]}: {len(found.names):,} recordings of up to {lengths.max():,} ticks"
        f" ({counts}), split {'as the file says' if found.sets else 'at random'}."
    ]
    peak = abs(train.stimuli).max()
    if not 0.25 <= peak * settings["input_weight"] <= 25:  # the published networks get 2.6
        words.append(f"Inputs reach {peak:.3g}, so tanh would suit an input_weight near {2.5 / peak:.2g}.")
    if settings["warmup"] and not settings["subtract_baseline"]:
        offsets = abs(_baseline(train.targets, settings)) > means(variances(train.targets).T) ** 0.5 / 2
        if names := [name for name, offset in zip(settings["channels"], offsets, strict=True) if offset]:
            words.append(f"A network rests at 0, unlike {', '.join(names)}: see subtract_baseline.")
    return " ".join(words)
