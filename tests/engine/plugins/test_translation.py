"""A model that is translated for all lanes gives the bits, and the mistakes, that it gives one trial at a time."""

from array import array
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from brainless_console.render.summaries import plan_summary
from brainless_engine import plugins
from brainless_engine.errors import BrainlessError
from brainless_engine.plugins.source import Source
from brainless_engine.plugins.translation import translate
from brainless_engine.plugins.translation.expressions import Untranslatable
from brainless_engine.systems.closed_loop.lineup import Lineup
from tests.engine.plugins import tutorial
from tests.engine.plugins.programs import FOOTER, HEADER, Program
from tests.engine.systems import direct
from tests.engine.systems.closed_loop.test_layouts import in_lanes

STARTS, SOURCES = np.uint32([0, 2, 2, 5, 6]), np.uint32([1, 3, 0, 1, 2, 2])
ROWS = {"targets": 4, "v": 4, "weights": 6, "trace": 6, "sensory": 4, "previous": 4, "spikes": 4}
ARGUMENTS = {"step": ("sensory", "previous", "spikes"), "adapt_weights": ("previous", "spikes")}


class Floats(array):
    """Gives Python's own floats, with the attributes that a model may read from a NumPy array."""

    size = property(len)
    shape = property(lambda self: (len(self),))


def translated(text):
    source = Source("drawn.py", text)
    source.remember()
    model = source.execute().M
    return model, translate(source, model, ["rate"])


def call(function, role, state, rate, *more):
    net = SimpleNamespace(starts=STARTS, sources=SOURCES, rate=rate, **state)
    if isinstance(rate, float):  # Python's own numbers raise on a division by zero, and NumPy's do not
        net.starts, net.sources = STARTS.tolist(), SOURCES.tolist()
    return function(net, *(state[name] for name in ARGUMENTS[role]), *more)


@settings(phases=[Phase.generate])  # a smaller seed makes no simpler program
@given(st.integers(0, 2**32))
def test_each_lane_does_what_python_does_with_its_trial(seed):
    model, functions = translated(Program(Random(seed)).model())
    rng = np.random.default_rng(seed)
    values = [0.0, 0.0, 1.0, 0.5, -1.0, *rng.normal(size=4), *[np.nan, np.inf] * (seed % 4 == 0)]
    for role, function in functions.items():
        before, rates = {name: rng.choice(values, 8 * rows) for name, rows in ROWS.items()}, rng.choice(values, 8)
        after, adapting = {name: each.copy() for name, each in before.items()}, rng.random(8) < 0.8
        with np.errstate(all="ignore"):
            doubts = call(function, role, after, rates, *[adapting] * (role != "step"))
        for lane in range(8):
            own = {name: Floats("d", each[lane::8]) for name, each in before.items()}
            try:
                if role == "step" or adapting[lane]:
                    call(getattr(model, role), role, own, float(rates[lane]))
            except ZeroDivisionError:
                assert doubts[lane]
            else:
                assert not doubts[lane]
                for name, each in after.items():
                    np.testing.assert_array_equal(each[lane::8], own[name], name)


@pytest.mark.parametrize(
    "line",
    [
        "spikes[node] = previous[node + 1]",  # each of these could be out of range
        "spikes[node] = net.weights[node]",
        "spikes[node] = previous[0]",
        "spikes[node] = previous[len(spikes)]",
        "for synapse in range(net.starts[node], len(spikes)): net.trace[synapse] = 0.0",
        "for synapse in range(net.starts[node + 1], net.starts[node], -1): pass",
        "node = node + 1",
        "spikes[node] = unset; unset = 1.0",  # each of these could be unset
        "spikes[node] = TWO; TWO = 1.0",
        "spikes[node] = late",
        "count = count * 2",  # each of these could overflow or wrap
        "count += count",
        "count = net.starts[node] - net.starts[node + 1]",
        "count += 2_000_000",
        "spikes[node] = np.exp(node > 0)",  # numba takes this in less precision
        "spikes[node] = previous[node] or 0.5",
        "spikes[node] = np.maximum(previous[node], 0.5)",
        "spikes[node] = endless(1.0)",
        "net.weights[0] = 0.0",
        "previous[node] = 0.0",
        "net.targets[node] = 0.0",
        "while count: pass",
        "break",
        "return",
        "spikes[node] = 0.5102 ** 2",  # Python rounds this otherwise than a product
        "spikes[node] = (0.25 + 0.2602) ** 2",
        "global HALF",
    ],
)
def test_what_might_differ_is_left_untranslated(line):
    text = f"""{HEADER}
def endless(x): return endless(x)
def adapt_weights(net, previous, spikes): pass
def step(net, sensory, previous, spikes):
    count = 1
    if net.rate:
        late = 1.0
    for node in range(len(spikes)):
        {{}}
{FOOTER}"""
    assert translated(text.format("pass"))[1].keys() == {"step", "adapt_weights"}
    with pytest.raises(Untranslatable) as refusal:
        translated(text.format(line))
    assert ("endless" if "endless" in line else "{}") in text.splitlines()[refusal.value.args[0] - 1]


# The tutorial's model, with graded spikes, noise, the maths library, and three ways to go wrong.
RICH = (
    tutorial.MODEL.replace("from brainless", "import math\nimport numpy as np\nfrom brainless")
    .replace("parameters=[", "noisy=True, synapse_state=['trace'], parameters=[Parameter('fault', 0, 'x', 0, 3),")
    .replace(
        "        spikes[node] = level >= net.targets[node]\n",
        """        level += np.sin(net.noise[node]) - math.cos(level) ** 2 + max(-level, math.nan if node > 9 else 0.1)
        if level >= net.targets[node]:
            spikes[node] = math.tanh(math.sqrt(np.log(1 + math.exp(level))))
        if net.fault == 1 and spikes[node]:
            spikes[node] = math.nan
        elif net.fault == 2:
            spikes[node] += 1.5
        level += 1 / (3 - net.fault) + (node > 3) - ((level > 1) - (level > 0))
""",
    )
    .replace("+= net.rate * (prev", "+= net.trace[synapse] + net.rate * (prev")
    .replace("net.targets[:] = 2.0", "net.targets[:] = 2.0\n    net.trace[:] = 0.01 * net.rate * net.weights")
)


def test_a_run_has_the_same_rows_and_mistakes_in_lanes(tmp_path, monkeypatch):
    (tmp_path / "hebb.py").write_text(RICH)
    plugins.load(tmp_path / "hebb.py")

    def plan_with(*faults):
        conditions = [
            {"samples": 2, "input_weight": 3.0},
            {"adapt_weights": False, "scale": 0.5, "ticks": 70, "lesion_at": 5},
            {"freeze_plasticity_at": 20, "retained": 0.5, "adapt_targets": False},
            *({"fault": each} for each in faults),
        ]
        content = {"models": {"hebb": {"nodes": 21}}, "tasks": {"tracking": {"ticks": 90, "warmup": 10}}}
        labelled = {f"c{number}": each for number, each in enumerate(conditions)}
        measures = ["participation_ratio", "spectral_radius"]
        return direct.resolve({"name": "test", **content, "conditions": labelled, "measures": measures})

    assert Lineup(plan_with().cells).lanes(5) == 8
    for plan in (plan_with(), plan_with(1)):
        rows = in_lanes(monkeypatch, 8, plan, 5)
        assert rows == in_lanes(monkeypatch, 1, plan, 5)
        assert ("overflowed" in rows.get("error", "")) == (len(plan.cells) == 4)
    for fault, message in ((2, "a value from 0 to 1"), (3, r"line \d+: ZeroDivisionError")):
        with pytest.raises(BrainlessError, match=message):
            in_lanes(monkeypatch, 8, plan_with(fault), 5)


def test_a_plan_names_the_line_that_keeps_its_model_to_one_trial(tmp_path):
    text = "from brainless_engine.plugins import Model\ndef step(net, s, p, o):\n    {}\n"
    text += 'M = Model(name="m", help="x", step=step)'
    for line, lanes, said in (
        ("pass", 8, None),
        ("o[0] = 1", 1, "m runs one trial at a time, because of line 3 of m.py"),
    ):
        (tmp_path / "m.py").write_text(text.format(line))
        plugins.load(tmp_path / "m.py")
        plan = direct.plan_of("pong", model="m")
        rows = dict(zip(*(map(str, column.cells) for column in plan_summary(plan, 1).columns), strict=True))
        assert (rows.get("speed"), Lineup(plan.cells).lanes(4), Lineup(plan.cells).lanes(3)) == (said, lanes, 1)
