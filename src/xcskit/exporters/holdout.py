"""The result of a holdout evaluation. It is separate from `report`, which imports Matplotlib."""

from collections.abc import Mapping
from typing import NamedTuple

from xcskit._utils.typing import FloatArray, IntArray


class HoldoutResult(NamedTuple):
    """Predictions for rows that the predicting models were not trained on.

    Attributes:
        scores: The value of each metric, by name.
        predicted: Class probabilities or numeric predictions, shape (row_count, output_count).
        actual: One-hot classes or numeric targets, of the same shape.
        fold_count: Number of cross-validation folds, or 1 for a single split.
        weights: Shape (row_count,), or None for equal weights.
        subject_ids: Shape (row_count,), or None if the rows are independent.
    """

    scores: Mapping[str, float]
    predicted: FloatArray
    actual: FloatArray
    fold_count: int
    weights: FloatArray | None = None
    subject_ids: IntArray | None = None
