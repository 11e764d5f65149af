"""The compiled world that all probes share, so that one kernel for each model runs any of them.

A trial is one or more rounds: `lead` ticks of showing and waiting, a response window, and then any feedback. The choice
is 2 if e2 sums to more than e1 over the window, else 1. Receptors are 0 or 1, and `lit` has a bit for each. A pair of
them shows a value: the lower one for 1, the upper for 2. probes.py says what each probe draws.
"""

import math

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.task import World, choose

DELAYED_CUE, INTERFERENCE, XOR, EVIDENCE, CONTEXT, ORDER, REVERSAL = range(7)
TRANSIENT, PERSISTENT, HIDDEN = range(3)
SCORED_ROUNDS = 16  # from the reversal on
STATE = ("cue", "delay", "first", "second", "label", "choice", "correct", "lit", "played", "step", "reversal")
# What a world knows of its settings, and the value for a probe that has no use for it.
CONSTANTS = {
    "probe": 0,
    "ticks": math.inf,  # `act` ends the trial, after its last round
    "input_gain": 1,
    "pairs": 1,  # how many pairs of receptors show stimuli
    "go": 0,  # the receptor that marks the response window
    "mode": TRANSIENT,  # whether the cue, or whatever else the probe can hide, ends, stays on or is hidden
    "rounds": 1,
    "lead": 0,  # the ticks before the response, besides any delay that the trial draws
    "cue_ticks": 0,
    "response_ticks": 0,
    "feedback_ticks": 0,
    "pulses": 0,
    "pulse_ticks": 1,
    "gap": 0,
}
# Every probe's draws begin with these, and go on with its pulses or its rounds' cues.
LABEL, CUE, DELAY, REST = range(4)


@compiled
def _pair(pair: int, value: float) -> int:
    """Return the bits of `lit` that show a value on a pair of receptors. A value of 0 shows nothing."""
    return int(value) << 2 * pair


@compiled
def _cue(world: World, pair: int, value: float, onset: float) -> int:
    """Return the bits that show a cue, if it has begun at `onset` and has not ended."""
    lasts = world.mode == PERSISTENT or (world.mode == TRANSIENT and world.step < onset + world.cue_ticks)
    return _pair(pair, value) if world.step >= onset and lasts else 0


@compiled
def _interference(world: World, draws: Floats) -> int:
    """Return the bits of the present distractor, or else of the cue. Of two that overlap, the later one shows."""
    since, room, slots = int(world.step - world.cue_ticks), int(world.gap - world.pulse_ticks), int(world.pulses) + 1
    if world.pulses and since >= 0:
        latest = min(slots - 1, ((since + 1) * slots - 1) // room)
        if latest and since < latest * room // slots + world.pulse_ticks and draws[REST + latest - 1]:
            return _pair(0, draws[REST + latest - 1])
    return _cue(world, 0, world.cue, 0.0)


@compiled
def _pulse(world: World, draws: Floats, train: int) -> float:
    """Return the value that a train of pulses shows now, or 0."""
    if not world.cue_ticks <= world.step < world.lead:
        return 0.0
    return float(draws[REST + int(train * world.pulses + (world.step - world.cue_ticks) / world.pulse_ticks)])


@compiled
def _order(world: World) -> int:
    """Return the bits of the temporal-order probe: the label, then the other value, then the terminal marker."""
    second = world.cue_ticks + world.gap
    terminal = 1 << 2 if second + world.cue_ticks <= world.step < world.lead else 0
    return _cue(world, 0, world.label, 0.0) | _cue(world, 0, 3 - world.label, second) | terminal


@compiled
def _reversal(world: World) -> int:
    """Return the bits of the reversal probe: the cue, and after the response the choice and its verdict."""
    if world.step < world.lead + world.response_ticks:
        return _pair(0, world.cue)
    verdict = _pair(2, world.choice) | _pair(3, 1.0 if world.choice == world.label else 2.0)
    return 1 << 3 | (0 if world.mode == HIDDEN else verdict)


@compiled
def _stimuli(world: World, draws: Floats) -> int:
    """Return the bits of all that a probe shows now, apart from the mark of the response window."""
    if world.probe == DELAYED_CUE:
        return _cue(world, 0, world.cue, 0.0)
    if world.probe == INTERFERENCE:
        return _interference(world, draws)
    if world.probe == XOR:
        return _cue(world, 0, world.cue, 0.0) | _cue(world, 1, draws[REST], world.cue_ticks + world.gap)
    if world.probe == EVIDENCE:
        return 0 if world.mode == HIDDEN else _pair(0, _pulse(world, draws, 0))
    if world.probe == CONTEXT:
        return _cue(world, 0, world.cue, 0.0) | _pair(1, _pulse(world, draws, 0)) | _pair(2, _pulse(world, draws, 1))
    return _order(world) if world.probe == ORDER else _reversal(world)


@compiled
def _responding(world: World) -> bool:
    """Whether the present tick is in the response window."""
    return bool(0 <= world.step - world.lead - world.delay < world.response_ticks)


@compiled
def _show(world: World, draws: Floats) -> None:
    """Set `world.lit` to what the coming tick shows, since `sense` is not given the draws.

    At the start of a round of the reversal probe, this also sets the round's cue and label.
    """
    if world.probe == REVERSAL and world.step == 0:
        world.cue = draws[REST + int(world.played)]
        swapped = (draws[LABEL] == 2) != (world.played + 1 >= world.reversal)
        world.label = 3 - world.cue if swapped else world.cue
    world.lit = _stimuli(world, draws) | _responding(world) << int(world.go)


@compiled
def start(world: World, draws: Floats) -> None:
    world.label, world.cue, world.delay = draws[LABEL], draws[CUE], draws[DELAY]
    if world.probe == REVERSAL:
        world.reversal = draws[CUE]
    _show(world, draws)


@compiled
def sense(world: World, frame: int, receptors: Floats) -> None:
    lit, receptor = int(world.lit), 0
    while lit:
        receptors[receptor] = lit & 1
        lit, receptor = lit >> 1, receptor + 1


@compiled
def act(world: World, e1: float, e2: float, draws: Floats) -> bool:
    if _responding(world):
        world.first += e1
        world.second += e2
    world.step += 1
    answered = world.lead + world.delay + world.response_ticks
    if world.step == answered:
        world.choice = 2.0 if world.second > world.first else 1.0
        if world.probe != REVERSAL or 0 <= world.played + 1 - world.reversal < SCORED_ROUNDS:
            world.correct += world.choice == world.label
    if world.step == answered + world.feedback_ticks:
        if world.played + 1 == world.rounds:
            world.lit = 0.0
            return True
        world.played += 1
        world.step = world.first = world.second = world.choice = 0.0
    _show(world, draws)
    return False


@compiled
def score(world: World) -> float:
    return float(world.correct / (SCORED_ROUNDS if world.probe == REVERSAL else 1))


@compiled
def oracle(world: World) -> tuple[float, float]:
    return choose(world.label == 2)


@compiled
def moments(world: World) -> int:
    """Return a bit for each of the decoder's moments that the present tick belongs to."""
    cue_end = world.step + 1 == (world.cue_ticks or world.pulse_ticks)
    delay_end = world.step + 1 == world.lead + world.delay
    return int(cue_end + 2 * delay_end + 4 * _responding(world))
