"""The type of a column, which is inferred in training and applied to all later data."""

from collections import Counter
from collections.abc import Collection
from typing import Any, Literal, Self

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from xcskit._utils.text import format_names
from xcskit._utils.validation import warn_input
from xcskit.exceptions import InputError
from xcskit.schema.categorical import (
    CategoryType,
    infer_categories,
    infer_category_type,
    make_verbatim_categories,
    match_categories,
    normalize_category,
)
from xcskit.schema.codes import find_colliding_codes
from xcskit.schema.dataframe import convert_to_series
from xcskit.schema.datetime import DateFormat, convert_timestamps, format_time
from xcskit.schema.datetime_parsing import infer_temporal_type, parse_dates, parse_times
from xcskit.schema.factorize import MISSING_MARKERS, FactorizedColumn
from xcskit.schema.number_format import DecimalSeparator, choose_decimal_separator
from xcskit.schema.numeric import (
    NumberFormat,
    convert_to_floats,
    has_numeric_dtype,
    infer_number_format,
    parse_numbers,
    try_parse_numbers,
)
from xcskit.schema.unsupported_formats import reject_unsupported_format

type FeatureType = Literal["number", "date", "time", "text", "empty"]
# Shape (row_count,). A `pandas.Categorical` of strings for text, and otherwise floats with NaN for
# a missing value.
type ColumnValues = Any

MAX_CATEGORIES = 600

# A category is frequent if it reaches both of these.
_MIN_FREQUENT_FRACTION = 0.02
_MIN_FREQUENT_COUNT = 5

# New categories are reported only if the frequent ones covered this fraction of the training rows.
_MIN_COVERAGE_FOR_WARNING = 0.5
_MIN_ROWS_FOR_ALL_NEW_WARNING = 10
_MAX_CATEGORIES_IN_WARNING = 5
_MIN_ROWS_FOR_EMPTY_COLUMN = 5  # fewer rows may all lack a value by chance
_TRAINING_CELL_HINT = "correct the cell, leave it empty, or declare the column as `categorical`"


class Feature(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The name, type and format of one input column.

    Attributes:
        name: The column's name.
        value_type: Dates convert to days since 1970, and times to seconds since midnight. An
            "empty" column had no values, or is an identifier.
        categories: For text, the categories that occur more than once, most frequent first.
        frequent_category_count: How many of `categories` are too frequent to identify a row.
        frequent_category_fraction: The fraction of the non-missing rows that those cover.
        category_type: For text, which values are accepted.
        number_format: For numbers, how they were written.
        date_format: For dates, how they were written.
        is_identifier: Whether the column was excluded because it identifies rows.
        has_missing_values: Whether any training row lacked a value, or None if that is unknown.
        raw_forms: Training cells that exports must read. For text, the variants of `categories`.
            For other types, one cell of each layout, with each digit replaced by 1.
    """

    name: str
    value_type: FeatureType
    categories: tuple[str, ...] = ()
    frequent_category_count: int = 0
    frequent_category_fraction: float = 0.0
    category_type: CategoryType = ""
    number_format: NumberFormat = NumberFormat()
    date_format: DateFormat = DateFormat()
    is_identifier: bool = False
    has_missing_values: bool | None = None
    raw_forms: tuple[str, ...] = ()

    @classmethod
    def from_column(
        cls, name: str, cells: object, decimal_separator: DecimalSeparator = ""
    ) -> tuple[Feature, ColumnValues]:
        """Infer the type of a training column.

        Args:
            name: The column's name.
            cells: A Series, or a one-dimensional array or list.
            decimal_separator: The separator of the column's file.

        Returns:
            The feature, and the converted column.

        Raises:
            InputError: If a cell is ambiguous, or does not fit the type of most of the others; or
                the cells are amounts or dates in an unsupported format.
        """
        column = convert_to_series(cells)
        values: ColumnValues
        if column.dtype.kind == "M":
            date_format, values = convert_timestamps(name, column, None)
            feature = Feature(name, "date", date_format=date_format)
        elif has_numeric_dtype(column):
            values = convert_to_floats(column)
            stored_separator: DecimalSeparator = "," if decimal_separator == "," else ""
            number_format = infer_number_format(values, decimal_separator=stored_separator)
            value_type: FeatureType = "empty" if np.isnan(values).all() else "number"
            feature = Feature(name, value_type, number_format=number_format)
        elif column.dtype.kind == "b" or isinstance(column.dtype, pd.CategoricalDtype):
            values = make_verbatim_categories(FactorizedColumn.from_column(name, column))
            feature = Feature(name, "text")
        else:
            factorized = FactorizedColumn.from_column(name, column)
            factorized = factorized._replace(invalid_cell_hint=_TRAINING_CELL_HINT)
            feature, values = _infer_from_text(factorized, decimal_separator)
        return feature.summarize_values(values), values

    def summarize_values(self, values: ColumnValues) -> Self:
        """Return a copy that describes the gaps, categories and last year of training `values`."""
        if self.value_type == "empty":
            return self
        is_missing = pd.isna(values)
        feature = replace(self, has_missing_values=bool(is_missing.any()))
        if self.value_type == "text":
            return feature._summarize_categories(values)
        if self.value_type != "date" or is_missing.all():
            return feature
        date_format = self.date_format.restrict_two_digit_years(float(np.nanmax(values)))
        return replace(feature, date_format=date_format)

    def drop_unused_categories(self, tested: Collection[str] | None) -> Self:
        """Return a copy without the rare categories that no rule needs, which may be personal data.

        Args:
            tested: The categories that rules name, or None if no rule reads this column.
        """
        if tested is None:
            return replace(
                self, categories=(), frequent_category_count=0, frequent_category_fraction=0.0
            )
        # Keep the variants of a tested category too, or they would later be matched to it.
        # A category such as NA would later be missing.
        needed_names = (*tested, *self._get_frequent_categories(), *MISSING_MARKERS)
        needed_keys = set(map(normalize_category, needed_names))
        categories = (name for name in self.categories if normalize_category(name) in needed_keys)
        return replace(self, categories=tuple(categories))

    def apply_decimal_separator(self, file_separator: DecimalSeparator) -> Self:
        """Return a copy in which `file_separator`, if it is definite, overrides the stored one."""
        separator = choose_decimal_separator(file_separator, self.number_format.decimal_separator)
        return replace(self, number_format=replace(self.number_format, decimal_separator=separator))

    def add_distinct_variants(self, cells: object) -> Self:
        """Return a copy that keeps apart the variants in new training `cells`, such as AA and Aa.

        Otherwise `convert_column` would match both to the one that was stored.
        """
        if self.value_type != "text":
            return self
        series = convert_to_series(cells)
        column = FactorizedColumn.from_column(self.name, series)
        is_declared = isinstance(series.dtype, pd.CategoricalDtype)
        values = make_verbatim_categories(column) if is_declared else infer_categories(column)
        names = values.categories
        variant_counts = Counter(map(normalize_category, names))
        variants = [
            name
            for name in names
            if variant_counts[normalize_category(name)] > 1 or name in MISSING_MARKERS
        ]
        return replace(self, categories=tuple(dict.fromkeys([*self.categories, *variants])))

    def convert_column(self, cells: object) -> ColumnValues:
        """Convert `cells` to this feature's type, and warn of unexpected categories and gaps.

        Raises:
            InputError: If a cell does not fit the type, or as for `check_missing_values`.
        """
        feature, values = self.refine_and_convert(cells)
        feature.check_missing_values(values)
        feature.warn_new_categories(values)
        return values

    def refine_and_convert(self, cells: object) -> tuple[Self, ColumnValues]:
        """Convert `cells` as `convert_column` does, but with no warning.

        Returns:
            A copy of the feature with the decimal separator or date format that was used, and the
            converted column.
        """
        accepts_any_number = self.value_type == "number" and not self.number_format.max_bare_value
        if accepts_any_number and isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
            return self, np.asarray(cells, np.float64)
        column = convert_to_series(cells)
        if accepts_any_number and has_numeric_dtype(column):
            return self, convert_to_floats(column)
        if self.value_type == "date" and column.dtype.kind == "M":
            _, days = convert_timestamps(self.name, column, self.date_format)
            return self, days

        factorized = FactorizedColumn.from_column(self.name, column)
        match self.value_type:
            case "number":
                number_format, numbers = parse_numbers(factorized, self.number_format)
                return replace(self, number_format=number_format), numbers
            case "date":
                date_format, days = parse_dates(factorized, self.date_format)
                return replace(self, date_format=date_format), days
            case "time":
                return self, parse_times(factorized)
            case _:
                return self, match_categories(factorized, self.categories, self.category_type)

    def check_missing_values(self, values: ColumnValues, *, is_first_chunk: bool = True) -> None:
        """Warn if the converted `values` have gaps that the training rows did not have.

        Args:
            values: A column, or a chunk of its rows.
            is_first_chunk: Whether `values` start the column. Only then can it be empty.

        Raises:
            InputError: If the column is empty, but every training row had a value.
        """
        if self.has_missing_values is None:
            return
        is_missing = pd.isna(values)
        is_empty = is_first_chunk and len(values) >= _MIN_ROWS_FOR_EMPTY_COLUMN and is_missing.all()
        if self.has_missing_values:
            if is_empty:
                warn_input(f"Column {self.name!r} is empty, but the rules use it.")
        elif is_empty:
            raise InputError(
                f"column {self.name!r} is empty, but the rules use it and every training row had a "
                "value; supply its values, or fit a model without it"
            )
        elif is_missing.any():
            warn_input(
                f"Column {self.name!r} has missing values, but every training row had a value, so "
                "the predictions for those rows are extrapolations."
            )

    def warn_new_categories(self, values: ColumnValues) -> None:
        """Warn if the converted `values` have unexpected categories.

        Any new category is unexpected if training saw only frequent ones. Otherwise the warning is
        issued only if all categories are new.
        """
        if self.frequent_category_fraction < _MIN_COVERAGE_FOR_WARNING:  # or it is not text
            return
        new_categories = [name for name in values.categories if name not in self.categories]
        are_all_new = len(new_categories) == len(values.categories)
        if are_all_new and values.notna().sum() >= _MIN_ROWS_FOR_ALL_NEW_WARNING:
            problem = "none of the values seen in training"
        elif new_categories and self.frequent_category_fraction == 1:
            problem = "new values"
        else:
            return
        new_names = format_names(new_categories, _MAX_CATEGORIES_IN_WARNING)
        frequent_names = format_names(self._get_frequent_categories(), _MAX_CATEGORIES_IN_WARNING)
        warn_input(
            f"Column {self.name!r} has {problem}: {new_names}. They satisfy only the conditions "
            f"!= and not in. The frequent categories in training were {frequent_names}."
        )

    def format_value(self, value: float) -> str:
        """Format a converted `value` of a number, date or time so that it parses back exactly."""
        if self.value_type == "date":
            return self.date_format.format_date(value)
        if self.value_type == "time":
            return format_time(value)
        return repr(float(value)).removesuffix(".0")

    def _get_frequent_categories(self) -> tuple[str, ...]:
        return self.categories[: self.frequent_category_count]

    def _summarize_categories(self, values: pd.Categorical) -> Self:
        counts = pd.Series(values).value_counts()
        counts = counts.sort_index(key=lambda names: names.astype(str))  # breaks ties by name
        counts = counts[counts > 0].sort_values(ascending=False, kind="stable")
        min_frequent_count = max(_MIN_FREQUENT_COUNT, _MIN_FREQUENT_FRACTION * len(values))
        frequent_counts = counts[counts >= min_frequent_count]
        is_stored = (counts > 1) | counts.index.isin(MISSING_MARKERS)
        return replace(
            self,
            categories=tuple(counts[is_stored].index[:MAX_CATEGORIES]),
            frequent_category_count=len(frequent_counts),
            frequent_category_fraction=float(frequent_counts.sum() / max(counts.sum(), 1)),
            category_type=infer_category_type(counts.index),
        )


def _infer_from_text(
    column: FactorizedColumn, decimal_separator: DecimalSeparator
) -> tuple[Feature, ColumnValues]:
    """Infer the type of a column of strings or mixed objects from its values."""
    if all(value in MISSING_MARKERS for value in column.values):
        return Feature(column.name, "empty"), np.full(len(column.codes), np.nan)
    temporal_type = infer_temporal_type(column)
    if temporal_type == "date":
        date_format, days = parse_dates(column, None)
        return Feature(column.name, "date", date_format=date_format), days
    if temporal_type == "time":
        return Feature(column.name, "time"), parse_times(column)
    if codes := find_colliding_codes(column):
        warn_input(
            f"Column {column.name!r}: read as categories, since it has the codes "
            f"{format_names(codes)}. For numbers, write equal values identically."
        )
        return Feature(column.name, "text"), infer_categories(column)
    numeric_result = try_parse_numbers(column, decimal_separator)
    if numeric_result is not None:
        number_format, numbers = numeric_result
        return Feature(column.name, "number", number_format=number_format), numbers
    reject_unsupported_format(column, "declare the column as `categorical`, or exclude it")
    return Feature(column.name, "text"), infer_categories(column)
