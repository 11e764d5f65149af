import pytest

from brainless_console.app.picker import matching
from brainless_console.render.grids import Grid, sorted_rows


@pytest.mark.parametrize(
    "rising",
    [
        ["-inf", "-10", "-0.5", "1e-05", "+0.25", "2", "1,000"],
        ["[-0.3, +0.1]", "[-0.02, +0.5]", "[+0.1, +0.2]"],
        ["9%", "10%", "100%"],
        ["Run 2", "run 10", "sorn"],
        ["2026-12-31 09:00", "2027-01-04 08:00"],
    ],
)
def test_cells_sort_by_what_they_mean_and_empty_ones_go_last(rising):
    cells = ["-", *rising[1:], rising[0]]
    grid = Grid(["column"], [[cell] for cell in cells])
    assert [cells[place] for place in sorted_rows(grid, 0)] == [*rising, "-"]
    assert [cells[place] for place in sorted_rows(grid, 0, falling=True)] == [*reversed(rising), "-"]


def test_a_match_in_a_name_goes_before_one_in_its_help():
    labels = ["nodes  How many leak", "leak_spread  Of the leak", "leak  The share lost", "scale  Of weights"]
    assert matching(labels, "LEAK") == [2, 1, 0]
    assert matching(labels, "weights of") == [3]
    assert matching(labels, " ") == [0, 1, 2, 3]
