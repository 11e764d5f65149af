"""What the construction review looks at in one block: its wirings, its worlds and its ports."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from brainless_engine.environment import digest
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Construction
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.task import Task


def inspect(task: Task, wirings: Iterable[Wiring], draws: Floats) -> Construction:
    """Summarise a block's one wiring, or its one for each trial. Only digests are kept, as there can be many."""
    parts: dict[str, list[str]] = defaultdict(list)
    links: dict[str, list[int]] = defaultdict(list)
    flaws = []
    for wiring in wirings:
        arrays = {
            "synapses": wiring.mask,
            "weights": wiring.weights,
            "ports": np.hstack([wiring.inputs != 0, wiring.outputs]),
        }
        drawn = {"thresholds": wiring.thresholds, "signs": wiring.signs}
        for name, array in (arrays | {name: array for name, array in drawn.items() if array.size}).items():
            parts[name].append(digest(array.tobytes()))
        for kind, ports in (("receptor", wiring.inputs), ("effector", wiring.outputs)):
            for index, count in enumerate(np.count_nonzero(ports, axis=0).tolist()):
                links[f"{kind} {index}"].append(count)
        flaws.append(list(_flaws(task, wiring)))
    sentences = [
        f"trial {trial}: {flaw}" if len(flaws) > 1 else flaw for trial, own in enumerate(flaws) for flaw in own
    ]
    return Construction(parts={**parts, "worlds": draws}, links=links, flaws=sentences)


def _flaws(task: Task, wiring: Wiring) -> Iterator[str]:
    """Describe each port of a wiring that has no links, and whether another receptor covers its bearing."""
    linked = np.count_nonzero(wiring.inputs, axis=0) > 0
    for index in np.flatnonzero(~wiring.outputs.any(axis=0)):
        yield f"effector {index} has no links, so it never acts"
    for index in np.flatnonzero(~linked):
        flaw = f"receptor {index} has no links"
        if task.bearings:
            bearing = task.bearings[index]
            covers = [other for other, its in enumerate(task.bearings) if its == bearing and linked[other]]
            flaw += f"; {f'receptor {covers[0]}' if covers else 'no other'} covers its bearing of {bearing:g} degrees"
        yield flaw
