"""Packs arrays as the bytes of an .npz file, the form in which most preparations are stored."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np


def npz_bytes(arrays: Mapping[str, Any], compressed: bool = False) -> bytes:
    """Return an .npz file that has these arrays by name, in this order."""
    save = np.savez_compressed if compressed else np.savez
    save(file := io.BytesIO(), **arrays)
    return file.getvalue()
