"""Access to the columns of pandas, Polars and Arrow frames and arrays, and lookup by name.

pandas frames are read directly, because Narwhals rejects duplicate labels, and because pandas is
already imported. All other frames are read through Narwhals.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
lazy import narwhals as nw

from xcskit._utils.text import format_unknown_name
from xcskit.exceptions import InputError
from xcskit.schema.factorize import Column
from xcskit.schema.numeric import MAX_EXACT_INTEGER
from xcskit.schema.text import fold_name


def is_frame(table: object) -> bool:
    """Return whether `table` is a pandas DataFrame, or another frame that Narwhals reads."""
    if isinstance(table, pd.DataFrame):
        return True
    return not isinstance(table, np.ndarray) and nw.dependencies.is_into_dataframe(table)


def get_columns(table: Any) -> list[Any]:
    """Return the columns of a frame or a two-dimensional array, as pandas or NumPy vectors."""
    if isinstance(table, pd.DataFrame):
        return [column for _, column in table.items()]
    if is_frame(table):
        frame = nw.from_native(table, eager_only=True)
        return [_convert_narwhals_column(column) for column in frame.iter_columns()]
    return list(table.T)


def get_column_names(table: Any) -> list[str]:
    """Return the column labels of a frame as strings, joining MultiIndex levels with spaces."""
    if not isinstance(table, pd.DataFrame):
        return nw.from_native(table, eager_only=True).columns
    return [
        " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        for label in table.columns
    ]


def make_column_names(count: int) -> list[str]:
    """Return the names of the `count` columns of a file with no header: column1, column2, ..."""
    return [f"column{number}" for number in range(1, count + 1)]


def convert_to_series(cells: Any) -> Column:
    """Return a vector or list as a Series with the most specific dtype that fits its `cells`.

    Arrow dictionaries become categoricals, and periods become their start timestamps.
    """
    column: Any = pd.Series(cells, copy=False)
    if column.dtype == object:
        cell_type = pd.api.types.infer_dtype(column)
        # Beside a null, integers would become floats.
        has_large_integers = (
            cell_type == "integer" and column.dropna().abs().max() >= MAX_EXACT_INTEGER
        )
        if cell_type != "string" and not has_large_integers:
            column = column.infer_objects()
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.name.startswith("dictionary<"):
        return column.astype(object).astype("category")
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    return column


class ColumnResolver:
    """Looks up a column by its exact label, or else ignoring case, spacing and underscores.

    Args:
        labels: The column labels, which may have duplicates.
        table_name: The name of the table, for error messages.

    >>> resolver = ColumnResolver(["Age", "blood_type"], "the table")
    >>> resolver("Blood Type"), "height" in resolver
    (1, False)
    """

    def __init__(self, labels: Sequence[str], table_name: str) -> None:
        self._labels = labels
        self._table_name = table_name
        self._indices_by_label: dict[str, list[int]] = {}
        self._indices_by_folded_label: dict[str, list[int]] = {}
        for index, label in enumerate(labels):
            self._indices_by_label.setdefault(label, []).append(index)
            self._indices_by_folded_label.setdefault(fold_name(label), []).append(index)

    def __contains__(self, name: str) -> bool:
        return fold_name(name) in self._indices_by_folded_label

    def __call__(self, name: str) -> int:
        """Return the index of the column `name`.

        Raises:
            InputError: If no column matches, or several do.
        """
        indices = self.find_all(name)
        if not indices:
            problem = format_unknown_name("column", name, self._labels)
            raise InputError(f"{self._table_name} has {problem}")
        if len(indices) > 1:
            raise InputError(
                f"{self._table_name} has {len(indices)} columns named {name!r}; give them distinct "
                "names"
            )
        return indices[0]

    def find_all(self, name: str) -> list[int]:
        """Return the indices of the columns that match `name`: exactly, if any do."""
        exact_indices = self._indices_by_label.get(name)
        return exact_indices or self._indices_by_folded_label.get(fold_name(name), [])


def _convert_narwhals_column(column: nw.Series[Any]) -> object:
    """Convert a column without losing its type. `to_pandas` would require PyArrow."""
    dtype = column.dtype
    if dtype.is_integer() and (column.null_count() or dtype in (nw.Int128, nw.UInt128)):
        return np.array(column.to_list(), object)  # floats would round large integers
    if dtype in (nw.Categorical, nw.Enum):
        return pd.Categorical(column.to_list())
    values = column.to_native().to_numpy()  # Narwhals' own pads each string to the longest
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        return pd.DatetimeIndex(values).tz_localize("UTC").tz_convert(dtype.time_zone)
    return values
