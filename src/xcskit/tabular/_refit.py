"""Fitting the coefficients of the terms that a user gives.

Terms that a search selected fit their training rows better than they fit new ones, so their
maximum-likelihood coefficients are too large. A learned term therefore keeps its shrunk
coefficients unless the rows contradict them. Every other term is fitted freely.
"""

import math
from collections.abc import Mapping

import numpy as np

from xcskit._utils.typing import BoolArray, FloatArray
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Rule
from xcskit.tabular._coefficients import get_ridge, make_rule_set
from xcskit.tabular._linear_model import (
    FIXING_RIDGE,
    LinearModel,
    fit_linear_model,
    iter_design_chunks,
)
from xcskit.tabular._loss import Loss
from xcskit.tabular._newton import compute_scores, expand_loss, make_ridges
from xcskit.tabular._training_data import TrainingData

# In nats. Selection inflates effects, so larger coefficients need more evidence than smaller ones.
_MIN_GAIN_TO_SHRINK = 2.0
_MIN_GAIN_TO_GROW = 5.0  # plus the penalty of the Bayesian information criterion
_MIN_RELATIVE_MARGIN = 0.5  # of the terms that are released together


def refit_coefficients(data: TrainingData, directions: Mapping[int, int]) -> RuleSet:
    """Fit the terms of `data.template`. The arguments are as for `fit_coefficients`."""
    model = LinearModel.from_rule_set(data.template, directions)
    ridge = get_ridge(data)
    loss = data.loss.estimate_noise()
    coefficients = fit_linear_model(model, loss, data.columns, ridge)
    initial = model.extract_coefficients() / data.target_scales[model.outputs]
    is_kept = _find_learned_terms(data)[model.term_indices]
    is_kept &= ~np.isin(model.term_indices, model.term_indices[initial * model.signs < 0])
    if not is_kept.any():
        return make_rule_set(model, coefficients, data)

    chunks = iter_design_chunks(model, loss, data.columns)
    scores = [
        compute_scores(design, model.outputs, coefficients, model.output_count)
        for _, design in chunks
    ]
    loss = loss.estimate_noise(np.hstack(scores))
    while True:
        ridges = np.where(is_kept, FIXING_RIDGE, ridge)[model.output_count :]
        coefficients = fit_linear_model(model, loss, data.columns, ridges, initial * is_kept)
        contradicted_terms = _find_contradicted_terms(model, loss, data, coefficients, is_kept)
        if not contradicted_terms:
            return make_rule_set(model, coefficients, data)
        is_kept &= ~np.isin(model.term_indices, contradicted_terms)


def _find_learned_terms(data: TrainingData) -> BoolArray:
    """Return whether each term has the coefficients of an earlier fit.

    A last entry, which is False, is selected by the term index -1 of the intercepts.
    A learned term states its support. If no term does, an intercept shows that they were fitted.
    If most supports are those of `data`, a term with another support has an edited condition.
    """
    template = data.template
    has_coefficients = np.array([rule.has_effect for rule in template], bool)
    supports = np.array([rule.support for rule in template], int)
    if supports.any():
        is_unchanged = np.array([_has_stated_support(rule, data) for rule in template])
        is_conditional = np.array([bool(rule.predicates) for rule in template]) & (supports > 0)
        is_same_data = 2 * is_unchanged[is_conditional].sum() > is_conditional.sum()
        is_learned = is_unchanged if is_same_data else supports > 0
    else:
        is_learned = np.full(len(template), any(template.base))
    return np.append(is_learned & has_coefficients, False)


def _has_stated_support(rule: Rule, data: TrainingData) -> bool:
    return rule.support == np.count_nonzero(rule.matches(data.columns, data.row_count))


def _find_contradicted_terms(
    model: LinearModel, loss: Loss, data: TrainingData, coefficients: FloatArray, is_kept: BoolArray
) -> list[int]:
    """Return the indices of the kept terms that fail a score test by the largest margins."""
    expansions = [
        expand_loss(*chunk, model.outputs, coefficients)
        for chunk in iter_design_chunks(model, loss, data.columns)
    ]
    gradient = np.sum([expansion.negative_gradient for expansion in expansions], axis=0)
    hessian = np.sum([expansion.hessian for expansion in expansions], axis=0)
    hessian += np.diag(make_ridges(model.output_count, len(model.components), get_ridge(data)))
    is_free = ~is_kept
    adjustments = np.linalg.solve(hessian[np.ix_(is_free, is_free)], hessian[is_free])
    hessian -= hessian[:, is_free] @ adjustments  # allows for refitting the free coefficients

    margins = {}
    for term_index in np.unique(model.term_indices[is_kept]).tolist():
        indices = np.flatnonzero(model.term_indices == term_index)
        block = hessian[np.ix_(indices, indices)]
        step = np.linalg.solve(block, gradient[indices])
        gain = step @ gradient[indices] / 2
        if coefficients[indices] @ gradient[indices] < 0:
            min_gain = _MIN_GAIN_TO_SHRINK * len(indices)
        else:
            min_gain = _MIN_GAIN_TO_GROW + len(indices) * math.log(data.row_count) / 2
        margins[term_index] = gain - min_gain
    min_margin = _MIN_RELATIVE_MARGIN * max([0, *margins.values()])
    return [term_index for term_index, margin in margins.items() if margin > min_margin]
