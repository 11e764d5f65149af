"""What a cell's networks must predict: the Wilson-Cowan circuit, the user's recordings, or a plug-in's function."""

import io
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Cell
from brainless_engine.systems.npz import npz_bytes
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne import recordings, split, stimuli
from brainless_engine.systems.pdne.filters import filtered
from brainless_engine.systems.pdne.kinds import CIRCUITS, RECORDINGS, SETS, TASKS, UNRELATED, FunctionTask
from brainless_engine.systems.pdne.signals import Signals
from brainless_engine.systems.pdne.wilson_cowan import circuit
from brainless_engine.systems.preparations import Preparation

PROBES = "probes"  # a further set, which shows how the error depends on amplitude and on the number of pulses


class Targets:
    """The signals of one cell. Here they are Wilson-Cowan's, and each subclass takes them from elsewhere."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def names(self, name: str) -> list[str]:
        """Name each stimulus of a set."""
        return stimuli.listed(self.settings[name])

    def true(self, name: str) -> Signals:
        """Return one of the `SETS`, or the `PROBES`, with the true targets."""
        return self._responses(_amplitudes(name, self.settings))

    def of_arm(self, name: str, arm: str) -> Signals:
        """Return a set with the targets that a network of this arm must predict."""
        return self._for_arm(self.true(name), arm)

    def find(self, text: str, arm: str) -> tuple[Signals, str]:
        """Return the one stimulus that a user has typed, and the set that has it, or "" if none does."""
        amplitude = stimuli.stimulus(text, self.settings)
        for name in SETS:
            if (places := np.flatnonzero((_amplitudes(name, self.settings) == amplitude).all(axis=1))).size:
                return self.of_arm(name, arm).picked([places[0]]), name
        return self._for_arm(self._responses(amplitude[None]), arm), ""

    def _responses(self, amplitudes: Floats) -> Signals:
        return Signals(amplitudes[:, None], circuit(amplitudes, self.settings))

    def _for_arm(self, true: Signals, arm: str) -> Signals:
        """Replace the targets with the unrelated control's, if that is the arm."""
        settings = self.settings
        if arm != UNRELATED:
            return true
        if settings.get("unrelated_signals") != CIRCUITS:
            return true._replace(targets=np.where(np.isnan(true.targets), np.nan, filtered(true.stimuli, settings)))
        apart = [circuit(true.stimuli[:, 0], settings, settings[name])[:, 0] for name in ("fast_factor", "slow_factor")]
        return true._replace(targets=np.stack(apart, axis=1))


class Function(Targets):
    """The targets of a plug-in's function. The record keeps them, so only a composed stimulus needs the plug-in."""

    def __init__(self, settings: Settings, task: FunctionTask, stored: bytes) -> None:
        super().__init__(settings)
        self._task, self._stored = task, stored

    def true(self, name: str) -> Signals:
        with np.load(io.BytesIO(self._stored)) as arrays:
            return Signals(_amplitudes(name, self.settings)[:, None], arrays[name])

    def _responses(self, amplitudes: Floats) -> Signals:
        return Signals(amplitudes[:, None], self._task.responses(amplitudes, self.settings))


class Recorded(Targets):
    """The targets of the user's recordings."""

    def __init__(self, settings: Settings, found: recordings.Recordings) -> None:
        super().__init__(settings)
        self._found = found

    @cached_property
    def _sets(self) -> dict[str, Signals]:
        return split.divided(self._found, self.settings)

    def names(self, name: str) -> list[str]:
        return [self._found.names[place] for place in split.members(self._found, self.settings)[name]]

    def true(self, name: str) -> Signals:
        return self._sets["zero_shot" if name == PROBES else name]

    def find(self, text: str, arm: str) -> tuple[Signals, str]:
        for name in SETS:
            if text in (names := self.names(name)):
                return self.of_arm(name, arm).picked([names.index(text)]), name
        raise BrainlessError(f"no recording is called '{text[:64]}', and only a recording has true signals to compare")


def preparations(cell: Cell) -> Sequence[Preparation]:
    """Declare what must be read or computed before a cell's trials."""
    task = TASKS[cell.task_kind]
    if task is RECORDINGS:
        return [recordings.preparation(cell.settings)]
    if isinstance(task, FunctionTask):
        names = (*task.reads, *SETS, "channels", "ticks", "warmup", "pulse_ticks")
        settings = {name: cell.settings[name] for name in names}
        return [Preparation("target", {"task": task.name, "settings": settings}, ".npz")]
    return []


def prepare(preparation: Preparation) -> bytes:
    """Read a file of recordings, or call a plug-in's function on every stimulus, and return the .npz to store."""
    if preparation.kind == recordings.KIND:
        return recordings.read(**preparation.signature)
    task, settings = TASKS[preparation.signature["task"]], preparation.signature["settings"]
    assert isinstance(task, FunctionTask)
    arrays: dict[str, Any] = {name: task.responses(_amplitudes(name, settings), settings) for name in (*SETS, PROBES)}
    return npz_bytes(arrays)


def targets_of(cell: Cell, prepared: Mapping[str, bytes]) -> Targets:
    """Return a cell's targets, given its preparations by file name."""
    task = TASKS[cell.task_kind]
    if isinstance(task, FunctionTask):
        return Function(cell.settings, task, prepared[preparations(cell)[0].file])
    if found := recordings_of(cell, prepared):
        return Recorded(cell.settings, found)
    return Targets(cell.settings)


def recordings_of(cell: Cell, prepared: Mapping[str, bytes]) -> recordings.Recordings | None:
    """Return the recordings of a cell, or None if its targets are computed."""
    if cell.task_kind != RECORDINGS.name:
        return None
    return recordings.load(prepared[recordings.preparation(cell.settings).file])


def _amplitudes(name: str, settings: Settings) -> Floats:
    """Return the pulses of one of the `SETS`, or of the `PROBES`, as [stimulus, tick]."""
    return stimuli.probes(settings) if name == PROBES else stimuli.stimuli(settings[name], settings)
