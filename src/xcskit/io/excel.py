"""Conversion of a sheet of an Excel workbook to delimited text, which `CsvReader` then reads."""

import csv
import datetime
import io
import math
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import pandas as pd
lazy from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from xcskit._utils.text import format_names, format_unknown_name
from xcskit._utils.validation import warn_input
from xcskit.exceptions import InputError
from xcskit.io.excel_limits import trim_workbook
from xcskit.io.text import Source
from xcskit.schema.text import fold_name

type _Rows = list[list[Any]]
type _CellRange = tuple[tuple[int, int], tuple[int, int]]  # the first and last (row, column)

_HEADER_SEARCH_ROW_COUNT = 50
_THREE_DECIMALS = re.compile(r"\.\d{3}$")
# `zipfile` raises RuntimeError for encryption and for an unknown compression method.
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


def read_sheet_as_tsv(source: Source, sheet: str | None, expected_columns: Collection[str]) -> str:
    """Return one sheet of an .xlsx workbook as tab-separated text, with a line for each row.

    Args:
        source: The workbook.
        sheet: The sheet's name, or its number from 1. With None, the sheet is inferred, and a
            warning names it if there are several.
        expected_columns: Names that the sheet's header is expected to have.

    Raises:
        InputError: If the workbook is damaged or too large, or has no such sheet.
    """
    try:
        with CalamineWorkbook.from_object(trim_workbook(source)) as workbook:
            sheet_name = _select_sheet(workbook, source, sheet, expected_columns)
            worksheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=True)
            rows = worksheet.to_python(skip_empty_area=False)
            _fill_merged_cells(rows, worksheet.merged_cell_ranges)
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        writer.writerows(map(_format_cell, row) for row in rows)
    except InputError:
        raise
    except (*_ARCHIVE_ERRORS, CalamineError, ValueError, OverflowError) as error:
        raise InputError(f"{source} cannot be read as an .xlsx workbook: {error}") from None
    return text.getvalue()


def _select_sheet(
    workbook: CalamineWorkbook, source: Source, sheet: str | None, expected_columns: Collection[str]
) -> str:
    """Return the name of the worksheet `sheet`, or else of the most likely visible one."""
    worksheets = [
        metadata for metadata in workbook.sheets_metadata if metadata.typ == SheetTypeEnum.WorkSheet
    ]
    sheet_names = [metadata.name for metadata in worksheets]
    if not sheet_names:
        raise InputError(f"{source} has no worksheets")
    if sheet:
        return _find_sheet(source, sheet, sheet_names)
    visible_names = [
        metadata.name for metadata in worksheets if metadata.visible == SheetVisibleEnum.Visible
    ]
    sheet_name = _infer_sheet(workbook, visible_names or sheet_names, expected_columns)
    if len(sheet_names) > 1:
        other_names = format_names(name for name in sheet_names if name != sheet_name)
        warn_input(
            f"{source}: read the sheet {sheet_name!r}; set `sheet` to read one of {other_names}."
        )
    return sheet_name


def _find_sheet(source: Source, sheet: str, sheet_names: Sequence[str]) -> str:
    """Return the name of the sheet whose name, or else whose number, is `sheet`."""
    names_by_key = {str(number): name for number, name in enumerate(sheet_names, 1)}
    names_by_key |= {fold_name(name): name for name in sheet_names}
    if fold_name(sheet) not in names_by_key:
        raise InputError(f"{source} has {format_unknown_name('sheet', sheet, sheet_names)}")
    return names_by_key[fold_name(sheet)]


def _infer_sheet(
    workbook: CalamineWorkbook, sheet_names: Sequence[str], expected_columns: Collection[str]
) -> str:
    """Return the sheet with the most `expected_columns` near its top, or else the first table."""
    if len(sheet_names) == 1:
        return sheet_names[0]
    expected_names = set(map(fold_name, expected_columns))

    def score_sheet(sheet_name: str) -> tuple[int, bool]:
        worksheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
        rows = worksheet.to_python(nrows=_HEADER_SEARCH_ROW_COUNT)
        names = {fold_name(_format_cell(cell)) for row in rows for cell in row}
        is_table = len(rows) > 1 and len(rows[0]) > 1
        return len(names & expected_names), is_table

    return max(sheet_names, key=score_sheet)


def _fill_merged_cells(rows: _Rows, cell_ranges: Iterable[_CellRange]) -> None:
    """Copy the value of each merged range to its rows and, within a record, to its columns.

    A title, a group of column names or a footnote that spans several columns remains one cell.
    """
    for (top, left), (bottom, right) in sorted(cell_ranges):
        if top >= len(rows) or left >= len(rows[top]):
            continue
        value = rows[top][left]
        stop = min(right + 1, len(rows[top]))
        if stop > left + 1 and not _is_in_record(rows, top, slice(left, stop)):
            stop = left + 1
        for row in rows[top : bottom + 1]:
            row[left:stop] = [value] * (stop - left)


def _is_in_record(rows: _Rows, row_index: int, columns: slice) -> bool:
    """Return whether the `columns` of a row have names above them, and a value beside them."""
    rows_above = rows[: min(row_index, _HEADER_SEARCH_ROW_COUNT)]
    has_header = any("" not in row[columns] for row in rows_above)
    row = rows[row_index]
    return has_header and any(cell != "" for cell in row[: columns.start] + row[columns.stop :])


def _format_cell(cell: object) -> str:
    """Format a cell so that it parses back to the same value."""
    if isinstance(cell, float):
        if math.isnan(cell):
            return ""
        text = str(int(cell)) if cell.is_integer() else repr(cell)
        return f"{text}0" if _THREE_DECIMALS.search(text) else text  # 1.234 could mean 1234
    if isinstance(cell, datetime.timedelta):
        return str(pd.Timedelta(cell))
    if type(cell) is datetime.date:
        return f"{cell} 00:00:00"  # like the timestamps of its column
    return str(cell).replace("\r", "")
