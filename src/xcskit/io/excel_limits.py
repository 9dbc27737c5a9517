"""The size limits of a workbook, which are checked before any sheet is loaded.

Calamine allocates every cell up to the far corner of a sheet, however small its file.
"""

import io
import re
import zipfile
from collections.abc import Collection
from typing import NamedTuple

from xcskit.exceptions import InputError
from xcskit.io.text import Source

MAX_SHEET_CELLS = 30_000_000
MAX_SPARSE_SHEET_CELLS = 3_000_000  # for a sheet that spans more cells than its XML has bytes
MAX_UNCOMPRESSED_BYTES = 2_000_000_000

_SHEET_PATH = re.compile(r"xl/worksheets/[^/]+\.xml")
_SHARED_STRINGS_PATH = "xl/sharedStrings.xml"
_DIMENSION_SEARCH_BYTES = 4096
_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_CELL_ADDRESS = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>]*(?<!/)>(?!</c>)')
_BLANK_TEXT = rb"(?:<t\b[^<>]*/>|<t\b[^<>]*>(?:\s|\xc2\xa0)*</t>)"
_SHARED_STRING_START = re.compile(rb"<si\b[^<>]*>(%b</si>)?" % _BLANK_TEXT)
_STRING_CELL = re.compile(
    rb'<c [^<>]*t="(?:s"[^<>]*><v>(?P<index>\d{1,9})</v>|inlineStr"[^<>]*><is>%b</is>)</c>'
    % _BLANK_TEXT
)


class _Corner(NamedTuple):
    """The last column and row of a sheet."""

    column_letters: bytes
    row_count: int

    def count_cells(self) -> int:
        column_count = 0
        for letter in self.column_letters:
            column_count = 26 * column_count + letter - ord("A") + 1
        return column_count * self.row_count


def trim_workbook(source: Source) -> Source | io.BytesIO:
    """Return the workbook, or a copy without blank cells if a sheet is declared as too large.

    Raises:
        InputError: If the workbook exceeds a limit even without its blank cells.
    """
    with zipfile.ZipFile(source) as archive:
        byte_count = sum(member.file_size for member in archive.infolist())
        if byte_count > MAX_UNCOMPRESSED_BYTES:
            raise InputError(
                f"a workbook may have at most {MAX_UNCOMPRESSED_BYTES:,} bytes uncompressed; "
                f"{source} has {byte_count:,}, so save it as CSV"
            )
        sheet_paths = filter(_SHEET_PATH.fullmatch, archive.namelist())
        large_paths = [path for path in sheet_paths if _is_declared_too_large(archive, path)]
        if not large_paths:
            return source
        members = {path: archive.read(path) for path in archive.namelist()}

    string_matches = _SHARED_STRING_START.finditer(members.get(_SHARED_STRINGS_PATH, b""))
    blank_indices = {index for index, match in enumerate(string_matches) if match[1]}
    for path in large_paths:
        members[path] = _remove_blank_cells(members[path], blank_indices)
        _require_cell_limit(source, members[path])
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    copy.seek(0)
    return copy


def _get_cell_limit(xml_byte_count: int) -> int:
    return min(MAX_SHEET_CELLS, max(MAX_SPARSE_SHEET_CELLS, xml_byte_count))


def _is_declared_too_large(archive: zipfile.ZipFile, path: str) -> bool:
    with archive.open(path) as member:
        dimension = _DIMENSION.search(member.read(_DIMENSION_SEARCH_BYTES))
    if dimension is None:
        return False
    corner = _Corner(dimension[1], int(dimension[2]))
    return corner.count_cells() > _get_cell_limit(archive.getinfo(path).file_size)


def _remove_blank_cells(sheet_xml: bytes, blank_string_indices: Collection[int]) -> bytes:
    def replace_cell(match: re.Match[bytes]) -> bytes:
        is_blank = match["index"] is None or int(match["index"]) in blank_string_indices
        return b"" if is_blank else match[0]

    return _STRING_CELL.sub(replace_cell, sheet_xml)


def _require_cell_limit(source: Source, sheet_xml: bytes) -> None:
    """Raise InputError if the cells that have a value span too many cells."""
    column_letters = b""
    row_count = 0
    for match in _CELL_ADDRESS.finditer(sheet_xml):
        column_letters = max(column_letters, match[1], key=lambda letters: (len(letters), letters))
        row_count = max(row_count, int(match[2]))
    if _Corner(column_letters, row_count).count_cells() > _get_cell_limit(len(sheet_xml)):
        raise InputError(
            f"a sheet may span at most {MAX_SHEET_CELLS:,} cells, or {MAX_SPARSE_SHEET_CELLS:,} if "
            f"nearly all are empty; one in {source} reaches {column_letters.decode()}{row_count}, "
            "so clear the cells outside its table"
        )
