"""Says what is paired with what, from the keys of the cells' random streams."""

from collections import defaultdict

from brainless_engine.plan.schema import Plan


def pairing(plan: Plan) -> list[str]:
    """Return a sentence for each random stream, on the factors across which cells share its draws or do not.

    Only the cells that draw from a stream are considered for it.
    """
    factors = [factor for factor, levels in plan.factors.items() if len(levels) > 1]
    keys: dict[str, dict[int, tuple[str | int, ...]]] = defaultdict(dict)
    for cell in plan.cells:
        for stream, key in plan.system.streams(cell, 0, 0).items():
            keys[stream][cell.id] = tuple(key)

    def shared(stream: str, factor: str) -> bool:
        """Whether cells that differ only in this factor have the same key for the stream."""
        key_by_cell = keys[stream]
        cells = [cell for cell in plan.cells if cell.id in key_by_cell]
        groups = [cell.apart_from(factor) for cell in cells]
        if len(set(groups)) == len(cells) and factor in plan.axes:
            # Off a grid, no two points need differ on one axis alone, so whole points are compared.
            groups = [(cell.model, cell.task, cell.condition) for cell in cells]
        if len(set(groups)) == len(cells):
            return len(set(key_by_cell.values())) == 1
        return len({(group, key_by_cell[cell.id]) for group, cell in zip(groups, cells, strict=True)}) == len(
            set(groups)
        )

    sentences = [f"a block is one {plan.block_words}"]
    for stream in keys:
        drawing = [cell.levels for cell in plan.cells if cell.id in keys[stream]]
        varied = [factor for factor in factors if len({levels[factor] for levels in drawing}) > 1]
        same = [factor for factor in varied if shared(stream, factor)]
        apart = [factor for factor in varied if factor not in same]
        kinds = {"shared across": same, "differ by": apart}
        if parts := [f"{words} {', '.join(names)}" for words, names in kinds.items() if names]:
            sentences.append(f"{stream} draws: {'; '.join(parts)}")
    return sentences
