"""Measures: what can be recorded of a network while its trial runs. They read the state and never change it."""

from collections.abc import Sequence

from brainless_engine.systems.closed_loop.measures.decoder import DECODER
from brainless_engine.systems.closed_loop.measures.measure import Measure
from brainless_engine.systems.closed_loop.measures.samples import SAMPLES
from brainless_engine.systems.closed_loop.task import networked
from brainless_engine.systems.parameters import Settings

MEASURES = (SAMPLES, DECODER)  # those that a plan can ask for; the tape belongs to a replay
PARAMETERS = tuple(parameter for measure in MEASURES for parameter in measure.parameters)


def used(cells: Sequence[Settings]) -> list[Measure]:
    """List the measures that any of these cells asks for. A controller in the network's place has none."""
    networks = [cell for cell in cells if networked(cell)]
    return [measure for measure in MEASURES if any(map(measure.asked, networks))]
