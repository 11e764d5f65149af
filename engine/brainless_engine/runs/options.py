"""The options that say where a run's trials are computed. None of them changes a result."""

import os
import re
import socket
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import quote, unquote_to_bytes

from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, ValidationError, model_validator

from brainless_engine.environment import usable_cores
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.optional import missing_extra
from brainless_engine.plugins.source import Source

# These go into a job script, so nothing that a shell or sbatch would read as more than one word gets through.
_NAME = (r"\w[\w.,:@+-]{0,99}", "a name of letters, digits and . , : @ + - _")
_FORMS = {
    "scheduler": (
        r"((tcp|tls)://)?(\w[\w.-]*|\[[0-9a-fA-F:]+\]):([1-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5])",
        "an address such as tcp://HOST:8786 or tls://HOST:8786",
    ),
    "memory": (r"(?i:(0\.\d*[1-9]\d*|[1-9]\d*(\.\d+)?) ?[MGT]i?B?)", "a size such as 8GB"),
    "walltime": (r"(\d+-)?\d+(:[0-5]\d){0,2}", "a time such as 04:00:00 or 1-12:00:00"),
    "partition": _NAME,
    "account": _NAME,
    "interface": _NAME,
}


class _Checked(BaseModel, frozen=True, str_strip_whitespace=True):
    """A base for options that accepts text from a form as well as values, and raises BrainlessError for bad ones.

    An empty field means its default.
    """

    @model_validator(mode="wrap")
    @classmethod
    def _check(cls, given: Any, handler: Callable[[Any], Self]) -> Self:
        if isinstance(given, dict):
            if unknown := [name for name in given if name not in cls.model_fields]:
                raise BrainlessError(f"unknown setting '{unknown[0]}'. {hint(unknown[0], cls.model_fields)}")
            given = {name: value for name, value in given.items() if value is not None and str(value).strip()}
        try:
            made = handler(given)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}" for fault in error.errors())
            raise BrainlessError("; ".join(faults)) from None
        for name, value in made:
            if isinstance(value, str) and not re.fullmatch(_FORMS[name][0], value, re.ASCII):
                raise BrainlessError(f"{name}: must be {_FORMS[name][1]}, not {value[:60]!r}")
        return made


class Slurm(_Checked, frozen=True):
    """The settings of the SLURM jobs that bring a run its workers."""

    jobs: int = Field(default=1, ge=1, le=1000, description="Jobs to keep in SLURM's queue")
    cores: int = Field(default=8, ge=1, le=1024, description="Cores for each job")
    memory: str = Field(default="8GB", description="Memory for each job")
    walltime: str = Field(default="01:00:00", description="Each job's time limit; a job that ends is replaced")
    partition: str | None = Field(default=None, description="SLURM's partition")
    account: str | None = Field(default=None, description="The account to charge")
    interface: str | None = Field(
        default=None, description="The network interface that compute nodes reach, such as ib0"
    )

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        """Refuse an `interface` that is missing, or is not one of this machine's."""
        # Listening beyond loopback is the user's decision, so there is no default.
        if self.interface not in (known := [name for _, name in socket.if_nameindex()]):
            raise BrainlessError(
                f"interface: name the one on which SLURM's nodes reach this machine. It has: {', '.join(known)}"
            )
        return self


class Options(_Checked, frozen=True):
    """The place where trials run: threads on this machine, unless a Dask scheduler or SLURM is given.

    TLS is set in Dask's own configuration.
    """

    workers: int | None = Field(default=None, ge=1, le=1024, description="Threads; by default all the cores allowed")
    scheduler: str | None = Field(default=None, description="The address of a running Dask scheduler")
    slurm: Slurm | None = None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        """Refuse more than one of workers, scheduler and slurm, or a cluster whose packages are not installed."""
        if len(given := [name for name, value in self if value]) > 1:
            raise BrainlessError(f"give only one of {' and '.join(given)}: each says where the trials run")
        needed = ["distributed", *(["dask_jobqueue", "cryptography"] if self.slurm else [])]
        if self.clustered and not all(map(find_spec, needed)):
            raise missing_extra("cluster", "clusters need Dask")
        return self

    @property
    def clustered(self) -> bool:
        return bool(self.scheduler or self.slurm)

    @property
    def threads(self) -> int:
        return self.workers or usable_cores()


def _unquoted(path: Path | str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(path))) if isinstance(path, str) else path


# A file's name can hold any bytes, and JSON only UTF-8, so a path is sent as in a URL.
AnyPath = Annotated[
    Path, PlainValidator(_unquoted), PlainSerializer(lambda path: quote(os.fsencode(path)), when_used="json")
]


class Order(BaseModel, frozen=True):
    """The instructions that a launcher sends to the supervisor that it starts."""

    record: AnyPath
    options: Options
    ticket: AnyPath | None  # its place in this host's queue
    turn: int | None = None  # the launcher's turn at writing the record, which the supervisor goes on with
    plugins: list[Source] = []  # the source that the launcher ran, which is never read again from disk
