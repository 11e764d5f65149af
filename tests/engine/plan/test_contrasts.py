"""Contrasts are parsed into weights, and nothing else is accepted."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_engine.plan.contrasts import GroupChecker, parse_contrast
from brainless_engine.plan.expand import resolve

FACTORS = {
    "model": ("small", "Large", "twice"),
    "task": ("pong", "tracking"),
    "scale": (0.0, 1e-5, 1.0),
    "nodes": (8, 64),
    "rectify": (False, True),
    "ports": ("fixed", "bernoulli"),
    "delays": ((8,), (8, 32)),
    "condition": ("a", "b", "c", "d", "twice", "no  #1", "0–5", "Nº", "1", "1.0"),
}


@pytest.mark.parametrize(
    ("expression", "factor", "weights"),
    [
        (" A −\n b ", "condition", {"a": 1, "b": -1}),
        ("(a - b) - (c - d)", "condition", {"a": 1, "b": -1, "c": -1, "d": 1}),
        ("(a + b) / 2 - 0.5 * c + d * -0.5", "condition", {"a": 0.5, "b": 0.5, "c": -0.5, "d": -0.5}),
        ("-a + b + c - c", "condition", {"a": -1, "b": 1}),
        ('"no  #1" - "0–5"', "condition", {"no  #1": 1, "0–5": -1}),
        ("Nº - a", "condition", {"Nº": 1, "a": -1}),
        ("condition[1.0] - condition[1]", "condition", {"1.0": 1, "1": -1}),
        ("large - twice", "model", {"Large": 1, "twice": -1}),
        ("task[pong] - task['tracking']", "task", {"pong": 1, "tracking": -1}),
        ("Scale[1.0] - scale[0.00001] + scale[-0]", "scale", {1: 1, 1e-5: -1, 0: 1}),
        ("nodes[64] - nodes[8.0]", "nodes", {64: 1, 8: -1}),
        ("rectify[true] - rectify[False]", "rectify", {True: 1, False: -1}),
        ("ports[fixed] - ports[bernoulli]", "ports", {"fixed": 1, "bernoulli": -1}),
        ("delays[[8,32]] - delays[[8]]", "delays", {(8, 32): 1, (8,): -1}),
    ],
)
def test_weights(expression, factor, weights):
    found = parse_contrast(expression, FACTORS)
    assert (found.factor, found.weights, found.ratio) == (factor, weights, False)


def test_a_ratio_weighs_logarithms():
    found = parse_contrast("(a / b) / (c / d)", FACTORS)
    assert (found.weights, found.ratio) == ({"a": 1, "b": -1, "c": -1, "d": 1}, True)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("", "cannot be read"),
        ("a - b # - c", "cannot be read"),
        ("a - 1", "cannot use '1'"),
        ("a * b", "cannot use"),
        ("a / 0", "cannot use"),
        ("print(a)", "cannot use"),
        ("(a - b) / c", "may only divide"),
        ("a - a", "cancel"),
        ("1e999 * a", "limit of 1e9"),
        ("a - small", "mixes factors"),
        ("twice", "both conditions and models"),
        ("smal - large", "Did you mean 'small'"),
        ("scal[1]", "Did you mean 'scale'"),
        ("scale[2] - scale[1]", "scale has no value 2"),
        ("rectify[1] - rectify[0]", "rectify has no value 1"),
        ("a+" * 300 + "a", "limit of 500"),
    ],
)
def test_refusals(expression, message):
    with pytest.raises(ValueError, match=message):
        parse_contrast(expression, FACTORS)


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except ValueError as error:
        return str(error)


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*"ab+-*/()[]'\"#.,:~ \\\0é", "scale", "1", "0", "1e308", "None"])).map("".join))
def test_junk_gives_a_contrast_or_a_value_error(expression):
    found = outcome(parse_contrast, expression, FACTORS)
    assert found if isinstance(found, str) else all(0 < abs(weight) < 1e9 for weight in found.weights.values())


@given(
    st.lists(
        st.fixed_dictionaries({}, optional={"model": st.sampled_from("mn"), "task": st.sampled_from("st")}),
        min_size=4,
        max_size=4,
    ),
    st.sampled_from(["c0 - c1", "c0 + c1 - c2", "m - n", "task[s] - task[t]", "scale[1] - scale[0]"]),
)
def test_the_quick_check_that_terms_meet_agrees_with_the_groups(confined, expression):
    conditions = [*confined, {"model": "m", "task": "s"}, {"model": "n", "task": "t"}]
    plan = resolve(
        {
            "name": "x",
            "models": {label: {"kind": "falandays"} for label in "mn"},
            "tasks": {label: {"kind": "pong"} for label in "st"},
            "sweep": {"scale": [0, 1]},
            "conditions": {f"c{number}": each for number, each in enumerate(conditions)},
        }
    )
    contrast = parse_contrast(expression, plan.factors)
    groups = outcome(contrast.groups, plan.cells)
    assert outcome(GroupChecker(plan.cells).check, contrast) == (groups if isinstance(groups, str) else None)
