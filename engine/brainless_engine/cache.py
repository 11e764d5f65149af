"""The cache of kernels, calibrations, trainings and downloads. It saves time, and never changes a result.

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
    """Name the part of the cache that a module's files go in, which is called their owner.

    That is the module's system, or `PLUGINS` if `name` is a plug-in's NAME@HASH.
    """
    return PLUGINS if "@" in name else module.removeprefix("brainless_engine.systems.").partition(".")[0]


def sources(owner: str) -> dict[str, bytes]:
    """Return the source files that decide what an owner computes: its own, and those that all systems share.

    A plug-in may call the code of any system.
    """

    def decides(folder: str, *rest: str) -> bool:
        if folder != "systems":
            return folder == "kernels" or folder == owner == PLUGINS
        return rest[0] not in DESCRIPTIVE if len(rest) == 1 else owner in (rest[0], PLUGINS)

    return {name: text for name, text in environment.source().items() if decides(*name.split("/")[1:])}


@cache
def _key(owner: str) -> str:
    """Return a digest of the libraries' versions and of the source that an owner's results depend on."""
    return environment.digest(repr(environment.versions() | {"engine_source": sources(owner)}).encode())


def place(owner: str, name: str) -> Path | None:
    """Return the path of an owner's cached file. Any change to the owner's source or to the libraries changes it.

    The result is None if the source has changed while this process runs, as in a notebook after an upgrade. The code
    that runs may then be of either version.
    """
    return home() / f"{owner}-{_key(owner)}" / name if environment.unchanged(sources(owner)) else None


def read(path: Path | None) -> bytes | None:
    """Return what `write` stored at this path, or None if it is missing or fails its checksum."""
    if path and os.path.isfile(path):  # noqa: PTH113 - pathlib's would raise for a folder that cannot be entered
        with suppress(OSError), path.open("rb") as file:
            stamp, data = file.read(hashlib.sha256().digest_size), file.read()
            if stamp == _stamp(path, data):
                return data
    return None


def write(path: Path | None, data: bytes) -> None:
    """Store data for `read`, with a checksum in front of it."""
    if path:
        keep(path, _stamp(path, data) + data)


def keep(path: Path, content: bytes) -> None:
    """Store a file with no checksum in front. A failure to write it is ignored."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)


def remove(path: Path | None) -> None:
    if path:
        with suppress(OSError):
            path.unlink()


def _stamp(path: Path, data: bytes) -> bytes:
    """Return a checksum of the data and its path, so that one cached file copied over another is not taken for it."""
    return hashlib.sha256("/".join(path.parts[-3:]).encode(errors="replace") + data).digest()
