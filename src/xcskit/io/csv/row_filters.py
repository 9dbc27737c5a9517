"""Detection of the rows inside a table that are not records: padding and repeated headers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from xcskit._utils.typing import BoolArray, IntArray
from xcskit.io.csv.sample import is_data_cell


def find_padding_rows(frame: pd.DataFrame) -> BoolArray:
    """Return a mask of the rows of empty cells that are formatting, and not records.

    An empty row is a record in a table of one or two columns, and in one whose columns all have
    other missing values. Even there, except with one column, several at the end are padding.
    """
    column_count = frame.shape[1]
    if column_count == 1:
        return np.zeros(len(frame), bool)
    is_empty_cell = frame.to_numpy() == ""
    is_empty_row = is_empty_cell.all(axis=1)
    do_all_columns_have_gaps = is_empty_cell[~is_empty_row].any(axis=0).all()
    if column_count > 2 and not do_all_columns_have_gaps:
        return is_empty_row
    is_trailing = np.logical_and.accumulate(is_empty_row[::-1])[::-1]
    return is_trailing & (is_trailing.sum() > 1)


def find_header_rows(frame: pd.DataFrame, header: Sequence[str]) -> IntArray:
    """Return the indices of the rows of `frame` that repeat the named cells of `header`."""
    row_indices = np.arange(len(frame))
    for column, name in enumerate(header):
        if not name or not len(row_indices):
            continue
        if frame[column].dtype.kind == "O":
            cells = frame[column].to_numpy()[row_indices]
            # `try_parse_regular_rows` does not strip trailing spaces.
            row_indices = row_indices[(cells == name) | (cells == f"{name} ")]
        elif not is_data_cell(name):  # the column parsed as numbers, so it does not contain `name`
            return row_indices[:0]
    return row_indices
