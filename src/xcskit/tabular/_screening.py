"""The screening stage: ranking columns by their association with the targets, alone or jointly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xcskit._utils.constants import EPSILON
from xcskit._utils.typing import FloatArray, IntArray
from xcskit.schema.feature import Feature
from xcskit.tabular._binning import BinnedSample
from xcskit.tabular._conditions import MAX_VALUE_BINS
from xcskit.tabular._interactions import Interactions, detect_interactions

MAX_COLUMNS = 200  # that one fold's models use
STRONG_SCORE = 30  # an interacting column gets at least this z-score
_MAX_SCORED_OUTPUTS = 8
_VALUE_GROUP_COUNT = 8  # a column's value bins are merged into this many groups
_GROUP_COUNT = _VALUE_GROUP_COUNT + 1  # the two special bins are one more


class ScreeningSummary(NamedTuple):
    """The result of screening by column name: an estimator's `screened_`.

    Attributes:
        left_out: The columns that were dropped as least associated with the target.
        together: The pairs and triples of columns with a significant interaction.
        in_pairs: Number of columns that were scanned in pairs.
        in_triples: Number of columns that were scanned in triples.
    """

    left_out: list[str]
    together: list[tuple[str, ...]]
    in_pairs: int
    in_triples: int

    @classmethod
    def make_empty(cls) -> ScreeningSummary:
        """Return the summary of a fit that screened no column."""
        return cls([], [], 0, 0)


@dataclass(frozen=True)
class Screening:
    """The result of `screen_columns`.

    The first axis of each array has an entry for each fold, computed without that fold's rows,
    and a last entry that is computed from all the folds.

    Attributes:
        scores: The z-score of each column's association with the targets.
        fold_columns: The sorted indices of the columns of highest score, at most `MAX_COLUMNS`.
        interactions: The interactions, detected in all the folds.
    """

    scores: FloatArray
    fold_columns: IntArray
    interactions: Interactions

    @property
    def columns(self) -> IntArray:
        """The columns that the final model may use."""
        return self.fold_columns[-1]


def screen_columns(binned: BinnedSample) -> Screening:
    """Score the columns and detect their interactions, without the holdout rows."""
    sample = binned.sample
    rows = np.flatnonzero(sample.is_search_row)
    targets = sample.loss.targets[:, rows]
    scores = compute_univariate_scores(binned.codes[:, rows], targets, sample.folds[rows])
    interactions = detect_interactions(
        binned.codes,
        binned.is_ordered,
        sample.loss,
        sample.list_independent_rows(),
        priorities=scores[-1],
    )
    scores[:, interactions.columns] = scores[:, interactions.columns].clip(STRONG_SCORE)
    top_columns = np.sort(np.argsort(-scores, axis=1, kind="stable")[:, :MAX_COLUMNS], axis=1)
    # In a tiny table the last folds are empty, and take the columns of all the rows.
    entries = np.minimum(np.arange(sample.fold_count + 1), len(top_columns) - 1)
    return Screening(scores, top_columns[entries], interactions)


def summarize_screening(
    screening: Screening, binned: BinnedSample, features: Sequence[Feature]
) -> ScreeningSummary:
    """Describe `screening` by the names of the table's `features`."""
    names = [features[mapper.feature].name for mapper in binned.mappers]
    dropped_names = set(names) - {names[column] for column in screening.columns}
    interactions = screening.interactions
    return ScreeningSummary(
        left_out=[feature.name for feature in features if feature.name in dropped_names],
        together=[tuple(sorted(names[index] for index in group)) for group in interactions.groups],
        in_pairs=interactions.pair_column_count,
        in_triples=interactions.triple_column_count,
    )


def compute_univariate_scores(codes: IntArray, targets: FloatArray, folds: IntArray) -> FloatArray:
    """Test each column for differences in the mean target between groups of its bins.

    Args:
        codes: Shape (column_count, row_count).
        targets: Shape (output_count, row_count). A column gets the score of its best output.
        folds: Shape (row_count,).

    Returns:
        Chi-squared statistics as z-scores, shape (fold_count + 1, column_count): one row without
        each fold, and a last row for all the folds.
    """
    fold_count = folds.max() + 1
    targets = targets[:_MAX_SCORED_OUTPUTS]
    standardized = targets - targets.mean(axis=1, keepdims=True)
    standardized /= standardized.std(axis=1, keepdims=True) + EPSILON
    scores = np.zeros((fold_count + 1, len(codes)))
    for column, column_codes in enumerate(codes):
        cells = _merge_bins(column_codes) + _GROUP_COUNT * folds
        # The first entry counts the rows, and each other one sums an output.
        sums = [
            np.bincount(cells, weights, _GROUP_COUNT * fold_count)
            for weights in (None, *standardized)
        ]
        fold_sums = np.reshape(sums, (len(sums), fold_count, _GROUP_COUNT))
        totals = fold_sums.sum(axis=1, keepdims=True)
        row_counts, *target_sums = np.concatenate([totals - fold_sums, totals], axis=1)
        statistics = (np.square(target_sums) / row_counts.clip(1)).sum(axis=2).max(axis=0)
        degrees_of_freedom = np.maximum((row_counts > 0).sum(axis=1) - 1, 1)
        scores[:, column] = _convert_to_z_scores(statistics, degrees_of_freedom)
    return scores


def _merge_bins(codes: IntArray) -> IntArray:
    """Map adjacent value bins to at most `_VALUE_GROUP_COUNT` groups, and special bins to one."""
    bin_count = codes.max(where=codes < MAX_VALUE_BINS, initial=0) + 1
    value_groups = codes.astype(int) * min(_VALUE_GROUP_COUNT, bin_count) // bin_count
    return np.where(codes < bin_count, value_groups, _VALUE_GROUP_COUNT)


def _convert_to_z_scores(statistics: FloatArray, degrees_of_freedom: IntArray) -> FloatArray:
    """Apply Wilson and Hilferty's approximation, which stays finite where a p-value underflows."""
    variances = 2 / (9 * degrees_of_freedom)
    return (np.cbrt(statistics / degrees_of_freedom) - 1 + variances) / np.sqrt(variances)
