"""Tables of the blocks and the trials that one estimate is made from."""

import numpy as np
import pandas as pd

from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.trials import TrialTable
from brainless_engine.systems.cell_names import level_name


def blocks(estimate: Estimate) -> pd.DataFrame:
    """Make a table with a row for each block that all of the estimate's cells have finished.

    The columns are the block's number, its mean in each cell, the contrast's value in that block if the estimate is a
    contrast, and its number of failed trials.
    """
    results, ids, contrast = estimate.results, list(estimate.weights), estimate.contrast
    done = np.flatnonzero(results.means.done[ids].all(axis=0))
    terms = results.means.outcomes[estimate.outcome][ids][:, done]
    shown = np.exp(terms) if estimate.geometric else terms
    columns = [("block", done), (estimate.outcome, shown[0])]
    if contrast:
        names = [level_name(contrast.factor, results.by_id[cell].levels[contrast.factor]) for cell in ids]
        combined = results.combine(estimate, terms)
        columns[1:] = [
            *zip(names, shown, strict=True),
            (estimate.name, np.exp(combined) if estimate.ratio else combined),
        ]
    columns.append(("failed", results.means.failed[ids][:, done].sum(axis=0)))
    return pd.concat([pd.Series(values, name=name) for name, values in columns], axis=1)


def trials(estimate: Estimate, block: int) -> pd.DataFrame:
    """Tabulate one block's trials in the estimate's cells, indexed by cell id."""
    table = TrialTable(estimate.results.record)
    return pd.concat({cell: table.frame([cell], [block]) for cell in estimate.weights}).droplevel(1)
