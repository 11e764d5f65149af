"""The probes in plain NumPy, from their published definitions. Each lays out all its receptors as [tick, receptor]."""

import numpy as np

RECEPTORS = {
    "delayed_cue": 3,
    "recall_interference": 3,
    "delayed_xor": 5,
    "evidence_accumulation": 3,
    "context_integration": 7,
    "temporal_order": 4,
    "reversal_adaptation": 8,
}


def blank(s, before, receptors):
    shown = np.zeros((before + s["response_ticks"], receptors))
    shown[before:, -1] = 1
    return shown


def cue(shown, s, mode, receptor, onset=0):
    shown[onset : None if mode == "persistent" else onset + s["cue_ticks"], receptor] = mode != "hidden"


def delayed_cue(rng, s):
    label, delay = rng.integers(1, 3), rng.choice(s["delays"])
    shown = blank(s, s["cue_ticks"] + delay, 3)
    cue(shown, s, s["cue_mode"], label - 1)
    return shown, label


def recall_interference(rng, s):
    c, d, k, w = s["cue_ticks"], s["delay"], s["distractors"], s["distractor_ticks"]
    label, drawn, shown = rng.integers(1, 3), rng.integers(1, 3, k), blank(s, c + d, 3)
    cue(shown, s, s["cue_mode"], label - 1)
    for i in range(1, k + 1) if s["distractor_mode"] != "absent" else ():
        value = {"random": drawn[i - 1], "matched": label, "opposite": 3 - label}[s["distractor_mode"]]
        onset = c + i * (d - w) // (k + 1)
        shown[onset : onset + w, :2] = value == 1, value == 2
    return shown, label


def delayed_xor(rng, s):
    (a, b), shown = rng.integers(1, 3, 2), blank(s, 2 * s["cue_ticks"] + s["gap"], 5)
    cue(shown, s, s["cue_mode"], a - 1)
    cue(shown, s, s["cue_mode"], b + 1, s["cue_ticks"] + s["gap"])
    return shown, 1 if a == b else 2


def train(rng, s, label):
    n, last = s["pulse_count"], rng.integers(1, 3)
    pulses = np.where(np.arange(n) < round(n * (1 + s["evidence_fraction"]) / 2), label, 3 - label)
    pulses = np.sort(np.delete(pulses, pulses.tolist().index(last)))
    rng.shuffle(pulses)
    return np.eye(2)[np.append(pulses, last) - 1].repeat(s["pulse_ticks"], axis=0)


def evidence_accumulation(rng, s):
    pulses = train(rng, s, label := rng.integers(1, 3))
    shown = blank(s, len(pulses), 3)
    shown[: len(pulses), :2] = pulses * (s["input_mode"] == "visible")
    return shown, label


def context_integration(rng, s):
    context, label, spare = rng.integers(1, 3, 3)
    other = {"mixed": spare, "congruent": label, "conflicting": 3 - label}[s["congruency"]]
    pulses = np.hstack([train(rng, s, label if number == context else other) for number in (1, 2)])
    shown = blank(s, s["cue_ticks"] + len(pulses), 7)
    cue(shown, s, s["context_mode"], context - 1)
    shown[s["cue_ticks"] : -s["response_ticks"], 2:6] = pulses
    return shown, label


def temporal_order(rng, s):
    c, g, label = s["cue_ticks"], s["gap"], rng.integers(1, 3)
    shown = blank(s, 2 * c + g + s["terminal_ticks"], 4)
    cue(shown, s, s["input_mode"], label - 1)
    cue(shown, s, s["input_mode"], 2 - label, c + g)
    shown[2 * c + g : -s["response_ticks"], 2] = 1
    return shown, label


def answer(shown, window):
    effectors = []
    for frame in shown:
        effectors.append((yield [frame]))
    first, second = sum(map(np.array, effectors[-window:]))
    return 2 if second > first else 1


def one_round(script):
    def world(rng, s):
        shown, label = script(rng, s)
        return float(label == (yield from answer(shown, s["response_ticks"]))), len(shown)

    return world


def reversal_adaptation(rng, s):
    c, r, f = s["cue_ticks"], s["response_ticks"], s["feedback_ticks"]
    swapped, turn = rng.integers(2), rng.integers(int(s["reversal_range"][0]), int(s["reversal_range"][1]) + 1)
    right = []
    for number, value in enumerate(rng.integers(1, 3, s["rounds"]), 1):
        shown, feedback = np.zeros((c + r, 8)), np.zeros(8)
        shown[:, value - 1] = shown[c:, 2] = feedback[3] = 1
        choice = yield from answer(shown, r)
        right.append(choice == (3 - value if swapped ^ (number >= turn) else value))
        feedback[[3 + choice, 7 - right[-1]]] = s["feedback_mode"] == "visible"
        for _ in range(f):
            yield [feedback]
    return np.mean(right[turn - 1 : turn + 15]), s["rounds"] * (c + r + f)


SCRIPTS = {name: globals()[name] for name in RECEPTORS if name != "reversal_adaptation"}
WORLDS = {name: one_round(script) for name, script in SCRIPTS.items()} | {"reversal_adaptation": reversal_adaptation}
