"""What the benchmarks share."""

import platform
import re
import time
from pathlib import Path

from tests.support import command


def cpu():
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    vectors = next((flag for flag in ("avx512f", "avx2", "asimd") if flag in text.split()), platform.machine())
    return f"{name[1] if name else platform.processor()} ({vectors})"


def seconds(*arguments, **options):
    """That the real command takes."""
    began = time.perf_counter()
    command(*arguments, check=True, **options)
    return time.perf_counter() - began
