"""The decoder's features against the reference's spikes, and its readout against ridge by least squares."""

from dataclasses import replace

import numpy as np
import pytest

from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.results import Results
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile
from brainless_engine.systems.closed_loop.measures import decoder
from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of, rows
from tests.support import finished

PLAN = """
name = "decoded"
blocks = 2
trials = 640
[models.falandays]
nodes = 30
[tasks.evidence_accumulation]
decode = true
pulse_count = 8
[conditions]
seen = {}
hidden = { input_mode = "hidden" }
wild = { weight_rate = 100, target_rate = 100, pulse_ticks = 60 }
unread = { decode = false }
random = { controller = "null" }
"""
FIT, VALIDATION, EVALUATION = np.split(np.random.Generator(np.random.Philox(701)).permutation(640), [256, 384])


def ridge(features, signs):
    """(accuracy, penalty), with the penalty as extra rows of an ordinary regression."""
    spread, nodes = features[FIT].std(axis=0), features.shape[1]
    design = np.c_[(features - features[FIT].mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf), np.ones(640)]
    tried = []
    for penalty in (1e-4, 1e-2, 1, 100):
        stacked = np.r_[design[FIT], penalty**0.5 * np.eye(nodes, nodes + 1)]
        weights = np.linalg.lstsq(stacked, np.r_[signs[FIT], np.zeros(nodes)])[0]
        right = np.where(design @ weights > -1e-9, 1, -1) == signs
        tried.append((-right[VALIDATION].mean(), penalty, right[EVALUATION].mean()))
    return min(tried)[:0:-1]


@pytest.mark.parametrize(("nodes", "signal"), [(1, 1), (20, 0), (20, 0.2), (20, 3), (300, 0.1)])
def test_the_readout_is_ridge_regression(nodes, signal):
    rng = np.random.default_rng(nodes)
    signs = rng.choice([-1.0, 1.0], (2, 640), p=[0.4, 0.6])
    features = 1.0 * (rng.standard_normal((640, nodes)) + signal * np.outer(signs[0], rng.random(nodes)) > 0.5)
    features = np.c_[features, features[:, 0], np.ones(640)]  # a twin, and a node that always fires
    np.testing.assert_array_equal(np.transpose(decoder.decode(features, signs)), [ridge(features, s) for s in signs])


@pytest.mark.parametrize(
    ("task", "settings", "cue_end"),
    [
        ("delayed_cue", {"delays": [0, 5], "response_ticks": 300, "input_gain": 9}, 8),
        ("evidence_accumulation", {"pulse_ticks": 3}, 3),
        ("context_integration", {"cue_ticks": 5}, 5),
    ],
)
def test_features_are_the_spikes_at_each_moment_and_change_no_score(task, settings, cue_end):
    plan = plan_of(task, nodes=30, **settings)
    values = plan.cells[0].values
    found = rows(plan, [1], 5, cells=[replace(plan.cells[0], values=values | {"decode": True})])
    for trial, attachment in enumerate(found["features"].ravel()):
        score, _ = reference.trial(task, values, *plan.seeds, 1, trial, course := [])
        spikes, window = np.array([state.spikes for state in course]), values["response_ticks"]
        expected = [spikes[cue_end], spikes[-window - 1], spikes[-window:].sum(axis=0)]
        np.testing.assert_array_equal(np.frombuffer(attachment, "<u2" if window > 255 else "u1"), np.ravel(expected))
        assert spikes.any()
        assert found["raw"][0, 0, trial] == score


def test_a_run_is_decoded(tmp_path):
    evidence = Evidence(Results(finished(PLAN, tmp_path, workers=1)))
    table = decoder.ANALYSIS.make(evidence).frame.set_index(["condition", "moment"])
    assert set(table.index.levels[0]) == {"seen", "hidden", "wild"}
    assert table.loc["wild"].decoded.isna().all()
    assert (table.loc["hidden"].decoded == table.loc["hidden"].majority).all()

    seen = evidence.rows(evidence.cells[0])
    features = [[np.frombuffer(each, "u1")[60:] / 8 for each in block] for block in seen["features"]]
    signs, row = np.where(seen["label"] == 1, 1, -1), table.loc["seen", "response"]
    order = np.random.Generator(np.random.Philox(702)).permutation(640)
    assert row.decoded == np.mean([ridge(np.array(x), y)[0] for x, y in zip(features, signs, strict=True)])
    assert row.permuted == np.mean([ridge(np.array(x), y[order])[0] for x, y in zip(features, signs, strict=True)])
    assert row.native == seen["raw"][:, EVALUATION].mean()
    assert row.gain == pytest.approx(row.decoded - row.native)
    assert row.low < row.decoded < row.high
    np.testing.assert_array_equal(seen["raw"], evidence.rows(evidence.cells[3])["raw"])


@pytest.mark.parametrize(
    ("override", "message"),
    [("trials=64", "decode: needs trials = 640"), ("models.falandays.construction_scope=trial", "needs construction")],
)
def test_a_plan_that_cannot_be_decoded_is_refused(override, message):
    with pytest.raises(PlanError, match=message):
        PlanFile(PLAN, overrides=[override]).plan()


def test_the_library_has_its_64_different_cells():
    cells = PlanFile.open("probe-library").plan().cells
    assert len({(cell.task, *cell.values.values()) for cell in cells}) == len(cells) == 64
    assert np.unique([cell.task for cell in cells], return_counts=True)[1].tolist() == [36, 5, 4, 9, 6, 1, 3]
