"""Users' text, fitted to the page's rows."""

import re

from brainless_console.render.text import safe


def one_line(text: object, most: int = 2000) -> str:
    """On one line, and cut short where it is too long to be worth laying out."""
    whole = re.sub(r"[^\S ]", " ", safe(text))
    return whole if len(whole) <= most else f"{whole[: most - 3]}..."
