"""Measures and wraps text in the figure's font, so that a layout can be worked out before anything is drawn."""

import re
from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from brainless_engine.figures.printing.style import FONT_SIZE, LINE

# Control characters have no glyph, and an SVG file that holds one does not open.
_BLANK = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")


@cache
def _advance(letter: str, bold: bool) -> float:
    """Measure the room that a letter takes between two others."""
    font = FontProperties(size=FONT_SIZE, weight="bold" if bold else "normal")
    within, without = (
        text_to_path.get_text_width_height_descent(text, font, False)[0] for text in (f"|{letter}|", "||")
    )
    return within - without


def width_of(text: str, bold: bool = False) -> float:
    """Return the width of the text's longest line, in points."""
    return max(sum(_advance(letter, bold) for letter in line) for line in text.split("\n"))


def height_of(text: str) -> float:
    return LINE * len(text.splitlines())


def one_line(text: str) -> str:
    return _BLANK.sub(" ", text).strip()


def wrapped(text: str, width: float, bold: bool = False) -> str:
    """Break text into lines of at most that width: after spaces if possible, then after underscores, then anywhere."""
    pieces = re.split(r"(?<= )", one_line(text))
    for pattern in (r"(?<=_)", r"(?<=.)"):
        too_wide = {piece for piece in pieces if width_of(piece.rstrip(), bold) > width}
        pieces = [part for piece in pieces for part in (re.split(pattern, piece) if piece in too_wide else [piece])]
    lines = [""]
    for piece in pieces:
        if lines[-1] and width_of((lines[-1] + piece).rstrip(), bold) > width:
            lines.append("")
        lines[-1] += piece
    return "\n".join(filter(None, map(str.strip, lines)))
