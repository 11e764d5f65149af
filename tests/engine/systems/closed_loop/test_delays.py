"""Conduction delays, against the plain NumPy models with a history of spikes."""

import numpy as np
import pytest

from brainless_engine.errors import BrainlessError
from brainless_engine.runs.local_files import fitted
from brainless_engine.systems.closed_loop import lineup
from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of, rows

FIXED, BY_DISTANCE = {"conduction_delay": 3}, {"conduction_delay": 1, "distance_delay": 20.0}


@pytest.mark.parametrize("alone", [False, True], ids=["across trials", "across nodes"])
@pytest.mark.parametrize("model", ["falandays", "sorn"])
@pytest.mark.parametrize("delays", [FIXED, BY_DISTANCE], ids=["fixed", "by distance"])
@pytest.mark.parametrize("adapting", [True, False])
def test_delayed_trials_are_those_of_plain_numpy(model, delays, adapting, alone, monkeypatch):
    monkeypatch.setattr(lineup.Lineup, "lanes", lambda self, worlds: 1 if alone else 8)
    # More trials than lanes, so that some start where another has left spikes on their way.
    conditions = [{"scale": step / 20, "ticks": 70 - 2 * step} for step in range(1, 12)]
    plan = plan_of("tracking", conditions, model, nodes=90, theta0=0.2, phi0=0, adapt_weights=adapting, **delays)
    last = [cell.settings for cell in plan.cells[-3:]]
    expected, prompt = (
        [reference.trial("tracking", each | change, *plan.seeds, 0, 0)[0] for each in last]
        for change in ({}, dict.fromkeys(delays, 0))
    )
    np.testing.assert_allclose(rows(plan, [0], 1)["raw"].ravel()[-3:], expected, rtol=1e-12)
    assert expected != pytest.approx(prompt, rel=1e-9)


def test_a_replay_has_every_weight_of_a_delayed_network():
    plan, course = plan_of("tracking", [{"ticks": 60}], dale=True, conduction_delay=2, distance_delay=3), []
    arrays = plan.system.replay(
        plan.cells[0], {"block": 0, "trial": 0, "ticks": 60}, plan.seeds, {}, lambda share: None
    )
    reference.trial("tracking", plan.cells[0].settings, *plan.seeds, 0, 0, course)
    np.testing.assert_allclose(arrays["weights"], [state.weights for state in course], atol=1e-9)
    np.testing.assert_array_equal(
        arrays["synapses"], np.argwhere(plan.system.wiring(plan.cells[0], 0, plan.seeds).mask)
    )


def test_a_spike_takes_one_frame_and_its_delay_to_cross_a_files_synapse(tmp_path):
    inputs = np.zeros((3, 62))
    inputs[0] = 1
    positions = [[0, 0, 0], [30, 40, 0], [0, 0, 12]]
    np.savez(
        path := tmp_path / "a.npz", source=[0, 0], target=[1, 2], weight=[9, 9], positions=positions, inputs=inputs
    )
    start = {"ticks": 30, "theta0": 0, "phi0": 0}
    plan = fitted(plan_of("tracking", [start], wiring=str(path), conduction_delay=2, distance_delay=0.1))
    cell, row = plan.cells[0], {"block": 0, "trial": 0, "ticks": 30}
    prepared = {each.file: plan.system.prepare(each, None) for each in plan.preparations[0] if each.local}
    spikes = plan.system.replay(cell, row, plan.seeds, prepared, lambda share: None)["spikes"]
    assert spikes.argmax(axis=0).tolist() == [0, 1 + 2 + 5, 1 + 2 + 1]
    with pytest.raises(BrainlessError, match=r"nodes 51\.4 apart would have a delay of 103 frames"):
        fitted(plan_of("tracking", wiring=str(path), distance_delay=2))


def test_delays_that_cannot_be_had_are_refused(tmp_path):
    with pytest.raises(BrainlessError, match="delay of 114 frames, and the limit is 100"):
        plan_of("wall", conduction_delay=1, distance_delay=80)
    (path := tmp_path / "a.csv").write_text("source,target\na,b")
    with pytest.raises(BrainlessError, match="needs the nodes' positions"):
        fitted(plan_of("wall", wiring=str(path), distance_delay=1))
