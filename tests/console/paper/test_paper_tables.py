"""Rounding, and users' text in LaTeX and Markdown."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from brainless_console import api
from brainless_console.paper.rounding import paper_table
from brainless_console.paper.tables import latex_text
from brainless_engine import BrainlessError

NAMES = ["a_b_c", "50% & more", "#1 $x^2$ {y}", r"\input{x}~", "[first]", "*star*", "<b>|</b>", 'a--b "c"', "λ → β"]
NAMES += ["[a](b)", "_x_ `y`", "&amp;"]


def named(names):
    count = len(names)
    return pd.DataFrame({"condition": names, "mean": [-0.5] * count, "low": [-0.75] * count, "high": [-0.25] * count})


def rows(**columns):
    return paper_table(pd.DataFrame(columns)).grid.rows


def test_each_task_is_rounded_to_its_intervals():
    assert rows(
        task=["a", "a", "b"], mean=[0.123456, -0.2, 1234.56], low=[0.1, -0.23, 1100.1], high=[0.15, -0.17, 1400.9]
    ) == [["a", "0.123", "[0.100, 0.150]"], ["a", "−0.200", "[−0.230, −0.170]"], ["b", "1235", "[1100, 1401]"]]


def test_an_end_is_not_rounded_onto_no_difference():
    assert rows(estimate=[0.5], low=[0.004], high=[0.9]) == [["0.500", "[0.004, 0.900]"]]
    assert rows(estimate=[1.5], low=[1.004], high=[2.0]) == [["1.500", "[1.004, 2.000]"]]


def test_close_levels_stay_apart_and_what_never_varies_goes_to_the_caption():
    frame = pd.DataFrame(
        {"scale": [0.100001, 0.100002], "condition": "c", "sd": [1 / 3, None], "failed": 0, "note": ""}
    )
    table = paper_table(frame, "Words.")
    assert table.grid == (["scale", "sd"], [["0.100001", "0.333"], ["0.100002", "–"]])
    assert table.caption == "Words. In every row, condition: c."


@given(st.lists(st.tuples(st.floats(-1e12, 1e12), st.floats(1e-9, 1)), min_size=1, max_size=4), st.integers(-12, 0))
def test_rounding_moves_a_number_by_less_than_its_interval_is_wide(pairs, power):
    means = [mean * 10.0**power for mean, _ in pairs]
    halves = [share * max(abs(mean), 1e-12) for mean, (_, share) in zip(means, pairs, strict=True)]
    frame = pd.DataFrame({"mean": means}).assign(low=lambda f: f["mean"] - halves, high=lambda f: f["mean"] + halves)
    for (text, _), mean, half in zip(paper_table(frame).grid.rows, means, halves, strict=True):
        assert abs(float(text.replace("−", "-")) - mean) <= 0.51 * half


@given(st.text(r"\{}$&#^_%~a- <|", max_size=12))
def test_no_special_letter_of_latex_is_left_bare(text):
    escapes = r"\\text(backslash|asciitilde|asciicircum)\{\}|\\[{}$&#_%]|\$[<|]\$|-\{\}"
    assert not set(re.sub(escapes, "", latex_text(text))) & set(r"\{}$&#^_%~<|")


def test_latex_rows_have_their_cells_and_no_stray_argument():
    lines = [line for line in api.latex(named(NAMES), "5% & up").splitlines() if line.endswith(r"\\")]
    assert [len(re.split(r"(?<!\\)&", line)) for line in lines] == [3] * (len(NAMES) + 1)
    assert not [line for line in lines if line.startswith(("[", "*"))]
    assert lines[2].startswith(r"50\% \& more")


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="this needs TeX and poppler")
def test_the_latex_compiles_and_names_stay_text(tmp_path):
    tables = [api.latex(named(names), " ".join(NAMES)) for names in (NAMES, NAMES * 9, ["long_ words " * 9, "b"])]
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}"
    (tmp_path / "a.tex").write_text("\n".join([preamble, *tables, r"\end{document}"]), encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout.decode(errors="replace")
    text = subprocess.run(["pdftotext", "-layout", "a.pdf", "-"], cwd=tmp_path, capture_output=True).stdout.decode()
    for name in ("50% & more", r"\input{x}", "[first]", "*star*", "<b>|</b>", "a--b", "&amp;"):
        assert text.count(name) >= 10


def test_markdown_is_read_back_as_the_same_text():
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(api.markdown(named(NAMES)))
    cells = [token.children for token in tokens if token.type == "inline"][3::3]
    assert [[(part.type, part.content) for part in cell] for cell in cells] == [[("text", name)] for name in NAMES]


def test_an_empty_or_enormous_table_is_refused():
    for frame, words in ((named([]), "no rows"), (named(["a"] * 5001), "too many"), ([], "give a table")):
        with pytest.raises(BrainlessError, match=words):
            api.latex(frame)
