"""Says what is paired with what, from the keys of the cells' random streams."""

from collections import defaultdict

from brainless_engine.plan.schema import Plan


def pairing(plan: Plan) -> list[str]:
    """A sentence for each random stream: the factors across which cells share its draws, and those where not.

    Cells that do not draw on a stream have no say in it.
    """
    factors = [factor for factor, levels in plan.factors.items() if len(levels) > 1]
    keys: dict[str, dict[int, tuple[str | int, ...]]] = defaultdict(dict)
    for cell in plan.cells:
        for stream, key in plan.system.streams(cell, 0, 0).items():
            keys[stream][cell.id] = tuple(key)

    def shared(stream: str, factor: str) -> bool:
        seen: dict[object, object] = {}
        for cell in (cell for cell in plan.cells if cell.id in keys[stream]):
            if seen.setdefault(cell.apart_from(factor), keys[stream][cell.id]) != keys[stream][cell.id]:
                return False
        return len(seen) < len(keys[stream]) or len(set(keys[stream].values())) == 1

    sentences = [f"a block is one {plan.unit}"]
    for stream in keys:
        drawing = [cell.levels for cell in plan.cells if cell.id in keys[stream]]
        varied = [factor for factor in factors if len({levels[factor] for levels in drawing}) > 1]
        same = [factor for factor in varied if shared(stream, factor)]
        apart = [factor for factor in varied if factor not in same]
        parts = [f"shared across {', '.join(same)}"] * bool(same) + [f"differ by {', '.join(apart)}"] * bool(apart)
        sentences += [f"{stream} draws: {'; '.join(parts)}"] * bool(parts)
    return sentences
