"""Facts about this installation and machine: its source, versions, cores and cache."""

import hashlib
import os
import platform
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent
_LOADED = time.time()
_CACHED_FROM = ("systems/", "plugins/")  # the folders whose source decides what is in the cache


def digest(data: bytes) -> str:
    """A short name for some content."""
    return hashlib.sha256(data).hexdigest()[:16]


@cache
def source() -> dict[str, bytes]:
    """The engine's source files, by their path from the folder that holds the package."""
    return {path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py"))}


def source_hash(folder: str = "") -> str:
    """A digest of the engine's source, or of one of its folders."""
    files = [(name, text) for name, text in source().items() if name.startswith(f"{_PACKAGE.name}/{folder}")]
    return digest(repr(files).encode())


@cache
def versions() -> dict[str, str]:
    """Everything besides the plan that could move a last digit."""
    packages = ("brainless-console", "numpy", "numba", "llvmlite", "scipy", "pandas", "pyarrow")
    return {
        **{name: version(name) for name in packages},
        "engine_source": source_hash(),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()} {' '.join(platform.libc_ver())}".strip(),
    }


def compared(recorded: list[dict[str, str]]) -> list[str]:
    """Lines that set a record's environments beside this one, for when a recomputed number differs."""
    places = [*(("Recorded", each) for each in recorded), ("Replayed", versions())]
    return [f"{word} with: {', '.join(map(' '.join, each.items()))}" for word, each in places]


def cache_home() -> Path:
    return Path(os.environ.get("BRAINLESS_CACHE") or user_cache_path("brainless-console"))


@cache
def cache_folder() -> Path:
    """Where kernels and calibrations are kept. Any change to the systems or their libraries moves it."""
    key = repr(versions() | {"engine_source": "".join(map(source_hash, _CACHED_FROM))})
    return cache_home() / digest(key.encode())


def cacheable(folder: Path) -> bool:
    """Whether this process may keep things in that folder of the cache, which is made if it can be.

    Not if the source has changed under it, as an upgrade does to a notebook: its code may then be of either version.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        changed = max(path.stat().st_ctime for part in _CACHED_FROM for path in (_PACKAGE / part).rglob("*.py"))
    except OSError:
        return False
    return changed < _LOADED and os.access(folder, os.W_OK)


def cores() -> set[int]:
    """The cores that this process may use: on a cluster, fewer than the machine has."""
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))
