"""Work that precedes trials and is shared by them, such as a calibration or a training."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from brainless_engine.environment import digest

SLOW = 10.0  # seconds, from which a preparation is worth threads of its own and is not made again lightly


@dataclass(frozen=True)
class Preparation:
    """Its signature, and the content of what it `needs`, determine its result to the byte.

    It is declared whenever a record is opened, so declaring one reads no file.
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
        """Its place in a record."""
        return f"{self.kind}s/{self.id}{self.suffix}"

    def cached_as(self, inputs: Mapping[str, bytes]) -> str:
        """Its place in the cache, which goes by the content of its inputs, wherever they came from."""
        contents = (digest(inputs[each.file]) for each in self.needs)
        key = digest("".join([json.dumps(self.signature, sort_keys=True), *contents]).encode())
        return f"{self.kind}s/{key}{self.suffix}"


class Job(NamedTuple):
    """What a preparation is made with."""

    inputs: Mapping[str, bytes]  # the results of those that it needs, by file name
    threads: int  # that it may keep busy, without any effect on its result
    checkpoint: Path | None = None  # where it may keep its state with `cache.write`, to go on after an interruption
