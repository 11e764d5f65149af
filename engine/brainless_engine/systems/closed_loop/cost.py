"""Estimates a block's cost. The constants are nanoseconds on an AVX-512 core, from tests/benchmarks/matrix.py."""

from collections.abc import Sequence

from brainless_engine.systems.base import Cell, Cost
from brainless_engine.systems.closed_loop import interventions, streams
from brainless_engine.systems.closed_loop.lineup import Lineup, task_of
from brainless_engine.systems.closed_loop.measures.measure import Workload
from brainless_engine.systems.closed_loop.models import MODELS
from brainless_engine.systems.closed_loop.task import networked
from brainless_engine.systems.closed_loop.wirings.parameters import structured


def cost(cells: Sequence[Cell], trials: int) -> Cost:
    """Estimate one block of these cells, which are of one bundle."""
    model, task, shared = MODELS[cells[0].model_kind], task_of(cells[0]), cells[0].settings
    nodes, synapses, fixed = shared["nodes"], model.synapses(shared), model.fixed_weights(shared)
    # Lanes are refilled as they come free, but a long trial holds its lane however idle the others are.
    lengths = [task.usual_ticks(cell.settings) for cell in cells]
    world_bytes, draw_bytes = 600 + 8 * task.array_size, 16 * task.draw_count(shared)
    queue = trials * (world_bytes * len(cells) + draw_bytes)
    if not networked(shared):
        return Cost(1e-9 * trials * sum(6e4 + 40 * length for length in lengths), queue + 8 * task.most_ticks(shared))
    longest, wirings = max(lengths), len(streams.by_wiring(shared, trials))
    settings = [cell.settings for cell in cells]
    # Without noise or a shuffle, trials in equal worlds are equal, and only one of them is run.
    repeats = not (model.has_noise(shared) or any(map(interventions.random_streams, settings)))
    each = int(min(trials // wirings, task.distinct_worlds(shared) if repeats else trials))  # run, per cell and wiring
    lineup = Lineup(cells)
    width = lineup.lanes(each)
    ticks = wirings * max(sum(lengths) * each / width, longest * -(-lengths.count(longest) * each // width))
    # A synapse that adapts costs more, and more again once the weights outgrow the cache.
    adapting = sum(model.weights_adapt(cell.settings) for cell in cells) / len(cells)
    synapse = 0.17 + adapting * (0.7 * min(max(1, width * synapses / 4e5), 3) - 0.17)
    frame = 170 + 3.5 * nodes + synapse * synapses + 0.17 * fixed
    frame *= 0.3 if width == 1 else 1  # otherwise it takes as long for float32's 16 lanes as for float64's 8
    building = wirings * (4e5 + 18 * nodes**2) * (2 if structured(shared) else 1) + 1.5e4 * trials
    noise = model.has_noise(shared) * 15 * nodes * sum(lengths) * trials
    seconds = 1e-9 * ((ticks * frame + noise) * task.frames + building + 1.5 * synapses * wirings * each * len(cells))
    synapse_bytes = 24 + 8 * width * (1 + len(model.synapse_state))
    network_bytes = 80_000 + (50 if structured(shared) else 20) * nodes**2 + synapse_bytes * synapses
    work = Workload(model, task, settings, trials, wirings * each)
    parts = [Cost(seconds, int(network_bytes + queue)), *(measure.cost(work) for measure in lineup.measures)]
    return Cost(*map(sum, zip(*parts, strict=True)))
