"""BrainlessLab's seven probes of memory and decision: what each draws, and when it shows it.

docs/tasks.md defines them, and rounds.py runs them.
"""

import math
from collections.abc import Callable, Mapping
from statistics import fmean
from typing import Any

import numpy as np

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Column
from brainless_engine.systems.closed_loop.measures.decoder import DECODE
from brainless_engine.systems.closed_loop.task import LABEL, MOST_TICKS, Faults, Task, input_gain, toss
from brainless_engine.systems.closed_loop.tasks import rounds
from brainless_engine.systems.closed_loop.tasks.shortcuts import shortcut
from brainless_engine.systems.parameters import Parameter, Settings, format_value

MOST_EVENTS = 10_000  # pulses or rounds in a trial
LONGEST = 3 * MOST_TICKS  # ticks in a trial
MODES = {"transient": rounds.TRANSIENT, "visible": rounds.TRANSIENT}
MODES |= {"persistent": rounds.PERSISTENT, "hidden": rounds.HIDDEN}


def _span(name: str, default: int, meaning: str, least: int = 1) -> Parameter:
    """Declare a parameter that is a number of ticks."""
    return Parameter(name, default, meaning, least, MOST_TICKS)


def _choice(name: str, meaning: str, *choices: str, **more: Any) -> Parameter:
    """Declare a parameter that is one of some words, of which the first is the default."""
    return Parameter(name, choices[0], meaning, choices=choices, **more)


def _wants_distractors(settings: Settings) -> str:
    return "" if settings["distractors"] else "distractors above 0"


CUE_TICKS = _span("cue_ticks", 8, "Ticks for which the cue is shown")
RESPONSE_TICKS = _span("response_ticks", 8, "Ticks in the response window")
LASTING = ("transient", "persistent", "hidden")
CUE_MODE = _choice("cue_mode", "Whether a cue ends, stays on to the end, or is never shown", *LASTING)
INPUT_MODE = _choice("input_mode", "Whether the stimuli are shown", "visible", "hidden")
TRAIN = (
    Parameter("pulse_count", 32, "Pulses in a train", 4, MOST_EVENTS),
    Parameter("evidence_fraction", 0.25, "The majority's lead in a train, as a share of its pulses", 0, 1),
    _span("pulse_ticks", 1, "Ticks for which a pulse is shown"),
)
ANSWER = (LABEL, Column("choice", int, "The choice made"))


def _probe(
    probe: int, layout: Callable[[Settings], Mapping[str, float]], *own: Parameter, receptors: int, **declared: Any
) -> Task:
    """Declare a probe with its own parameters. `declared` has its other fields, and any `rules` for its settings.

    `layout` gives those of `rounds.CONSTANTS` that are not parameters of the same name.
    """
    mode = next(p.name for p in own if "hidden" in p.choices)
    parameters = (*own, RESPONSE_TICKS, input_gain(), *([] if probe == rounds.REVERSAL else [DECODE]))
    # Only its own settings are read, since a plug-in's model may have a `gap` or `delays` too.
    named = [p.name for p in parameters if p.name in rounds.CONSTANTS]
    fixed = rounds.CONSTANTS | {"probe": probe, "go": receptors - 1}

    def constants(settings: Settings) -> dict[str, float]:
        return {**fixed, **{name: settings[name] for name in named}, "mode": MODES[settings[mode]], **layout(settings)}

    def lengths(settings: Settings, delay: Callable[[Any], float] = max) -> tuple[float, float]:
        """Return the ticks in a round and in a trial. `delay` picks one from the delays that can be drawn."""
        known, drawn = constants(settings), delay(settings["delays"]) if probe == rounds.DELAYED_CUE else 0
        one = known["lead"] + drawn + known["response_ticks"] + known["feedback_ticks"]
        return one, one * known["rounds"]

    def most_ticks(settings: Settings) -> int:
        return int(lengths(settings)[1])

    def draws(settings: Settings) -> int:
        known = constants(settings)
        return rounds.REST + int(2 * known["pulses"] + known["rounds"])

    def faults(settings: Settings) -> Faults:
        yield from rules(settings)
        if most_ticks(settings) > LONGEST:
            longest = max((p.name for p in parameters if type(p.default) is int), key=settings.__getitem__)
            yield longest, f"makes a trial of {most_ticks(settings):,} ticks; the limit is {LONGEST:,}"

    rules = declared.pop("rules", lambda settings: ())
    return Task(
        score_help=declared.pop("score_help", "share of right choices"),
        kept=declared.pop("kept", ANSWER),
        parameters=parameters,
        receptors=receptors,
        code_name="probe",
        state=rounds.STATE,
        constants=constants,
        faults=faults,
        best=1.0,
        worst=0.0,
        chance=0.5,
        jump=0.5,
        trial_jump=1.0,
        most_ticks=most_ticks,
        usual_ticks=lambda settings: lengths(settings, fmean)[1],
        draw_count=draws,
        start=rounds.start,
        sense=rounds.sense,
        act=rounds.act,
        score=rounds.score,
        null=toss,
        null_ticks=lambda settings: int(lengths(settings)[0]),
        oracle=rounds.oracle,
        shortcut=shortcut,
        moments=rounds.moments,
        **declared,
    )


def _one_or_two(rng: np.random.Generator) -> int:
    return int(rng.integers(1, 3))


def _draws(label: int, cue: int, *rest: int, delay: int = 0) -> Floats:
    """Lay out a trial's draws in the order that rounds.py reads them."""
    return np.array([label, cue, delay, *rest], np.float64)


def _majority(settings: Settings) -> float:
    """Return how many pulses of a train show its label."""
    return float(settings["pulse_count"] * (1 + settings["evidence_fraction"]) / 2)


def _train(rng: np.random.Generator, settings: Settings, label: int) -> list[int]:
    """Draw a train of pulses whose majority is `label`. The last is drawn by itself, so that it tells nothing."""
    count, majority, last = settings["pulse_count"], round(_majority(settings)), _one_or_two(rng)
    ones = (majority if label == 1 else count - majority) - (last == 1)
    pulses = [1] * ones + [2] * (count - 1 - ones)
    rng.shuffle(pulses)
    return [*pulses, last]


def _train_rules(settings: Settings) -> Faults:
    """Yield a fault unless a train's majority is a whole number of pulses, more than half and fewer than all."""
    count, majority = settings["pulse_count"], _majority(settings)
    if not (math.isclose(majority, round(majority), rel_tol=1e-12) and count / 2 < round(majority) < count):
        rule = f"must be a whole number above {format_value(count / 2)} and below {count}"
        yield "evidence_fraction", f"the majority, pulse_count (1 + evidence_fraction) / 2, {rule}, not {majority:.10g}"


def _draw_delayed_cue(rng: np.random.Generator, settings: Settings) -> Floats:
    label, delays = _one_or_two(rng), settings["delays"]
    return _draws(label, label, delay=delays[rng.integers(len(delays))])  # as `choice` draws, in a fifth of the time


DELAYED_CUE = _probe(
    rounds.DELAYED_CUE,
    lambda s: {"lead": s["cue_ticks"]},
    Parameter("delays", (8, 32, 128), "Silent ticks before the response; each trial draws one", 0, MOST_TICKS),
    CUE_MODE,
    CUE_TICKS,
    name="delayed_cue",
    distinct_worlds=lambda s: 2 * len(s["delays"]),
    help="Recall which of two cues was shown, after a silent delay",
    score_help="share of cues recalled",
    receptors=3,
    kept=(Column("delay", int, "The delay that the trial drew", drawn=True),),
    signed_if_changed=("cue_mode",),
    shortcuts=("memoryless", "last"),
    draw=_draw_delayed_cue,
    drawn_by=("delays",),
)


def _draw_interference(rng: np.random.Generator, settings: Settings) -> Floats:
    """Draw the cue, and what each distractor shows. A distractor that is absent shows 0."""
    label = _one_or_two(rng)
    fixed = {"matched": label, "opposite": 3 - label, "absent": 0}.get(settings["distractor_mode"])
    drawn = [_one_or_two(rng) for _ in range(settings["distractors"])]
    return _draws(label, label, *(drawn if fixed is None else [fixed] * len(drawn)))


def _interference_rules(settings: Settings) -> Faults:
    """Yield a fault if the delay is too short to hold the distractors."""
    count, width = settings["distractors"], settings["distractor_ticks"]
    if count and settings["delay"] < (least := max(32, count * width + count + 1)):
        yield "delay", f"must be at least {least} with distractors = {count} and distractor_ticks = {width}"


INTERFERENCE = _probe(
    rounds.INTERFERENCE,
    lambda s: {
        "lead": s["cue_ticks"] + s["delay"],
        "gap": s["delay"],
        "pulses": s["distractors"],
        "pulse_ticks": s["distractor_ticks"],
    },
    _span("delay", 32, "Ticks from the end of the cue to the response", 0),
    Parameter("distractors", 1, "Distractors, spread evenly over the delay", 0, MOST_EVENTS),
    Parameter("distractor_ticks", 4, "Ticks for which a distractor is shown", 1, MOST_TICKS, wants=_wants_distractors),
    _choice("distractor_mode", "What they show", "random", "matched", "opposite", "absent", wants=_wants_distractors),
    CUE_MODE,
    CUE_TICKS,
    name="recall_interference",
    distinct_worlds=lambda s: 2 << s["distractors"] if s["distractor_mode"] == "random" else 2,
    help="Recall a cue, despite distractors on the same receptors",
    receptors=3,
    rules=_interference_rules,
    shortcuts=("memoryless", "last"),
    draw=_draw_interference,
    drawn_by=("distractors", "distractor_mode"),
)


def _draw_xor(rng: np.random.Generator, settings: Settings) -> Floats:
    first, second = _one_or_two(rng), _one_or_two(rng)
    return _draws(1 if first == second else 2, first, second)


XOR = _probe(
    rounds.XOR,
    lambda s: {"lead": 2 * s["cue_ticks"] + s["gap"], "pairs": 2},
    _span("gap", 32, "Ticks between the two cues", 0),
    CUE_MODE,
    CUE_TICKS,
    name="delayed_xor",
    help="Say whether two cues, shown apart, were the same",
    receptors=5,
    shortcuts=("memoryless", "last"),
    draw=_draw_xor,
    drawn_by=(),
    distinct_worlds=lambda s: 4,
)


def _draw_evidence(rng: np.random.Generator, settings: Settings) -> Floats:
    label = _one_or_two(rng)
    return _draws(label, 0, *_train(rng, settings, label))


EVIDENCE = _probe(
    rounds.EVIDENCE,
    lambda s: {"lead": s["pulse_count"] * s["pulse_ticks"], "pulses": s["pulse_count"]},
    *TRAIN,
    INPUT_MODE,
    name="evidence_accumulation",
    help="Say which of two values most pulses of a train had",
    receptors=3,
    rules=_train_rules,
    shortcuts=("first", "last"),
    draw=_draw_evidence,
    drawn_by=("pulse_count", "evidence_fraction"),
)


def _draw_context(rng: np.random.Generator, settings: Settings) -> Floats:
    """Draw the context cue and two trains of pulses. The label is the majority of the train that the cue names."""
    context, label, spare = _one_or_two(rng), _one_or_two(rng), _one_or_two(rng)
    other = {"mixed": spare, "congruent": label, "conflicting": 3 - label}[settings["congruency"]]
    first, second = (label, other) if context == 1 else (other, label)
    return _draws(label, context, *_train(rng, settings, first), *_train(rng, settings, second))


CONTEXT = _probe(
    rounds.CONTEXT,
    lambda s: {"lead": s["cue_ticks"] + s["pulse_count"] * s["pulse_ticks"], "pulses": s["pulse_count"], "pairs": 3},
    *TRAIN,
    _choice("congruency", "Whether the other train's majority agrees", "mixed", "congruent", "conflicting"),
    _choice("context_mode", "Whether the context cue ends, stays on to the end, or is never shown", *LASTING),
    CUE_TICKS,
    name="context_integration",
    help="Give the majority of the one of two trains that a cue names",
    receptors=7,
    rules=_train_rules,
    shortcuts=("first", "last", "context_blind", "irrelevant"),
    draw=_draw_context,
    drawn_by=("pulse_count", "evidence_fraction", "congruency"),
)

ORDER = _probe(
    rounds.ORDER,
    lambda s: {"lead": 2 * s["cue_ticks"] + s["gap"] + s["terminal_ticks"]},
    _span("gap", 8, "Ticks between the two cues", 0),
    _span("terminal_ticks", 8, "Ticks of the marker that follows both cues"),
    INPUT_MODE,
    CUE_TICKS,
    name="temporal_order",
    help="Say which of two cues came first",
    receptors=4,
    shortcuts=("bag", "last"),
    draw=lambda rng, settings: _draws(label := _one_or_two(rng), label),
    drawn_by=(),
    distinct_worlds=lambda s: 2,
)


def _draw_reversal(rng: np.random.Generator, settings: Settings) -> Floats:
    """Draw the first mapping's label for cue 1, the round that reverses the mapping, and each round's cue."""
    earliest, latest = map(int, settings["reversal_range"])
    head = _draws(1 + int(rng.integers(2)), int(rng.integers(earliest, latest + 1)))
    return np.append(head, rng.integers(1, 3, settings["rounds"]))


def _reversal_rules(settings: Settings) -> Faults:
    """Yield a fault unless `reversal_range` is two rounds in order that leave room for all the scored rounds."""
    span, last = settings["reversal_range"], settings["rounds"] - rounds.SCORED_ROUNDS + 1
    if len(span) != 2 or any(end % 1 for end in span) or not span[0] <= span[1] <= last:
        rule = f"must be two whole numbers in order, from 2 to rounds - {rounds.SCORED_ROUNDS - 1} = {last}"
        yield "reversal_range", f"{rule}, not {format_value(span[:4])}"


REVERSAL = _probe(
    rounds.REVERSAL,
    lambda s: {"lead": s["cue_ticks"], "go": 2},
    Parameter("rounds", 96, "Rounds of cue, response and feedback in a trial", 48, MOST_EVENTS),
    Parameter("reversal_range", (32.0, 64.0), "The earliest and latest round of the reversal", 2, MOST_EVENTS),
    _span("feedback_ticks", 8, "Ticks of feedback after each response"),
    _choice("feedback_mode", "Whether the choice and its verdict are shown", "visible", "hidden"),
    CUE_TICKS,
    name="reversal_adaptation",
    help="Learn from feedback which choice each cue asks for, and relearn it when that reverses",
    score_help=f"share of right choices in the {rounds.SCORED_ROUNDS} rounds from the reversal",
    receptors=8,
    kept=(Column("reversal", int, "The round, counted from 1, in which the mapping reversed"),),
    rules=_reversal_rules,
    shortcuts=("fixed_mapping",),
    draw=_draw_reversal,
    drawn_by=("rounds", "reversal_range"),
)

PROBES = (DELAYED_CUE, INTERFERENCE, XOR, EVIDENCE, CONTEXT, ORDER, REVERSAL)
