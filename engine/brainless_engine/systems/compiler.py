"""Compiles kernels with numba, and keeps them on disk."""

import numba
from llvmlite import binding
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from brainless_engine.environment import cache_folder, cacheable, digest
from brainless_engine.systems import lanes, vectors  # noqa: F401 - it teaches numba the lanes

# Rows have a handful of synapses, so unrolling their loops costs more than it saves. LLVM takes this for the whole
# process, where it can change the speed of other compiled code but never a result.
binding.set_option("", "-unroll-runtime=false")

# Kernels allocate nothing, so they need no reference counts, whose atomic updates would dominate a tick.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def enlist() -> None:
    """Let compiled code call the functions that have been marked so far."""
    with global_compiler_lock:
        while lanes.PARTS:
            register_jitable(forceinline=True, **_OPTIONS)(lanes.PARTS.pop())


def build(function: lanes.Function, name: str) -> lanes.Function:
    """A cached numba dispatcher for a kernel.

    numba's own cache misses edits to a callee in another file, and its index is not safe when two processes add
    different entries. So each kernel has a folder of its own, named by the engine's source and by the CPU.
    A plug-in's hash is part of `name`. Without that folder nothing is cached, or numba would pick one of its own.
    """
    with global_compiler_lock:
        enlist()
        cpu = digest(repr(cpu_target.target_context.codegen().magic_tuple()).encode())
        folder = cache_folder() / "kernels" / f"{name}-{cpu}"
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            dispatcher: lanes.Function = numba.njit(function, nogil=True, cache=cacheable(folder), **_OPTIONS)
        finally:
            numba.config.CACHE_DIR = usual
    return dispatcher
