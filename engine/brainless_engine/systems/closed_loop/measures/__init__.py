"""Measures: what can be recorded of a network while its trial runs. They read the state and never change it."""

from collections.abc import Sequence

from brainless_engine.systems.base import Cell
from brainless_engine.systems.closed_loop.measures import insides, spike_log, tally
from brainless_engine.systems.closed_loop.measures.decoder import DECODER
from brainless_engine.systems.closed_loop.measures.measure import Measure
from brainless_engine.systems.closed_loop.measures.named import NamedMeasure
from brainless_engine.systems.closed_loop.measures.samples import SAMPLES
from brainless_engine.systems.closed_loop.measures.spectral_radius import SPECTRAL_RADIUS
from brainless_engine.systems.closed_loop.measures.transfer_entropy import TRANSFER_ENTROPY
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.task import Task, networked
from brainless_engine.systems.parameters import Settings

MEASURES = (SAMPLES, DECODER)  # those that a plan can ask for; the tape belongs to a replay
PARAMETERS = tuple(parameter for measure in MEASURES for parameter in measure.parameters)
# Those that a plan's `measures` can name. The plug-ins' join them once they are loaded.
NAMED = {each.name: each for each in (*tally.MEASURES, *insides.MEASURES, TRANSFER_ENTROPY, SPECTRAL_RADIUS)}


def used(cells: Sequence[Settings]) -> list[Measure]:
    """List the measures that any of these cells asks for. A controller in the network's place has none."""
    networks = [cell for cell in cells if networked(cell)]
    return [measure for measure in MEASURES if any(map(measure.asked, networks))]


def named(cell: Cell, model: Model) -> list[NamedMeasure]:
    """List those of its plan's measures that a cell with this model can have."""
    return [NAMED[name] for name in cell.measures if NAMED[name].fits(model)] if networked(cell.settings) else []


def scoring(task: Task) -> list[NamedMeasure]:
    """List the measure that gives a task's score, if that is read from the spikes."""
    score = NamedMeasure(
        name=spike_log.SCORE,
        help=task.score_help,
        compute=task.read_out,
        nanoseconds=lambda frames, nodes, synapses: frames * nodes * (4 + nodes / 20) + nodes**3 / 8,
    )
    return [score] if task.read_out else []


def for_named(measures: Sequence[NamedMeasure]) -> list[Measure]:
    """List what the loop must record in order to give these named measures."""
    inner = [each for each in measures if each.source == "insides"]
    logged = [each for each in measures if each.source != "insides"]
    return [*([spike_log.logging(logged)] if logged else []), *([insides.reading(inner)] if inner else [])]
