"""BrainlessLab's offline decoder: whether a probe's label can be read from the spikes, whatever the effectors chose.

For each block and moment, a ridge regression is fitted on some trials, its penalty is chosen on others, and its
accuracy is counted on the rest.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.kernels.spikes import activity
from brainless_engine.systems.analyses import Analysis, Evidence, Finding
from brainless_engine.systems.base import Cell, Column, Cost
from brainless_engine.systems.closed_loop.hooks import IDLE, Frame, Hooks, Setup
from brainless_engine.systems.closed_loop.measures.measure import Measure, Workload
from brainless_engine.systems.closed_loop.network import NetworkCode
from brainless_engine.systems.closed_loop.task import LABEL, MOMENTS, Faults, WorldCode, networked
from brainless_engine.systems.parameters import Parameter, Settings
from brainless_engine.systems.seeds import generator

# Only the probes that have a label to decode take this parameter, so they list it among their own.
DECODE = Parameter("decode", False, "Whether to keep spikes for the decoder", needs={"controller": "reservoir"})
FIT, VALIDATION, EVALUATION = 256, 128, 256
TRIALS = FIT + VALIDATION + EVALUATION
SPLIT_SEED, PERMUTATION_SEED = 701, 702
PENALTIES = np.array([1e-4, 1e-2, 1.0, 100.0])
TIE = 1e-9  # a prediction this near 0 is 0, so that no machine's rounding decides it
FEATURES = Column("features", bytes, "Spikes as [moment, node], for the decoder")
# A rare wiring can hold the label where the rest are at chance, as with the probes' own scores.
_DECODED = Column("decoded", float, "share of held-out labels decoded", low=0, high=1, jump=0.5)
_GAIN = _DECODED._replace(name="gain", low=-1)
WORDS = (
    "`decoded` is the share of held-out labels that a linear readout gets from the spikes at each moment, and `native`"
    " the share that the effectors got; `gain` is their difference. `majority` always guesses the commoner label, and"
    " `permuted` is the readout on shuffled labels: both should be near 0.5. A label that can be decoded is held by"
    " the network, which does not show that the network uses it. Without noise, a probe with few different worlds"
    " repeats them in the held-out trials."
)


def asked(settings: Settings) -> bool:
    """Whether a cell keeps its spikes for the decoder."""
    return bool(settings.get("decode")) and networked(settings)


def _faults(settings: Settings, trials: int) -> Faults:
    if trials != TRIALS:
        yield "decode", f"needs trials = {TRIALS}: {FIT} to fit, {VALIDATION} to validate and {EVALUATION} to evaluate"
    if settings["construction_scope"] != "block":
        yield "decode", 'needs construction_scope = "block", since a readout is fitted to the wiring of each block'


def stored_as(settings: Settings) -> np.dtype[Any]:
    """Return the smallest type that holds a node's count of spikes, which is at most the response window's ticks."""
    return np.min_scalar_type(settings["response_ticks"]).newbyteorder("<")


def _cost(work: Workload) -> Cost:
    size = work.trials * sum(len(MOMENTS) * cell["nodes"] * stored_as(cell).itemsize for cell in work.cells)
    return Cost(0.0, 6 * size, size)


def _allocate(setup: Setup) -> NDArray[np.uint32]:
    """Make room for the features, which are counts of spikes as [trial, moment, node]."""
    return np.zeros((len(setup.trials.worlds), len(MOMENTS), setup.cells[0]["nodes"]), np.uint32)


def _hooks(model: NetworkCode, task: WorldCode) -> Hooks:
    moments_of, frames = task.moments, task.frames

    @compiled
    def count_spikes(features: NDArray[np.uint32], now: Frame) -> None:
        """Add the spikes of a tick's last frame to each moment that the tick belongs to."""
        for lane, trial in enumerate(now.trials.lanes):
            if trial != IDLE and (now.clock + 1) % frames == 0:
                moments = moments_of(now.trials.worlds[trial])
                for moment in range(features.shape[1]):
                    if moments >> moment & 1:
                        for node, row in enumerate(now.body.places):
                            features[trial, moment, node] += activity(now.spikes, row, lane) != 0.0

    return Hooks(stepped=count_spikes)


def _rows(features: NDArray[np.uint32], setup: Setup) -> dict[str, NDArray[np.object_]]:
    """Pack each trial's features into bytes."""
    cells = setup.cells
    parts = (part.astype(stored_as(cell)) for cell, part in zip(cells, np.split(features, len(cells)), strict=True))
    return {FEATURES.name: np.fromiter((trial.tobytes() for part in parts for trial in part), object)}


def split() -> list[NDArray[np.int64]]:
    """Split the trials into those that fit, validate and evaluate."""
    return np.split(generator(SPLIT_SEED).permutation(TRIALS), [FIT, FIT + VALIDATION])


def decode(features: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """Fit a readout for each labelling, and return its held-out accuracy and its chosen penalty.

    `features` is [trial, node], and `signs` is [labelling, trial] of +1 or -1.
    """
    fit, validation, evaluation = split()
    spread = features[fit].std(axis=0)
    standard = (features - features[fit].mean(axis=0))[:, spread > 0] / spread[spread > 0]
    # One decomposition serves every penalty and labelling.
    left, sizes, right = np.linalg.svd(standard[fit], full_matrices=False)
    intercepts = signs[:, fit].mean(axis=1, keepdims=True)
    weights = (signs[:, fit] - intercepts) @ left * (sizes / (sizes**2 + PENALTIES[:, None, None]))
    correct = (weights @ right @ standard.T + intercepts > -TIE) == (signs > 0)  # [penalty, labelling, trial]
    best = correct[..., validation].sum(axis=-1).argmax(axis=0)
    return correct[best, np.arange(len(signs))][:, evaluation].mean(axis=-1), PENALTIES[best]


def _decode_block(settings: Settings, attachments: Sequence[bytes], labels: Floats, scores: Floats) -> Floats:
    """Decode a block into [moment, figure], the figures being decoded, permuted, native, majority and the penalty."""
    if np.isnan(scores).any():
        return np.full((len(MOMENTS), 5), np.nan)
    # Standardising makes a count over the response window the same as a mean.
    features = np.frombuffer(b"".join(attachments), stored_as(settings)).reshape(TRIALS, len(MOMENTS), -1)
    signs, (fit, _, evaluation) = 3.0 - 2.0 * labels, split()
    both = np.array([signs, generator(PERMUTATION_SEED).permutation(signs)])
    controls = scores[evaluation].mean(), np.mean((signs[evaluation] > 0) == (signs[fit].sum() >= 0))
    found = (decode(features[:, moment].astype(np.float64), both) for moment in range(len(MOMENTS)))
    return np.array([(*accuracies, *controls, penalties[0]) for accuracies, penalties in found])


def _tabulate(evidence: Evidence) -> Finding:
    """Make the decoder's table, with a row for each moment of each cell that kept its spikes."""
    table = []
    gains: dict[str, list[Floats]] = {moment: [] for moment in MOMENTS}
    for cell in _decoded_cells(evidence.cells) if evidence.blocks else ():
        rows = evidence.rows(cell)
        by_block = zip(rows["features"], rows["label"], rows["raw"], strict=True)
        blocks = [_decode_block(cell.settings, *each) for each in by_block]
        for moment, measures in zip(MOMENTS, np.transpose(blocks, (1, 2, 0)), strict=True):
            decoded, permuted, native, majority, penalties = measures
            gains[moment].append(decoded - native)
            usual = np.quantile(penalties, 0.5, method="lower")
            estimates = *evidence.interval(decoded, _DECODED), native.mean(), majority.mean(), permuted.mean()
            table.append((cell, moment, *estimates, *evidence.interval(decoded - native, _GAIN), usual, len(blocks)))
    columns = "moment decoded low high native majority permuted gain gain_low gain_high penalty blocks"
    return Finding(evidence.frame(table, columns.split()), f"{_in_short(evidence, gains)}\n{WORDS}" if table else WORDS)


def _in_short(evidence: Evidence, gains: dict[str, list[Floats]]) -> str:
    """Count the cells whose gain is clearly above 0 at each moment. All the table's gains count as read together."""
    among = sum(map(len, gains.values()))
    counts = (
        f"{sum(evidence.verdict(gain, _GAIN, among).side > 0 for gain in own):,} of {len(own):,} cells at {moment}"
        for moment, own in gains.items()
    )
    return f"Reading the spikes is clearly more accurate than the effectors in {', '.join(counts)}."


def _decoded_cells(cells: Sequence[Cell]) -> list[Cell]:
    return [cell for cell in cells if asked(cell.settings)]


ANALYSIS = Analysis(_tabulate, "How well a probe's label can be read from the spikes", _decoded_cells, leading=True)
DECODER = Measure(
    asked=asked,
    faults=_faults,
    columns=lambda model, task, settings: [FEATURES],
    kept=(LABEL,),
    state=_allocate,
    hooks=_hooks,
    rows=_rows,
    cost=_cost,
    apart=True,
    analyses={"decoder": ANALYSIS},
)
