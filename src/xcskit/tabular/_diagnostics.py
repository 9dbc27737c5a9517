"""Warnings about a fitted rule set that its terms alone would not reveal."""

from collections.abc import Mapping

import numpy as np
from scipy.special import fdtrc

from xcskit._utils.constants import EPSILON
from xcskit._utils.text import format_count
from xcskit._utils.typing import FloatArray, IntArray
from xcskit._utils.validation import warn_input
from xcskit.rules.rule_set import RuleSet
from xcskit.schema.feature import MAX_CATEGORIES
from xcskit.tabular._binning import BinnedSample, compute_default_min_support
from xcskit.tabular._conditions import MAX_VALUE_BINS
from xcskit.tabular._distillation.stacking import StackedModel
from xcskit.tabular._loss import Loss
from xcskit.tabular._params import FitContext
from xcskit.tabular._sampling import Sample
from xcskit.tabular._training_data import TrainingData

_MAX_SCORE_GAP = 0.1  # of accuracy or R2, between the teacher and the terms
_OPPOSING_Z_SCORE = 5.0
_MIN_UNUSED_VARIANCE_FRACTION = 0.1  # of the targets, that a column's categories would explain
_MAX_UNUSED_P_VALUE = 1e-6
_MAX_RARE_FRACTION = 0.1  # of the rows, in categories that have no bin


def warn_if_unmatched(data: TrainingData) -> None:
    """Warn of each of the user's terms, in `data.template`, that matches no row."""
    for rule in data.template:
        if not rule.matches(data.columns, data.row_count).any():
            condition = data.template.condition(rule)
            warn_input(f"No row matches {condition}, so its coefficient is 0.")


def warn_if_underfitted(rule_set: RuleSet, teacher: StackedModel, data: TrainingData) -> None:
    """Warn if the training score of `rule_set` is far below the out-of-fold score of `teacher`."""
    sample = teacher.sample
    scores = _compute_scores(rule_set, data, sample.rows[sample.is_search_row])
    loss = sample.loss.select_rows(sample.is_search_row)
    rule_set_metric = _compute_metric(loss, scores, teacher.intercept)
    teacher_metric = _compute_metric(loss, teacher.compute_out_of_fold_scores(), teacher.intercept)
    if rule_set_metric < teacher_metric - _MAX_SCORE_GAP:
        metric_name = "accuracy" if rule_set.is_classifier else "R2"
        warn_input(
            f"With {format_count(len(rule_set), 'term')}, {metric_name} is at most "
            f"{rule_set_metric:.2f}, but boosting reaches {teacher_metric:.2f}. Increase "
            "`max_rules`, or use a model that does not have to be interpretable."
        )


def _compute_metric(loss: Loss, scores: FloatArray, intercept: FloatArray) -> float:
    """Return the weighted accuracy of `scores`, or their R2 relative to `intercept`."""
    if not loss.is_classifier:
        return 1 - loss.evaluate(scores) / loss.evaluate(intercept)
    if loss.output_count == 1:
        is_correct = (scores[0] > 0) == loss.targets[0]
    else:
        is_correct = scores.argmax(axis=0) == loss.targets.argmax(axis=0)
    return float(np.average(is_correct, weights=loss.weights))


def warn_if_categories_unused(
    rule_set: RuleSet, data: TrainingData, sample: Sample, context: FitContext
) -> None:
    """Warn of each column that explains the residuals by more categories than the terms can use."""
    min_support = context.params.min_support or compute_default_min_support(len(sample.rows))
    indices = sample.list_independent_rows()
    rows = sample.rows[indices]
    limited_columns = {}
    for index, (feature, values) in enumerate(zip(data.table.features, data.table.columns)):
        if feature.value_type == "text" and not context.constraints.is_forbidden({index}):
            counts = values[sample.rows].value_counts()
            rare_fraction = counts[counts < min_support].sum() / len(sample.rows)
            if len(counts) > MAX_VALUE_BINS or rare_fraction > _MAX_RARE_FRACTION:
                limited_columns[feature.name] = values
    if not limited_columns:
        return

    loss = sample.loss.select_rows(indices)
    residuals = loss.targets - loss.apply_inverse_link(_compute_scores(rule_set, data, rows))
    min_variance = _MIN_UNUSED_VARIANCE_FRACTION * loss.targets.var(axis=1).sum()
    for name, values in limited_columns.items():
        variance, p_value = _analyze_variance(residuals, values.codes[rows])
        if variance > min_variance and p_value < _MAX_UNUSED_P_VALUE:
            warn_input(
                f"Column {name!r} predicts the target, but its {len(values.categories):,} "
                f"categories exceed a limit: terms use only the {MAX_CATEGORIES} most frequent "
                f"that have {min_support} rows (`min_support`), up to `max_rules`. Merge its "
                "categories, or replace it by columns that describe them."
            )


def _analyze_variance(values: FloatArray, codes: IntArray) -> tuple[float, float]:
    """Return the variance of `values` between the groups of `codes`, and its F-test's p-value.

    `values` has shape (output_count, row_count). The variance is summed over the outputs, less
    that expected by chance. SciPy's `f_oneway` would need an array for each group.
    """
    _, groups, counts = np.unique(codes, return_inverse=True, return_counts=True)
    between_freedom = len(counts) - 1
    within_freedom = len(codes) - len(counts)
    if not (between_freedom and within_freedom):
        return 0.0, 1.0
    centered = values - values.mean(axis=1, keepdims=True)
    between_sum = sum((np.bincount(groups, output) ** 2 / counts).sum() for output in centered)
    within_variance = max(np.square(centered).sum() - between_sum, EPSILON) / within_freedom
    statistic = between_sum / between_freedom / within_variance
    variance = (between_sum - between_freedom * within_variance) / len(codes)
    return variance, float(fdtrc(between_freedom, within_freedom, statistic))


def _compute_scores(rule_set: RuleSet, data: TrainingData, rows: IntArray) -> FloatArray:
    """Return the standardized scores of `rows` of `data`, shape (output_count, row_count)."""
    columns = {index: data.table.columns[index][rows] for index in rule_set.used_features()}
    scores = rule_set.scores(columns, len(rows), limited=False).T[rule_set.signed :]
    return (scores - data.target_means[:, None]) / data.target_scales[:, None]


def warn_if_opposed(rule_set: RuleSet, binned: BinnedSample, directions: Mapping[int, int]) -> None:
    """Warn of each feature that no term uses and whose trend opposes its entry in `directions`."""
    targets = binned.sample.loss.targets
    weights = binned.sample.loss.weights
    centered_targets = weights * (targets - np.average(targets, 1, weights, keepdims=True))
    unused_features = directions.keys() - rule_set.used_features()
    for mapper, codes in zip(binned.mappers, binned.codes):
        if mapper.feature not in unused_features:
            continue
        is_present = codes < MAX_VALUE_BINS
        centered_ranks = np.where(is_present, codes - codes[is_present].mean(), 0)
        products = centered_targets * centered_ranks * directions[mapper.feature]
        standard_errors = np.linalg.norm(products, axis=1)
        if (products.sum(axis=1) < -_OPPOSING_Z_SCORE * standard_errors).any():
            name = rule_set.features[mapper.feature].name
            warn_input(
                f"The trend in the data is against the direction set for {name!r} by "
                "`monotonic_cst`, so no term uses that column."
            )
