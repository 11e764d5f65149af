"""Compiles kernels with numba, and keeps them in the cache."""

import pickle
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from llvmlite import binding
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import overload, register_jitable

from brainless_engine import cache
from brainless_engine.environment import digest
from brainless_engine.kernels import lanes, record_lanes, tiles, vectors  # noqa: F401 - they teach numba the lanes

# Rows have a handful of synapses, so unrolling their loops costs more than it saves. LLVM takes this for the whole
# process, where it can change the speed of other compiled code but never a result.
binding.set_option("", "-unroll-runtime=false")


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """numba's usual holder of compiled code, with two changes."""

    def add_ir_module(self, module: Any) -> None:
        """Align each function's stack. Otherwise the vectors that LLVM spills there straddle cache lines."""
        for function in module.functions:
            if not function.is_declaration:
                function.attributes.alignstack = tiles.VECTOR_BYTES
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """Leave out numba's first round of optimisation, which the next two repeat. That saves a third of the time."""
        module.data_layout = self.codegen._data_layout


class _Pipeline(Compiler):  # type: ignore[misc]
    """numba's usual compiler, which puts its code in a `_Library`."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


# Kernels allocate nothing, so they need no reference counts, whose atomic updates would dominate a tick.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": _Pipeline}


def enlist() -> None:
    """Register with numba each function marked by `compiled` or made by `by_layout` so far, so kernels can call it."""
    with global_compiler_lock:
        while lanes.MARKED:
            register_jitable(forceinline=True, **_OPTIONS)(lanes.MARKED.pop())
        while tiles.CHOICES:
            function, choices = tiles.CHOICES.pop()
            overload(function, {"forceinline": True, **_OPTIONS}, strict=False)(_chooser(choices))


def _chooser(choices: dict[str, Any]) -> Any:
    """Make the numba overload that picks one of `by_layout`'s functions, by the layout of a call's first argument."""

    def choose(*kinds: Any) -> Any:
        layout = kinds[0].tiling
        usual = choices["across_nodes" if layout.lanes == 1 else "across_trials"]
        return choices.get("graded", usual) if layout.graded else usual

    return choose


def build(function: lanes.Function, name: str) -> lanes.Function:
    """Return a numba dispatcher for a kernel, which uses the cache. A plug-in's hash must be part of `name`."""
    with global_compiler_lock:
        enlist()
        dispatcher = numba.njit(function, nogil=True, **_OPTIONS)
        dispatcher._cache = _KernelCache(function, name)
    kernel: lanes.Function = dispatcher
    return kernel


def _described(function: Any) -> tuple[Any, ...]:
    """Describe a function by where it is defined and the values that it closes over.

    A closure among those values is described likewise. Its pickle would hold its code, whose bytes depend on whether
    Python read the source or a .pyc file, so a later process would miss the kernel.
    """
    values = [cell.cell_contents for cell in function.__closure__ or ()]
    held = [_described(each) if isinstance(each, FunctionType) and each.__closure__ else dumps(each) for each in values]
    return function.__module__, function.__qualname__, function.__code__.co_firstlineno, held


class _KernelCache(NullCache):  # type: ignore[misc]
    """Keeps each compiled form of a kernel in one checksummed file.

    It stands in for numba's own cache, which misses edits to a callee in another file, runs damaged machine code,
    raises when its disk is full, and has an index that is not safe when two processes add to it.
    """

    def __init__(self, function: Any, name: str) -> None:
        self._function, self._name = function, name
        self._owner = cache.owner(function.__module__, name)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # A refresh imports all that numba can compile, which is slow. The engine's machine code needs only the runtime.
        if self._owner == cache.PLUGINS:
            target_context.refresh()
        rtsys.initialize(target_context)
        data = cache.read(self._cache_file(sig, target_context.codegen()))
        return CompileResult._rebuild(target_context, *pickle.loads(data)) if data else None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # such code holds addresses that are good only in this process
            cache.write(self._cache_file(sig, cres.codegen), dumps(cres._reduce()))

    def _cache_file(self, signature: Any, codegen: Any) -> Path | None:
        """Return a kernel's cache file, named by the function, its closure, its arguments' types and the CPU."""
        identity = _described(self._function), list(map(str, signature)), codegen.magic_tuple()
        return cache.place(self._owner, f"kernels/{self._name}-{digest(repr(identity).encode())}")
