"""Factorization of a column into its distinct values, so that each is parsed only once."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xcskit._utils.typing import FloatArray
from xcskit.exceptions import InputError
from xcskit.schema.text import normalize_text, quote_value

type Column = pd.Series[Any]

# An index with one of these names holds each row's position in its file, for error messages.
LINE_INDEX_NAME = "line"
ROW_INDEX_NAME = "data row"

# `pandas.read_csv` treats these as missing in every column. They are missing here too, so that a
# file gives the same predictions through the command line as through pandas.
MISSING_MARKERS = frozenset(
    {"", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None"}
    | {sign + word for sign in ("", "-") for word in ("NaN", "nan", "1.#IND", "1.#QNAN")}
)


class FactorizedColumn(NamedTuple):
    """A column, stored as its distinct values and a code for each row.

    Attributes:
        name: The column's name.
        codes: Shape (row_count,). Each row's index into `values`, or -1 for a null.
        values: The distinct values in order of first appearance. Strings have passed through
            `normalize_text`, so two of them may be equal.
        row_labels: The index of the original column.
        invalid_cell_hint: The remedies for an invalid cell, which depend on the column's role.
    """

    name: str
    codes: NDArray[np.intp]
    values: list[Any]
    row_labels: pd.Index[Any]
    invalid_cell_hint: str = "correct the cell, or leave it empty"

    @classmethod
    def from_column(cls, name: str, column: Column) -> Self:
        """Factorize `column`. Unhashable cells, such as lists, are converted to strings."""
        try:
            codes, distinct_values = pd.factorize(column)
        except TypeError:
            codes, distinct_values = pd.factorize(column.astype(str))
        values = [
            normalize_text(value) if isinstance(value, str) else value
            for value in distinct_values.tolist()
        ]
        return cls(name, codes, values, column.index)

    def count_values(self) -> NDArray[np.intp]:
        """Return the number of rows that have each of `values`."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def expand_to_rows(self, numbers: Sequence[float] | FloatArray) -> FloatArray:
        """Map one number per distinct value to one number per row, with NaN for a null."""
        return np.append(numbers, np.nan)[self.codes]

    def make_parse_error(self, value_index: int, problem: str, hint: str) -> InputError:
        """Return an error that names the column, a value and the first row that has the value.

        Args:
            value_index: The index into `values` of the value that cannot be parsed.
            problem: A noun phrase, such as "invalid number".
            hint: What is accepted, or how to correct the value.
        """
        row = int(np.argmax(self.codes == value_index))
        if self.row_labels.name in (LINE_INDEX_NAME, ROW_INDEX_NAME):
            location = f"{self.row_labels.name} {self.row_labels[row]}"
        else:
            location = f"{ROW_INDEX_NAME} {row + 1}"
        value = quote_value(self.values[value_index])
        return InputError(f"{problem} in column {self.name!r}, {location}: {value}; {hint}")
