"""Heuristics that detect identifier columns, on which rules would not generalize."""

import re

import numpy as np
import pandas as pd

from xcskit._utils.typing import Array, FloatArray
from xcskit.schema.feature import ColumnValues, Feature

_MIN_ROW_COUNT = 20  # with fewer rows, only the name is evidence
_MIN_DISTINCT_FRACTION = 0.9
_MIN_CONSECUTIVE_ID_FRACTION = 0.5
_MIN_CONSECUTIVE_COUNTER_FRACTION = 0.9

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\dA-Za-z_]+|#")

# These patterns match the result of `_normalize_name`.
_IDENTIFIER_NAME = re.compile(
    r"(.* )?(id|uid|uuid|guid|key|row|serial|[cepstu]id|mrn|ssn|seqn|#)"
    r"|(id|unnamed|row)( .*)?"
    r"|(index|idx)( level)?|no|nr"
)
# "number", "index" and a final "id" imply an identifier only after the name of an entity, unlike
# in "Reynolds number", "body mass index" and "uric acid".
_POSSIBLE_IDENTIFIER_NAME = re.compile(
    r"(.* )?(no|nr|num|idx|code|ref)"
    r"|number"
    r"|(.* )?(account|application|booking|case|claim|client|cust|customer|emp|employee|entry"
    r"|invoice|item|line|loan|member|obs|observation|order|participant|passenger|patient|person"
    r"|phone|policy|product|record|reference|respondent|roll|row|sample|seq|sequence|serial|student"
    r"|subject|ticket|transaction|user) ?(id|no|nr|num|number|index|idx|code|ref)?"
)
_MEASUREMENT_NAME = re.compile(
    r"[a-z]|.*\b(age|count|day|depth|dose|hour|index|month|number|size|step|time|week|year"
    r"|amount|distance|height|length|level|mass|price|rate|score|speed|temperature|weight|width)s?"
)


def is_identifier_name(name: str) -> bool:
    """Return whether a column's `name`, such as "PatientID", can only be that of an identifier."""
    return bool(_IDENTIFIER_NAME.fullmatch(_normalize_name(name)))


def is_identifier(feature: Feature, values: ColumnValues) -> bool:
    """Return whether `values` are nearly all distinct text, or integers that number the rows."""
    if feature.value_type == "text":
        return _is_mostly_distinct(values)
    return feature.value_type == "number" and _is_integer_identifier(feature.name, values)


def is_leaking_row_counter(feature: Feature, values: ColumnValues, classes: Array) -> bool:
    """Return whether a column counts the rows of a table that is sorted by class.

    Such a column predicts the class of the training rows only. One that is named as a measurement,
    such as "year", is exempt.

    Args:
        feature: The column's feature.
        values: The converted column.
        classes: Shape (row_count,). Each row's class code.
    """
    if feature.value_type != "number" or len(values) < _MIN_ROW_COUNT:
        return False
    if values[1] - values[0] != 1 or _MEASUREMENT_NAME.fullmatch(_normalize_name(feature.name)):
        return False
    steps = np.diff(values)
    is_counter = (steps > 0).all() and (steps == 1).mean() > _MIN_CONSECUTIVE_COUNTER_FRACTION
    is_sorted_by_class = np.count_nonzero(np.diff(classes)) < len(np.unique(classes))
    return bool(is_counter and is_sorted_by_class)


def _normalize_name(name: str) -> str:
    """Return the words of `name` in lower case: "PatientID" and "patient_id" are "patient id"."""
    return " ".join(_WORD.findall(name)).casefold()


def _is_mostly_distinct(values: pd.Categorical) -> bool:
    codes = values.codes[values.codes >= 0]
    if len(codes) < _MIN_ROW_COUNT:
        return False
    return len(np.unique(codes)) > _MIN_DISTINCT_FRACTION * len(codes)


def _is_integer_identifier(name: str, values: FloatArray) -> bool:
    """Return whether `values` are distinct integers, with the name or the order of identifiers."""
    has_identifier_name = is_identifier_name(name)
    if not (has_identifier_name or _POSSIBLE_IDENTIFIER_NAME.fullmatch(_normalize_name(name))):
        return False
    sorted_steps = np.diff(np.sort(values))
    are_distinct_integers = (sorted_steps >= 1).all() and (values == values.round()).all()
    if not are_distinct_integers:
        return False
    if has_identifier_name:
        return True
    if len(values) < _MIN_ROW_COUNT:
        return False
    is_increasing = (np.diff(values) > 0).all()
    return bool(is_increasing or (sorted_steps == 1).mean() > _MIN_CONSECUTIVE_ID_FRACTION)
