"""The cache of kernels, calibrations, trainings and downloads. It only ever saves time.

A file that is missing, damaged or unreadable is made again, and one that cannot be written is not kept.
"""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from brainless_engine import environment
from brainless_engine.disk import replacing

# These files of systems/ describe or report work. None of their code is compiled or gives a preparation's numbers.
DESCRIPTIVE = (
    "analyses.py",
    "base.py",
    "cell_names.py",
    "interface.py",
    "progress_curves.py",
    "parameters.py",
    "preparations.py",
    "registry.py",
)
PLUGINS = "plugins"  # as an owner, it stands for any user's task or model


def home() -> Path:
    return Path(os.environ.get("BRAINLESS_CACHE") or user_cache_path("brainless-console"))


def owner(module: str, name: str) -> str:
    """The system that a module is part of, or `PLUGINS` if the thing to be cached has a plug-in's NAME@HASH."""
    return PLUGINS if "@" in name else module.removeprefix("brainless_engine.systems.").partition(".")[0]


def sources(owner: str) -> dict[str, bytes]:
    """The source files that decide what an owner computes: its own, and the machinery that all systems share.

    A plug-in may call the code of any system.
    """

    def decides(folder: str, *rest: str) -> bool:
        if folder != "systems":
            return folder == "kernels" or folder == owner == PLUGINS
        return rest[0] not in DESCRIPTIVE if len(rest) == 1 else owner in (rest[0], PLUGINS)

    return {name: text for name, text in environment.source().items() if decides(*name.split("/")[1:])}


@cache
def _key(owner: str) -> str:
    return environment.digest(repr(environment.versions() | {"engine_source": sources(owner)}).encode())


def place(owner: str, name: str) -> Path | None:
    """Where an owner's file is kept. Any change to the owner's source or to the libraries moves it.

    It has no place if the source has changed under this process, as an upgrade does to a notebook: the code that
    runs may then be of either version.
    """
    return home() / f"{owner}-{_key(owner)}" / name if environment.unchanged(sources(owner)) else None


def read(path: Path | None) -> bytes | None:
    """What was written to that place, or None unless every byte of it is still there."""
    if path and os.path.isfile(path):  # noqa: PTH113 - pathlib's would raise for a folder that cannot be entered
        with suppress(OSError), path.open("rb") as file:
            stamp, data = file.read(hashlib.sha256().digest_size), file.read()
            if stamp == _stamp(path, data):
                return data
    return None


def write(path: Path | None, data: bytes) -> None:
    """Keep data for `read`, behind a checksum."""
    if path:
        keep(path, _stamp(path, data) + data)


def keep(path: Path, content: bytes) -> None:
    """Store a file as it is, if the disk will take it."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)


def remove(path: Path | None) -> None:
    if path:
        with suppress(OSError):
            path.unlink()


def _stamp(path: Path, data: bytes) -> bytes:
    """A checksum that covers the file's place too, so that a sound file copied over another is not taken for it."""
    return hashlib.sha256("/".join(path.parts[-3:]).encode(errors="replace") + data).digest()
