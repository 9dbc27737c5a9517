"""The last stage: measuring each term's support, accuracy, influence and holdout effect."""

import numpy as np
from msgspec.structs import replace

from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Rule
from xcskit.tabular._holdout_effects import EffectEstimator
from xcskit.tabular._sampling import Sample
from xcskit.tabular._training_data import TrainingData

_INFLUENCE_DECIMALS = 6  # terms that are equal to this precision keep their order


def add_statistics(rule_set: RuleSet, data: TrainingData, sample: Sample | None = None) -> RuleSet:
    """Finish `rule_set`: measure it on `data`, and drop the categories that it does not use.

    Support is a number of rows. Every other statistic is weighted by `data.weights`.

    Args:
        rule_set: Terms with fitted coefficients.
        data: The training data.
        sample: A sample whose holdout rows had no part in choosing the terms, or None.

    Returns:
        The rule set with its base rate or its prediction limits, and with its terms in order of
        decreasing influence.
    """
    outcomes = data.outcomes
    if rule_set.signed:
        base_rate = np.average(outcomes[0], weights=data.weights)
        rule_set = replace(rule_set, base_rate=float(f"{base_rate:.3g}"))
    elif not rule_set.is_classifier:
        limits = zip(outcomes.min(axis=1).tolist(), outcomes.max(axis=1).tolist())
        rule_set = replace(rule_set, limits=tuple(limits))

    rules = _measure_terms(rule_set, data)
    if sample and len(sample.holdout_rows):
        estimator = EffectEstimator(rule_set, data, sample)
        rules = [replace(rule, holdout_effect=estimator.estimate_effect(rule)) for rule in rules]
    rules.sort(key=lambda rule: -round(rule.influence, _INFLUENCE_DECIMALS))
    return replace(rule_set, rules=tuple(rules), has_checksum=True).without_unused()


def _measure_terms(rule_set: RuleSet, data: TrainingData) -> list[Rule]:
    """Return the terms with their support, accuracy and influence on all the rows."""
    all_weights = data.weights / data.weights.mean()
    supports = np.zeros(len(rule_set), int)
    weight_sums, accuracy_sums, value_sums, square_sums = np.zeros((4, len(rule_set)))
    for rows, columns, chunk_size in rule_set.stretches(data.columns, data.row_count):
        weights = all_weights[rows]
        # For classes, "accuracy" is the mean indicator. For numbers it is the mean absolute error.
        row_accuracies = data.outcomes[:, rows]
        if not rule_set.is_classifier:
            row_accuracies = abs(row_accuracies - rule_set.scores(columns, chunk_size).T)
        for index, rule in enumerate(rule_set):
            output = rule.output - rule_set.signed
            match_mask = rule.matches(columns, chunk_size)
            values = rule.evaluate(columns, chunk_size) / data.target_scales[output]
            supports[index] += match_mask.sum()
            weight_sums[index] += weights[match_mask].sum()
            accuracy_sums[index] += row_accuracies[output, match_mask] @ weights[match_mask]
            value_sums[index] += values @ weights
            square_sums[index] += np.square(values) @ weights
    accuracies = accuracy_sums / np.where(supports, weight_sums, 1)
    variances = square_sums / data.row_count - (value_sums / data.row_count) ** 2
    influences = np.sqrt(variances.clip(0))
    return [
        replace(rule, support=support, accuracy=accuracy, influence=influence)
        for rule, support, accuracy, influence in zip(
            rule_set, supports.tolist(), accuracies.tolist(), influences.tolist()
        )
    ]
