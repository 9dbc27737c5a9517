"""Estimating each term's effect on the outcome, on the rows that had no part in choosing it."""

import math
from dataclasses import dataclass

import numpy as np

from xcskit._utils.typing import BoolArray, FloatArray, IntArray
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Rule
from xcskit.tabular._sampling import Sample
from xcskit.tabular._training_data import TrainingData, compute_mean_and_scale

_MIN_CONTRAST_SUBJECTS = 3  # on each side of an effect
_PROBABILITY_DECIMALS = 3
_SIGNIFICANT_DIGITS = 3  # of a numeric target's standard deviation


@dataclass(frozen=True)
class _Contrast:
    """The weighted mean of some rows minus that of the others. Arrays have shape (row_count,)."""

    is_inside: BoolArray
    weights: FloatArray
    subject_ids: IntArray

    def select_rows(self, rows: BoolArray) -> _Contrast:
        return _Contrast(self.is_inside[rows], self.weights[rows], self.subject_ids[rows])

    def count_subjects(self) -> IntArray:
        """Return the number of subjects with a row outside, and the number with a row inside."""
        sides = (~self.is_inside, self.is_inside)
        return np.array([np.count_nonzero(np.bincount(self.subject_ids[side])) for side in sides])

    def estimate(self, values: FloatArray, subject_counts: IntArray) -> tuple[float, float]:
        """Return the contrast of `values`, and its cluster-robust standard error.

        The error is that of a sample with `subject_counts` subjects outside and inside. For the
        result of `count_subjects`, with equal weights and one row per subject, it is Welch's.
        """
        sides = self.is_inside.astype(int)
        fractions = self.weights / np.bincount(sides, self.weights)[sides]
        means = np.bincount(sides, fractions * values)
        observed_counts = self.count_subjects()
        factors = np.sqrt(observed_counts**2 / (observed_counts - 1) / subject_counts) * [-1, 1]
        influences = factors[sides] * fractions * (values - means[sides])
        error = np.linalg.norm(np.bincount(self.subject_ids, influences))
        return float(means[1] - means[0]), float(error)


class EffectEstimator:
    """Estimates the effects of the terms of `rule_set` on the holdout rows of `sample`.

    The effects describe the population of `data` under its sample weights, so both class weights
    and the oversampling of rare classes are undone.
    """

    def __init__(self, rule_set: RuleSet, data: TrainingData, sample: Sample) -> None:
        rows = sample.rows
        self._rule_set = rule_set
        self._is_holdout = ~sample.is_search_row
        self._subject_ids = sample.get_subject_ids()
        self._weights = _compute_population_weights(data, sample)
        self._columns = {
            index: data.table.columns[index][rows] for index in rule_set.used_features()
        }
        self._outcomes = data.outcomes[:, rows]
        scores = rule_set.scores(self._columns, len(rows), limited=False)
        if data.class_weights is not None:
            scores = scores - np.log(np.where(data.class_weights > 0, data.class_weights, 1))
        self._predictions = self._apply_inverse_link(scores)
        self._holdout_scores = scores[self._is_holdout]

    def estimate_effect(self, rule: Rule) -> tuple[float, float] | None:
        """Return the contrast of a term's partial residuals, and its standard error.

        The contrast is between the rows that a rule matches, or where an unconditional shape is
        above its mean, and the other rows. The result is None if either side has too few subjects.
        """
        rule_set = self._rule_set
        is_holdout = self._is_holdout
        values = rule.evaluate(self._columns, len(is_holdout))
        mean_value = np.average(values, weights=self._weights)
        if rule.predicates:
            is_inside = rule.matches(self._columns, len(is_holdout))
        else:
            is_inside = values > mean_value
        contrast = _Contrast(is_inside, self._weights, self._subject_ids)
        holdout_contrast = contrast.select_rows(is_holdout)
        subject_counts = holdout_contrast.count_subjects()
        if subject_counts.min() < _MIN_CONTRAST_SUBJECTS:
            return None

        # The term is replaced by its mean; or in an exact rule set, it is removed.
        replacement = 0.0 if rule_set.is_exact else mean_value
        partial_scores = self._holdout_scores.copy()
        partial_scores[:, rule.output] += replacement - values[is_holdout]
        partial_predictions = self._apply_inverse_link(partial_scores)[:, rule.output]
        outcome = self._outcomes[rule.output - rule_set.signed]
        scale = 1.0  # of the residuals, so that no square overflows
        if not rule_set.is_classifier:
            scale = float(compute_mean_and_scale(outcome[:, None])[1][0])
        partial_residuals = (outcome[is_holdout] - partial_predictions) / scale
        effect, error = holdout_contrast.estimate(partial_residuals, subject_counts)
        # A few holdout rows often lack the rare outcomes that cause most of the variance.
        residuals = (outcome - self._predictions[:, rule.output]) / scale
        error = max(error, contrast.estimate(residuals, subject_counts)[1])

        if rule_set.is_classifier:
            error = max(error, 1 / int(subject_counts.min()))  # even if all outcomes are equal
            effect = min(max(effect, -1), 1)
            return _round_probabilities(effect, error)
        decimals = _SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(scale))
        return round(effect * scale, decimals), round(error * scale, decimals)

    def _apply_inverse_link(self, scores: FloatArray) -> FloatArray:
        return RuleSet.probabilities(scores) if self._rule_set.is_classifier else scores


def _compute_population_weights(data: TrainingData, sample: Sample) -> FloatArray:
    """Return the weights of `sample`, scaled so that each class has its total weight in `data`."""
    weights = sample.loss.weights
    if not data.is_classifier:
        return weights
    labels = data.targets[sample.rows]
    class_totals = np.bincount(data.targets, data.weights / data.weights.mean())
    return weights * class_totals[labels] / np.bincount(labels, weights)[labels]


def _round_probabilities(effect: float, error: float) -> tuple[float, float]:
    """Round both to `_PROBABILITY_DECIMALS`, or to two digits of a smaller `error`."""
    decimals = max(_PROBABILITY_DECIMALS, 1 - math.floor(math.log10(error)))
    return round(effect, decimals), round(error, decimals)
