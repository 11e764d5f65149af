"""Facts about this installation and machine: its source, versions and cores."""

import hashlib
import os
import platform
import time
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

_PACKAGE = Path(__file__).parent
_LOADED = time.time()


def digest(data: bytes) -> str:
    """Return a short hash of some content."""
    return hashlib.sha256(data).hexdigest()[:16]


@cache
def source() -> dict[str, bytes]:
    """Return the engine's source files, by their path from the folder that holds the package."""
    return {path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py"))}


@cache
def source_hash() -> str:
    """A digest of the engine's source."""
    return digest(repr(list(source().items())).encode())


@cache
def versions() -> dict[str, str]:
    """Return the versions of everything besides the plan that could change a result's last digit."""
    from brainless_engine import draws  # with NumPy, which `--help` does without

    packages = ("brainless-console", "numpy", "numba", "llvmlite", "scipy", "pandas", "pyarrow")
    return {
        **{name: version(name) for name in packages},
        "numpy_draws": digest(repr(draws.fingerprint(draws.ENGINE)).encode()),
        "engine_source": source_hash(),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()} {' '.join(platform.libc_ver())}".strip(),
    }


def compared(recorded: list[dict[str, str]]) -> list[str]:
    """Return lines that list a record's environments and then this one, to show when a recomputed number differs."""
    labelled = [*(("Recorded", each) for each in recorded), ("Replayed", versions())]
    return [f"{word} with: {', '.join(map(' '.join, each.items()))}" for word, each in labelled]


def unchanged(files: Iterable[str]) -> bool:
    """Whether these files of `source` are as they were when this process began to load the engine."""
    try:
        return all((_PACKAGE.parent / name).stat().st_ctime < _LOADED for name in files)
    except OSError:
        return False


def usable_cores() -> int:
    """Count the cores that this process can keep busy: those that it may use, or a container's CPU quota if less."""
    from loky import cpu_count  # only when needed, since it loads multiprocessing

    return int(cpu_count())


def cores() -> set[int]:
    """Return the ids of the cores that this process may use. On a cluster, they can be fewer than the machine has."""
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))
