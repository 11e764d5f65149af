"""Nothing but the source of a plan's points assumes that they make a full grid."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_engine.analysis import tables
from brainless_engine.analysis.confirmation import confirmation
from brainless_engine.analysis.curves import curves
from brainless_engine.analysis.results import Results
from brainless_engine.plan import design
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.pairing import pairing
from brainless_engine.plan.points import Grid
from brainless_engine.plan.refinement import with_points
from brainless_engine.plan.schema import RefinedValue
from tests.support import finished

PLAN = """
name = "scattered"
blocks = 3
trials = 1
[models.falandays]
nodes = 16
[tasks.tracking]
ticks = 200
warmup = 0
[sweep]
scale = [0.5, 1, 2]
leak = [0.1, 0.2, 0.3]
[conditions]
a = {}
b = { threshold = 1.5 }
[contrasts]
primary = "a - b"
"""
SCALES, LEAKS = (0.5, 1.0, 2.0), (0.1, 0.2, 0.3)
SCATTERED = [(0.5, 0.1), (2.0, 0.2), (1.0, 0.1), (1.0, 0.2), (2.0, 0.3)]  # scales 0.5 and 2 share no leak


class Listed:
    """A source that gives these pairs of scale and leak."""

    def __init__(self, pairs):
        self.points = [{"scale": scale, "leak": leak} for scale, leak in pairs]
        self.axes = {axis: tuple(dict.fromkeys(point[axis] for point in self.points)) for axis in ("scale", "leak")}
        self.count = len(pairs)

    def __iter__(self):
        return iter(self.points)


def resolved(more="", pairs=SCATTERED):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(design, "Grid", lambda axes: Listed(pairs))
        return PlanFile(PLAN + more, "plan").plan()


def pairs_of(cells):
    return [(cell.values["scale"], cell.values["leak"]) for cell in cells if cell.condition == "a"]


def test_a_grid_counts_its_points_without_making_them():
    assert list(Grid({})) == [{}]
    assert [tuple(point.values()) for point in Grid({"a": (1, 2), "b": (3, 4)})] == [(1, 3), (1, 4), (2, 3), (2, 4)]
    assert Grid({str(axis): tuple(range(10)) for axis in range(30)}).count == 10**30


def test_cells_follow_the_source():
    plan = resolved()
    assert pairs_of(plan.cells) == SCATTERED
    assert [cell.id for cell in plan.cells] == list(range(10))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(SCALES), st.sampled_from(LEAKS)), min_size=2, unique=True))
def test_a_contrast_is_valid_exactly_when_its_terms_share_a_line(pairs):
    for low, high in combinations(sorted({scale for scale, _ in pairs}), 2):
        contrast = f'step = "scale[{high}] - scale[{low}]"'
        if any((low, leak) in pairs and (high, leak) in pairs for leak in LEAKS):
            assert "step" in resolved(contrast, pairs).contrasts
        else:
            with pytest.raises(PlanError, match="never meet"):
                resolved(contrast, pairs)


def test_a_claim_must_be_at_a_point():
    claim = "[claims.peak]\nabove = {{ scale = 2, leak = {} }}"
    assert resolved(claim.format(0.3)).claims["peak"].above["leak"] == 0.3
    with pytest.raises(PlanError, match="has no cell"):
        resolved(claim.format(0.1))


def test_refinement_reaches_every_line():
    plan = resolved("[refine]\nrounds = 1\npoints = 1\naxis = 'scale'")
    refined = with_points(plan, [RefinedValue("tracking", "scale", 1.5, "")])
    assert pairs_of(cell for cell in refined.cells if cell.exploratory) == [(1.5, leak) for leak in LEAKS]
    assert plan.expected_cells == {"tracking": len(refined.cells)}
    # A value that some lines already have is added to the others only.
    refined = with_points(plan, [RefinedValue("tracking", "scale", 1.0, "")])
    assert sorted(pairs_of(refined.cells)) == sorted([*SCATTERED, (1.0, 0.3)])


def test_contrasts_and_curves_match_the_trials(tmp_path, monkeypatch):
    monkeypatch.setattr(design, "Grid", lambda axes: Listed(SCATTERED))
    record = finished(PLAN + 'step = "scale[2] - scale[1]"', tmp_path, workers=1)
    results = Results(record)
    means = tables.trials(record).groupby(["scale", "leak", "condition"])["raw"].mean()
    assert means.nunique() == 10

    steps = results.contrasts(["raw"], {"step": results.plan.contrasts["step"]})
    assert {(each.levels["leak"], each.levels["condition"]): each.value for each in steps} == pytest.approx(
        {(0.2, condition): means[2, 0.2, condition] - means[1, 0.2, condition] for condition in "ab"}
    )
    drawn = {
        curve.label: [(each.levels["scale"], each.value) for each in curve.estimates]
        for curve in curves(results.contrasts(["raw"], results.plan.primary), "scale")
    }
    assert drawn == {
        f"leak {leak}": [(scale, pytest.approx(means[scale, leak, "a"] - means[scale, leak, "b"])) for scale in scales]
        for leak, scales in {0.1: (0.5, 1), 0.2: (1, 2), 0.3: (2,)}.items()
    }


def test_a_confirmation_tests_points_that_the_run_had(tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(design, "Grid", lambda axes: Listed(SCATTERED))
        file = confirmation(finished(PLAN, tmp_path, "blocks=32", "conditions.b={controller='oracle'}", workers=1))
    plan = file.plan()
    places = [place for claim in plan.claims.values() for place in (claim.above, claim.below) if place]
    assert places
    assert {(place["scale"], place["leak"]) for place in places} <= set(SCATTERED) & set(pairs_of(plan.cells))


def test_pairing_is_told_when_no_two_points_differ_on_one_axis_alone():
    two_tasks = "[tasks.pong]"
    grid = PlanFile(PLAN + two_tasks, "plan").plan()
    assert any("differ by task" in sentence for sentence in pairing(grid))
    assert pairing(resolved(two_tasks, list(zip(SCALES, LEAKS, strict=True)))) == pairing(grid)
