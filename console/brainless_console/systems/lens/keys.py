"""The Lens page's keys, and its help."""

from textual.binding import Binding, BindingType

from brainless_engine.systems.lens.cable import TICKS, WAITING

HELP = (
    "Four numbers x, measured in the outlined patch, feed four leaky branches near their tips. The input stops at tick"
    " 150, and you watch what lingers.\n\n"
    "Inside, tips are on the left and the soma on the right. Each cell has two bars: this lens on the left, and in grey"
    " the original, which keeps extent 1, leak 1, delay 24 and even weights. Height and shade go by the root of"
    " voltage, on one scale for the whole run. A is the sum of squared voltages, and S the steepest slope between"
    " neighbours. Under the traces, the heavy stretch is the input, C the context pulse and R the return. The mouse"
    " drags the patch and the cursor."
)


def _hidden(key: str, action: str, tooltip: str) -> Binding:
    return Binding(key, action, show=False, tooltip=tooltip)


KEYS: list[BindingType] = [
    Binding("space", "play", "Play", tooltip="Play or pause"),
    Binding("j", f"jump({WAITING})", "Waiting", tooltip=f"Jump to waiting, at tick {WAITING}"),
    _hidden("home", "jump(0, True)", "Replay from tick 0"),
    _hidden("end", f"jump({TICKS})", "Go to the last tick"),
    _hidden("comma", "step(-1)", "Step back one tick"),
    _hidden("full_stop", "step(1)", "Step on one tick"),
    _hidden("less_than_sign,pageup", "step(-20)", "Scrub back 20 ticks"),
    _hidden("greater_than_sign,pagedown", "step(20)", "Scrub on 20 ticks"),
    _hidden("v", "plot", "Plot the soma, the activity A or the slope S"),
    _hidden("left", "nudge('column', -1)", "Move the patch left"),
    _hidden("right", "nudge('column', 1)", "Move the patch right"),
    _hidden("up", "nudge('row', -1)", "Move the patch up"),
    _hidden("down", "nudge('row', 1)", "Move the patch down"),
    _hidden("p", "preset", "Next preset: vertical edge, horizontal edge, flat"),
    _hidden("m", "switch('measurement')", "Measure contour or brightness"),
    *(
        _hidden(key, f"nudge('{name}', {steps})", f"{verb} the {name}")
        for name in ("extent", "leak", "delay")
        for key, steps, verb in ((name[0], -1, "Lower"), (name[0].upper(), 1, "Raise"))
    ),
    _hidden("t", "type('cable')", "Type the extent, leak, delay and the patch's place"),
    _hidden("I", "type('input')", "Type the input's size and times, and the learning rate"),
    _hidden("P", "type('pulses')", "Type the sizes and times of the context and return pulses"),
    _hidden("c", "switch('context')", "Switch the context pulse"),
    _hidden("r", "switch('return_pulse')", "Switch the return pulse"),
    _hidden("a", "switch('amplification')", "Switch amplification"),
    _hidden("w", "adapt", "Adapt the weights to this patch"),
    _hidden("n", "adapt_to_others", "Adapt the weights to all the patches that do not overlap this one"),
    _hidden("W", "reset_weights", "Reset the weights"),
    _hidden("0", "reset", "Reset everything"),
    Binding("x", "exercises", "Exercise", tooltip="Start a guided exercise"),
    _hidden("enter", "next", "Do the exercise's step, or go on to the next"),
    _hidden("escape", "leave_exercise", "Leave the exercise, and keep the settings"),
    Binding("o", "picture", "Picture", tooltip="Open a picture of your own"),
    Binding("s", "plan", "Sweep", tooltip="Turn these settings into a plan, to sweep over all patches"),
    Binding("i", "limits", "Limits", tooltip="The limits of the analogy"),
]
