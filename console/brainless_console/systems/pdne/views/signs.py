"""The mean weights between the final networks' specific populations, beside the circuit's couplings."""

from brainless_console.systems.pdne.choices import CELL, named
from brainless_console.systems.pdne.means import mean_of, span, span_text, title
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.errors import BrainlessError
from brainless_engine.figures.description import Axis, Intervals, Listing, Panel
from brainless_engine.systems.analyses import Choice, Finding, View
from brainless_engine.systems.parameters import format_value
from brainless_engine.systems.pdne.channels import CIRCUIT, arrow, couplings, flows
from brainless_engine.systems.pdne.kinds import ORIENTED, UNORIENTED, WILSON_COWAN, conventions
from brainless_engine.systems.pdne.summary import Summary


def mean_weights(answer: Answer, cell: str, signs: str) -> Finding:
    """Show one cell's mean weights under the chosen convention, and count the runs of each sign."""
    evidence, shown = answer.evidence, named(answer.plan.cells)[cell]
    convention = ORIENTED if signs == ORIENTED.name else UNORIENTED
    circuit, expected = shown.task_kind == WILSON_COWAN.name, couplings(shown.settings)
    rows, spans, means, written = [], {}, {}, {}
    for flow in flows(shown.settings):
        column, coupling = convention.entry(flow), expected.get(flow, 0.0)
        mean, weights = mean_of(evidence, shown, column), evidence.rows(shown)[column]
        above, below = int((weights > 0).sum()), int((weights < 0).sum())
        rows.append((shown, flow, coupling, *mean, above, below))
        sign = "" if circuit or not coupling else " (+)" if coupling > 0 else " (-)"
        spans[f"{arrow(flow)}{sign} {above:>3} above 0, {below:>3} below"] = span(mean)
        means[flow], written[flow] = span_text(mean, True), ("+" if coupling > 0 else "") + format_value(coupling)
    if not spans:
        raise BrainlessError("with so many channels, only the flows that have an expected sign are measured")
    intervals: list[Panel] = [Intervals(Axis("mean weight", [0]), spans)]
    return Finding(
        evidence.frame(
            rows, ["flow", "wilson_cowan" if circuit else "expected", *Summary._fields, "positive", "negative"]
        ),
        "E→I carries the activity of E-specific nodes into I-specific ones. A run with no such edge is left out of"
        " that mean. The memory table is the test of these signs."
        if circuit
        else "A→B carries the activity of nodes that are specific to A into those specific to B. A run with no such"
        " edge is left out of that mean. Expected signs are in brackets, and the memory table tests them.",
        title(evidence, shown, cell, f"{convention.name} weights"),
        [_matrices(means, written), intervals] if circuit else [intervals],
    )


def _matrices(means: dict[str, str], written: dict[str, str]) -> list[Panel]:
    """Set the networks' weights beside the circuit's couplings, which are given by flow, in a row for each source."""
    ours, theirs = ([[each[f"{source}_to_{to}"] for to in CIRCUIT] for source in CIRCUIT] for each in (means, written))
    led = [[f"from {source}", *row] for source, row in zip("EI", ours, strict=True)]
    header = ["into E", "into I"]
    return [Listing(["", *header], led, title="Networks"), Listing(header, theirs, title="Wilson-Cowan")]


def _common_conventions(evidence: Evidence) -> list[str]:
    """Name the conventions for signs that every cell has."""
    return [each.name for each in min((conventions(cell.settings) for cell in evidence.cells), key=len)]


VIEW: RunView = View(
    mean_weights,
    "The mean weights between the specific populations, beside the expected signs",
    has_figure=True,
    choices=[CELL, Choice("signs", "Oriented by the readout, or unoriented as in the source", _common_conventions)],
)
