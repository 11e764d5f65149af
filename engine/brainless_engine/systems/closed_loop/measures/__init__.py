"""Measures: what can be recorded of a network while its trial runs. They read the state and never change it."""

from collections.abc import Sequence

from brainless_engine.systems.base import Cell
from brainless_engine.systems.closed_loop.measures import spike_log, tally
from brainless_engine.systems.closed_loop.measures.decoder import DECODER
from brainless_engine.systems.closed_loop.measures.measure import Measure
from brainless_engine.systems.closed_loop.measures.named import NamedMeasure
from brainless_engine.systems.closed_loop.measures.samples import SAMPLES
from brainless_engine.systems.closed_loop.measures.spectral_radius import SPECTRAL_RADIUS
from brainless_engine.systems.closed_loop.measures.transfer_entropy import TRANSFER_ENTROPY
from brainless_engine.systems.closed_loop.task import networked
from brainless_engine.systems.parameters import Settings

MEASURES = (SAMPLES, DECODER)  # those that a plan can ask for; the tape belongs to a replay
PARAMETERS = tuple(parameter for measure in MEASURES for parameter in measure.parameters)
# Those that a plan's `measures` can name. The plug-ins' join them once they are loaded.
NAMED = {each.name: each for each in (*tally.MEASURES, TRANSFER_ENTROPY, SPECTRAL_RADIUS)}


def used(cells: Sequence[Settings]) -> list[Measure]:
    """List the measures that any of these cells asks for. A controller in the network's place has none."""
    networks = [cell for cell in cells if networked(cell)]
    return [measure for measure in MEASURES if any(map(measure.asked, networks))]


def named(cell: Cell) -> list[NamedMeasure]:
    """List the named measures that a cell takes."""
    return [NAMED[name] for name in cell.measures] if networked(cell.settings) else []


def for_named(measures: Sequence[NamedMeasure]) -> list[Measure]:
    """List what the loop must record in order to give these named measures."""
    return [spike_log.logging(measures)] if measures else []
