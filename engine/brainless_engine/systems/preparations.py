"""Work that precedes trials and is shared by them, such as a calibration or a training."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from brainless_engine.environment import digest
from brainless_engine.systems.base import Cell
from brainless_engine.systems.seeds import Seeds

SLOW = 10.0  # seconds; a longer preparation gets threads of its own, and `verify` remakes it only on request


@dataclass(frozen=True)
class Preparation:
    """The declaration of one piece of shared work.

    Its signature and the content of the preparations that it `needs` determine its result to the byte. Preparations are
    declared whenever a record is opened, so declaring one must not read a file.
    """

    kind: str
    signature: dict[str, Any]
    suffix: str = ".json"
    needs: tuple["Preparation", ...] = ()
    local: bool = False  # it reads the user's files, so it is made on the launching host and never cached
    block: int | None = None  # the one block that uses it, if not all do
    seconds: float = 0.0  # roughly, on one core

    @cached_property
    def id(self) -> str:
        return digest("".join([json.dumps(self.signature, sort_keys=True), *(each.id for each in self.needs)]).encode())

    @property
    def file(self) -> str:
        """The path of its result within a record."""
        return f"{self.kind}s/{self.id}{self.suffix}"

    def cached_as(self, inputs: Mapping[str, bytes]) -> str:
        """Return its path in the cache, which depends on the content of its inputs and not on their source."""
        contents = (digest(inputs[each.file]) for each in self.needs)
        key = digest("".join([json.dumps(self.signature, sort_keys=True), *contents]).encode())
        return f"{self.kind}s/{key}{self.suffix}"


class EarlierRun(NamedTuple):
    """What a local preparation may take from the record of another run."""

    id: str
    cells: Sequence[Cell]
    seeds: Seeds
    blocks: int
    read: Callable[[str], bytes | None]  # gives one of its preparations by file name, or None if it is not made yet


def _no_runs(setting: str, given: str) -> EarlierRun:
    raise NotImplementedError("only a preparation that is made before the launch can open another run")


class Job(NamedTuple):
    """The inputs and resources that are given to the code that makes a preparation."""

    inputs: Mapping[str, bytes]  # the results of the preparations that it needs, by file name
    threads: int  # those of its process, which all the preparations there share. It must not affect the result
    checkpoint: Path | None = None  # where it may keep its state with `cache.write`, to go on after an interruption
    open_run: Callable[[str, str], EarlierRun] = _no_runs  # is given a setting's name, and the path or id that it holds
