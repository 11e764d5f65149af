"""Each lens's retention against its slope, as ratios to the reference."""

from string import ascii_lowercase

import numpy as np

from brainless_console.systems.lens.panels import three_digits
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Listing, Plot, Series
from brainless_engine.systems.analyses import Finding, View
from brainless_engine.systems.cell_names import cell_names
from brainless_engine.systems.lens import persistence


def lasting(answer: Answer) -> Finding:
    """Scatter every patch's two ratios, with a letter at each lens's mean, and list the means beside them."""
    evidence = answer.evidence
    found, names = list(persistence.comparisons(evidence)), cell_names(evidence.cells)
    lettered = dict(zip(ascii_lowercase, found, strict=False))
    logs = np.concatenate([np.zeros((2, 0)), *(each.logs for each in found if each.defined)], axis=1)
    # The axes are logarithmic, and cross in the middle at the reference.
    reaches = np.exp(1.25 * abs(logs).max(axis=1, initial=0.1)).tolist()
    titles = "retention ratio (longer →)", "slope ratio (steeper above 1)"
    x, y = (Axis(title, [1], True, [1 / reach, reach]) for title, reach in zip(titles, reaches, strict=True))
    means = {letter: (each.retention.mean, each.slope.mean) for letter, each in lettered.items() if each.defined}
    retentions, slopes = np.exp(logs).tolist()
    scatter = Plot(x, y, [Series("one patch", retentions, slopes, "dots")], letters=means)
    rows, brief = [], []
    for letter, each in lettered.items():
        name, ratios = f"{letter} {names[each.cell.id]}", (each.retention, each.slope)
        rows.append([name, *("{} [{}, {}]".format(*map(three_digits, ratio)) for ratio in ratios)])
        brief.append([name, *(three_digits(ratio.mean) for ratio in ratios)])
    unlettered = f"{len(lettered)} of {len(found)}: see persistence" if len(found) > len(lettered) else ""
    key = "A letter is a lens's geometric mean, and a dot is one patch."
    return Finding(
        persistence.table(evidence).frame,
        " ".join([persistence.answer(found, evidence.cells), *persistence.cautions(found, evidence)]) + f"\n{key}",
        f"Retention and slope S[200], as ratios to {persistence.references(found, evidence.cells)}",
        [[scatter, Listing(["", "retention", "slope"], rows, brief, unlettered)]],
    )


VIEW: RunView = View(
    lasting,
    "Retention against slope, for every lens and patch",
    lambda plan: persistence.applies(plan.cells),
    leading=True,
    has_figure=True,
)
