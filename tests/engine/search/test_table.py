"""Reading, checking and editing [search]."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainless_engine import BrainlessError, PlanFile
from brainless_engine.plan.document import parse
from brainless_engine.plan.editor import labels
from brainless_engine.plan.editor.forms import Form
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.search.space import Dimension
from brainless_engine.plugins import Column, Measure
from brainless_engine.plugins.declarations import KeptColumn
from brainless_engine.plugins.measures import declare

PLAIN = 'name = "x"\n[models.falandays]\n[tasks.pong]\n'
PLAN = PLAIN + "[search.space]\nleak = { from = 0, to = 1 }\n"


@given(st.floats(1e-6, 1e6), st.floats(1.0001, 1e6), st.booleans(), st.floats(0, 1))
def test_a_value_is_within_its_range_and_at_its_share_of_it(low, ratio, log, share):
    span = Dimension((), low, low * ratio, log)
    assert span.low <= span.value(share) <= span.high
    assert span.share(span.value(share)) == pytest.approx(share, abs=1e-3)


@pytest.mark.parametrize("span", [Dimension((), 2, 5, whole=True), Dimension((2, 3, 4, 5))])
def test_whole_numbers_and_choices_are_equally_likely(span):
    assert Counter(map(span.value, (np.arange(400) + 0.5) / 400)) == dict.fromkeys([2, 3, 4, 5], 100)
    assert [span.value(0.0), span.value(1.0)] == [2, 5]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("search.space.leak={from = 0, to = 2}", "from 0 to 1, not 2"),
        ("search.space.leak={from = 0}", "needs to"),
        ("search.space.leak={from = 1, to = 1}", "two different ends"),
        ('search.space.leak={from = 0, to = 1, spacing = "log"}', "above 0"),
        ("search.space.leak=[0.5]", "2 to 2,000 choices"),
        ("search.space.nodes={from = 10.5, to = 20}", "whole number"),
        ("search.space.ports={from = 0, to = 1}", "choices"),
        ("search.space.leek=[0, 1]", "Did you mean 'leak'"),
        ("search.space.weight_sd={from = 0, to = 1}", "effect in no cell"),
        ("search.space.warmup={from = 0, to = 100000}", "warmup must be below ticks"),
        ("sweep.leak=[0, 1]", "also an axis"),
        ("conditions.a.leak=0.5", "also in"),
        ("leak=0.5", "is searched"),
        ("search.held_out=pong", "no task to search"),
        ("search.held_out=pung", "Did you mean 'pong'"),
        ("search.outcome=hits", "not an outcome"),
        ("search.contrast=a - b", "neither a condition"),
        ("search.points=9", "at least 16"),
        ("search.points=1000000", "limit for a search"),
        ("precision.width=0.1", "does not go with"),
    ],
)
def test_faults_name_their_cause(change, message):
    with pytest.raises(PlanError, match=message):
        PlanFile(PLAN, overrides=[change]).plan()


@pytest.mark.parametrize("method", ["evolve", "sobol", "sensitivity"])
@given(points=st.integers(48, 20_000))
def test_a_search_stays_within_its_budget_and_uses_most_of_it(method, points):
    search = PlanFile(PLAN, overrides=[f"search.method={method}", f"search.points={points}"]).plan().search
    assert points - search.population < search.points <= points


def test_a_budget_is_not_a_search_without_a_parameter():
    with pytest.raises(PlanError, match="needs a parameter to search"):
        PlanFile(PLAIN, overrides=["search.points=100"]).plan()
    assert not PlanFile(PLAIN + "[search.space]\n").plan().search


def test_an_error_is_searched_downwards():
    assert PlanFile.open("pdne", ["search.space.steps=[2, 3]"]).plan().search.goal == "low"
    assert PlanFile(PLAN).plan().search.goal == "high"
    erring = PlanFile('measures = ["target_error"]\n' + PLAN, overrides=["search.outcome=target_error"])
    assert erring.plan().search.goal == "low"


def test_a_contrast_of_errors_needs_its_goal():
    plan = 'measures = ["target_error"]\n' + PLAN + "[conditions]\na = {}\nb = { adapt_weights = false }\n"
    with pytest.raises(BrainlessError, match="say high or low"):
        PlanFile(plan, overrides=["search.outcome=target_error", "search.contrast=a - b"]).plan()


def test_a_plug_ins_error_is_stored_as_one():
    kept = Column("miss", float, "distance", outcome=True, lower_is_better=True)
    assert KeptColumn.of(kept).column == kept
    measure = Measure(name="miss", help="distance", compute=len, lower_is_better=True)
    assert declare(measure, file="miss.py", sha256="0" * 64).kind().column.lower_is_better


@pytest.mark.parametrize("name", ["leak", "nodes", "ports", "rectify", "threshold", "target_rate", "membrane_noise"])
def test_the_editor_adds_a_parameter_with_a_valid_range(name):
    text = labels.add_searched(PLAIN, Form(parse(PLAIN)).parameters()[name])
    span, form = PlanFile(text).plan().search.space[name], Form(parse(text))
    fields = {field.name: field for field in form.fields(form.sections["search", "space", name])}
    assert list(fields) == (["values"] if span.choices else ["from", "to", "spacing"])
    if not span.choices:
        assert PlanFile(fields["spacing"].enter(text, "list")).plan().search.space[name].choices == span.extremes
