"""Draws the present value of each of the lens's controls, beside its keys."""

from brainless_console.render.canvas import Canvas, Ink
from brainless_engine.systems.lens.bench import CONTROLS, Bench
from brainless_engine.systems.lens.oja import PRESENTATIONS
from brainless_engine.systems.lens.scene import Patch
from brainless_engine.systems.parameters import format_value

STEPS = {"extent": 0.1, "leak": 0.25, "delay": 4}
TYPED = {  # the controls that each form asks for, few enough to fit a small terminal
    "cable": (*STEPS, *Patch._fields),
    "input": ("input_size", "input_duration", "input_stagger", "learning_rate"),
    "pulses": ("context_size", "context_duration", "return_at", "return_size", "return_duration"),
}
_KEYS = {  # each control's keys and short label, in the order shown
    "extent": ("e E", "extent"),
    "leak": ("l L", "leak"),
    "delay": ("d D", "delay"),
    "context": ("c", "context"),
    "return_pulse": ("r", "return"),
    "amplification": ("a", "amplify"),
    "measurement": ("m", ""),
}
_ACTIONS = (
    ("w", "adapt", f"Oja's rule, {PRESENTATIONS} times on this patch; n uses the others"),
    ("W", "reset w", "Back to 0.5 each; 0 resets everything"),
)


def draw(canvas: Canvas, bench: Bench) -> None:
    """Draw the controls in three columns, or on a line each with their help if there is room."""
    entries = []
    for name, (keys, label) in _KEYS.items():
        value, control = bench.settings[name], CONTROLS[name]
        shown = ("off", "on")[value] if isinstance(value, bool) else format_value(value)
        span = f" ({format_value(control.low)} to {format_value(control.high)})" if name in STEPS else ""
        entries.append((keys, f"{label} {shown}".strip(), control.help + span, value != control.default))
    entries += [(*action, False) for action in _ACTIONS]
    if listed := canvas.height > len(entries):
        canvas = canvas.titled("Controls", "a small letter lowers", "a capital raises")
    for index, (keys, text, meaning, changed) in enumerate(entries):
        column, row = (0, index) if listed else divmod(index, 3)
        left = (0, 17, 33)[column]
        canvas.write(left, row, keys, Ink.OTHER)
        canvas.write(left + (2 if column else 4), row, text, Ink.STRONG if changed else Ink.PLAIN)
        if listed and canvas.width >= 80:
            canvas.write(19, row, meaning, Ink.FAINT)
