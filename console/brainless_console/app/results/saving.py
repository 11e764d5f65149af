"""Saves what the Results page shows. The file's ending picks the form, and no file is ever overwritten."""

import io
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from rich.console import Console
from rich.text import Text

from brainless_engine.analysis.tables import write_csv
from brainless_engine.errors import BrainlessError
from brainless_engine.runs.outputs import destination, writing

SIZE = (110, 30)
_SVG = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>.{unique_id}-matrix {{ font: {char_height}px/{line_height}px "DejaVu Sans Mono", Menlo, Consolas, monospace }}
.{unique_id}-title {{ display: none }} {styles}</style>
<defs>{lines}</defs><rect width="100%" height="100%" fill="#292929"/>
<g transform="translate({terminal_x}, 20)">{backgrounds}<g class="{unique_id}-matrix">{matrix}</g></g></svg>
"""  # Rich's own template fetches a font from the web


def save(name: str, frame: Callable[[], pd.DataFrame], picture: Callable[[int, int], Text]) -> Path:
    suffix, text = Path(name).suffix.lower(), io.StringIO()
    match suffix:
        case ".csv":
            write_csv(frame(), text)
        case ".txt":
            text.write(picture(*SIZE).plain + "\n")
        case ".svg":
            console = Console(file=io.StringIO(), record=True, width=SIZE[0], color_system="truecolor")
            console.print(picture(*SIZE))
            text.write(console.export_svg(code_format=_SVG))
        case _:
            raise BrainlessError("end the name with .csv for the numbers, or .svg or .txt for what is shown")
    path = destination(Path(name), suffix)
    with writing(path) as file:
        file.write(text.getvalue().encode())
    return path.resolve()
