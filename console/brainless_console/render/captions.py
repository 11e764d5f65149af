"""The words above and below a set of estimates."""

from collections.abc import Mapping, Sequence

from rich.text import Text

from brainless_console.render.tables import notes
from brainless_console.render.text import plain
from brainless_engine.analysis.crossings import describe, find
from brainless_engine.analysis.curves import Curve
from brainless_engine.analysis.plots import in_focus
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.sentences import averaged, meaning, ranking, statement
from brainless_engine.plan.schema import MAIN, Claim
from brainless_engine.systems.cell_names import level_name


def claim_text(claim: Claim) -> str:
    """State a claim as a sentence about its contrast."""
    outcome = "" if claim.outcome in (MAIN, "raw") else f" in {claim.outcome}"
    return f"{claim.contrast}{outcome} is " + ", and ".join(
        f"{where} no difference at {', '.join(level_name(*level) for level in levels.items())}"
        for where, levels in (("above", claim.above), ("below", claim.below))
        if levels
    )


def scope(estimates: Sequence[Estimate]) -> str:
    """Say what kind of variation the estimates' intervals cover, if their system has a sentence for that."""
    said = (e.results.plan.system.scope(e.results.by_id[cell]) for e in estimates for cell in e.weights)
    return " ".join(filter(None, dict.fromkeys(said)))


def contrast_name(name: str, expressions: Mapping[str, str]) -> str:
    """Name a contrast together with its expression, unless the expression is its name."""
    return name if name == expressions[name] else f"{name} = {expressions[name]}"


def findings(curves: Sequence[Curve], most: int = 8, crossings: bool = False, focus: str = "") -> Text:
    """Say what `most` of the curves favour, starting with those in focus, and why any estimate is withheld.

    With `crossings`, also give an interval for each place where a curve changes sign, which takes longer.
    """

    def words(curve: Curve) -> str:
        found = find(curve) if crossings and {1, -1} <= {each.side for each in curve.estimates} else None
        return " ".join(filter(None, [statement(curve), describe(found or (), curve.axis or "")]))

    estimates: list[Estimate] = [estimate for curve in curves for estimate in curve.estimates]
    if not any(estimate.blocks or estimate.failed for estimate in estimates):
        return Text()
    if estimates[0].contrast:
        front = {curve.label for curve in in_focus(curves, focus)}
        named = sorted(curves, key=lambda curve: curve.label not in front)[:most]
        said = [": ".join(filter(None, (curve.label, words(curve)))) for curve in named]
        if len(curves) > most:
            said.append(f"and {len(curves) - most:,} more; the contrasts table has every verdict")
        lines = [plain(("\n  " if len(curves) > 1 else " ").join([f"{averaged(estimates[0])}:", *said]))]
        lines.append(plain(f"({meaning(estimates[0])})", "dim"))
    else:
        lines = [plain(ranking(estimates))]
    return Text("\n").join(filter(None, [notes(estimates), *lines, plain(scope(estimates), "dim")]))
