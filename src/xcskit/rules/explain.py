"""Decomposes the predictions of an additive model into the contributions of its terms."""

import functools
import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from xcskit._utils.typing import Array, FloatArray, IntArray
from xcskit.rules.additive import AdditiveModel, compute_softmax
from xcskit.rules.data import RuleSetData
from xcskit.rules.formatter import format_condition
from xcskit.rules.terms import Columns
from xcskit.schema.feature import ColumnValues, Feature

_CONTRIBUTION_DTYPES = (int, int, object, int, float, object)  # of the fields of `_Contribution`


class _Contribution(NamedTuple):
    """What an intercept, a term or a limit adds to one output of some rows."""

    row_indices: IntArray
    rule_number: int
    condition: str
    output_index: int
    amounts: FloatArray | float
    feature_values: Array | str = ""


def explain_rows(rules: RuleSetData, values: Columns, row_count: int) -> pd.DataFrame:
    """List the contributions to each row's scores.

    Args:
        rules: An additive model.
        values: The converted columns of the features that the rules read.
        row_count: Length of each column.

    Returns:
        A frame sorted by "row" and "rule", whose "vote" column sums to the score of each row and
        output. Rule 0 is an intercept, and the rule after the last term is the adjustment that
        clips a score to its limits. The other columns are "condition", "class" or "target",
        "values" (of the term's features), and "probability" or "prediction".
    """
    model = AdditiveModel(rules)
    scores = model.compute_scores(values, row_count)
    clipping_amounts = scores - model.compute_scores(values, row_count, should_clip=False)
    contributions = [
        *_iter_intercepts(rules, row_count),
        *_iter_terms(rules, values, row_count),
        *_iter_clipping_adjustments(rules, clipping_amounts),
    ]
    columns = _merge_contributions(contributions, row_count)
    row_indices, rule_numbers, conditions, output_indices, amounts, feature_values = columns
    predictions = compute_softmax(scores) if rules.is_classifier else scores
    output_names = np.array(rules.outputs, object)[output_indices]
    prediction_column_name = "probability" if rules.is_classifier else "prediction"
    # With dtype object, equal cells share one string. The dtype str would copy it into each.
    return pd.DataFrame(
        {
            "row": row_indices,
            "rule": rule_numbers,
            "condition": pd.Series(conditions, dtype=object, copy=False),
            model.output_column_name: pd.Series(output_names, dtype=object, copy=False),
            "vote": amounts,
            "values": pd.Series(feature_values, dtype=object, copy=False),
            prediction_column_name: predictions[row_indices, output_indices],
        },
        copy=False,
    )


def _merge_contributions(contributions: list[_Contribution], row_count: int) -> list[Array]:
    """Return an array for each field of `contributions`, sorted stably by row index."""
    counts = np.zeros(row_count, int)
    for contribution in contributions:
        counts[contribution.row_indices] += 1
    next_positions = np.cumsum(counts) - counts
    columns = [np.empty(counts.sum(), dtype) for dtype in _CONTRIBUTION_DTYPES]
    for contribution in contributions:
        positions = next_positions[contribution.row_indices]
        next_positions[contribution.row_indices] += 1
        for column, values in zip(columns, contribution, strict=True):
            column[positions] = values
    return columns


def _iter_intercepts(data: RuleSetData, row_count: int) -> Iterator[_Contribution]:
    for output_index, intercept in enumerate(data.base):
        yield _Contribution(np.arange(row_count), 0, "default", output_index, intercept)


def _iter_terms(data: RuleSetData, columns: Columns, row_count: int) -> Iterator[_Contribution]:
    @functools.cache
    def format_feature(index: int) -> Array:
        return _format_column(data.features[index], columns[index])

    for rule_number, rule in enumerate(data.rules, 1):
        row_indices = np.flatnonzero(rule.matches(columns, row_count))
        yield _Contribution(
            row_indices,
            rule_number,
            format_condition(data.features, rule),
            rule.output,
            rule.evaluate(columns, row_count)[row_indices],
            _join_texts([format_feature(index)[row_indices] for index in sorted(rule.features)]),
        )


def _iter_clipping_adjustments(data: RuleSetData, amounts: FloatArray) -> Iterator[_Contribution]:
    """Yield the nonzero `amounts`, of shape (row_count, output_count), as one more term."""
    rule_number = len(data.rules) + 1
    for output_index, output_amounts in enumerate(amounts.T):
        row_indices = np.flatnonzero(output_amounts)
        yield _Contribution(
            row_indices, rule_number, "limit", output_index, output_amounts[row_indices]
        )


def _join_texts(columns: list[Array]) -> Array | str:
    """Return a text such as "age = 70, smoker = yes" per row, or "" if there are no `columns`."""
    if len(columns) < 2:
        return columns[0] if columns else ""
    return np.array([sys.intern(", ".join(texts)) for texts in zip(*columns)], object)


def _format_column(feature: Feature, column: ColumnValues) -> Array:
    """Return a text such as "age = 70" per row. Each distinct value is formatted once."""
    format_value = str if feature.value_type == "text" else feature.format_value
    codes, values = pd.factorize(column)
    texts = [*map(format_value, values), "missing"]  # the code of a missing value is -1
    return np.array([f"{feature.name} = {text}" for text in texts], object)[codes]
