"""The gradient boosting loop (Friedman, 2001), which trains one model per fold in lockstep.

Only the scores of the models are kept. The out-of-fold loss decides when all of them stop.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xcskit._jit import component
from xcskit._utils.typing import BoolArray, FloatArray, IntArray
from xcskit.tabular._sampling import Sample

MAX_CELL_VISITS = 1.5e9  # for one type of model, which takes about two seconds
_MIN_RELATIVE_IMPROVEMENT = 1e-4
_MIN_HESSIAN = 1e-3


@component()
class BoostingTable(NamedTuple):
    """The binned columns of the boosted models."""

    codes: IntArray  # (column_count, row_count), as uint8
    bin_counts: IntArray
    is_ordered: BoolArray
    bin_values: FloatArray  # (column_count, CODE_COUNT); the standardized value of each bin
    directions: IntArray  # the monotonic constraint of each column: 1, -1 or 0


class BoostingState(NamedTuple):
    """The arrays of one round, each float32 of shape (model_count, output_count, row_count).

    The residuals and the hessians are 0 in the rows on which a model does not train.
    """

    residuals: FloatArray
    hessians: FloatArray
    scores: FloatArray


@dataclass(frozen=True)
class BoostingProblem:
    """The input of a boosted model. There is a model for each fold, and a last one for all rows.

    Attributes:
        table: The columns.
        sample: The loss and the folds of the rows of `table`.
        model_columns: Shape (model_count, column_count). The columns that each model may use.
    """

    table: BoostingTable
    sample: Sample
    model_columns: IntArray

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of models, outputs and rows."""
        loss = self.sample.loss
        return self.sample.fold_count + 1, loss.output_count, len(loss.weights)


# It takes the round's index, its state and the noise variance, and adds to the state's scores.
type BoostingStep = Callable[[int, BoostingState, float], None]


def run_boosting(
    sample: Sample,
    add_step: BoostingStep,
    max_rounds: int,
    max_rounds_without_improvement: int,
    cancellation: threading.Event | None = None,
) -> FloatArray:
    """Call `add_step` in each round, until the out-of-fold loss stops improving.

    Args:
        sample: The loss and the folds.
        add_step: Fits a weak learner for each model.
        max_rounds: The maximum number of rounds.
        max_rounds_without_improvement: The limit of early stopping.
        cancellation: Once it is set, no further round starts.

    Returns:
        The scores of the best round, shape (model_count, output_count, row_count).
    """
    loss = sample.loss
    test_rows = np.flatnonzero(sample.is_search_row)
    test_loss = loss.select_rows(test_rows)
    train_masks = sample.make_train_masks()
    intercepts = [loss.select_rows(mask).compute_intercept() for mask in train_masks]
    scores = np.repeat(np.array(intercepts, np.float32)[..., None], len(sample.rows), axis=2)
    targets = loss.targets.astype(np.float32)
    weights = (train_masks * loss.weights).astype(np.float32)[:, None]

    best_scores = scores.copy()
    best_loss_value = np.inf
    best_round = 0
    for round_index in range(max_rounds):
        if cancellation and cancellation.is_set():
            break
        loss_value = test_loss.evaluate(scores[sample.folds[test_rows], :, test_rows].T)
        if loss_value < best_loss_value - _MIN_RELATIVE_IMPROVEMENT * abs(loss_value):
            best_scores = scores.copy()
            best_loss_value = loss_value
            best_round = round_index
        elif round_index - best_round > max_rounds_without_improvement:
            break
        predictions = loss.apply_inverse_link(scores)
        if loss.is_classifier:
            noise_variance = 1.0
            hessians = np.maximum(predictions * (1 - predictions), _MIN_HESSIAN)
        else:
            total_weight = float(test_loss.weights.sum())
            noise_variance = 2 * loss_value / total_weight / loss.output_count + 1e-9
            hessians = np.ones_like(predictions)
        state = BoostingState((targets - predictions) * weights, hessians * weights, scores)
        add_step(round_index, state, noise_variance)
    return best_scores
