"""Heuristics that classify the first rows of a table as titles, a header, units or data."""

import itertools
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from xcskit.io.csv.sample import (
    MAX_INSPECTED_COLUMNS,
    MAX_INSPECTED_ROWS,
    Row,
    find_data_columns,
    is_data_cell,
)
from xcskit.schema.number_format import is_missing_marker
from xcskit.schema.text import fold_name

_MAX_SHORT_NUMBER_LENGTH = 3  # a shorter number could be in any row by chance
_MIN_PERMUTED_NAME_COUNT = 4  # fewer numeric names could fill a row by chance, in some order
_MIN_CELLS_BELOW_NUMERIC_LABELS = 4
_YEAR_LENGTH = 4
_NUMERIC_LABEL = re.compile(r"0|[1-9][0-9]{0,3}")
_UNPREFIXED_HEXADECIMAL = re.compile(r"[0-9a-f]{4,}", re.IGNORECASE)
_BRACKETED_UNIT = re.compile(r"[(\[]\D.*[)\]]")
_DASHES = re.compile(r"[-\u2013\u2014]+")
_UNIT_SYMBOLS = (
    "%",
    "$",
    "€",
    "£",
    "°C",
    "EUR",
    "USD",
    "cm",
    "g",
    "kg",
    "km",
    "m",
    "mm",
    "s",
    "years",
)


class HeaderDecision(NamedTuple):
    """Whether a row is a header. An uncertain decision is reported to the user."""

    is_header: bool
    is_certain: bool


def find_table_start(
    rows: Sequence[Row], column_count: int, expected_columns: Collection[str]
) -> int:
    """Return the index of the first of `rows` that is not a title.

    A title has too few cells for the table, or fills few of its columns and has a header below it.

    Args:
        rows: The first rows of the file.
        column_count: The table's width.
        expected_columns: Names that the header is expected to have.
    """
    candidates = [
        index
        for index, row in enumerate(rows[:MAX_INSPECTED_ROWS])
        if len(row.cells) >= column_count
    ]
    if not candidates:
        return 0
    data_columns = find_data_columns(rows[candidates[0] + 1 :][-MAX_INSPECTED_ROWS:])
    candidates = _truncate_after_data_row(rows, candidates, data_columns)

    expected_names = {fold_name(name) for name in expected_columns if not is_data_cell(name)}
    match_counts = {
        index: len(expected_names.intersection(map(fold_name, rows[index].cells)))
        for index in candidates
    }
    best_match = max(candidates, key=match_counts.__getitem__)
    has_all_names = match_counts[best_match] == len(expected_names)
    if match_counts[best_match] and (data_columns or has_all_names):
        return best_match

    if data_columns:
        candidates = _drop_rows_before_blank_line(rows, candidates)
    for index, next_index in itertools.pairwise(candidates):
        cells = rows[index].cells[:column_count]
        has_header_below = bool(data_columns) and next_index != candidates[-1]
        is_title = _is_sparse_text(cells) and (has_header_below or not data_columns)
        is_comment = (
            has_header_below
            and cells[0].startswith("#")
            and not is_units_row(rows[next_index], rows[next_index + 1 :])
        )
        if any(cells) and not is_title and not is_comment:
            return index
    return candidates[-1]


def detect_header(
    first_row: Row, later_rows: Sequence[Row], expected_columns: Collection[str]
) -> HeaderDecision:
    """Decide whether the first row of a table is its header.

    The evidence, from strongest to weakest, is: the expected names; a word above a column of data
    cells; and words that recur below, as categories do and names do not.

    Args:
        first_row: The first row below any titles.
        later_rows: The rows below it, without those that repeat it.
        expected_columns: Names that the header is expected to have.
    """
    decision = _match_expected_columns(first_row.cells, expected_columns)
    if decision is not None:
        return decision

    cells = first_row.cells[:MAX_INSPECTED_COLUMNS]
    if len(cells) == 1 and 2 * sum(map(str.isdigit, cells[0])) > len(cells[0]):
        return HeaderDecision(is_header=False, is_certain=True)  # a number, perhaps mistyped

    data_indices = [index for index, cell in enumerate(cells) if is_data_cell(cell)]
    word_indices = [
        index
        for index, cell in enumerate(cells)
        if index not in data_indices and not is_missing_marker(cell)
    ]
    all_rows = [first_row, *later_rows]
    if word_indices and all(_is_hexadecimal_column(all_rows, index) for index in word_indices):
        return HeaderDecision(is_header=False, is_certain=False)

    data_columns = set(find_data_columns(later_rows))
    recurring_indices = {
        index for index in word_indices if cells[index] in _get_column_cells(later_rows, index)
    }
    if data_columns.intersection(word_indices) - recurring_indices:
        is_header = not (data_indices and recurring_indices)
        return HeaderDecision(is_header, is_certain=not data_indices)
    if not data_indices:
        do_most_words_recur = 2 * len(recurring_indices) > len(word_indices) > 1
        is_header = bool(word_indices) and not do_most_words_recur
        return HeaderDecision(is_header, is_certain=is_header and not recurring_indices)
    if not later_rows or (word_indices and data_columns.isdisjoint(data_indices)):
        return HeaderDecision(is_header=bool(word_indices), is_certain=not word_indices)
    is_header = not recurring_indices and _are_numeric_labels(first_row, data_indices, later_rows)
    return HeaderDecision(is_header, is_certain=False)


def is_units_row(row: Row, later_rows: Sequence[Row]) -> bool:
    """Return whether `row` can only be units: words above data, and only brackets above text.

    A dash is the unit of any column, unless the records use it as a missing value, or the table is
    so narrow that a record may have no values.
    """
    sample_rows = later_rows[:MAX_INSPECTED_ROWS]
    data_columns = set(find_data_columns(sample_rows))
    filled_cells = [cell for cell in row.cells[:MAX_INSPECTED_COLUMNS] if cell]
    if not data_columns or not filled_cells or any(map(is_data_cell, filled_cells)):
        return False
    dashes = {cell for cell in filled_cells if _DASHES.fullmatch(cell)}
    dashes.difference_update(*(sample_row.cells for sample_row in sample_rows))
    cells = {
        index: cell
        for index, cell in enumerate(row.cells[:MAX_INSPECTED_COLUMNS])
        if cell and cell not in dashes
    }
    bracketed_columns = {index for index, cell in cells.items() if _BRACKETED_UNIT.fullmatch(cell)}
    if not cells.keys() <= data_columns | bracketed_columns:
        return False
    has_explicit_unit = any(
        index in bracketed_columns or cells.get(index) in _UNIT_SYMBOLS for index in data_columns
    )
    word_count = sum(not is_missing_marker(cell) for cell in cells.values())
    has_unit_dash = bool(dashes) and word_count == len(cells) and len(row.cells) > 2
    return has_explicit_unit or word_count > 1 or has_unit_dash


def _truncate_after_data_row(
    rows: Sequence[Row], candidates: list[int], data_columns: Collection[int]
) -> list[int]:
    """Keep the `candidates` up to the first row that could be data, since no header follows it."""
    for count, row_index in enumerate(candidates, 1):
        cells = [
            cell
            for column, cell in enumerate(rows[row_index].cells)
            if column in data_columns and not is_missing_marker(cell)
        ]
        if cells and all(map(is_data_cell, cells)):
            return candidates[:count]
    return candidates


def _drop_rows_before_blank_line(rows: Sequence[Row], candidates: list[int]) -> list[int]:
    """Drop the `candidates` above the last blank line, unless only the data row is below it."""
    for row_index in reversed(candidates[1:-1]):
        if rows[row_index].line > rows[row_index - 1].line + 1:
            return candidates[candidates.index(row_index) :]
    return candidates


def _is_sparse_text(cells: Sequence[str]) -> bool:
    """Return whether at most half of the `cells` are filled, and none with data."""
    is_header_with_unnamed_index = len(cells) == 2 and cells[1]
    is_sparse = 2 * sum(map(bool, cells)) <= len(cells) and not is_header_with_unnamed_index
    return is_sparse and not any(map(is_data_cell, cells))


def _match_expected_columns(
    cells: list[str], expected_columns: Collection[str]
) -> HeaderDecision | None:
    """Return a decision if `cells` contain all `expected_columns`, and not by chance."""
    folded_cells = set(map(fold_name, cells))
    if not expected_columns or not folded_cells.issuperset(map(fold_name, expected_columns)):
        return None
    has_distinctive_name = any(
        not is_data_cell(name) or len(name) > _MAX_SHORT_NUMBER_LENGTH for name in expected_columns
    )
    if has_distinctive_name:
        return HeaderDecision(is_header=True, is_certain=True)
    is_permutation = sorted(expected_columns) == sorted(cells)
    has_enough_names = len(expected_columns) >= _MIN_PERMUTED_NAME_COUNT
    if list(expected_columns) == cells or (is_permutation and has_enough_names):
        return HeaderDecision(is_header=True, is_certain=False)
    return None


def _get_column_cells(rows: Sequence[Row], column: int) -> list[str]:
    """Return the cells of a `column`, skipping rows that are too short to have one."""
    return [row.cells[column] for row in rows if column < len(row.cells)]


def _is_hexadecimal_column(rows: Sequence[Row], column: int) -> bool:
    """Return whether all cells are hexadecimal of one length, unlike "face" above integers."""
    cells = [cell for cell in _get_column_cells(rows, column) if cell]
    first_cell, *later_cells = cells
    if first_cell.isalpha() and all(map(str.isdigit, later_cells)):
        return False
    return all(
        len(cell) == len(first_cell) and _UNPREFIXED_HEXADECIMAL.fullmatch(cell) for cell in cells
    )


def _are_numeric_labels(first_row: Row, columns: Sequence[int], later_rows: Sequence[Row]) -> bool:
    """Return whether the cells in `columns` count up, as years do, and differ from those below."""
    labels = [first_row.cells[column] for column in columns]
    if len(labels) < 2 or not all(map(_NUMERIC_LABEL.fullmatch, labels)):
        return False
    if any(int(label) != int(previous) + 1 for previous, label in itertools.pairwise(labels)):
        return False
    cells_below = [cell for column in columns for cell in _get_column_cells(later_rows, column)]
    similar_cells = [cell for cell in cells_below if cell.isdecimal()]
    if len(labels[0]) == _YEAR_LENGTH:
        similar_cells = [cell for cell in similar_cells if len(cell) == _YEAR_LENGTH]
    return len(cells_below) >= _MIN_CELLS_BELOW_NUMERIC_LABELS and not similar_cells
