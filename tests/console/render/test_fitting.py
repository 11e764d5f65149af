import pandas as pd
import pytest

from brainless_console.app.results.tab_strip import tab_strip
from brainless_console.render.grids import BRIEF, frame_grid
from brainless_console.render.text import size

KINDS = ["plot", "heatmap", "cells", "contrasts", "agreement", "signs", "roles", "evolution", "prediction", "memory"]


@pytest.mark.parametrize("width", [20, 78, 198])
def test_the_selected_tab_is_always_in_view(width):
    for kind in KINDS:
        strip = tab_strip(KINDS, kind, width).plain
        assert f" {kind.title()} " in strip
        assert len(strip) <= width
        assert ("←" in strip, "→" in strip) == ("Plot" not in strip, "Memory" not in strip)


def test_brief_numbers_keep_their_whole_part():
    grid = frame_grid(pd.DataFrame({"x": [-0.0830253, 14978.04, 99999.7, 1.23456789e9, float("inf"), None]}), BRIEF)
    assert [cell for (cell,) in grid.rows] == ["-0.08303", "14978", "99999.7", "1.23457e+09", "inf", "-"]


def test_a_small_size_is_not_zero():
    assert [size(each) for each in (1, 5000, 3 * 2**20, 2**31)] == ["1 KiB", "5 KiB", "3 MiB", "2.0 GiB"]
