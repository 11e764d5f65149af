"""Finds which vector instructions numba compiles for: this processor's, or those that NUMBA_CPU_NAME names."""

from functools import cache
from typing import NamedTuple

import numba  # first, since threads that enter numba by different modules can each meet it half imported
from llvmlite import binding
from numba.core.registry import cpu_target

# LLVM cannot be asked what a named processor has, but its code for reversing 64 bytes shows it.
_BACKWARDS = ", ".join(f"i32 {63 - place}" for place in range(64))
_REVERSAL = f"""
define void @reverse(ptr %bytes) {{
  %forward = load <64 x i8>, ptr %bytes
  %back = shufflevector <64 x i8> %forward, <64 x i8> poison, <64 x i32> <{_BACKWARDS}>
  store <64 x i8> %back, ptr %bytes
  ret void
}}"""


class Instructions(NamedTuple):
    masks: bool  # whether an operation can skip some lanes, as in AVX-512
    shuffle: int  # the bytes of table that one shuffle picks from: 64 with VBMI, 16 with AVX2, and otherwise 0


@cache
@numba.core.compiler_lock.global_compiler_lock  # type: ignore[untyped-decorator]
def available() -> Instructions:
    """Find out what the target processor can do, by compiling a small function and reading its assembly."""
    code = cpu_target.target_context.codegen()._tm.emit_assembly(binding.parse_assembly(_REVERSAL))
    return Instructions("zmm" in code, 64 if "vpermb" in code else 16 if "ymm" in code or "zmm" in code else 0)
