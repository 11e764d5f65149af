"""What the compiler is told of a model's arrays must hide no index that is out of range."""

import numpy as np
import pytest

from brainless_engine import plugins
from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.spikes import Rows
from brainless_engine.kernels.tiles import Layout
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.registry import system_of
from tests.engine.systems import direct

# Each is one step past what the facts prove. The network has 4 nodes and 3 synapses, the last from node 3.
SLIPS = {
    "previous[net.sources[synapse] + 1]": "index 4 is outside previous, which has 0 to 3",
    "net.weights[synapse + 1]": "index 3 is outside weights, which has 0 to 2",
    "net.trace[net.starts[node + 1]]": "index 3 is outside trace, which has 0 to 2",
    "net.trace[net.sources[synapse]]": "index 3 is outside trace, which has 0 to 2",
    "net.starts[len(spikes) + 1]": "index 5 is outside starts, which has 0 to 4",
    "net.level[net.starts[node + 1] + 1]": "index 4 is outside level, which has 0 to 3",
    "sensory[synapse - 1]": "index -1 is outside sensory, which has 0 to 3",
    "backwards(net, node)": "index 3 is outside weights, which has 0 to 2",
    "shorter(net, previous[:3], synapse)": "index 3 is outside values, which has 0 to 2",
}
BRANCHES = "".join(
    f"            if net.slip == {number}:\n                net.level[node] += {slip}\n"
    for number, slip in enumerate(SLIPS, 1)
)
MODEL = f"""
from brainless_engine.plugins import Model, Parameter

def backwards(net, node):
    total = 0.0
    for synapse in range(net.starts[node + 1], net.starts[node], -1):
        total += net.weights[synapse]
    return total

def shorter(net, values, synapse):
    return values[net.sources[synapse]]

def step(net, sensory, previous, spikes):
    for node in range(len(spikes)):
        for synapse in range(net.starts[node], net.starts[node + 1]):
{BRANCHES}
M = Model(
    name="slips", help="x", parameters=[Parameter("slip", 0, "x", 0, 99)],
    state=["level"], synapse_state=["trace"], step=step,
)
"""


def test_every_slip_is_caught(tmp_path):
    (tmp_path / "slips.py").write_text(MODEL)
    plugins.load(tmp_path / "slips.py")
    cell = direct.plan_of("pong", model="slips").cells[0]
    code, mask = system_of(cell).models[cell.model_kind].code, np.eye(4, k=1, dtype=bool)
    rows, wiring = Rows(Layout(1, 8, graded=True), [4], mask), Wiring(mask, 1.0 * mask, None, None)
    for number, message in enumerate(SLIPS.values(), 1):
        network = code.build(rows, [wiring], code.table([cell.settings | {"slip": number}], [0]))
        code.start(network, 0, 0)
        with pytest.raises(BrainlessError, match=message):
            code.step(network, np.zeros((4, 1)), *np.zeros((3, 4)))
