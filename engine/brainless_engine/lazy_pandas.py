"""Puts off importing pandas, which takes a tenth of a second. Neither a run nor its overview needs it as a rule."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["keep_pyarrow_from_pandas", "pd"]


class _Pandas:
    """Stands for the module, and imports it at its first use."""

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("pandas"), name)


if TYPE_CHECKING:
    import pandas as pd
else:
    pd = _Pandas()


class _NoPandas:
    """An import hook under which pandas seems not to be installed."""

    def find_spec(self, name: str, *place: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def keep_pyarrow_from_pandas() -> None:
    """Make pyarrow's first array while pandas is hidden.

    pyarrow imports pandas then, to recognise its types ever after. A process that gives it none of them need not wait.
    """
    import pyarrow as pa

    sys.meta_path.insert(0, hook := _NoPandas())
    pa.array([0.0], from_pandas=True).to_numpy()
    sys.meta_path.remove(hook)
