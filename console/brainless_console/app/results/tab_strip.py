"""The line at the top of the Results page that names its tabs."""

from collections.abc import Sequence

from rich.text import Text

HINT = "  m: more analyses"


def tab_strip(kinds: Sequence[str], selected: str, width: int) -> Text:
    """Draw as many whole tabs as fit, with the selected one among them. An arrow stands for those left out."""
    tabs = [Text(f" {kind.title()} ", "bold reverse" if kind == selected else "") for kind in kinds]

    def strip(first: int, last: int) -> Text:
        return Text.assemble("←" if first else "", *tabs[first:last], "→" if last < len(tabs) else "")

    first, last, here = 0, len(tabs), kinds.index(selected)
    while len(shown := strip(first, last)) > width and last - first > 1:
        first, last = (first, last - 1) if last - 1 > here else (first + 1, last)
    hint = next((each for each in (HINT, HINT.rpartition(" ")[0]) if len(shown) + len(each) <= width), "")
    return shown + Text(hint, "dim")
