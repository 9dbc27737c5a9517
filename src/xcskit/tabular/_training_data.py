"""The input of the pipeline: a typed table with encoded targets and weights."""

from dataclasses import dataclass

import numpy as np

from xcskit._utils.constants import MIN_MAGNITUDE
from xcskit._utils.typing import Array, BoolArray, FloatArray, IntArray
from xcskit.exceptions import InputError
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Columns
from xcskit.schema.table import TypedTable
from xcskit.tabular._loss import Loss

MAX_OUTPUTS = 200
_INLIER_QUANTILES = (0.02, 0.98)
_OUTLIER_DISTANCE = 3  # beyond those quantiles, as a multiple of the range between them


@dataclass(frozen=True)
class TrainingData:
    """All the training rows. Construct it with `make_training_data`.

    Attributes:
        table: The features.
        template: A rule set with the features, the output names and any terms of the user.
        targets: Class indices of shape (row_count,), or numbers of shape (row_count, output_count).
        weights: The sample weights, shape (row_count,). They define the population.
        class_weights: Further factors in the loss, shape (class_count,); or None.
        subject_ids: Shape (row_count,); or None if the rows are independent.
        outcomes: Shape (output_count, row_count). Class indicators, or the numeric targets.
        target_means: Shape (output_count,). A target is its mean plus its scale times its score.
        target_scales: Shape (output_count,). For classes the means are 0 and the scales are 1.
        loss: The loss of the standardized scores, with weights of mean 1.
    """

    table: TypedTable
    template: RuleSet
    targets: Array
    weights: FloatArray
    class_weights: FloatArray | None
    subject_ids: IntArray | None
    outcomes: Array
    target_means: FloatArray
    target_scales: FloatArray
    loss: Loss

    @property
    def row_count(self) -> int:
        return len(self.targets)

    @property
    def is_classifier(self) -> bool:
        return self.template.is_classifier

    @property
    def columns(self) -> Columns:
        """The values of each feature, by index."""
        return dict(enumerate(self.table.columns))


def make_training_data(
    table: TypedTable,
    template: RuleSet,
    targets: Array,
    weights: FloatArray,
    class_weights: FloatArray | None = None,
    subject_ids: IntArray | None = None,
) -> TrainingData:
    """Encode `targets` for the loss. The arguments are those of `TrainingData`.

    Rows whose sample weight or class weight is 0 are dropped.

    Raises:
        InputError: If `template` has more than `MAX_OUTPUTS` classes or targets.
    """
    output_count = len(template.outputs)
    if output_count > MAX_OUTPUTS:
        raise InputError(
            f"y must have at most {MAX_OUTPUTS} classes or targets; got {output_count:,}"
        )
    loss_weights = weights if class_weights is None else weights * class_weights[targets]
    if not loss_weights.all():
        is_weighted = loss_weights > 0
        table = table.select_rows(is_weighted)
        targets = targets[is_weighted]
        weights = weights[is_weighted]
        loss_weights = loss_weights[is_weighted]
        subject_ids = None if subject_ids is None else subject_ids[is_weighted]
    if template.is_classifier:
        first_scored_class = int(template.signed)
        outcomes = targets == np.arange(first_scored_class, output_count)[:, None]
        means: FloatArray = np.zeros(len(outcomes))
        scales: FloatArray = np.ones(len(outcomes))
        loss_targets = outcomes.astype(np.float32)
    else:
        outcomes = targets.T
        means, scales = compute_mean_and_scale(targets)
        loss_targets = (targets / scales - means / scales).T  # dividing first avoids overflow
    loss = Loss(loss_targets, loss_weights / loss_weights.mean(), template.is_classifier)
    return TrainingData(
        table, template, targets, weights, class_weights, subject_ids, outcomes, means, scales, loss
    )


def compute_mean_and_scale(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the mean and the standard deviation of each column of `values`, without overflow.

    The scale of a constant column is 1.
    """
    magnitudes = abs(values).max(axis=0) + MIN_MAGNITUDE
    normalized = values / magnitudes
    deviations = normalized.std(axis=0) * magnitudes
    is_varying = deviations > 1e-14 * magnitudes
    return normalized.mean(axis=0) * magnitudes, np.where(is_varying, deviations, 1.0)


def winsorize_targets(targets: FloatArray) -> tuple[FloatArray, BoolArray]:
    """Clip the extreme outliers of each column. Return the new targets and the outlier mask."""
    low, high = np.quantile(targets, _INLIER_QUANTILES, axis=0, method="nearest")
    margin = _OUTLIER_DISTANCE * (high - low)
    minimum = low - margin
    maximum = high + margin
    is_outlier = ((targets < minimum) | (targets > maximum)) & (high > low)
    return np.where(is_outlier, targets.clip(minimum, maximum), targets), is_outlier
