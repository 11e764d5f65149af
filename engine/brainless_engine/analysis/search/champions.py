"""Scores a search's champions on the plan's blocks, each beside the plan's own settings on those same blocks."""

from typing import NamedTuple

from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.tables import shared_levels
from brainless_engine.plan.contrasts import Contrast, parse_contrast
from brainless_engine.plan.schema import GEOMETRIC, MAIN
from brainless_engine.plan.search.cells import own_cells
from brainless_engine.plan.search.schema import OWN, SETTINGS, Champion


class Score(NamedTuple):
    """One quantity under a champion's settings, under the plan's own, and the paired difference of the two."""

    champion: Champion
    tuned: Estimate
    own: Estimate
    gain: Estimate


def scores(results: Results, outcome: str = MAIN) -> list[Score]:
    """Score each champion, the latest first: in its objective, if that joins several cells, and in each cell."""
    plan, found = results.plan, list[Score]()
    if not (search := plan.search):
        return []
    twins = {(cell.point[SETTINGS], cell.apart_from(SETTINGS)): cell.id for cell in plan.cells}
    contrast = parse_contrast(search.contrast, plan.factors) if search.contrast else None

    def add(champion: Champion, own: dict[int, float], outcome: str, contrast: Contrast | None = None) -> None:
        """Add the champion's score. `own` has the weight of each cell in the estimate under the plan's settings."""
        tuned = {twins[champion.label, plan.cells[cell].apart_from(SETTINGS)]: weight for cell, weight in own.items()}
        levels, name = shared_levels([results.by_id[cell] for cell in tuned]), search.contrast if contrast else ""
        change = Contrast(SETTINGS, {champion.label: 1.0, OWN: -1.0}, bool(contrast and contrast.ratio))
        both = tuned | {cell: -weight for cell, weight in own.items()}
        kinds = (tuned, contrast), (own, contrast), (both, change)
        found.append(Score(champion, *(Estimate(results, levels, outcome, w, 1, name, kind) for w, kind in kinds)))

    for champion in sorted(search.champions, key=lambda each: -each.points):
        arm = search.arms[champion.arm]
        if len(arm.weights) > 1:
            add(champion, arm.weights, search.outcome, contrast)
        for cell in sorted(filter(arm.has, own_cells(plan)), key=lambda cell: cell.id not in arm.weights):
            # Several tasks are averaged on one scale, but each task's own score is the one that readers know.
            main = GEOMETRIC if cell.id in plan.geometric else "raw"
            wanted = outcome or (main if search.outcome == "normalised" else search.outcome)
            add(champion, {cell.id: 1.0}, wanted if wanted in plan.averaged_columns[cell.id] else main)
    estimates = [estimate for score in found for estimate in score[1:]]
    for estimate in estimates:
        estimate.among = len(found)
    results.fill(estimates)
    return found
