"""A table of converted columns with their features."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from xcskit._utils.text import format_names
from xcskit._utils.typing import Array
from xcskit._utils.validation import warn_input
from xcskit.exceptions import InputError
from xcskit.schema.dataframe import convert_to_series
from xcskit.schema.feature import ColumnValues, Feature
from xcskit.schema.id_detection import is_identifier, is_identifier_name, is_leaking_row_counter
from xcskit.schema.number_format import DecimalSeparator
from xcskit.schema.numeric import has_integer_collisions
from xcskit.schema.raw_forms import record_raw_forms

_ORDERING_ROW_COUNT = 1000  # the first rows, which determine the canonical order of the columns

type _TypedColumn = tuple[Feature, ColumnValues]


@dataclass(frozen=True)
class TypedTable:
    """Converted columns of equal length, and the feature of each. `len` counts the rows."""

    features: tuple[Feature, ...]
    columns: tuple[ColumnValues, ...]

    @classmethod
    def from_columns(
        cls, columns: Mapping[str, object], decimal_separator: DecimalSeparator = ""
    ) -> Self:
        """Infer the type of each training column, and convert it.

        Args:
            columns: A Series, vector or list for each column name.
            decimal_separator: The decimal separator of the columns' file.

        Raises:
            InputError: If a cell is invalid or ambiguous, or distinct integers round to one float.
        """
        return cls._from_typed_columns(
            [_infer_column(name, cells, decimal_separator) for name, cells in columns.items()]
        )

    @classmethod
    def _from_typed_columns(cls, typed_columns: Sequence[_TypedColumn]) -> Self:
        features = tuple(feature for feature, _ in typed_columns)
        columns = tuple(values for _, values in typed_columns)
        return cls(features, columns)

    def __len__(self) -> int:
        return len(self.columns[0])

    def convert_columns(self, columns: Iterable[Sized]) -> TypedTable:
        """Convert further training rows with this table's features.

        The type of a column that has been empty so far is inferred from the new rows.

        Args:
            columns: The new cells of each feature, in order.
        """
        return self._from_typed_columns(
            list(map(_convert_new_cells, self.features, columns, strict=True))
        )

    def select_rows(self, rows: Array) -> TypedTable:
        """Return the rows at the indices or mask `rows`, with features that summarize them."""
        columns = tuple(column[rows] for column in self.columns)
        features = tuple(map(Feature.summarize_values, self.features, columns, strict=True))
        return TypedTable(features, columns)

    def mask_identifiers(self, include: Collection[str], classes: Array | None) -> TypedTable:
        """Return a copy in which each identifier column is flagged and emptied, with a warning.

        Args:
            include: The names of columns that are never masked.
            classes: Shape (row_count,). Each row's class code, to detect row counters that leak
                the class; or None.
        """
        features = list(self.features)
        columns = list(self.columns)
        identifier_indices = self._find_identifiers(include, classes)
        for index in identifier_indices:
            features[index] = Feature(features[index].name, "empty", is_identifier=True)
            columns[index] = np.full(len(self), np.nan)
        if identifier_indices:
            names = format_names(features[index].name for index in identifier_indices)
            warn_input(f"Excluded as identifiers: {names}. Use `include` to keep a column.")
        return TypedTable(tuple(features), tuple(columns))

    def drop_identifiers(self) -> TypedTable:
        """Return a copy without the columns that `mask_identifiers` flagged."""
        typed_columns = zip(self.features, self.columns)
        return self._from_typed_columns(
            [(feature, values) for feature, values in typed_columns if not feature.is_identifier]
        )

    def compute_canonical_order(self) -> list[int]:
        """Return the column indices in an order that does not depend on their order in the table.

        Columns are sorted by a hash of the ranks of their values, and then by name.
        """
        sort_keys = list(map(_compute_sort_key, self.features, self.columns, strict=True))
        return sorted(range(len(sort_keys)), key=sort_keys.__getitem__)

    def _find_identifiers(self, include: Collection[str], classes: Array | None) -> list[int]:
        """Return the sorted indices of the identifiers and of the leaking row counters."""
        candidates = {
            index for index, feature in enumerate(self.features) if feature.name not in include
        }
        identifiers = {
            index
            for index in candidates
            if is_identifier(self.features[index], self.columns[index])
        }
        non_empty_count = sum(feature.value_type != "empty" for feature in self.features)
        has_several_inputs = non_empty_count - len(identifiers) > 1
        if classes is not None and has_several_inputs:
            identifiers |= {
                index
                for index in candidates - identifiers
                if is_leaking_row_counter(self.features[index], self.columns[index], classes)
            }
        return sorted(identifiers)


def _infer_column(name: str, cells: object, decimal_separator: DecimalSeparator) -> _TypedColumn:
    """Like `Feature.from_column`, but reject integers that collide as floats.

    In a column that is named as an identifier, such integers become categories.
    """
    feature, values = Feature.from_column(name, cells, decimal_separator)
    feature = record_raw_forms(feature, cells)
    if feature.value_type != "number":
        return feature, values
    column = convert_to_series(cells)
    if not has_integer_collisions(column, values):
        return feature, values
    if is_identifier_name(name):
        return Feature.from_column(name, column.astype(str).astype("category"))
    raise InputError(
        f"column {name!r} has distinct integers above 2^53 that round to the same float; subtract "
        "an offset, declare the column as `categorical`, or exclude it"
    )


def _convert_new_cells(feature: Feature, cells: Sized) -> _TypedColumn:
    if feature.is_identifier:
        return feature, np.full(len(cells), np.nan)
    if feature.value_type == "empty":
        return _infer_column(feature.name, cells, decimal_separator="")
    _, values = feature.add_distinct_variants(cells).refine_and_convert(cells)
    return record_raw_forms(feature, cells), values


def _compute_sort_key(feature: Feature, values: ColumnValues) -> tuple[bytes, str]:
    """Hash the ranks of the first values. Categories are ranked by their first appearance."""
    ranks, _ = pd.factorize(values[:_ORDERING_ROW_COUNT], sort=feature.value_type != "text")
    return hashlib.sha256(ranks.astype("<i8").tobytes()).digest(), feature.name
