"""The guided exercises, and the limits of the analogy.

A step asks for a state of the bench. Only in that state does it say what there is to see, with the bench's own
numbers, so its words are never shown beside settings for which they are untrue.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from brainless_console.systems.lens.panels import three_digits
from brainless_engine.systems.lens.bench import Bench
from brainless_engine.systems.lens.cable import INPUT_END, TICKS, WAITING, departure
from brainless_engine.systems.lens.scene import PRESETS

LIMITS = """\
Units and magnitudes are for illustration. A stands in for activity, and is not energy. Nothing is claimed about \
recognition, prediction or biological validity.

The return pulse is injected on a schedule: the cell never fires. Amplification is not fitted to any ion channel. \
Molecules and lipid zones are not modelled.

Extent is a rough stand-in for geometry, and a branch always has eight compartments. Nothing grows: Oja's rule only \
rebalances and normalises the four input weights.

Learning the weights and the relaxing of voltage are separate processes. Neither the patch's differences nor the axial \
currents are shown to be the gradient of a learning objective.

The idea is from the interactive page "Watch the local lens". Most constants are this project's own, so these numbers \
do not reproduce that page."""

_ANY = range(TICKS + 1)
_WAITING = range(WAITING, WAITING + 1)


@dataclass(frozen=True)
class Step:
    """One step of an exercise: what it asks for, the state that fulfils it, and what to tell the user then."""

    ask: str
    tell: Callable[[Bench], str]
    changes: Mapping[str, object] = field(default_factory=dict)  # from the defaults
    adapted: bool = False  # once, on the default patch
    ticks: range = _ANY
    free: str = ""  # a control that may have any value but its default

    @property
    def bench(self) -> Bench:
        """The bench as this step asks for it."""
        return (Bench().adapted() if self.adapted else Bench()).set(**self.changes)

    def reached(self, bench: Bench) -> bool:
        """Whether the bench is as this step asks, whatever the tick."""
        wanted = self.bench
        if self.free and bench.settings[self.free] != Bench().settings[self.free]:
            wanted = wanted.set(**{self.free: bench.settings[self.free]})
        return not bench.picture and (bench.settings, bench.weights) == (wanted.settings, wanted.weights)


class Exercise(NamedTuple):
    title: str
    steps: tuple[Step, ...]


def _times(bench: Bench, name: str) -> str:
    """Write a quantity at the waiting tick as a multiple of the original lens's."""
    return three_digits(getattr(bench.current, name)[WAITING] / getattr(bench.original, name)[WAITING])


def _peaks(bench: Bench) -> str:
    """Write the soma's peak beside the original lens's."""
    return f"{three_digits(bench.current.soma.max())}, against the original's {three_digits(bench.original.soma.max())}"


def _excess(bench: Bench, pulse: str) -> str:
    """Write how far the response to a pulse departs from the response that it would give at rest."""
    return three_digits(departure(bench.lens, bench.x, bench.weights, pulse))


def _late(bench: Bench) -> str:
    """Say how the activity changes over the last ticks."""
    activity = bench.current.activity
    return f"A goes from {three_digits(activity[400])} at tick 400 to {three_digits(activity[TICKS])} at {TICKS}"


_FLAT, _HORIZONTAL = PRESETS["flat"]._asdict(), PRESETS["horizontal edge"]._asdict()
_PULSES = {"context": True, "return_pulse": True, "delay": 40}

EXERCISES = (
    Exercise(
        "Waiting",
        (
            Step(
                "Press Home to replay. The patch feeds each branch near its tip (►), one after another.",
                lambda b: (
                    f"The input stopped at tick {INPUT_END}, with the branch activity A at"
                    f" {three_digits(b.current.activity[INPUT_END])}. Nothing feeds the branches now."
                ),
                ticks=range(INPUT_END, TICKS + 1),
            ),
            Step(
                f"Press j to jump to tick {WAITING}, in the wait.",
                lambda b: (
                    f"50 ticks after the input, A is still {three_digits(b.current.activity[WAITING])}:"
                    f" {b.current.activity[WAITING] / b.current.activity[INPUT_END]:.0%} of its value at tick 150."
                ),
                ticks=_WAITING,
            ),
        ),
    ),
    Exercise(
        "Lasting is not the same as steep",
        (
            Step(
                "Lower the extent to 0.5 with e, and the leak to 0.25 with l. Then press j.",
                lambda b: (
                    f"At tick 200, A is {_times(b, 'activity')} times the original's, yet the slope S is"
                    f" {_times(b, 'slope')} times. Charge has lasted, and spread out flat."
                ),
                {"extent": 0.5, "leak": 0.25},
                ticks=_WAITING,
            ),
            Step(
                "Raise the leak back to 1 with L, and the extent to 2 with E.",
                lambda b: (
                    f"Retention is {b.current.retention / b.original.retention:.1f} times the original's, and"
                    f" peak S is {1 - b.current.slope.max() / b.original.slope.max():.0%} lower,"
                    f" although S at tick 200 is {_times(b, 'slope')} times. Press v twice to see S."
                ),
                {"extent": 2},
            ),
        ),
    ),
    Exercise(
        "Learn, then move",
        (
            Step(
                "Press w to adapt the weights to this vertical edge, once.",
                lambda b: f"Branches 0 and 2, which this edge feeds, have gained. The soma's peak is now {_peaks(b)}.",
                adapted=True,
            ),
            Step(
                "Press p to move to the horizontal edge. The weights come along.",
                lambda b: f"This edge feeds branches 1 and 3, which lost weight. The soma's peak is only {_peaks(b)}.",
                _HORIZONTAL,
                adapted=True,
            ),
        ),
    ),
    Exercise(
        "Measurement",
        (
            Step(
                "Press p twice to reach the flat patch, inside the bright disc.",
                lambda b: (
                    f"Contour measures differences between quadrants, and here there are none: the soma's peak is"
                    f" {three_digits(b.current.soma.max())}."
                ),
                _FLAT,
            ),
            Step(
                "Press m to measure brightness instead.",
                lambda b: (
                    f"The same pixels now give {b.x[0]:.1f} to each branch, and a soma peak of"
                    f" {three_digits(b.current.soma.max())}. What lingers depends on what was measured."
                ),
                _FLAT | {"measurement": "brightness"},
            ),
        ),
    ),
    Exercise(
        "Timing",
        (
            Step(
                "Press c for a context pulse into branch 0, and move it in time with d or D.",
                lambda b: (
                    f"At delay {b.lens.delay} it adds the same response as it would at rest: the excess is"
                    f" {_excess(b, 'context')}. Try other delays, and watch C on the axis."
                ),
                {"context": True, "delay": 40},
                free="delay",
            ),
            Step(
                "Press r to add the return pulse, into the soma at tick 260.",
                lambda b: (
                    f"The soma is at {three_digits(b.current.soma[300])} at tick 300. This pulse too just adds a fixed"
                    f" response to what is there: the excess is {_excess(b, 'return_pulse')}."
                ),
                _PULSES,
                free="delay",
            ),
            Step(
                "Press a to switch amplification on.",
                lambda b: (
                    f"Now the branches' state matters. The excess is {_excess(b, 'context')} for context and"
                    f" {_excess(b, 'return_pulse')} for the return, and changes with d or D."
                ),
                _PULSES | {"amplification": True},
                free="delay",
            ),
            Step(
                "Lower the leak to 0.5 with l.",
                lambda b: f"Amplified activity now sustains itself: {_late(b)}. With a leak above 2/3 it always fades.",
                _PULSES | {"amplification": True, "leak": 0.5},
                free="delay",
            ),
        ),
    ),
)
