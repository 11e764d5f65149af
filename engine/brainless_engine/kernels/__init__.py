"""The machinery that every system's compiled code is built from: SIMD lanes, sparse layouts and the compiler."""

from brainless_engine.kernels.lanes import Function


def kernel(function: Function, name: str) -> Function:
    """Return `function` as machine code that releases the GIL. It is compiled at its first call, and kept on disk."""
    from brainless_engine.kernels.compiler import build  # numba is slow to import, and only running needs it

    return build(function, name)
