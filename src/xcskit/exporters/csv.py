"""CSV output that is safe from formula injection: a spreadsheet does not evaluate its text."""

import csv
import io
import re
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any, TextIO

lazy import pandas as pd

type Rows = Iterable[Iterable[object]]

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
# These have no operation to evaluate: signs such as +/-, a number, and +ve or -ve.
_LITERAL = re.compile(r"[-+/]+|[-+][$€£¥]?[\d.,]*\d([eE][-+]?\d+|%)?|[-+]ve")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # other than tab and newline
_NUMERIC_DTYPE_KINDS = "fiub"


def write_csv(file: TextIO, rows: Rows) -> None:
    """Write `rows` to `file`, with an apostrophe before each text that starts like a formula."""
    _write_rows(file, (map(_escape_formula, row) for row in rows))


def format_csv(rows: Rows) -> str:
    """Return the text that `write_csv` writes for `rows`."""
    buffer = io.StringIO()
    write_csv(buffer, rows)
    return buffer.getvalue()


def write_frames(file: TextIO, frames: Iterable[pd.DataFrame]) -> None:
    """Write `frames` to `file` as one table, with the header of the first and without indexes."""
    for frame_index, frame in enumerate(frames):
        if frame_index == 0:
            write_csv(file, [frame.columns])
        columns = [_convert_column(column) for _, column in frame.items()]
        _write_rows(file, zip(*columns))


def _convert_column(column: pd.Series[Any]) -> list[object]:
    """Return the escaped cells of `column`. Each distinct value is checked only once."""
    if column.dtype == "float32":  # conversion to a Python float would add spurious digits
        return column.to_numpy().astype(str).tolist()
    if column.dtype.kind in _NUMERIC_DTYPE_KINDS:
        return column.tolist()
    cells = column.to_numpy(object, na_value="").tolist()
    escaped_cells = {cell: _escape_formula(cell) for cell in set(cells) if _is_formula(cell)}
    return [escaped_cells.get(cell, cell) for cell in cells] if escaped_cells else cells


def _write_rows(file: TextIO, rows: Rows) -> None:
    # With lineterminator="\n", the writer would not quote a cell that contains "\r".
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(rows)
    text = "".join([line.removesuffix("\r\n") + "\n" for line in lines])
    if file.isatty():  # a terminal would execute escape sequences
        text = _CONTROL_CHARACTER.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
    file.write(text)


def _is_formula(cell: object) -> bool:
    return (
        isinstance(cell, str)
        and cell.startswith(_FORMULA_PREFIXES)
        and not _LITERAL.fullmatch(cell)
    )


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if _is_formula(cell) else cell
