"""Splitting a block of delimited text into cells with `pandas.read_csv`.

pandas silently pads a short row. To detect one, a sentinel cell is appended to every line before
parsing: the column in which the sentinel lands is the row's cell count.
"""

import io
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from xcskit.exceptions import InputError
from xcskit.io.text import split_lines
from xcskit.schema.factorize import LINE_INDEX_NAME, MISSING_MARKERS
from xcskit.schema.number_format import DEFINITE_SEPARATORS, DecimalSeparator
from xcskit.schema.numeric import MAX_EXACT_INTEGER

WHITESPACE = " "  # as a separator, any run of spaces and tabs

_SENTINEL = "\x1f"
# One column is for the sentinel. The other is filled only if the first row is too long, when pandas
# makes an index of its first cells.
_EXTRA_COLUMN_COUNT = 2
_MAX_BLOCK_CELLS = 50_000_000  # with every row padded to the longest


class UnclosedQuoteError(InputError):
    """The text ends inside a quoted cell."""


def split_cells(text: str, separator: str, first_line: int = 1) -> pd.DataFrame:
    """Split text whose rows may have any number of cells.

    Args:
        text: Complete lines, each ending in a newline.
        separator: The character between cells.
        first_line: The line number of the start of `text`.

    Returns:
        The cells as stripped strings, with None after the end of each row. A blank line is a row
        of None. The index is the line number on which each row starts.

    Raises:
        UnclosedQuoteError: If `text` ends inside a quoted cell.
        InputError: If one row is so wide that padding the others would exhaust memory.
    """
    lines = split_lines(text)
    cells = _read_padded_cells(text, lines, separator, first_line).to_numpy(object, copy=True)
    is_past_row_end = np.logical_or.accumulate(cells == _SENTINEL, axis=1)

    line_offsets = np.arange(len(cells))
    if len(cells) < len(lines):  # quoted cells contain line breaks, each with a sentinel before it
        line_break_counts = np.array(["".join(row).count("\n") for row in cells])
        line_offsets += np.cumsum(line_break_counts) - line_break_counts
        np.frompyfunc(str.replace, 3, 1)(cells, separator + _SENTINEL, "", out=cells)

    np.frompyfunc(str.strip, 1, 1)(cells, out=cells)
    cells[is_past_row_end] = None
    is_blank_line = [not lines[offset].strip(" ") for offset in line_offsets]
    cells[is_blank_line] = None
    index = pd.Index(first_line + line_offsets, name=LINE_INDEX_NAME)
    return pd.DataFrame(cells[:, :-_EXTRA_COLUMN_COUNT], index, dtype=object)


def try_parse_regular_rows(
    text: str,
    separator: str,
    column_count: int,
    first_line: int,
    numeric_columns: Collection[int],
    decimal_separator: DecimalSeparator,
) -> pd.DataFrame | None:
    """Parse text that has one row of `column_count` cells per line, faster than `split_cells`.

    Args:
        text: Complete lines, each ending in a newline.
        separator: The character between cells.
        column_count: The number of cells in every row.
        first_line: The line number of the start of `text`.
        numeric_columns: The columns to which pandas may give a numeric dtype. The rest are strings.
        decimal_separator: Unless it is definite, numbers with a fraction remain strings.

    Returns:
        The rows, indexed by line number; or None if a line is irregular, or a float may have
        rounded a large integer.
    """
    is_separator_usable = (
        decimal_separator in DEFINITE_SEPARATORS and decimal_separator != separator
    )
    all_columns = range(column_count + _EXTRA_COLUMN_COUNT)
    try:
        frame = _read_csv(
            text,
            separator,
            column_count,
            dtype={column: object for column in all_columns if column not in numeric_columns},
            keep_default_na=False,
            na_values=dict.fromkeys(numeric_columns, MISSING_MARKERS),
            decimal=decimal_separator if is_separator_usable else _SENTINEL,
        )
    except pd.errors.ParserError, OverflowError:
        return None
    if len(frame) != text.count("\n") or not (frame[column_count].to_numpy() == _SENTINEL).all():
        return None
    for column in all_columns[column_count:]:
        del frame[column]
    if (np.abs(frame.select_dtypes(float).to_numpy()) >= MAX_EXACT_INTEGER).any():
        return None
    return frame.set_axis(pd.RangeIndex(first_line, first_line + len(frame), name=LINE_INDEX_NAME))


def _read_padded_cells(
    text: str, lines: Sequence[str], separator: str, first_line: int
) -> pd.DataFrame:
    """Read every cell as a string, with enough columns for the widest row and its sentinel."""
    if separator == WHITESPACE:
        column_count = max((len(line.split()) for line in lines), default=1)
    else:
        column_count = max((line.count(separator) + 1 for line in lines), default=1)

    while column_count * len(lines) <= _MAX_BLOCK_CELLS:
        try:
            frame = _read_csv(text, separator, column_count, dtype=object, na_filter=False)
        except pd.errors.ParserError as error:
            if "EOF inside string" in str(error):
                message = f"a quote at or after line {first_line} is never closed"
                raise UnclosedQuoteError(message) from None
        else:
            if (frame[column_count + 1] == "").all():
                return frame
        # A row with line breaks in its cells is wider than any of its lines.
        column_count = 2 * column_count + 1
    raise InputError(f"a row at or after line {first_line} has far more cells than the others")


def _read_csv(text: str, separator: str, column_count: int, **options: Any) -> pd.DataFrame:
    """Append a sentinel to each line, and parse the text into columns numbered from 0."""
    terminated_text = text.replace("\n", f"{separator}{_SENTINEL}\n")
    return pd.read_csv(
        io.BytesIO(terminated_text.encode()),
        sep=r"\s+" if separator == WHITESPACE else separator,
        header=None,
        names=range(column_count + _EXTRA_COLUMN_COUNT),
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
        **options,
    )
