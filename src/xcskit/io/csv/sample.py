"""The first rows of a file, and the statistics from which its layout is inferred."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from xcskit.io.csv.tokenizer import UnclosedQuoteError, split_cells
from xcskit.schema.datetime_parsing import is_date_or_time
from xcskit.schema.number_format import BOOLEAN_LITERALS, is_missing_marker, is_number

MAX_INSPECTED_ROWS = 50
MAX_INSPECTED_COLUMNS = 100

_MAX_INSPECTED_CELL_LENGTH = 100
_BINARY_OR_HEXADECIMAL = re.compile(  # as in 0b01, 0x4A or 4A 58 B7
    r"[0#]b[01]+|[0#]x[0-9a-f]+|(0x)?[0-9a-f]{2}([ :-](0x)?[0-9a-f]{2})+", re.IGNORECASE
)


class Row(NamedTuple):
    """The stripped cells of a row, and the number of the line on which it starts."""

    line: int
    cells: list[str]


class ModalWidth(NamedTuple):
    """The most frequent number of cells per row, and the number of rows that have it."""

    column_count: int
    row_count: int


def split_rows(text: str, separator: str) -> list[Row]:
    """Split the first lines of a file into rows, omitting blank lines.

    If `text` ends inside a quoted cell, the cell is closed there.
    """
    try:
        frame = split_cells(text, separator)
    except UnclosedQuoteError:
        frame = split_cells(text + '"\n', separator)
    rows = (
        Row(line, [cell for cell in cells if cell is not None])
        for line, cells in zip(frame.index, frame.to_numpy().tolist())
    )
    return [row for row in rows if row.cells]


@functools.lru_cache(maxsize=4096)
def is_data_cell(cell: str) -> bool:
    """Return whether `cell` is a number, a Boolean, a date or a time, and so unlikely as a name."""
    text = cell[:_MAX_INSPECTED_CELL_LENGTH]
    return (
        is_number(text)
        or bool(_BINARY_OR_HEXADECIMAL.fullmatch(text))
        or text.casefold() in BOOLEAN_LITERALS
        or is_date_or_time(text)
    )


def compute_modal_width(rows: Sequence[Row]) -> ModalWidth:
    """Return the most frequent width of `rows`. The greater width wins a tie."""
    row_counts = Counter(len(row.cells) for row in rows)
    column_count = max(row_counts, key=lambda width: (row_counts[width], width), default=0)
    return ModalWidth(column_count, row_counts[column_count])


def find_data_columns(rows: Sequence[Row]) -> list[int]:
    """Return the indices of the columns of `rows` in which most cells pass `is_data_cell`."""
    column_count = compute_modal_width(rows).column_count
    full_rows = [
        row.cells[:MAX_INSPECTED_COLUMNS] for row in rows if len(row.cells) >= column_count
    ]
    return [index for index, cells in enumerate(zip(*full_rows)) if _is_mostly_data(cells)]


def _is_mostly_data(cells: Sequence[str]) -> bool:
    """Compare the number of data cells with the number of distinct words.

    Words above the first data cell may be titles, so they have half the weight of the others.
    """
    present_cells = [cell for cell in cells if not is_missing_marker(cell)]
    words = {cell for cell in present_cells if not is_data_cell(cell)}
    leading_words = set(itertools.takewhile(words.__contains__, present_cells))
    data_cell_count = sum(cell not in words for cell in present_cells)
    return data_cell_count > max(len(words) - 1, 2 * len(words - leading_words))
