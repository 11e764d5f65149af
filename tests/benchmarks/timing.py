"""What the benchmarks share."""

import os
import platform
import re
import time
from pathlib import Path

from tests.support import command

AVX2 = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}  # makes numba compile for it on a newer processor


def cpu():
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    vectors = next((flag for flag in ("avx512f", "avx2", "asimd") if flag in text.split()), platform.machine())
    compiled_for = f", compiled for {target}" if (target := os.environ.get("NUMBA_CPU_NAME")) else ""
    return f"{name[1] if name else platform.processor()} ({vectors}{compiled_for})"


def seconds(*arguments, **options):
    """That the real command takes."""
    began = time.perf_counter()
    command(*arguments, check=True, **options)
    return time.perf_counter() - began
