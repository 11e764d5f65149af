"""Saves what a terminal would show as an SVG picture."""

import io

from rich.console import Console
from rich.terminal_theme import DEFAULT_TERMINAL_THEME
from rich.text import Text

_SVG = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>.{unique_id}-matrix {{ font: {char_height}px/{line_height}px "DejaVu Sans Mono", Menlo, Consolas, monospace }}
.{unique_id}-title {{ display: none }} {styles}</style>
<defs>{lines}</defs><rect width="100%" height="100%" fill="#fff"/>
<g transform="translate({terminal_x}, 20)">{backgrounds}<g class="{unique_id}-matrix">{matrix}</g></g></svg>
"""  # Rich's own template fetches a font from the web


def svg(text: Text, width: int) -> str:
    """Return the SVG of text that is `width` columns wide, on white, since it is meant for a page."""
    console = Console(file=io.StringIO(), record=True, width=width, color_system="truecolor")
    console.print(text)
    return console.export_svg(code_format=_SVG, theme=DEFAULT_TERMINAL_THEME)
