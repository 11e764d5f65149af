"""What a newcomer might write. The line marked with a lone # is the one that the message must name."""

import numpy as np
import pytest

from brainless_engine import api, plugins
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.faults import PlanError
from brainless_engine.plugins import loading
from brainless_engine.plugins.source import Source
from brainless_engine.systems import registry

TASK = """import math
import numpy as np
from brainless_engine.plugins import Column, Model, Parameter, Task, Wiring, ticks, wrap
def draw(rng, settings): return rng.random(3)
def start(world, draws): pass
def sense(world, frame, receptors): pass
def act(world, e1, e2, draws): pass
def score(world): return 0.0
given = {{}}
{}
USUAL = dict(name="mine", help="Mine", receptors=4, state=["angle"], score_help="s", best=1, draw=draw)
USUAL |= dict(parameters=[ticks(9), Parameter("speed", 1.0, "How fast", 0, 2)], start=start, sense=sense, act=act)
MINE = Task(**USUAL | dict(score=score) | given)
"""
MODEL = """import numpy as np
from brainless_engine.plugins import Model, Parameter, Wiring
def step(net, sensory, previous, spikes): pass
given = {{}}
{}
MINE = Model(**dict(name="mine", help="Mine", state=["level"], step=step) | given)
"""
TURNING = TASK.format(
    "given = dict(parameters=[Parameter('turn_rate', 1, 'Mine', 0, 2), Parameter('far', 1, 'Far', 0, 2)])"
)
START, SENSE, ACT = (
    "def start(world, draws):\n    ",
    "def sense(world, frame, receptors):\n    ",
    "def act(w, a, b, d):\n    ",
)
STEP = "def step(net, sensory, previous, spikes):\n    "
TASK_MISTAKES = [
    ("def start(world draws): #", "SyntaxError"),
    ("x = 1 / 0 #", "ZeroDivisionError"),
    ("raise SystemExit(3) #", "SystemExit"),
    ("import my_helpers #", "one file"),
    ("from random import random #", "plan's seed"),
    ("TABLE = np.loadtxt('table.txt') #", "may not read files"),
    (START + "world.angle = np.random.rand() #", "plan's seed"),
    (SENSE + "receptors = np.ones(4) #", "receptors[:] ="),
    ("def start(world): pass #", "a function of (world, draws)"),
    ("given = dict(recepters=3)", "unexpected keyword argument 'recepters'"),
    ("given = dict(trial_jump=0.5)", "a plug-in cannot set trial_jump"),
    ("given = dict(parameters=[ticks(0)])", "the default of ticks must be"),
    ("given = dict(state=['mean_target'], kept=[Column('mean_target', float, 'x')])", "'mean_target' is taken"),
    ("given = dict(name='My Task')", "lower-case word"),
    ("given = dict(state='angle')", "state: should be a valid tuple"),
    ("given = dict(state=['speed'])", "'speed' is taken"),
    ("given = dict(parameters=[Parameter('speed', 1.0, 'How fast')])", "from 0 to 0, not 1"),
    ("given = dict(parameters=[Parameter('scale', 1.0, 'Mine', 0, 1)])", "the loop gives"),
    ("given = dict(preset={'leak': 7})", "leak must be"),
    ("given = dict(kept=[Column('angel', float, 'Where')])", "Did you mean 'angle'?"),
    ("given = dict(drawn_by=[])\ndef draw(rng, settings):\n    return [settings['speed']] #", "may read"),
    ("def draw(rng, settings): #\n    return rng.random((2, 2))", "a flat list"),
    (START + "world.angel = 1.0 #", "no field 'angel'. Did you mean 'angle'?"),
    ("def far(world):\n    return world.sped #\n" + START + "world.angle = far(world)", "Did you mean 'speed'?"),
    (START + "world.angle = anlge #", "anlge is not defined"),
    (START + "world.angle = math.sine(1) #", "math has no sine"),
    (START + "world.angle = draws[world.speed] #", "write int(...)"),
    (START + "world.angle += 'left' #", "numba cannot compile this"),
    ("TABLE = {1: 2}\n" + START + "world.angle = TABLE[1] #", "cannot use TABLE"),
    (START + "world.speed = 2.0 #", "speed is not part of the state"),
    (START + "draws[0] = 2.0 #", "can only be read"),
    (START + "world.angle = draws[3] #", "index 3 is outside draws, which has 0 to 2"),
    (START + "world.angle = [1.0, 2.0][int(world.ticks)] #", "index 9 is outside this array, which has 0 to 1"),
    (START + "world.angle = (draws + draws[:2])[0] #", "unable to broadcast"),
    (START + "world.angle = draws[:0].max() #", "sizes of array"),
    (START + "world.angle = np.empty(2)[0] #", "use np.zeros"),
    (START + "if world.speed > 5: far = 2.0\n    world.angle = far #", "far has not been given a value"),
    (START + "for n in range(int(world.tick)): n += 1\n    world.angle = n #", "n has not been given a value"),
    (START + "world.angle = draws #", "holds one number, not an array"),
    ("OWN = np.random.default_rng(1)\ndef draw(rng, settings): return OWN.random(3)", "other numbers"),
    (START + "world.angle = 1 / world.tick #", "ZeroDivisionError"),
    (START + "world.angle = math.sqrt(-1 - world.tick) #", "angle becomes nan"),
    (START + "assert world.speed > 5, 'too slow' #", "AssertionError: too slow"),
    ("given = dict(kept=[Column('angle', int, 'Where')])\n" + START + "world.angle = 0.5 #", "whole number"),
    ("def lit(r, i):\n    r[i] = 1 #\n" + SENSE + "lit(receptors, int(world.tick))", "index 4 is outside r"),
    (SENSE + "receptors[frame - 1] = 1.0 #", "index -1 is outside receptors, which has 0 to 3"),
    (SENSE + "world.angle = 1.0 #", "sense may not change the world"),
    ("def sense(world, frame, receptors): #\n    receptors[-1] = math.inf", "not a finite number"),
    (ACT + "return w.angle #", "must return True, False or nothing"),
    ("def score(world):\n    return math.log(-world.tick) #", "score returns nan"),
    ("def score(world): return world.tick", "scored 9, which is above `best`"),
]
MODEL_MISTAKES = [
    ("given = dict(plastic=bool)", "a plug-in cannot set plastic"),
    ("given = dict(step=None)", "step must be a function of (net, sensory, previous, spikes)"),
    ("given = dict(parameters=[Parameter('scale', 1.0, 'Mine', 0, 1)])", "the loop gives"),
    ("def wire(rng, s, count): return Wiring(*[np.ones((64, 64))] * 4) #\ngiven = dict(wire=wire)", "inputs must be"),
    (STEP + "net.weights[0] += 1 #", "only in adapt_weights"),
    (STEP + "net.levle[0] = 1 #", "no field 'levle'. Did you mean 'level'?"),
    (STEP + "net.level = sensory #", "net.NAME[:] ="),
    (STEP + "spikes[0] = net.level[len(spikes)] #", "index 64 is outside level"),
    ("def step(net, sensory, previous, spikes): #\n    spikes[0] = 2", "from 0 to 1"),
]


def written(tmp_path, text):
    (path := tmp_path / "mine.py").write_text(text)
    return path


@pytest.mark.parametrize(
    ("text", "words"),
    [(TASK.format(code), words) for code, words in TASK_MISTAKES]
    + [(MODEL.format(code), words) for code, words in MODEL_MISTAKES],
    ids=lambda given: "" if "\n" in given else given,
)
def test_a_mistake_is_explained_at_its_line(tmp_path, text, words):
    lines = text.splitlines()
    line = next((number for number, each in enumerate(lines, 1) if each.endswith(" #")), len(lines))
    with pytest.raises(plugins.PluginError) as caught:
        plugins.load(path := written(tmp_path, text))
    said, quoted = str(caught.value).split("\n")
    assert said.startswith(f"{path}, line {line}: ")
    assert words in said
    assert not any("numba" in str(entry.path) for entry in caught.traceback)
    assert len(said) - len(str(path)) < 300
    assert quoted.strip() == lines[line - 1].strip()
    assert "mine" not in registry.offered(registry.MODELS | registry.TASKS)


@pytest.mark.parametrize(
    ("content", "words"), [(None, "No such file"), (b"\xff", "not UTF-8"), (b"\0", "null"), (b"x = 1", "no task")]
)
def test_a_file_that_is_no_plugin_is_refused(tmp_path, content, words):
    if content:
        (tmp_path / "mine.py").write_bytes(content)
    with pytest.raises(plugins.PluginError, match=words):
        plugins.load(tmp_path / "mine.py")


def test_helpers_defaults_new_arrays_and_an_authors_own_decorator_work(tmp_path):
    code = """from numba import njit
SIDES = np.array([-1.0, 1.0])
@njit(fastmath=True)
def shape(x, power=2):
    if x > 0: height = x**power
    for count in range(3): height = height if count else +height
    return np.full(count, height)
def start(world, draws): world.angle = wrap(shape(draws[-1])[1] * SIDES[0], math.pi)
"""
    (plugin,) = loading.adopt(Source.read(written(tmp_path, TASK.format(code))))
    world = plugin.kind.worlds([{"input_gain": 1, "ticks": 9, "speed": 1, "controller": "null"}])[0]
    plugin.kind.start(world, np.array([0.0, 0.5]))
    assert world["angle"] == pytest.approx(-0.25)


def test_an_edited_file_never_runs_as_it_was(tmp_path):
    plugins.load(path := written(tmp_path, TURNING))
    plan = api.make_plan(name="x", models={"sorn": {}}, tasks={"mine": {}}, conditions={"c": {"far": 2}})
    path.write_text(TURNING + "1 / 0")
    with pytest.raises(plugins.PluginError, match=r"mine\.py has changed since it was loaded"):
        api.launch(plan)
    with pytest.raises(plugins.PluginError, match="ZeroDivisionError"):
        plugins.load(path)
    with pytest.raises(PlanError) as caught:
        api.launch(plan)
    (fault,) = caught.value.faults  # and none for its parameters
    assert fault.message.startswith("unknown task 'mine'")
    path.write_text(TURNING)
    plugins.load(path)
    assert api.check(plan).cells == 1


def test_a_parameter_that_two_kinds_in_a_plan_declare_differently_is_refused(tmp_path):
    plugins.load(written(tmp_path, TURNING))
    plan = {"name": "x", "models": {"sorn": {}}}
    assert api.make_plan(**plan, tasks={"mine": {"turn_rate": 2}}).plan().cells[0].values["turn_rate"] == 2
    with pytest.raises(BrainlessError, match="must be a whole number from 0 to 2"):
        api.make_plan(**plan, tasks={"mine": {"turn_rate": 10}})
    with pytest.raises(BrainlessError, match="it and tracking each have their own 'turn_rate'"):
        api.make_plan(**plan, tasks={"mine": {}, "tracking": {}})
