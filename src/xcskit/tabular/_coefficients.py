"""The coefficient stage: fitting the coefficients of fixed terms, and rounding them to be read."""

import dataclasses
import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from msgspec.structs import replace

from xcskit._utils.typing import FloatArray, IntArray
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Columns, Rule, ShapeFunction
from xcskit.schema.feature import ColumnValues
from xcskit.tabular._distillation.stacking import StackedModel
from xcskit.tabular._distillation.student import DISTILLATION_RIDGE
from xcskit.tabular._linear_model import LinearModel, fit_linear_model
from xcskit.tabular._sampling import MAX_SAMPLE_ROWS, MAX_TEACHER_ROWS, Sample
from xcskit.tabular._training_data import TrainingData

_CLASSIFICATION_RIDGE = 0.5
_REGRESSION_RIDGE = 1e-3
_REFIT_RIDGE = 4.0  # towards the distilled coefficients
_MAX_MEDIAN_ROWS = 100_000
_MIN_MISSING_ROWS = 5  # with fewer, a missing value adds nothing
_LOG_ODDS_DECIMALS = 2
_SIGNIFICANT_DIGITS = 4  # of a numeric target's standard deviation


def fit_coefficients(data: TrainingData, directions: Mapping[int, int]) -> RuleSet:
    """Fit the intercepts and the terms of `data.template` to the true labels of all the rows.

    A term is kept even if its coefficients are 0.

    Args:
        data: The training data.
        directions: The monotonic constraint of each constrained feature.

    Raises:
        InputError: If a term cannot satisfy `directions`.
    """
    model = LinearModel.from_rule_set(data.template, directions)
    coefficients = fit_linear_model(
        model, data.loss.estimate_noise(), data.columns, get_ridge(data)
    )
    return make_rule_set(model, coefficients, data)


def fit_distilled_coefficients(
    terms: Sequence[Rule],
    teacher: StackedModel,
    data: TrainingData,
    sample: Sample,
    directions: Mapping[int, int],
) -> RuleSet:
    """Fit `terms` to `teacher`; and if it trained on only part of `sample` or `data`, to all rows.

    A term is dropped if its coefficients round to 0. `directions` is as for `fit_coefficients`.
    """
    model = LinearModel.from_rule_set(replace(data.template, rules=tuple(terms)), directions)
    # The last model, which also trained on the holdout rows, has half of the weight.
    fold_indices = [*range(sample.fold_count), *[sample.fold_count] * sample.fold_count]
    teacher_columns = _select_used_columns(model, data, teacher.sample.rows)
    soft_loss = teacher.make_distillation_loss(fold_indices)
    coefficients = fit_linear_model(model, soft_loss, teacher_columns, DISTILLATION_RIDGE)
    if len(sample.rows) > MAX_TEACHER_ROWS or data.row_count > MAX_SAMPLE_ROWS:
        loss = dataclasses.replace(data.loss, noise_variance=teacher.noise_variance)
        coefficients = fit_linear_model(model, loss, data.columns, _REFIT_RIDGE, coefficients)
    rule_set = make_rule_set(model, coefficients, data)
    return replace(rule_set, rules=tuple(rule for rule in rule_set if rule.has_effect))


def fit_sample_coefficients(
    terms: Sequence[Rule], data: TrainingData, sample: Sample, directions: Mapping[int, int]
) -> RuleSet:
    """Fit `terms` to the true labels of the teacher's rows of `sample` alone, which is fast."""
    model = LinearModel.from_rule_set(replace(data.template, rules=tuple(terms)), directions)
    sample = sample.select_teacher_rows()
    columns = _select_used_columns(model, data, sample.rows)
    coefficients = fit_linear_model(model, sample.loss.estimate_noise(), columns, get_ridge(data))
    return make_rule_set(model, coefficients, data)


def get_ridge(data: TrainingData) -> float:
    """Return the penalty on a coefficient that is fitted to true labels."""
    return _CLASSIFICATION_RIDGE if data.is_classifier else _REGRESSION_RIDGE


def _select_used_columns(model: LinearModel, data: TrainingData, rows: IntArray) -> Columns:
    return {index: data.table.columns[index][rows] for index in model.rule_set.used_features()}


def make_rule_set(model: LinearModel, coefficients: FloatArray, data: TrainingData) -> RuleSet:
    """Convert `coefficients` to the targets' units, center the shapes, and round everything."""
    rule_set = model.rule_set
    coefficients = coefficients * data.target_scales[model.outputs]
    intercepts = coefficients[: model.output_count] + data.target_means
    weighted_functions: list[list[tuple[float, Rule]]] = [[] for _ in rule_set]
    for component, weight in zip(model.components, coefficients[model.output_count :]):
        weighted_functions[component.term_index].append((weight, component.function))

    rules = []
    for rule, functions in zip(rule_set, weighted_functions):
        output = rule.output - rule_set.signed
        decimals = _count_decimals(data, output)
        constant, shape_values = _sum_functions(functions)
        shapes = []
        for shape in rule.shapes:
            column = data.table.columns[shape.feature]
            offset, centered = _center_shape(shape, shape_values[shape.feature], column, decimals)
            constant += offset
            shapes.append(centered)
        if not rule.predicates:
            intercepts[output] += constant
            constant = 0.0
        rules.append(Rule(rule.predicates, rule.output, round(constant, decimals), tuple(shapes)))

    if rule_set.is_classifier and not rule_set.signed:
        intercepts -= intercepts.mean()  # softmax is invariant to a shift
    base = [
        round(intercept, _count_decimals(data, output))
        for output, intercept in enumerate(intercepts.tolist())
    ]
    if rule_set.signed:
        base.insert(0, 0.0)
    return replace(rule_set, base=tuple(base), rules=tuple(rules))


def _sum_functions(
    weighted_functions: Sequence[tuple[float, Rule]],
) -> tuple[float, dict[int, FloatArray]]:
    """Return a term's constant, and by feature its shapes' values with the missing value last."""
    constant = 0.0
    shape_values: dict[int, FloatArray] = {}
    for weight, function in weighted_functions:
        constant += weight * function.coefficient
        for shape in function.shapes:
            values = weight * np.array([*shape.coefficients, shape.missing_coefficient])
            shape_values[shape.feature] = shape_values.get(shape.feature, 0.0) + values
    return float(constant), shape_values


def _center_shape(
    shape: ShapeFunction, values: FloatArray, column: ColumnValues, decimals: int
) -> tuple[float, ShapeFunction]:
    """Give `shape` the `values`, shifted to be 0 at the median. Return the offset and the shape."""
    *coefficients, missing_coefficient = values.tolist()
    offset = 0.0
    if shape.knots:
        head = column[:_MAX_MEDIAN_ROWS]
        present = head[~np.isnan(head)]
        median = np.median(present) if len(present) else 0.0
        uncentered = replace(shape, coefficients=tuple(coefficients))
        offset = float(uncentered.evaluate({shape.feature: np.array([median])})[0])
    if pd.isna(column).sum() < _MIN_MISSING_ROWS:
        missing_coefficient = offset
    return offset, replace(
        shape,
        coefficients=tuple(round(value - offset, decimals) for value in coefficients),
        missing_coefficient=round(missing_coefficient - offset, decimals),
    )


def _count_decimals(data: TrainingData, output: int) -> int:
    if data.is_classifier:
        return _LOG_ODDS_DECIMALS
    return _SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(data.target_scales[output]))
