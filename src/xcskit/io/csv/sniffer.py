"""Inference of a delimited file's separator and layout from its first lines."""

import contextlib
import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from xcskit.exceptions import InputError
from xcskit.io.csv.header import HeaderDecision, detect_header, find_table_start, is_units_row
from xcskit.io.csv.sample import (
    Row,
    compute_modal_width,
    find_data_columns,
    is_data_cell,
    split_rows,
)
from xcskit.io.csv.tokenizer import WHITESPACE
from xcskit.schema.number_format import (
    DecimalSeparator,
    infer_decimal_separator,
    is_missing_marker,
    is_number,
    parse_number,
)
from xcskit.schema.text import fold_name

CANDIDATE_SEPARATORS = ("\t", ";", ",", "|", WHITESPACE)  # the first wins a tie
_WHITESPACE_WEIGHT = 0.5  # spaces occur inside cells too
_MIN_NUMERIC_FRACTION = 0.9  # of a column's cells, for it to be evidence of the decimal separator
_ROW_NAMES_LABEL = fold_name("Unnamed: 0")
# The second and third lines of a .tab file of the Orange data mining suite.
_ORANGE_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "time"}
_ORANGE_ROLES = {"", "class", "meta", "ignore", "weight"}


class Layout(NamedTuple):
    """The roles of the first rows of a file.

    Attributes:
        column_count: The table's width, without trailing columns that are empty.
        data_rows: The sampled rows of data.
        title_rows: The non-empty rows above the table.
        header_row: The row of column names, if there is one.
        units_row: The row of units below the header, if there is one.
        is_header_certain: Whether the first row is clearly a header, or clearly data.
    """

    column_count: int
    data_rows: Sequence[Row]
    title_rows: Sequence[Row] = ()
    header_row: Row | None = None
    units_row: Row | None = None
    is_header_certain: bool = True


def sniff_separator(text: str, decimal: str | None, expected_columns: Collection[str]) -> str:
    """Return the separator that splits the most lines into the same number of cells.

    Args:
        text: The first lines of the file.
        decimal: The decimal separator, if the user specified it.
        expected_columns: Names that the header is expected to have.

    Returns:
        The separator. For a table of one column, it is one that does not occur in `text`.
    """
    rows_by_separator = {}
    for separator in CANDIDATE_SEPARATORS:
        if separator in text:
            with contextlib.suppress(InputError):  # with a wrong separator, quotes may not pair up
                rows_by_separator[separator] = split_rows(text, separator)

    lines = [line.strip() for line in text.split("\n") if line.strip()]
    for separator in _rank_separators(rows_by_separator):
        layout = sniff_layout(rows_by_separator[separator], expected_columns)
        if not _is_single_column(lines, separator, layout, decimal, expected_columns):
            return separator
    return next((separator for separator in CANDIDATE_SEPARATORS if separator not in text), "\t")


def sniff_layout(
    rows: Sequence[Row], expected_columns: Collection[str], header_line: int | None = None
) -> Layout:
    """Find the titles, the header, the units and the data among the first rows of a file.

    Args:
        rows: The first rows.
        expected_columns: Names that the header is expected to have.
        header_line: The header's line number, 0 if there is no header, or None to infer it.

    Raises:
        InputError: If there are no rows, `header_line` is empty, or the file is in Orange's format.
    """
    if header_line != 0:
        rows = list(itertools.dropwhile(_has_only_separators, rows))
    table_rows = [row for row in rows if row.line >= (header_line or 0)]
    if header_line and not (table_rows and table_rows[0].line == header_line):
        raise InputError(f"`header` must be the number of a non-empty line; got {header_line}")
    if not table_rows:
        raise InputError("all its cells are empty")
    column_count = _count_columns(table_rows)
    if header_line == 0:
        return Layout(column_count, data_rows=rows)

    if header_line:
        start = len(rows) - len(table_rows)
    else:
        start = find_table_start(rows, column_count, expected_columns)
    title_rows = [row for row in rows[:start] if any(row.cells)]
    first_row, *later_rows = rows[start:]
    # Concatenated files repeat their header.
    distinct_rows = [row for row in later_rows if row.cells != first_row.cells]

    if header_line:
        decision = HeaderDecision(is_header=True, is_certain=True)
    else:
        decision = detect_header(first_row, distinct_rows, expected_columns)
        if title_rows and _is_r_header(title_rows[-1], first_row, decision, expected_columns):
            short_header = title_rows.pop()
            header_row = Row(short_header.line, ["", *short_header.cells])
            return Layout(column_count, rows[start:], title_rows, header_row)
    if not decision.is_header:
        return Layout(column_count, rows[start:], title_rows, is_header_certain=decision.is_certain)

    _reject_orange_format(later_rows)
    units_row = None
    if later_rows and is_units_row(later_rows[0], distinct_rows[1:]):
        units_row = later_rows.pop(0)
    return Layout(column_count, later_rows, title_rows, first_row, units_row, decision.is_certain)


def sniff_decimal_separator(columns: Iterable[Collection[str]], separator: str) -> DecimalSeparator:
    """Infer a file's decimal separator from its numeric columns.

    Args:
        columns: A sample of the cells of each column.
        separator: The cell separator, which is a hint. Between semicolons, 2.500 may well be 2500;
            between commas, that is unlikely.
    """
    numeric_columns = [
        cells
        for cells in columns
        if sum(map(is_number, cells)) > _MIN_NUMERIC_FRACTION * len(cells)
    ]
    evidence = {infer_decimal_separator(map(parse_number, cells)) for cells in numeric_columns}
    if "." in evidence and not (separator == ";" and "?" in evidence):
        return "."
    if "," in evidence:
        return ","
    if separator == ";":
        return "?"
    text = "".join(itertools.chain.from_iterable(numeric_columns))
    has_only_points = "." in text and "," not in text
    return "." if separator == "," and has_only_points and "?" not in evidence else ""


def _rank_separators(rows_by_separator: Mapping[str, Sequence[Row]]) -> list[str]:
    """Sort the separators that give several columns by their number of rows of the modal width."""
    widths = {separator: compute_modal_width(rows) for separator, rows in rows_by_separator.items()}
    scores: dict[str, float] = {
        separator: width.row_count for separator, width in widths.items() if width.column_count > 1
    }
    if WHITESPACE in scores:
        # Whitespace keeps its full weight if it splits a file with tabs further than the tabs do.
        is_finer_than_tab = "\t" in widths and widths[WHITESPACE] > widths["\t"]
        if not is_finer_than_tab:
            scores[WHITESPACE] *= _WHITESPACE_WEIGHT
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _is_single_column(
    lines: Sequence[str],
    separator: str,
    layout: Layout,
    decimal: str | None,
    expected_columns: Collection[str],
) -> bool:
    """Return whether `separator` occurs inside the cells of one column: in phrases or numbers."""
    if separator not in (WHITESPACE, ","):
        return False
    if fold_name(lines[0]) in map(fold_name, expected_columns):
        return True
    if separator == WHITESPACE:
        is_table = layout.header_row is not None and bool(find_data_columns(layout.data_rows))
        return bool(layout.title_rows) and not is_table
    has_unsplit_header = bool(layout.title_rows) and layout.header_row is None
    are_numbers = all(is_data_cell(line) or is_missing_marker(line) for line in lines[1:])
    return are_numbers and (decimal == "," or has_unsplit_header)


def _has_only_separators(row: Row) -> bool:
    return len(row.cells) > 1 and not any(row.cells)


def _count_columns(rows: Sequence[Row]) -> int:
    """Return the modal width of `rows`, less trailing columns that are empty in all full rows."""
    modal_width = compute_modal_width(rows).column_count
    full_rows = [row.cells for row in rows if len(row.cells) >= modal_width]
    for column in reversed(range(modal_width)):
        if any(cells[column] for cells in full_rows):
            return column + 1
    return modal_width


def _is_r_header(
    row: Row, next_row: Row, next_decision: HeaderDecision, expected_columns: Collection[str]
) -> bool:
    """Return whether `row` is a header of R's `write.table`, which has no cell for row names."""
    is_one_cell_short = 1 < len(row.cells) == len(next_row.cells) - 1
    if not (is_one_cell_short and row.line == next_row.line - 1 and all(row.cells)):
        return False
    names = {*map(fold_name, row.cells), _ROW_NAMES_LABEL}
    has_expected_names = bool(expected_columns) and names.issuperset(
        map(fold_name, expected_columns)
    )
    return has_expected_names or not next_decision.is_header


def _reject_orange_format(rows_below_header: Sequence[Row]) -> None:
    if len(rows_below_header) < 2:
        return
    types_row, roles_row = rows_below_header[:2]
    if _ORANGE_TYPES.issuperset(types_row.cells) and _ORANGE_ROLES.issuperset(roles_row.cells):
        raise InputError(
            f"it is in Orange's format, with column types and roles on lines {types_row.line} and "
            f"{roles_row.line}; delete those lines, or save it as CSV"
        )
