"""The means and medians over the runs of one cell, which several views show."""

from brainless_console.render.text import count, number
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.figures.description import Span
from brainless_engine.systems.base import Cell
from brainless_engine.systems.pdne.columns import columns
from brainless_engine.systems.pdne.experiments import Experiments
from brainless_engine.systems.pdne.summary import Summary, failures, summarise

QUARTILES = {"median": 0.5, "first_quartile": 0.25, "third_quartile": 0.75}


def mean_of(evidence: Evidence, cell: Cell, column: str) -> Summary:
    """Summarise one column over all of a cell's runs."""
    return summarise(evidence, evidence.rows(cell), columns(cell.settings)[column])


def span(summary: Summary) -> Span:
    """Return a summary's mean and the two ends of its interval."""
    return summary.mean, summary.low, summary.high


def span_text(summary: Summary, signed: bool = False) -> str:
    """Write a mean, followed by its interval if it has one."""
    mean, low, high = (number(each, signed, like=0.1) for each in span(summary))
    return mean if low == "-" else f"{mean} [{low}, {high}]"


def runs_used(evidence: Evidence, experiments: Experiments) -> str:
    """Say how many of a cell's runs the experiments were made on."""
    used, total = len(experiments.networks), count(len(evidence.blocks), "run")
    return total if used == len(evidence.blocks) else f"the first {used} of {total}"


def title(evidence: Evidence, cell: Cell, name: str, subject: str) -> str:
    """Say what the means of the named cell rest on, or why there are none."""
    if failed := failures(evidence.rows(cell)):
        return f"{name}: no mean {subject}, since {count(failed, 'run')} failed"
    return f"{name}: mean {subject} of {count(len(evidence.blocks), 'run')}, with 95% intervals"
