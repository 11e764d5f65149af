"""The columns of a lens's trials. Its outcomes scale with the cable and the input, so most jumps are relative."""

from brainless_engine.systems.base import Column
from brainless_engine.systems.lens.cable import TICKS


def _size(name: str, help: str, relative_jump: float) -> Column:
    """Declare an outcome that cannot be negative."""
    return Column(name, float, help, outcome=True, low=0, relative_jump=relative_jump)


def _bounded(name: str, help: str, low: float, high: float, jump: float) -> Column:
    """Declare an outcome that has a known range and a fixed jump."""
    return Column(name, float, help, outcome=True, low=low, high=high, jump=jump)


def _departure(name: str, when: str) -> Column:
    """Declare the outcome for how far the response to a pulse differs from its response at rest."""
    return Column(name, float, f"the soma's excess over superposition {when}", outcome=True, relative_jump=1.5)


RETENTION = _size("raw", "retention, A[250] / A[150]", 0.5)
SLOPE = _size("slope", "S[200], the steepest spatial slope while waiting", 1)
COLUMNS = (
    RETENTION,
    SLOPE,
    _size("peak_slope", "the largest S of the run", 0.25),
    _size("activity", "A[200], the branch activity while waiting", 5),
    _size("soma_peak", "the soma's highest voltage", 1),
    _bounded("soma_peak_tick", "the tick of the soma's peak", 0, TICKS, jump=5),
    _bounded("cosine", "the cosine between the weights and the patch's inputs", -1, 1, jump=0.125),
    _size("moved_peak", "the soma's peak on the next patch, with the weights kept", 1),
    Column("patch_column", int, "The patch's left column"),
    Column("patch_row", int, "The patch's top row"),
)
PICTURE = Column("picture_number", int, "The place of the patch's picture in the plan's list, from 0")
DEPARTURES = {  # by the switch of their pulse
    "context": _departure("context_departure", "40 ticks after the context pulse"),
    "return_pulse": _departure("return_departure", "30 ticks after the return pulse"),
}
