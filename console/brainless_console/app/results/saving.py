"""Saves what the Results page shows. The file's ending picks the form, and no file is ever overwritten."""

import io
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from rich.text import Text

from brainless_console.render.svg import svg
from brainless_engine.analysis.tables import write_csv
from brainless_engine.errors import BrainlessError
from brainless_engine.runs.outputs import destination, writing

SIZE = (110, 30)


def save(name: str, frame: Callable[[], pd.DataFrame], picture: Callable[[int, int], Text]) -> Path:
    """Write the `frame` or the `picture` to a new file of that name, and return its full path."""
    suffix, text = Path(name).suffix.lower(), io.StringIO()
    match suffix:
        case ".csv":
            write_csv(frame(), text)
        case ".txt":
            text.write(picture(*SIZE).plain + "\n")
        case ".svg":
            text.write(svg(picture(*SIZE), SIZE[0]))
        case _:
            raise BrainlessError("end the name with .csv for the numbers, or .svg or .txt for what is shown")
    path = destination(Path(name), suffix)
    with writing(path) as file:
        file.write(text.getvalue().encode())
    return path.resolve()
