"""The words above and below a set of estimates."""

from collections.abc import Mapping, Sequence

from rich.text import Text

from brainless_console.show.tables import notes
from brainless_console.show.text import plain
from brainless_engine.analysis.crossings import describe, find
from brainless_engine.analysis.curves import Curve, level_name, meaning, ranking, side, verdict
from brainless_engine.analysis.results import Estimate
from brainless_engine.plan.schema import Claim

CAUTIONS = {"skewed": "a few blocks lie far out", "no spread": "all blocks are equal"}


def claim_text(claim: Claim) -> str:
    places = {"above": claim.above, "below": claim.below}
    return f"{claim.contrast} is " + ", and ".join(
        f"{where} no difference at {', '.join(level_name(*level) for level in levels.items())}"
        for where, levels in places.items()
        if levels
    )


def scope(estimates: Sequence[Estimate]) -> str:
    """What their intervals cover, where the system has something to say of it."""
    said = (e.results.plan.system.scope(e.results.by_id[cell]) for e in estimates for cell in e.weights)
    return " ".join(filter(None, dict.fromkeys(said)))


def contrast_name(name: str, expressions: Mapping[str, str]) -> str:
    return name if name == expressions[name] else f"{name} = {expressions[name]}"


def findings(curves: Sequence[Curve], most: int = 8, crossings: bool = False) -> Text:
    """What the curves favour, and why any estimate is withheld. Intervals for `crossings` take longer."""

    def words(curve: Curve) -> str:
        found = find(curve) if crossings and {1, -1} <= set(map(side, curve.estimates)) else None
        return f"{verdict(curve)} {describe(found, curve.axis)}" if found and curve.axis else verdict(curve)

    estimates: list[Estimate] = [estimate for curve in curves for estimate in curve.estimates]
    if not any(estimate.blocks or estimate.failed for estimate in estimates):
        return Text()
    if contrast := estimates[0].contrast:
        lines = [plain(": ".join(filter(None, (curve.label, words(curve))))) for curve in curves[:most]]
        lines.append(plain(f"({meaning(contrast)})", "dim"))
    else:
        lines = [plain(ranking(estimates))]
    if cautions := sorted({CAUTIONS[estimate.caution] for estimate in estimates if estimate.caution}):
        lines.append(plain(f"Some intervals may cover less than 95%: {'; '.join(cautions)}.", "dim"))
    return Text("\n").join(filter(None, [notes(estimates), *lines, plain(scope(estimates), "dim")]))
