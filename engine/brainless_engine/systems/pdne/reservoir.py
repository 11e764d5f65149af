"""A network's response to stimuli. From r = 0, with W the weights scaled to the plan's spectral radius:

    r(t + 1) = (1 - leak) r(t) + leak tanh(gain (W r(t) + input_weight driven s(t)))

With several inputs, each has its own driven nodes, and their terms add.

All stimuli advance together. State is flat, [node, stimulus], so twelve stimuli waste no lane in the tanh. A vector
may run over the end of a node's row: what it stores there is overwritten by the next, and what it reads is unused.
"""

from brainless_engine.kernels.lanes import WIDTH, Floats, Indices, Mask, compiled, load_at, store_at, zero
from brainless_engine.systems.pdne.tanh import tanh

SLACK = 2 * WIDTH  # at the end of a flat array, for vectors that run over


@compiled
def wire(
    weights: Floats,
    gain: Floats,
    driven: Mask,
    scale: float,
    input_weight: float,
    width: int,
    ends: Indices,
    sources: Indices,
    strengths: Floats,
) -> None:
    """List each node's synapses, multiplied by its gain. The inputs are further sources, after the last node."""
    nodes, count = len(weights), 0
    for node in range(nodes):
        for source in range(nodes + len(driven)):
            weight = scale * weights[node, source] if source < nodes else input_weight * driven[source - nodes, node]
            if weight != 0.0:
                sources[count], strengths[count] = source * width, gain[node] * weight
                count += 1
        ends[node + 1] = count


@compiled
def advance(
    state: Floats,
    summed: Floats,
    nodes: int,
    width: int,
    leak: float,
    ends: Indices,
    sources: Indices,
    strengths: Floats,
) -> None:
    """Advance every node by one tick, for `width` stimuli at once."""
    for node in range(nodes):
        for lane in range(0, width, SLACK):
            first, second = zero(), zero()
            for synapse in range(ends[node], ends[node + 1]):
                start, strength = sources[synapse] + lane, strengths[synapse]
                first += strength * load_at(state, start)
                second += strength * load_at(state, start + WIDTH)
            store_at(summed, node * width + lane, first)
            store_at(summed, node * width + lane + WIDTH, second)
    keep = 1.0 - leak
    for start in range(0, nodes * width, SLACK):  # two at a time, since one tanh is a long chain of waits
        first, second = tanh(load_at(summed, start)), tanh(load_at(summed, start + WIDTH))
        store_at(state, start, keep * load_at(state, start) + leak * first)
        store_at(state, start + WIDTH, keep * load_at(state, start + WIDTH) + leak * second)


@compiled
def copy(source: Floats, start: int, target: Floats, place: int, count: int) -> None:
    """Copy `count` values in whole vectors, which may write past the last of them."""
    store_at(target, place, load_at(source, start))
    for lane in range(WIDTH, count, WIDTH):
        store_at(target, place + lane, load_at(source, start + lane))
