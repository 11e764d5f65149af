"""File names that are made from a user's text."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_engine.runs.outputs import stem


def test_words_are_joined_by_hyphens():
    assert stem(" ../Größe_2 (final) ") == "Größe_2-final"
    assert stem(" ../Größe_2 (final) ", 8, ascii_only=True) == "Gr-e-2-f"


@settings(derandomize=True)
@given(st.text(st.characters(exclude_categories=())) | st.just("研" * 100))
def test_two_stems_fit_in_one_file_name_and_hold_no_path(text):
    assert re.fullmatch(r"(\w+(-\w+)*)?", stem(text))
    assert len(f"{stem(text)}-{stem(text)}.svg".encode()) <= 255
