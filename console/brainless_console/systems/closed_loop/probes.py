"""Pictures of the probe tasks: what the network has been shown so far, and how its answer stands."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from numpy.typing import NDArray

from brainless_console.render.canvas import Canvas, Ink
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.closed_loop.tasks import TASKS
from brainless_engine.systems.closed_loop.tasks.rounds import SCORED_ROUNDS
from brainless_engine.systems.parameters import Settings

MARGIN = 8
PAIR, SINGLE = " 12*", " █"  # by the bits of the receptors; a column that spans both values shows *
# For each row, its name and its first receptor. Pairs come first, and then the markers.
ROWS = {
    "delayed_cue": ({"cue": 0}, {"respond": 2}),
    "recall_interference": ({"shown": 0}, {"respond": 2}),
    "delayed_xor": ({"first": 0, "second": 2}, {"respond": 4}),
    "evidence_accumulation": ({"pulses": 0}, {"respond": 2}),
    "context_integration": ({"context": 0, "train 1": 2, "train 2": 4}, {"respond": 6}),
    "temporal_order": ({"cues": 0}, {"end": 2, "respond": 3}),
}


def _centred(canvas: Canvas, rows: int) -> Canvas:
    """Return that many rows from the middle of the canvas."""
    return canvas.part(0, max(0, (canvas.height - rows) // 2), canvas.width, rows)


def _line(canvas: Canvas, row: int, name: str, text: str, ink: Ink) -> None:
    """Write a named row of symbols, with a faint dot for each space."""
    canvas.write(0, row, name)
    canvas.write(MARGIN, row, "·" * len(text), Ink.FAINT)
    for column, symbol in enumerate(text, MARGIN):
        if symbol != " ":
            canvas.write(column, row, symbol, ink)


def _votes(canvas: Canvas, row: int, past: Mapping[str, Floats], settings: Settings) -> None:
    """Draw a bar for each effector's votes so far, and below them the choice once it is made."""
    for side, name in enumerate(("first", "second")):
        vote = past[name][-1]
        canvas.write(0, row + side, f"e{side + 1} {vote:4.1f}")
        canvas.write(
            MARGIN, row + side, "█" * round(vote / settings["response_ticks"] * (canvas.width - MARGIN)), Ink.MAIN
        )
    canvas.write(0, row + 2, _choice_in_words(past).capitalize(), Ink.STRONG)


def _choice_in_words(past: Mapping[str, Floats]) -> str:
    """Say what was chosen and whether it was right, or nothing before the choice."""
    choice = past["choice"][-1]
    return f"chose {choice:.0f}: {'right' if choice == past['label'][-1] else 'wrong'}" if choice else ""


def one_round(kind: str, canvas: Canvas, past: Mapping[str, Floats], settings: Settings) -> None:
    """Draw a probe of one round: a row for each input up to the present tick, and then the votes."""
    pairs, markers = ROWS[kind]
    length = TASKS[kind].most_ticks({**settings, "delays": [past["delay"][-1]]})
    lit, room = past["lit"][:-1].astype(np.int64), max(1, canvas.width - MARGIN)  # the last tick is not sensed yet
    # Pulses are never merged; a train that does not fit moves to the left instead.
    every, wide = min(-(-length // room), settings.get("pulse_ticks", length)), max(1, room // length)
    facts = [f"answer {past['label'][-1]:.0f}", f"delay {past['delay'][-1]:,.0f}" if kind == "delayed_cue" else ""]
    if kind == "evidence_accumulation":
        counts = np.bincount(lit[:: settings["pulse_ticks"]] % 4, minlength=3)
        facts += [f"{counts[1]} ones", f"{counts[2]} twos"]
    if kind == "context_integration":  # its cue is the first thing to move out of a narrow picture
        facts.append(f"from train {past['cue'][-1]:.0f}")
    if _choice_in_words(past) and canvas.height < len(pairs) + len(markers) + 4:  # its own row is cut off
        facts.insert(0, _choice_in_words(past))
    body = canvas.titled("World", *facts, f"{every:,} ticks a column" if every > 1 else "")
    body = _centred(body, len(pairs) + len(markers) + 4)
    columns = np.bitwise_or.reduceat(lit, np.arange(0, len(lit), every)).repeat(wide)[-room:] if len(lit) else lit
    for row, (name, first) in enumerate((pairs | markers).items()):
        symbols, ink = (PAIR, Ink.OTHER) if name in pairs else (SINGLE, Ink.PLAIN)
        _line(body, row, name, _symbols_for(symbols, (columns >> first) % len(symbols)), ink)
    _votes(body, max(len(pairs) + len(markers), body.height - 3), past, settings)


def _symbols_for(symbols: str, codes: NDArray[np.generic]) -> str:
    """Write the character of `symbols` that each code indexes."""
    return "".join(symbols[int(code)] for code in codes.tolist())


def reversal(canvas: Canvas, past: Mapping[str, Floats], settings: Settings) -> None:
    """Draw the reversal task, with a column for each round up to the present one."""
    answered, turn = settings["cue_ticks"] + settings["response_ticks"], int(past["reversal"][-1])
    cues, choices, labels = (
        past[name][answered :: answered + settings["feedback_ticks"]] for name in ("cue", "choice", "label")
    )
    played, room = int(past["played"][-1]), max(1, canvas.width - MARGIN)
    facts = f"round {played + 1}", f"reverses in {turn}", f"{past['correct'][-1]:.0f} of {SCORED_ROUNDS} right"
    body = _centred(canvas.titled("World", *facts), 8)
    page = np.arange(settings["rounds"])[max(0, played + 1 - room) :][:room]
    done = page[page < len(cues)]
    _line(body, 0, "scored", _symbols_for(" ─", (page + 1 >= turn) & (page + 1 < turn + SCORED_ROUNDS)), Ink.STRONG)
    _line(body, 1, "cue", _symbols_for(PAIR, cues[done]), Ink.OTHER)
    _line(body, 2, "chose", _symbols_for(PAIR, choices[done]), Ink.MAIN)
    _line(body, 3, "right", _symbols_for(" +", choices[done] == labels[done]), Ink.STRONG)
    _votes(body, max(4, body.height - 3), past, settings)


PICTURES: dict[str, Callable[[Canvas, Mapping[str, Floats], Settings], None]] = {
    "reversal_adaptation": reversal,
    **{kind: partial(one_round, kind) for kind in ROWS},
}
