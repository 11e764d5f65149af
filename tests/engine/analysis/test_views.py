"""The review, splits, bands and further tables of a real run, against pandas on its trial rows."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from brainless_engine.analysis import crossings, tables
from brainless_engine.analysis.catalogue import finding
from brainless_engine.analysis.curves import by_panel
from brainless_engine.analysis.query import Answer, Query
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.survey import survey
from brainless_engine.systems.closed_loop.system import ClosedLoop
from brainless_engine.systems.seeds import Seeds
from tests.support import finished

PLAN = """name = "extras"
blocks = 16
trials = 3
[models.falandays]
nodes = 40
[tasks.tracking]
ticks = 100
[tasks.delayed_cue]
[sweep]
scale = [0.3, 1, 3]
ports = ["bernoulli", "fixed"]
[conditions]
both = {}
targets = { adapt_weights = false }
[contrasts]
primary = "targets - both"
"""


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    return finished(PLAN, tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="module")
def rows(record):
    return tables.trials(record)


def table(record, name, **settings):
    return finding(Answer(Results(record, record.plan().analysis_with(**settings)), Query(name))).frame


def differences(rows, index="block"):
    means = rows.pivot_table("raw", index, "condition")
    return means["targets"] - means["both"]


def links(block):
    """Each Tracking receptor's Bernoulli links, straight from the draws."""
    rng = Seeds(0, "development").generator("construction", ("paired-construction", "falandays", 40, 62, 2, block))
    rng.random((40, 40))
    return (rng.random((40, 62)) < 0.1).sum(axis=0), (rng.random((40, 2)) < 0.1).sum(axis=0)


def test_ports_and_flaws_are_those_of_the_draws(record):
    counts = np.array([links(block)[0] for block in range(16)])
    ports = table(record, "ports").query("task == 'tracking' and port.str.startswith('receptor')")
    assert ports.query("ports == 'bernoulli'")["mean"].tolist() == pytest.approx(counts.mean(axis=0))
    assert set(ports.query("ports == 'fixed'")[["fewest", "most"]].to_numpy().ravel()) == {4}
    flaws = table(record, "flaws").query("task == 'tracking' and flaw.str.startswith('receptor')")
    assert len(flaws) == (counts == 0).sum() > 0
    for (block, receptor), flaw in zip(np.argwhere(counts == 0), flaws["flaw"], strict=True):
        twin = receptor + 46 if receptor < 16 else receptor - 46 if receptor >= 46 else None  # the eyes overlap by 60
        cover = f"receptor {twin}" if twin is not None and counts[block, twin] else "no other"
        assert flaw.startswith(f"receptor {receptor} has no links; {cover} covers")


def test_contrasts_are_repeated_without_the_flawed_blocks(record, rows):
    sound = [block for block in range(16) if all(each.all() for each in links(block))]
    again = table(record, "unflawed").query("task == 'tracking'")
    assert set(again["ports"]) == {"bernoulli"}
    expected = differences(rows.query("task == 'tracking' and ports == 'bernoulli' and scale == 3"))[sound]
    assert again.iloc[-1][["estimate", "blocks"]].tolist() == pytest.approx([expected.mean(), len(sound)])


def test_pairing_is_proved_and_its_loss_is_noticed(record, monkeypatch):
    found = table(record, "pairing").query("task == 'tracking'").set_index("across")["different"]
    assert found.to_dict() == {"scale": "", "ports": "ports", "condition": ""}
    wiring = ClosedLoop.wiring
    monkeypatch.setattr(
        ClosedLoop,
        "wiring",
        lambda self, cell, block, *rest: wiring(self, cell, block + (cell.condition == "both"), *rest),
    )
    assert table(record, "pairing").set_index("across")["different"]["condition"].iloc[0] == "synapses, weights, ports"


def test_a_split_by_delay_uses_the_blocks_that_drew_it(record, rows):
    estimates = survey(Results(record, record.plan().analysis_with(by="Delay")), ["raw"])
    found = tables.contrasts(record.plan(), [each for each in estimates if each.contrast])
    assert found.query("task == 'tracking'")["delay"].isna().all()
    for row in found.query("task == 'delayed_cue'").itertuples():
        own = rows[
            (rows["delay"] == row.delay).fillna(False) & (rows["scale"] == row.scale) & (rows["ports"] == row.ports)
        ]
        assert (row.estimate, row.blocks) == pytest.approx((differences(own).mean(), own["block"].nunique()))
    assert len(found) == 6 + 18
    assert table(record, "power", by="delay")["effect"].tolist() == found["estimate"].tolist()
    assert set(table(record, "crossings", by="delay")["delay"].dropna()) == set(found["delay"].dropna())


def test_variance_and_power(record, rows):
    place = "task == 'tracking' and scale == 3 and ports == 'fixed'"
    trials = differences(rows.query(place), ["block", "trial"]).unstack().to_numpy()
    between, within = (
        table(record, "variance").query(f"{place} and contrast == 'primary'").iloc[0][["between", "within"]]
    )
    assert max(1, stats.f_oneway(*trials).statistic) == pytest.approx(1 + 3 * between / within)
    power = table(record, "power", effect=0.02).query(place).iloc[0]
    errors = stats.norm.ppf(1 - 0.025 / 12) + stats.norm.ppf(0.8)  # the contrast has twelve estimates
    unguarded = (errors * trials.mean(axis=1).std(ddof=1) / 0.02) ** 2
    assert unguarded < power["blocks_at_least"] < unguarded + np.log(12 / 0.05) * 0.25 / 0.02
    assert power["blocks_at_least"] < power["blocks_needed"]


def test_a_cell_with_no_blocks_yet_is_split_like_the_others(record):
    results = Results(record, record.plan().analysis_with(by="delay", bands=True))
    late = next(cell for cell in record.plan().cells if cell.task == "delayed_cue")
    results.means.leading[late.id] = 0
    waiting = [each for each in survey(results, ["raw"]) if each.weights == {late.id: 1}]
    assert [each.levels["delay"] for each in waiting] == list(late.values["delays"])
    assert {each.note for each in waiting} == {"no blocks yet"}


def test_crossings_are_sought_along_a_numeric_axis_whatever_its_place(record):
    results = Results(record)
    cells = tuple(replace(cell, point=dict(reversed(cell.point.items()))) for cell in results.plan.cells)
    results.means.plan = replace(results.plan, cells=cells, axes=dict(reversed(results.plan.axes.items())))
    found = finding(Answer(results.with_means(results.means), Query("crossings"))).frame
    assert set(found["axis"]) == {"scale"}
    assert "not assessed" not in set(found["finding"])


@pytest.mark.parametrize(("outcome", "blocks"), [("normalised", 16), ("raw", 15)])
def test_a_crossing_rests_on_the_verdicts_that_are_shown(record, outcome, blocks):
    """Whether those carry the null's error, or allow for looking early."""
    results = Results(record, record.plan().analysis_with(interval="percentile"))
    results.means.leading[:] = blocks
    results = Results(record, results.settings, means=results.means, sequential=blocks < 16)
    tracking = np.array([[cell.task == "tracking"] for cell in results.plan.cells])
    sides = set()
    for shift in np.geomspace(1e-4, 1, 15):  # a flat contrast, with almost no spread between blocks
        results.means.outcomes[outcome][:] = tracking * (shift + 1e-3 * (np.arange(16) % 3))
        curve = by_panel(results.contrasts([outcome], {"c": "task[tracking] - task[delayed_cue]"}))[0]
        sides.add(clear := curve.estimates[0].side == 1)
        assert (crossings.find(curve) == []) == clear
    assert sides == {True, False}


def test_equal_blocks_still_leave_room_for_a_rare_one(record):
    results = Results(record, replace(record.plan().analysis, bands=True))
    results.means.outcomes["raw"][0] = 0.5
    first = results.cells(["raw"])[0]
    assert (first.low, first.high) == pytest.approx(0.5 + np.array([-1, 1]) * np.log(20) * 0.25 / 16)
    assert first.band == pytest.approx(0.5 + np.array([-1, 1]) * np.log(20 * 24) * 0.25 / 16)


def test_leaving_blocks_out_keeps_the_kind_of_interval(record):
    """Or a verdict could change with the method, and be blamed on the flawed block."""
    results = Results(record, record.plan().analysis_with(interval="percentile"))
    absent = np.broadcast_to(np.arange(16) >= 7, results.means.absent.shape)
    assert {each.interval for each in results.with_means(results.means.without(absent)).contrasts()} == {"percentile"}
    results.means.leading[:] = 7  # as while the run goes
    assert {each.interval for each in results.contrasts()} == {"guarded-t"}


def test_an_interval_that_ends_on_zero_is_not_moved_off_it_by_rounding(record):
    """With two blocks unlike the rest, an eighth of the resamples have a mean of exactly 0."""
    results = Results(record, record.plan().analysis_with(interval="expanded"))
    for odd in np.arange(1, 40) / 30:
        results.means.outcomes["raw"][:] = 0
        results.means.outcomes["raw"][1, :2] = odd, odd / 3
        estimate = results.contrasts(["raw"])[0]
        assert (estimate.low, estimate.side) == (0, 0)


def test_terms_that_cancel_leave_exactly_nothing(record):
    results = Results(record, record.plan().analysis_with(interval="expanded"))
    results.means.outcomes["raw"][:] = np.arange(1, 17) / 7
    estimates = results.contrasts(["raw"], {"idle": "0.1 * scale[0.3] + 0.2 * scale[1] - 0.3 * scale[3]"})
    assert {(each.value, each.low, each.high) for each in estimates} == {(0, 0, 0)}
