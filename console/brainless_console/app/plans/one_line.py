"""Fits users' text into the rows of the Plans page."""

import re

from brainless_console.render.text import safe


def one_line(text: object, most: int = 2000) -> str:
    """Make text safe to show on one line, and cut it to `most` characters, as more is not worth laying out."""
    whole = re.sub(r"[^\S ]", " ", safe(text))
    return whole if len(whole) <= most else f"{whole[: most - 3]}..."
