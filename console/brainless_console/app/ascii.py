"""Redraws every line of the app in ASCII, for fonts that lack box drawing or braille."""

from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

from brainless_console.render.text import to_ascii


class AsciiFilter(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), style, control) for text, style, control in segments]
