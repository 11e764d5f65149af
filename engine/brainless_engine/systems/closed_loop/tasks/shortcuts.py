"""Simple rules that answer a probe from its receptors alone. A network that does no better may be using one."""

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.task import SHORTCUTS, World, choose
from brainless_engine.systems.closed_loop.tasks import rounds

MEMORYLESS, FIRST, LAST, CONTEXT_BLIND, IRRELEVANT, BAG, FIXED_MAPPING = range(len(SHORTCUTS))
# The memory has a column for each pair of receptors. Its rows are the first value that the pair showed, the latest,
# and how many more ticks it has shown 2 than 1.
EARLIEST, LATEST, EXCESS = range(3)


@compiled
def _answer(world: World, rule: int, memory: Floats) -> bool:
    """Say whether a rule answers 2 rather than 1. With nothing to go on, it answers 1."""
    if rule == MEMORYLESS and world.probe == rounds.XOR:
        return int(world.lit) & 0b1111 in (0b0110, 0b1001)
    if rule in (MEMORYLESS, FIXED_MAPPING):
        return int(world.lit) & 0b11 == 2
    if rule == BAG:
        return bool(memory[EXCESS, 0] > 0)
    if rule == CONTEXT_BLIND:
        return bool(memory[EXCESS, 1] + memory[EXCESS, 2] > 0)
    pair = max(1, int(memory[LATEST, 0])) if world.probe == rounds.CONTEXT else int(world.pairs) - 1
    if rule == IRRELEVANT:
        return bool(memory[EXCESS, 3 - pair] > 0)
    return bool(memory[EARLIEST if rule == FIRST else LATEST, pair] == 2)


@compiled
def shortcut(world: World, rule: int, memory: Floats) -> tuple[float, float]:
    """Note in the memory what the receptors show now, and return the effectors of the rule's answer."""
    for pair in range(int(world.pairs)):
        value = int(world.lit) >> 2 * pair & 0b11
        if value:
            memory[EARLIEST, pair] = memory[EARLIEST, pair] or value
            memory[LATEST, pair] = value
            memory[EXCESS, pair] += 2 * value - 3
    return choose(_answer(world, rule, memory))
