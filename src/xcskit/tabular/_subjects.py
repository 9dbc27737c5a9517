"""Detecting a column that identifies the subject of several rows, such as a patient's visits.

The rows of a subject are not independent, so they stay on one side of every split.
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from xcskit._utils.typing import Array, IntArray
from xcskit._utils.validation import warn_input
from xcskit.schema.feature import ColumnValues, Feature
from xcskit.schema.table import TypedTable

_MIN_INDIVIDUAL_COUNT = 10
_MIN_ENTITY_COUNT = 20
_MIN_SMALL_GROUP_COUNT = 50  # with fewer values, a column such as "region_id" is a category
_MIN_ATTRIBUTE_VALUES = 10  # of a feature that could identify a subject, as an age can
_MAX_ROWS_PER_ENTITY = 25  # with more, a column such as "store_id" is a category

_INDIVIDUAL_NAME = re.compile(
    r"id|mrn|ssn|seqn|[pu]id|patid|u?subjid"
    r"|(animal|borrower|client|customer|employee|individual|member|participant|patient|person"
    r"|respondent|student|subj|subject|user)[\W_]*(code|id|key|name|nbr|no|nr|num|number)?\.?",
    re.IGNORECASE,
)
_ENTITY_NAME = re.compile(r"(?i:(.*[\W_])?(id|uid|uuid|guid)|id[\W_].*)|.*[a-z](Id|ID)")


class Subjects(NamedTuple):
    """The result of `find_subjects`.

    Attributes:
        name: The name of the column.
        ids: Shape (row_count,), counted from 0. A row with a missing value is its own subject.
    """

    name: str
    ids: IntArray


def is_subject_name(name: str) -> bool:
    """Return whether a column's `name`, such as "patient" or "deviceId", may denote subjects."""
    return bool(_INDIVIDUAL_NAME.fullmatch(name) or _ENTITY_NAME.fullmatch(name))


def find_subjects(
    table: TypedTable, targets: Array, include: Collection[str], ignore: Collection[str] = ()
) -> Subjects | None:
    """Find the repeated identifier of `table`, if it has one, and report it in a warning.

    Of several, a column of individuals is preferred, and then the one with the fewest values.

    Args:
        table: The candidate columns.
        targets: Shape (row_count,) or (row_count, output_count).
        include: The names of columns that are features in any case.
        ignore: The names of columns that are not features in any case. Such a column may have any
            name, if a feature such as an age is constant for each of its values.
    """
    used_columns = [
        values
        for feature, values in zip(table.features, table.columns)
        if feature.name not in ignore
    ]
    candidates = []
    for feature, values in zip(table.features, table.columns):
        is_ignored = feature.name in ignore
        has_subject_name = is_subject_name(feature.name)
        if feature.name in include or not (has_subject_name or is_ignored):
            continue
        if not _is_repeated_identifier(feature, values, targets, is_ignored=is_ignored):
            continue
        if has_subject_name or _determines_attribute(values, used_columns):
            candidates.append(Subjects(feature.name, _number_subjects(values)))
    if not candidates:
        return None
    subjects = min(candidates, key=_compute_sort_key)
    warn_input(
        f"Column {subjects.name!r} identifies {subjects.ids.max() + 1:,} subjects, so no term uses "
        "it, and the rows of a subject stay on one side of each split. Use `include` to treat it "
        "as an ordinary column."
    )
    return subjects


def mask_subjects(table: TypedTable, subjects: Subjects) -> TypedTable:
    """Return a copy of `table` in which the column of `subjects` is flagged and emptied."""
    features = list(table.features)
    columns = list(table.columns)
    index = [feature.name for feature in features].index(subjects.name)
    features[index] = Feature(subjects.name, "empty", is_identifier=True)
    columns[index] = np.full(len(table), np.nan)
    return TypedTable(tuple(features), tuple(columns))


def find_varied_groups(group_ids: IntArray, targets: Array) -> Array:
    """Return whether the `targets` of each row's group differ, shape (row_count,)."""
    frame = pd.DataFrame(targets.reshape(len(group_ids), -1))
    return (frame.groupby(group_ids).transform("nunique") > 1).any(axis=1).to_numpy()


def _is_repeated_identifier(
    feature: Feature, values: ColumnValues, targets: Array, *, is_ignored: bool
) -> bool:
    present = values[pd.notna(values)]
    is_integer = feature.value_type == "number" and (present == present.round()).all()
    distinct_count = len(pd.unique(present))
    if not (is_integer or feature.value_type == "text") or distinct_count == len(present):
        return False
    is_individual = bool(_INDIVIDUAL_NAME.fullmatch(feature.name))
    if is_individual and distinct_count >= _MIN_ENTITY_COUNT:
        return True
    if distinct_count < (_MIN_INDIVIDUAL_COUNT if is_individual else _MIN_ENTITY_COUNT):
        return False
    has_small_groups = len(present) <= _MAX_ROWS_PER_ENTITY * distinct_count
    if is_individual and not has_small_groups:
        return is_ignored or not find_varied_groups(_number_subjects(values), targets).any()
    is_numerous = is_individual or distinct_count >= _MIN_SMALL_GROUP_COUNT
    return is_ignored or (has_small_groups and is_numerous)


def _determines_attribute(values: ColumnValues, features: Iterable[ColumnValues]) -> bool:
    """Return whether one of `features` has many values, but only one for each of `values`."""
    ids = _number_subjects(values)
    for column in features:
        codes, distinct_values = pd.factorize(column)
        if len(distinct_values) >= _MIN_ATTRIBUTE_VALUES:
            code_by_id = np.zeros(ids.max() + 1, int)
            code_by_id[ids] = codes
            if (code_by_id[ids] == codes).all():
                return True
    return False


def _number_subjects(values: ColumnValues) -> IntArray:
    ids = pd.factorize(values)[0]
    is_missing = ids < 0
    ids[is_missing] = ids.max() + 1 + np.arange(is_missing.sum())
    return ids


def _compute_sort_key(subjects: Subjects) -> tuple[bool, int, str]:
    return not _INDIVIDUAL_NAME.fullmatch(subjects.name), int(subjects.ids.max()), subjects.name
