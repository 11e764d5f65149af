"""The shares of the final networks' nodes that have each role, and their gains."""

from brainless_console.render.text import number
from brainless_console.systems.pdne.choices import CELL, named
from brainless_console.systems.pdne.means import mean_of, span, span_text, title
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Intervals, Listing
from brainless_engine.systems.analyses import Finding, View
from brainless_engine.systems.pdne.channels import role_names
from brainless_engine.systems.pdne.summary import Summary


def roles(answer: Answer, cell: str) -> Finding:
    """Show each role's mean share of the nodes as a bar, above a table that adds its mean gain."""
    evidence, shown = answer.evidence, named(answer.plan.cells)[cell]
    names = role_names(shown.settings)
    found = {role: {name: mean_of(evidence, shown, f"{name}_{role}") for name in ("share", "gain")} for role in names}
    rows = [(shown, role, name, *summary) for role, both in found.items() for name, summary in both.items()]
    shares, listed = {}, []
    for role, both in found.items():
        share, gain = both.values()
        shares[names[role]] = span(share)
        listed.append([names[role], span_text(share), number(share.sd), span_text(gain), str(gain.runs)])
    return Finding(
        evidence.frame(rows, ["role", "statistic", *Summary._fields]),
        f"A node counts for a channel if its readout weight exceeds {100 * shown.settings['role_threshold']:g}% of that"
        " channel's largest. Shared nodes count for several, and peripheral ones for none.",
        title(evidence, shown, cell, "shares and gains"),
        [
            [Intervals(Axis("share of nodes", includes=[0]), shares, bars=True)],
            [Listing(["role", "share of nodes", "SD", "gain", "runs with it"], listed)],
        ],
    )


VIEW: RunView = View(
    roles,
    "The shares of specific, shared and peripheral nodes, and their gains",
    has_figure=True,
    choices=[CELL],
)
