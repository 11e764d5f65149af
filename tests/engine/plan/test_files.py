"""Plans as text: where faults are placed, overrides, and the limits."""

import pytest

from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile, shipped_plans
from brainless_engine.plan.limits import MOST_FAULTS
from brainless_engine.plan.statements import key_lines
from tests.engine.plan.awkward import PLANS

TEXT = """name = "x"  # kept
models.falandays = { Leak = 0.5 }
[tasks.tracking]
ticks = 100
[sweep]
scale = [0, 1]
[tasks.pong]
[conditions]
"v1.0" = {}
"""


def refusal(file):
    with pytest.raises(PlanError) as caught:
        file.plan()
    return str(caught.value)


@pytest.mark.parametrize("name", shipped_plans())
def test_shipped_plans_are_valid_and_found_by_name(name):
    assert PlanFile.open(f" {name.upper()}.toml").plan().name == name


def test_every_fault_comes_at_once_in_the_order_of_the_file():
    text = 'name = "x"\nblocks = 0\n[contrasts]\np = "bth - both"\n[models.falandays]\nleek = 1\n[tasks.pong]\n'
    text += "[sweep]\nscale = [\n  -1,\n]\n[conditions]\nboth = { ports = 'fixd' }\n"
    expected = [
        "my.toml:2: blocks: must be a whole number from 1 to 1000000, not 0",
        "my.toml:4: contrasts.p: 'bth' is neither a condition nor a model. Did you mean 'both'? Allowed: both, fal",
        "my.toml:6: models.falandays.leek: unknown key. Did you mean 'leak'? Allowed: kind, nodes, scale, ",
        "my.toml:9: sweep.scale: each value must be a number from 0 to 1000000, not -1",
        "my.toml:13: conditions.both.ports: \"fixd\" is not a choice. Did you mean 'fixed'? Allowed: fixed, bernoulli",
    ]
    lines = refusal(PlanFile(text, "my.toml")).splitlines()
    assert [line[: len(start)] for line, start in zip(lines, expected, strict=True)] == expected


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_lines_are_right_among_strings_comments_and_lists(ending):
    lines = [
        'a = """',
        '[not.a.table] \\""" \'',
        'b = 1 """"',
        "# [ it's \" {",
        "",
        "'c#' = '[\\'  # ]",
        "d = [  # ]",
        '  \']\', "\\"[", [1],',
        "]",
        "e = '''",
        "''[''''",
        '[ f . "g]" ]',
        "h.i = { j = 1 }",
        "[[k]]",
    ]
    found = {".".join(key): line for key, line in key_lines(ending.join(lines)).items()}
    inner = dict.fromkeys(["f.g].h", "f.g].h.i", "f.g].h.i.j"], 13)
    assert found == {"a": 1, "c#": 6, "d": 7, "e": 10, "f": 12, "f.g]": 12, **inner, "k": 14, "k.0": 14}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("seed =\u00a01", "NO-BREAK SPACE"),
        ("seed = True", "switches as true or false"),
        ("question = “a”", "straight quotes"),
        ('name = "y"', "overwrite"),
    ],
)
def test_bad_toml_is_placed_and_quoted(line, message):
    found = refusal(PlanFile(f'name = "x"\n{line}\n[models.falandays]\n'))
    assert found.startswith("plan:2: not valid TOML")
    assert line in found
    assert message in found


def test_text_that_looks_like_a_deep_key_or_a_long_number_is_still_text():
    question = "a." * 200 + "=" + "9" * 1500
    assert PlanFile(f'question = """\n{question}"""\n# {question}\n{TEXT}').plan().question == question


def test_a_file_saved_on_windows_is_read_and_other_encodings_are_named(tmp_path):
    path = tmp_path / "plan.toml"
    path.write_bytes(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    assert PlanFile.open(path).plan() == PlanFile(TEXT).plan()
    path.write_bytes(TEXT.encode("utf-16"))
    with pytest.raises(PlanError, match="save it as UTF-8"):
        PlanFile.open(path)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("smok", "Did you mean 'smoke'"),
        ("~nobody-here/a", "no such file"),
        ("x" * 5000, "too long"),
        (".", "directory"),
    ],
    ids=["typo", "unknown user", "long", "folder"],
)
def test_a_plan_that_cannot_be_opened(name, message):
    with pytest.raises(PlanError, match=message):
        PlanFile.open(name)


def values(plan, name):
    return [cell.values[name] for cell in plan.cells]


@pytest.mark.parametrize(
    ("override", "read", "expected"),
    [
        ("blocks=64", lambda plan: plan.blocks, 64),
        (" Name = 2024 ", lambda plan: plan.name, "2024"),
        ("question=is a=b?", lambda plan: plan.question, "is a=b?"),
        ("analysis.interval=percentile", lambda plan: plan.analysis.interval, "percentile"),
        ("contrasts.c=scale[1] - scale[0]", lambda plan: plan.contrasts, {"c": "scale[1] - scale[0]"}),
        ("scale=3", lambda plan: plan.axes, {"scale": (3,)}),
        ("sweep.scale={from=1,to=3,points=3}", lambda plan: plan.axes, {"scale": (1, 2, 3)}),
        ("sweep.nodes=[8,9]", lambda plan: plan.axes, {"scale": (0, 1), "nodes": (8, 9)}),
        ("leak=0.1", lambda plan: values(plan, "leak"), [0.1] * 4),
        ("rectify=True", lambda plan: values(plan, "rectify"), [True] * 4),
        ("ticks=300", lambda plan: values(plan, "ticks"), [300] * 4),
        ("tasks.pong.ticks=300", lambda plan: values(plan, "ticks"), [100, 100, 300, 300]),
        ("tasks.cartpole={}", lambda plan: plan.factors["task"], ("tracking", "pong", "cartpole")),
        ('conditions."v1.0".nodes=9', lambda plan: values(plan, "nodes"), [9] * 4),
        ("models.b.kind=falandays", lambda plan: plan.factors["model"], ("falandays", "b")),
    ],
)
def test_an_override_changes_the_plan_and_its_stored_text_alike(override, read, expected):
    file = PlanFile(TEXT, overrides=[override])
    assert read(file.plan()) == expected
    assert repr(PlanFile(file.effective()).plan()) == repr(file.plan())


def test_the_stored_text_keeps_its_comments():
    text = shipped_plans()["weight-scale"].read_text()
    assert PlanFile(text, overrides=["blocks=9"]).effective() == text.replace("blocks = 128", "blocks = 9")


@pytest.mark.parametrize(
    "layout",
    [
        "models.falandays.leak = 0.5\nmodels.falandays.nodes = 9\ntasks.pong.ticks = 9\ntasks.tracking = {}",
        "models = { falandays.leak = 0.1, falandays.nodes = 4 }\ntasks = { pong = {} }\nsweep.scale = [1]",
        '[tasks.pong]\n[models.falandays]\n[sweep]\nscale = [1]\n[tasks.tracking]\n[models.b]\nkind = "falandays"',
    ],
    ids=["dotted", "inline", "split"],
)
@pytest.mark.parametrize(
    "override",
    ["tasks.cartpole={}", "tasks.cartpole.ticks=5", "tasks.pong={ticks=5}", "sweep.scale={from=1,to=2,points=2}"],
)
def test_the_stored_text_is_the_plan_that_runs_whatever_its_layout(layout, override):
    file = PlanFile(f'name = "x"\n{layout}\n', overrides=[override, "blocks=3"])
    assert repr(PlanFile(file.effective()).plan()) == repr(file.plan())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("blocks", "write KEY=VALUE"),
        ("blocks=nan", "not nan"),
        ("blocs=3", "Did you mean 'blocks'?"),
        ("leek=1", "Did you mean 'leak'?"),
        ("name.first=1", "name is not a table"),
        ("sweep.scale=[]", "a list of 1 to"),
        ("name=caf\udce9", "not UTF-8"),
        ("a." * 50_000 + "a=1", "nested deeper"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_bad_override_is_blamed_and_not_the_file(override, message):
    found = refusal(PlanFile(TEXT, overrides=[override]))
    assert found.startswith(f"--set {override[:60]}: ")
    assert message in found


@pytest.mark.parametrize("name", PLANS)
def test_plans_at_and_beyond_the_limits(name):
    text, message = PLANS[name]
    if message:
        found = refusal(PlanFile(text))
        assert message in found
        assert found.count("\n") <= MOST_FAULTS
        assert len(found) < 1200 * MOST_FAULTS  # each may list every parameter
    else:
        assert PlanFile(text).plan().name == "awkward"


def test_a_table_that_is_replaced_keeps_its_place_and_the_comments_stay():
    file = PlanFile(TEXT, overrides=["tasks.tracking={warmup=5}", "tasks.cartpole.ticks=9"])
    assert file.plan().factors["task"] == ("tracking", "pong", "cartpole")
    assert "# kept" in file.effective()
    ranges = "".join(f"[sweep.{axis}]\nfrom = 0\nto = 1\npoints = 2\n" for axis in ("scale", "leak"))
    for axis in ("scale", "leak"):
        file = PlanFile(TEXT.replace("[sweep]\nscale = [0, 1]\n", ranges), overrides=[f"{axis}=1"])
        assert list(file.plan().axes) == ["scale", "leak"]
