import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from brainless_engine.plan.expand import resolve
from brainless_engine.plan.files import PlanFile
from brainless_engine.systems.pdne.columns import columns
from brainless_engine.systems.pdne.controls import controls
from brainless_engine.systems.pdne.kinds import ARMS, ORIENTED
from brainless_engine.systems.pdne.memory import (
    NOT_SUPPORTED,
    SUPPORTED,
    UNDECIDED,
    Study,
    examine,
    falsify,
    memory_verdict,
)
from brainless_engine.systems.pdne.summary import summarise
from tests.engine.systems.pdne.plainly import DEFAULTS
from tests.engine.systems.pdne.synthetic import PLAN, Made, arm, drawn, fail, flipped, part, statistics

COLUMNS = columns(DEFAULTS)


@pytest.fixture(scope="module")
def pools():
    rng = np.random.default_rng(0)
    return {"random": arm(rng, 1600), "planted": arm(rng, 300, share=1)}


def arms(pools, runs=100, planted=(), present=ARMS):
    return {
        name: part(pools["planted"], np.arange(runs) + 25 * index)
        if name in planted
        else part(pools["random"], np.arange(runs) + 400 * index)
        for index, name in enumerate(present)
    }


def examined(given, effect=0.0, overrides=()):
    evidence = Made(effect, PlanFile.open("pdne-memory", overrides).plan() if overrides else PLAN, **given)
    return examine(evidence, evidence.cells[0])


@given(st.integers(0, 2**32), st.lists(st.booleans(), min_size=24, max_size=24))
def test_flipping_any_nodes_leaves_the_oriented_statistics_as_they_were(seed, which):
    rng = np.random.default_rng(seed)
    network = flipped(*drawn(rng, 24), rng.random(24) < 0.5)
    before, after = statistics(*network), statistics(*flipped(*network, which))
    names = [name for name in before if name.startswith("oriented_")]
    assert len(names) == 7
    np.testing.assert_array_equal([after[name] for name in names], [before[name] for name in names])


def test_a_node_is_oriented_by_the_readout_of_its_own_channel():
    readout = np.array([[2, -1, 0.01], [-0.01, 0.01, -3]])  # nodes 0 and 1 are E-specific, and 2 is I-specific
    weights = np.zeros((3, 3))
    weights[1, 0], weights[2, 1], weights[0, 2], weights[2, 2] = -0.5, 0.25, 0.75, 0.1
    found = statistics(weights, readout)
    assert [found[f"oriented_{flow}"] for flow in ("e_to_e", "e_to_i", "i_to_e", "i_to_i")] == [0.5, 0.25, -0.75, 0.1]
    assert (found["oriented_agreement"], found["sign_agreement"]) == (1, -1 / 3)


@pytest.mark.parametrize(("signs", "least", "most"), [("planted", 0.8, 1), ("random", 0, 0.05)])
def test_how_often_signs_are_found_after_nodes_are_flipped(pools, signs, least, most):
    """Studies of 100 runs an arm. The benchmark does this on evolved networks."""
    rng, verdicts = np.random.default_rng(1), []
    for _ in range(200):
        sources = [pools[signs], *[pools["random"]] * 3]
        given = [part(pool, rng.integers(len(pool["raw"]), size=100)) for pool in sources]
        evidence = Made(**dict(zip(ARMS, given, strict=True)))
        verdicts.append(memory_verdict(Study(evidence, evidence.cells[0]).deciding(ORIENTED), 0.2)[0])
    assert least <= verdicts.count(SUPPORTED) / len(verdicts) <= most
    assert (NOT_SUPPORTED in verdicts) == (signs == "random")


def test_a_planted_pattern_is_supported_though_flips_hide_much_of_it_from_the_sources_statistic(pools):
    finding = falsify(Made(**arms(pools, planted=["evolved"])))
    assert set(finding.frame["verdict"]) == {SUPPORTED}
    assert finding.words.startswith("Material memory is supported. Over the ")
    means = finding.frame.set_index("measure")["mean"]
    assert means["excess"] < means["oriented excess"] / 2


def test_random_networks_get_a_bound_though_their_agreement_is_above_zero(pools):
    test = examined(arms(pools, runs=400))
    assert next(each for each in test.measures if each.measure == "oriented agreement").low > 0
    assert test.verdict == NOT_SUPPORTED
    bound = float(test.words.partition("no excess larger than ")[2].partition(",")[0])
    assert test.deciding["excess"].high <= bound < test.deciding["excess"].high + 0.01
    assert examined(arms(pools, runs=400), effect=0.01).verdict == UNDECIDED
    assert abs(pools["random"]["oriented_excess"].mean()) < 3 * stats.sem(pools["random"]["oriented_excess"].ravel())


def test_only_the_matched_runs_decide(pools):
    given = arms(pools, 400)
    given["evolved"]["oriented_excess"][given["evolved"]["nodes"] > 80] = 1
    given["evolved"]["oriented_excess"][given["evolved"]["raw"] < 0.012] = 1
    test = examined(given)
    assert next(each for each in test.measures if each.measure == "oriented excess").low > 0.2
    assert test.verdict == NOT_SUPPORTED


@pytest.mark.parametrize("control", ARMS[1:])
def test_either_verdict_takes_every_control(pools, control):
    alike = examined(arms(pools, planted=["evolved", control]))
    assert (alike.verdict, f"not clearly above these controls: {control}." in alike.words) == (UNDECIDED, True)
    present = [name for name in ARMS if name != control]
    for each in (arms(pools, 100, ["evolved"], present), arms(pools, 400, [], present)):
        lacking = examined(each)
        assert (lacking.verdict, f"lacks: arm = {control}." in lacking.words) == (UNDECIDED, True)


@pytest.mark.parametrize(
    ("outcome", "factor", "words"),
    [("raw", 2.5, "zero-shot error"), ("raw", 0.4, "zero-shot error"), ("nodes", 0.6, "size")],
)
def test_an_unrelated_control_of_another_error_or_size_decides_nothing(pools, outcome, factor, words):
    given = arms(pools, 400)
    given["unrelated"][outcome] *= factor
    test = examined(given)
    assert (test.verdict, f"unrelated control is not matched in {words}" in test.words) == (UNDECIDED, True)


@pytest.mark.parametrize(
    ("setting", "words"), [("unrelated_signals=circuits", "correlate up to 0.98"), ("orient=false", "oriented signs")]
)
def test_a_related_control_or_unoriented_signs_decide_nothing(pools, setting, words):
    test = examined(arms(pools, 400), overrides=[setting])
    assert (test.verdict, words in test.words) == (UNDECIDED, True)


def test_a_few_runs_decide_nothing_even_if_they_are_all_alike(pools):
    for runs in (0, 1, 7, 20):
        given = arms(pools, runs)
        given["evolved"]["oriented_excess"][:] = 0
        test = examined(given)
        assert (test.verdict, "takes more runs" in test.words) == (UNDECIDED, True)


def test_bounds_widen_for_a_sweep_and_for_a_run_that_is_still_going(pools):
    def width(evidence):
        excess = examine(evidence, evidence.cells[0]).deciding["excess"]
        return excess.high - excess.low

    given = arms(pools, planted=["evolved"])
    swept = Made(plan=PlanFile.open("pdne-memory", ["sweep.leak=[0.2,0.3]"]).plan(), **given)
    going = Made(provisional=True, **given)
    assert width(Made(**given)) < width(swept) < width(going)
    assert all(verdict.endswith(", so far") for verdict in falsify(going).frame["verdict"])


@pytest.mark.parametrize("where", ["evolved", "unrelated"])
def test_a_failed_trial_withholds_the_verdict_and_says_why(pools, where):
    given = arms(pools, planted=["evolved"])
    fail(given[where], 3)
    test = examined(given)
    assert (test.verdict, "1 of its trials failed: it broke" in test.words) == (UNDECIDED, True)
    assert np.isnan(next(each for each in test.measures if each.measure == "oriented excess - unrelated").mean)
    assert np.isnan(summarise(Made(), given[where], COLUMNS["e_to_i"]).mean)


def test_the_measures_are_what_they_are_named(pools):
    given = arms(pools)
    own, unselected, unrelated = (
        {name: values.ravel() for name, values in given[each].items()}
        for each in ("evolved", "unselected", "unrelated")
    )
    test = examined(given)
    found = {each.measure: (each.mean, each.runs) for each in test.measures}
    middle = [abs(own[name] - stats.scoreatpercentile(own[name], [25, 75]).mean()) for name in ("raw", "nodes")]
    alike = (middle[0] <= stats.iqr(own["raw"]) / 2) & (middle[1] <= stats.iqr(own["nodes"]) / 2)
    expected = {
        "oriented excess, matched": own["oriented_excess"][alike],
        "oriented excess - unrelated, matched": (own["oriented_excess"] - unrelated["oriented_excess"])[alike],
        "oriented agreement - unrelated": own["oriented_agreement"] - unrelated["oriented_agreement"],
        "oriented agreement, highest errors": own["oriented_agreement"][own["raw"] > np.quantile(own["raw"], 0.75)],
        "excess - unselected": own["sign_excess"] - unselected["sign_excess"],
        "excess, matched": own["sign_excess"][alike],
    }
    for name, values in expected.items():
        assert found[name] == pytest.approx((values.mean(), len(values)))

    excess = own["oriented_excess"][alike]
    half = np.hypot(
        stats.t.ppf(0.975, len(excess) - 1) * stats.sem(excess),
        np.log(20) * COLUMNS["oriented_excess"].jump / len(excess),
    )
    assert test.deciding["excess"][2:4] == pytest.approx((excess.mean() - half, excess.mean() + half))
    assert f"Over the {alike.sum()} of 100 runs" in test.words
    missing = [np.isnan(own[flow]) for flow in ("e_to_e", "e_to_i", "i_to_e")]
    assert f"{np.sum(missing, where=alike)} of their {3 * alike.sum()} entries had no edge" in test.words
    entry = summarise(Made(), given["evolved"], COLUMNS["e_to_i"])
    assert (entry.mean, entry.missing) == (pytest.approx(np.nanmean(own["e_to_i"])), missing[1].sum())
    assert entry.runs == 100 - missing[1].sum() < 100


def test_controls_are_found_by_their_settings():
    conditions = {
        "long": {"steps": 300},
        "short": {"steps": 50},
        "start": {"arm": "unexposed"},
        "grown": {"arm": "unselected", "steps": 50},
        "apart": {"arm": "unrelated", "steps": 300, "slow_factor": 2},
    }
    tables = {"models": {"pdne": {}}, "tasks": {"wilson_cowan": {}}, "sweep": {"leak": [0.2, 0.4]}}
    cells = resolve({"name": "x", "conditions": conditions, **tables}).cells
    found = [[(each.condition, each.point["leak"]) for each in controls(cell, cells)] for cell in cells]
    assert found[0] == [("start", 0.2), ("apart", 0.2)]
    assert found[6] == [("start", 0.4), ("grown", 0.4)]
