"""Writes a table of results as LaTeX or Markdown, in which users' text stays text."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import pandas as pd

from brainless_console.paper.rounding import PaperTable, paper_table
from brainless_console.render.grids import Grid, padded
from brainless_console.render.text import safe
from brainless_engine.errors import BrainlessError

MOST_ROWS = 5000
MOST_ON_A_PAGE = 40  # rows; a longer table runs over several pages
LETTERS_ACROSS = 70  # that fit a page in small type; a long table cannot be scaled, so a wider one gets smaller type
LONGEST_UNWRAPPED = 36  # letters in a cell of words
_IN_MATHS = {"−": "-", "<": "<", ">": ">", "|": "|", "∞": r"\infty", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx"}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"  # the letters that LaTeX has a command for


def _greek_command(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return f"\\{name.title() if letter.isupper() else name.lower()}"


_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "#$%&_{}"}
    | {letter: f"${command}$" for letter, command in _IN_MATHS.items()}
    | {letter: f"${_greek_command(letter)}$" for letter in _GREEK}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {'"': r"\texttt{\char34}", "–": "--"}
)


def _one_line(text: str) -> str:
    return safe(" ".join(text.split()))


def latex_text(text: str) -> str:
    """Escape text for LaTeX. Braces keep hyphens from joining into a dash."""
    return "-{}".join(part.translate(_LATEX) for part in re.split("-(?=-)", _one_line(text)))


def markdown_text(text: str) -> str:
    """Escape text for Markdown. An underscore within a word means nothing there, and nor do an interval's brackets."""
    return re.sub(r"[\\`*|<>&$~]|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))


def _aligned(grid: Grid, escape: Callable[[str], str]) -> list[list[str]]:
    """Escape the header and the rows, and pad their cells so that the source can be read too."""
    escaped = Grid(list(map(escape, grid.header)), [list(map(escape, row)) for row in grid.rows])
    widths = [max(3, width) for width in escaped.widths]
    return [padded(row, widths) for row in (escaped.header, *escaped.rows)]


def _latex_row(cells: Sequence[str]) -> str:
    """Join a row's cells. The command before it would take a leading [ or * as its own argument."""
    line = " & ".join(cells)
    return f"{'{}' if line.lstrip().startswith(('[', '*')) else ''}{line} \\\\"


def _latex(table: PaperTable) -> list[str]:
    """Write a table that floats and shrinks to the line's width if it must, or a long one that runs over pages."""
    header, *rows = map(_latex_row, _aligned(table.grid, latex_text))
    columns = "".join(
        "r" if numeric else "l" if width <= LONGEST_UNWRAPPED else r"p{0.25\linewidth}"
        for numeric, width in zip(table.numeric, table.grid.widths, strict=True)
    )
    caption, head = f"\\caption{{{latex_text(table.caption)}}}", [r"\toprule", header, r"\midrule"]
    if len(rows) > MOST_ON_A_PAGE:
        size = r"\footnotesize" if sum(table.grid.widths) <= LETTERS_ACROSS else r"\scriptsize"
        return [
            r"% Needs \usepackage{booktabs,longtable}, and a second run of LaTeX to line up its columns",
            "{" + size + r"\setlength{\tabcolsep}{3pt}",
            f"\\begin{{longtable}}{{{columns}}}",
            *(f"{caption} \\\\", *head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule", r"\endfoot"),
            *rows,
            r"\end{longtable}}",
        ]
    return [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}",
        r"\centering\small",
        caption,
        r"\smallskip\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        f"\\begin{{tabular}}{{{columns}}}",
        *(*head, *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]


def _markdown(table: PaperTable) -> list[str]:
    header, *rows = _aligned(table.grid, markdown_text)
    rules = ["-" * (len(name) - 1) + (":" if right else "-") for name, right in zip(header, table.numeric, strict=True)]
    lines = [f"| {' | '.join(row)} |" for row in (header, rules, *rows)]
    return [*lines, "", f"Table: {markdown_text(table.caption)}"] if table.caption else lines


FORMS = {"latex": _latex, "markdown": _markdown}


def written(frame: pd.DataFrame, form: str, caption: str = "") -> str:
    """Round a table, and write it in one of the `FORMS`."""
    if frame.empty:
        raise BrainlessError(f"the table has no rows. {caption}".strip())
    if len(frame) > MOST_ROWS:
        raise BrainlessError(f"{len(frame):,} rows are too many for a paper (at most {MOST_ROWS:,}); use CSV")
    return "\n".join(FORMS[form](paper_table(frame, caption))) + "\n"
