"""Numbers, times and users' text, as they appear on a terminal."""

import math
import re
from collections.abc import Iterable

from rich.cells import cell_len
from rich.text import Text

from brainless_engine.figures.labels import shortened

SMALLEST_PICTURE = (40, 6)  # columns and lines; with less room, a picture is drawn at this size and cut off

# Control characters, and the marks that reorder a line
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ASCII = str.maketrans(
    {chr(code): "+" for code in range(0x2500, 0x2580)}  # box drawing
    | {chr(code): "#" for code in range(0x2580, 0x25A0)}  # blocks
    | {chr(code): "." for code in range(0x2801, 0x2900)}  # braille
    | dict.fromkeys("─━═╌┄┈╴╶╸╺▔▁−–—", "-")
    | dict.fromkeys("│┃║╎┆┊▏▎▕▊▌▐", "|")
    | dict(zip("●▲■◆○△□◇▼▶◀►←→↑↓⏎…×±·░▒▓✓✗⭘\u2800", "o^#*O/@%v><><>^v<~x~..:%vxo ", strict=True))
)


def safe(text: object) -> str:
    """Replace control characters, so that the text cannot send an escape sequence to the terminal."""
    return _UNSAFE.sub("?", str(text))


def plain(text: object, style: str = "") -> Text:
    """Make Rich text in which neither markup nor escape sequences take effect."""
    return Text(safe(text), style)


def fitted(labels: Iterable[object], width: int) -> list[str]:
    """Make labels safe, and shorten them to that many columns so that they keep what tells them apart."""
    return shortened([safe(label) for label in labels], max(1, width), cell_len)


def to_ascii(text: str) -> str:
    """Swap each drawing character for one that every font has."""
    return text.translate(_ASCII)


def number(value: float, signed: bool = False, like: float | None = None) -> str:
    """Write a number to the decimal place that gives `like` about three digits. By default, `like` is the number."""
    if math.isnan(value):
        return "-"
    sign, size = "+" if signed else "", abs(value if like is None or math.isnan(like) else like)
    if size and not 1e-4 <= size < 1e7:
        return f"{value:{sign}.2e}"
    decimals = 3 if not size or 0.01 <= size < 1 else max(0, 2 - math.floor(math.log10(size)))
    return f"{value:{sign}z.{decimals}f}"


def count(amount: int, noun: str) -> str:
    """Write an amount with its noun, as in "1 block" or "2,000 blocks"."""
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def duration(seconds: float) -> str:
    """Write a length of time in the largest unit of which it has at least two."""
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(1, seconds):.0f} s"


def size(amount: float) -> str:
    """Write a number of bytes in KiB, MiB or GiB."""
    if amount >= 2**30:
        return f"{amount / 2**30:.1f} GiB"
    return f"{amount / 2**20:.0f} MiB" if amount >= 2**20 else f"{math.ceil(amount / 2**10)} KiB"


def percent(done: int, total: int) -> str:
    """Write a share as a percentage, rounded down so that 100% means finished."""
    return f"{100 * done // max(1, total)}%"


def bar(done: int, total: int, width: int) -> Text:
    """Draw a progress bar that is `width` columns long."""
    filled = width * done // max(1, total)
    return Text.assemble(("▇" * filled, "cyan"), ("░" * (width - filled), "dim"))
