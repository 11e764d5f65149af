"""What the construction review looks at in one block: its wiring, its worlds and its ports."""

import numpy as np

from brainless_engine.systems.base import Construction
from brainless_engine.systems.closed_loop.models.model import Wiring
from brainless_engine.systems.closed_loop.tasks.task import Task
from brainless_engine.systems.lanes import Floats


def inspect(task: Task, wiring: Wiring, draws: Floats) -> Construction:
    receptors, effectors = np.count_nonzero(wiring.inputs, axis=0), np.count_nonzero(wiring.outputs, axis=0)
    flaws = [f"effector {index} has no links, so it never acts" for index in np.flatnonzero(effectors == 0)]
    for index in np.flatnonzero(receptors == 0):
        flaw = f"receptor {index} has no links"
        if task.bearings:
            bearing = task.bearings[index]
            covers = [other for other, its in enumerate(task.bearings) if its == bearing and receptors[other]]
            flaw += f"; {f'receptor {covers[0]}' if covers else 'no other'} covers its bearing of {bearing:g} degrees"
        flaws.append(flaw)
    return Construction(
        parts={
            "synapses": wiring.mask,
            "weights": wiring.weights,
            "ports": np.hstack([wiring.inputs != 0, wiring.outputs]),
            "worlds": draws,
            **({"thresholds": wiring.thresholds} if wiring.thresholds.size else {}),
        },
        links={
            f"{kind} {index}": count
            for kind, counts in (("receptor", receptors), ("effector", effectors))
            for index, count in enumerate(counts.tolist())
        },
        flaws=flaws,
    )
