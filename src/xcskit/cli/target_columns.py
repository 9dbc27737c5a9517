"""Parsing the target columns of a table file, and inferring classification or regression."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from xcskit._utils.text import format_names
from xcskit._utils.typing import FloatArray, ObjectArray
from xcskit._utils.validation import warn_input
from xcskit.exceptions import InputError
from xcskit.schema import numeric
from xcskit.schema.categorical import map_rare_variants
from xcskit.schema.codes import find_colliding_codes
from xcskit.schema.datetime_parsing import infer_temporal_type
from xcskit.schema.factorize import MISSING_MARKERS, Column, FactorizedColumn
from xcskit.schema.number_format import DecimalSeparator, is_missing_marker, is_number
from xcskit.schema.unsupported_formats import reject_unsupported_format

_MAX_INTEGER_CLASSES = 20
_MIN_ROWS_PER_INTEGER_CLASS = 3  # on average
_MISSING_LABELS = MISSING_MARKERS - {"None"} | {"?", "NaT"}  # "None" is a class in many tables

type TaskName = Literal["classify", "regress"]


def parse_targets(
    columns: Mapping[str, Column],
    task: TaskName | None,
    decimal_separator: DecimalSeparator,
    *,
    is_verbatim: bool = False,
) -> pd.DataFrame:
    """Convert target columns to one column of string labels, or to columns of floats.

    Args:
        columns: The cells of each target, by name.
        task: The user's choice, or None to infer it from the values.
        decimal_separator: That of the file.
        is_verbatim: Whether each distinct non-empty cell is a class, with no normalization.

    Returns:
        A frame of dtype object for classification, and float for regression. A row with no target
        has a missing value.

    Raises:
        InputError: If several targets are to be classified, a numeric target has a cell that is
            not a number, or `task` is needed for a target of dates.
    """
    if len(columns) > 1 and (task == "classify" or is_verbatim):
        raise InputError(f"classification requires a single --target; got {format_names(columns)}")
    name, cells = next(iter(columns.items()))
    if len(columns) > 1:
        task = "regress"
    elif task is None:
        task = "classify" if is_verbatim else _infer_task(name, cells, decimal_separator)
    if task == "regress":
        return pd.DataFrame(
            {name: parse_numbers(name, cells, decimal_separator) for name, cells in columns.items()}
        )
    labels = _parse_labels(FactorizedColumn.from_column(name, cells), is_verbatim)
    return pd.DataFrame({name: labels}, dtype=object)


def parse_numbers(name: str, cells: Column, decimal_separator: DecimalSeparator) -> FloatArray:
    """Convert the column `name` to floats. Raise InputError for a cell that is not a number."""
    if numeric.has_numeric_dtype(cells):
        return numeric.convert_to_floats(cells)
    column = _factorize_cells(name, cells)
    numeric_result = numeric.try_parse_numbers(column, decimal_separator)
    _, values = numeric_result or numeric.parse_numbers(column, numeric.NumberFormat())
    return values


def _factorize_cells(name: str, cells: Column) -> FactorizedColumn:
    column = FactorizedColumn.from_column(name, cells)
    return column._replace(invalid_cell_hint="write a number such as -1234.5")


def _infer_task(name: str, cells: Column, decimal_separator: DecimalSeparator) -> TaskName:
    """Classify text, codes, two distinct numbers, or a few integers. Regress other numbers."""
    column = _factorize_cells(name, cells)
    classify_hint = "pass --task classify to use them as classes"
    if temporal_type := infer_temporal_type(column):
        raise InputError(f"the target {name!r} has {temporal_type}s; {classify_hint}")
    if codes := find_colliding_codes(column):
        warn_input(
            f"The codes in {name!r}, such as {format_names(codes)}, are treated as classes. Pass "
            "--task regress to treat them as numbers."
        )
        return "classify"
    numeric_result = numeric.try_parse_numbers(column, decimal_separator)
    if numeric_result is None:
        reject_unsupported_format(column, classify_hint)
        return "classify"
    _, numbers = numeric_result
    distinct = np.unique(numbers[~np.isnan(numbers)])
    max_classes = min(_MAX_INTEGER_CLASSES, len(numbers) / _MIN_ROWS_PER_INTEGER_CLASS)
    has_few_integers = len(distinct) <= max_classes and (distinct == distinct.round()).all()
    if len(distinct) != 2 and not has_few_integers:
        return "regress"
    if len(distinct) > 2:
        warn_input(
            f"The {len(distinct)} distinct integers in {name!r} are treated as classes. Pass "
            "--task regress to treat them as numbers."
        )
    return "classify"


def _parse_labels(column: FactorizedColumn, is_verbatim: bool) -> ObjectArray:
    """Return each row's label, or None. A rare variant such as YES or 1.0 joins its usual form."""
    texts = list(map(str, column.values))
    labels = [text or None for text in texts] if is_verbatim else _normalize_labels(column, texts)
    # The code of a missing cell is -1, which selects the appended None.
    return np.array([*labels, None], object)[column.codes]


def _normalize_labels(column: FactorizedColumn, texts: list[str]) -> list[str | None]:
    """Return the label for each of the distinct `texts` of `column`, and warn of each change."""
    if all(is_number(text) or is_missing_marker(text) for text in texts):
        missing_texts = set(filter(is_missing_marker, texts))
    else:
        missing_texts = set(texts) & _MISSING_LABELS
    counts = (
        pd.Series(column.count_values(), texts).groupby(level=0).sum().drop(list(missing_texts))
    )
    usual_forms = map_rare_variants(dict(zip(counts.index, counts)))
    hint = f"--categorical {column.name!r} keeps every label verbatim."
    if usual_forms:
        warn_input(f"Merged as other spellings of a class: {format_names(usual_forms)}. {hint}")
    if markers := sorted(missing_texts - {""}):
        warn_input(f"Treated as missing labels: {format_names(markers)}. {hint}")
    return [None if text in missing_texts else usual_forms.get(text, text) for text in texts]
