"""The mean weights between the final networks' specific populations, beside the circuit's couplings."""

from brainless_console.systems.pdne.choices import CELL, named
from brainless_console.systems.pdne.means import mean_of, span, span_text, title
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Intervals, Listing
from brainless_engine.systems.analyses import Choice, Finding, View
from brainless_engine.systems.parameters import format_value
from brainless_engine.systems.pdne.kinds import FLOWS, ORIENTED, UNORIENTED, arrow, conventions
from brainless_engine.systems.pdne.summary import Summary


def mean_weights(answer: Answer, cell: str, signs: str) -> Finding:
    """Show one cell's four mean weights under the chosen convention, and count the runs of each sign."""
    evidence, shown = answer.evidence, named(answer.plan.cells)[cell]
    convention = ORIENTED if signs == ORIENTED.name else UNORIENTED
    rows, spans, means, couplings = [], {}, {}, {}
    for flow in FLOWS:
        column, coupling = convention.entry(flow), shown.settings[f"weight_{flow}"]
        mean, weights = mean_of(evidence, shown, column), evidence.rows(shown)[column]
        above, below = int((weights > 0).sum()), int((weights < 0).sum())
        rows.append((shown, flow, coupling, *mean, above, below))
        spans[f"{arrow(flow)} {above:>3} above 0, {below:>3} below"] = span(mean)
        means[flow], couplings[flow] = span_text(mean, True), ("+" if coupling > 0 else "") + format_value(coupling)
    return Finding(
        evidence.frame(rows, ["flow", "wilson_cowan", *Summary._fields, "positive", "negative"]),
        "E→I carries the activity of E-specific nodes into I-specific ones. A run with no such edge is left out of"
        " that mean. The memory table is the test of these signs.",
        title(evidence, shown, cell, f"{convention.name} weights"),
        [_matrices(means, couplings), [Intervals(Axis("mean weight", [0]), spans)]],
    )


def _matrices(means: dict[str, str], couplings: dict[str, str]) -> list[Listing]:
    """Set the networks' weights beside the circuit's couplings, which are given by flow, in a row for each source."""
    ours, theirs = ([[each[f"{source}_to_{to}"] for to in "ei"] for source in "ei"] for each in (means, couplings))
    led = [[f"from {source}", *row] for source, row in zip("EI", ours, strict=True)]
    header = ["into E", "into I"]
    return [Listing(["", *header], led, title="Networks"), Listing(header, theirs, title="Wilson-Cowan")]


def _common_conventions(evidence: Evidence) -> list[str]:
    """Name the conventions for signs that every cell has."""
    return [each.name for each in min((conventions(cell.settings) for cell in evidence.cells), key=len)]


VIEW: RunView = View(
    mean_weights,
    "The mean weights between the specific populations, beside the circuit's couplings",
    has_figure=True,
    choices=[CELL, Choice("signs", "Oriented by the readout, or unoriented as in the source", _common_conventions)],
)
