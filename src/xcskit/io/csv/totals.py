"""Detection of a spreadsheet's final row of totals, from its label and its sums."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from xcskit.exceptions import InputError
from xcskit.schema.factorize import Column, FactorizedColumn
from xcskit.schema.number_format import DecimalSeparator, is_missing_marker, is_number
from xcskit.schema.numeric import NumberFormat, convert_to_floats, has_numeric_dtype, parse_numbers

_TOTAL_LABEL = re.compile(r"\b(totals?|sum|all|summe|gesamt|totale|totaal)\b", re.IGNORECASE)
_SEARCHED_ROW_COUNT = 5  # at the end of the file, where footnotes may follow the totals
_RELATIVE_TOLERANCE = 1e-6
_ABSOLUTE_TOLERANCE = 0.011  # a total may have been rounded to cents

# A row with no label could equal the sums by chance in a short table, or if the sums are small.
_MIN_UNLABELED_LINE = 11
_MAX_SMALL_SUM = 2
_MIN_LARGE_SUM_COUNT = 2


class TotalsDetector:
    """Accumulates column sums over the chunks of a file, to compare them with its last rows."""

    def __init__(self) -> None:
        self._sums: dict[int, float] = defaultdict(float)  # NaN once a cell is not a number

    def add_chunk(
        self, chunk: pd.DataFrame, columns: Iterable[int], decimal_separator: DecimalSeparator
    ) -> None:
        """Add the `columns` of a `chunk` other than the last to the running sums."""
        for column in columns:
            if not math.isnan(self._sums[column]):
                self._sums[column] += _sum_cells(chunk[column], decimal_separator)

    def find_totals_line(
        self, last_chunk: pd.DataFrame, decimal_separator: DecimalSeparator
    ) -> int | None:
        """Return the line number of the row that holds the sums of all rows above it, or None.

        Only the last row with a number is considered. Its text, if any, must include a label such
        as "Total".
        """
        row_index = _find_last_numeric_row(last_chunk)
        if row_index is None:
            return None
        cells = _get_row_texts(last_chunk, row_index)
        words = [cell for cell in cells if not is_number(cell) and not is_missing_marker(cell)]
        if words and not any(map(_TOTAL_LABEL.search, words)):
            return None

        large_sum_count = 0
        for column in (index for index, cell in enumerate(cells) if is_number(cell)):
            cells_above = last_chunk[column].iloc[:row_index]
            column_sum = self._sums[column] + _sum_cells(cells_above, decimal_separator)
            total = _sum_cells(last_chunk[column].iloc[[row_index]], decimal_separator)
            if not math.isclose(
                column_sum, total, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_ABSOLUTE_TOLERANCE
            ):
                return None
            large_sum_count += abs(column_sum) > _MAX_SMALL_SUM

        line = int(last_chunk.index[row_index])
        is_significant = line >= _MIN_UNLABELED_LINE and large_sum_count >= _MIN_LARGE_SUM_COUNT
        return line if words or is_significant else None


def _get_row_texts(chunk: pd.DataFrame, row_index: int) -> list[str]:
    return [str(cell).strip() for cell in chunk.iloc[row_index]]


def _find_last_numeric_row(chunk: pd.DataFrame) -> int | None:
    """Return the index of the last row that has a number, if it is near the end of `chunk`."""
    for row_index in reversed(range(len(chunk))[-_SEARCHED_ROW_COUNT:]):
        if any(map(is_number, _get_row_texts(chunk, row_index))):
            return row_index
    return None


def _sum_cells(cells: Column, decimal_separator: DecimalSeparator) -> float:
    """Return the sum of the non-missing `cells`, or NaN if one is not a number."""
    if has_numeric_dtype(cells):
        return float(np.nansum(convert_to_floats(cells)))
    is_percentage = len(cells) > 0 and str(cells.iloc[0]).endswith("%")
    number_format = NumberFormat(decimal_separator, "%" if is_percentage else "", is_binary=True)
    try:
        _, values = parse_numbers(FactorizedColumn.from_column("", cells), number_format)
    except InputError:
        return math.nan
    return float(np.nansum(values))
