import datetime
import re
import zipfile

import openpyxl
import pytest
from support.input_files import write_file

from xcskit.exceptions import InputError, InputNote
from xcskit.io import excel_limits
from xcskit.io.excel import read_sheet_as_tsv

SHEETS = {"Cover": [["About"]], "Old": [["a", "b"], [1, 2]], "New data": [["c", "d"], [3, 4]]}


def write_workbook(directory, sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(directory / "book.xlsx")
    return directory / "book.xlsx"


def rewrite_member(path, member_name, edit_content):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member_name] = edit_content(members[member_name])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (1.234, "1.2340"),
        (1.25, "1.25"),
        ("NA", "NA"),
        (None, ""),
        (datetime.datetime(2024, 1, 2, 3), "2024-01-02 03:00:00"),
        (datetime.timedelta(hours=36), "1 days 12:00:00"),
    ],
)
def test_cells_are_formatted_unambiguously(tmp_path, cell, expected):
    path = write_workbook(tmp_path, {"Data": [["x", cell, "y"]]})
    assert read_sheet_as_tsv(path, None, ()) == f"x\t{expected}\ty\n"


@pytest.mark.parametrize("sheet", ["new_DATA", "3"])
def test_sheet_is_found_by_name_or_number(tmp_path, sheet):
    assert read_sheet_as_tsv(write_workbook(tmp_path, SHEETS), sheet, ()) == "c\td\n3\t4\n"


@pytest.mark.parametrize(("expected_columns", "name"), [((), "Old"), (["D"], "New data")])
def test_inferred_sheet_is_the_first_table_with_the_expected_columns(
    tmp_path, expected_columns, name
):
    with pytest.warns(InputNote, match=f"read the sheet '{name}'; set `sheet`"):
        read_sheet_as_tsv(write_workbook(tmp_path, SHEETS), None, expected_columns)


def test_unknown_sheet_is_rejected_with_a_suggestion(tmp_path):
    with pytest.raises(InputError, match="no sheet 'Olde'; did you mean 'Old'"):
        read_sheet_as_tsv(write_workbook(tmp_path, SHEETS), "Olde", ())


def test_sheet_with_a_distant_cell_is_rejected(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "x"
    workbook.active["XFD1000000"] = 1
    workbook.save(tmp_path / "sparse.xlsx")
    with pytest.raises(InputError, match="reaches XFD1000000"):
        read_sheet_as_tsv(tmp_path / "sparse.xlsx", None, ())


def test_workbook_over_the_uncompressed_size_limit_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(excel_limits, "MAX_UNCOMPRESSED_BYTES", 100)
    with pytest.raises(InputError, match="at most 100 bytes uncompressed"):
        read_sheet_as_tsv(write_workbook(tmp_path, SHEETS), None, ())


def test_file_that_is_not_an_archive_is_rejected(tmp_path):
    with pytest.raises(InputError, match=r"cannot be read as an \.xlsx workbook"):
        read_sheet_as_tsv(write_file(tmp_path, "a,b\n", "book.xlsx"), None, ())


def test_corrupt_compressed_data_is_rejected(tmp_path):
    path = write_workbook(tmp_path, SHEETS)
    member_name = b"xl/worksheets/sheet1.xml"
    before, _, after = path.read_bytes().partition(member_name)
    path.write_bytes(before + member_name + b"\xff" * 8 + after[8:])
    with pytest.raises(InputError, match=r"cannot be read as an \.xlsx workbook"):
        read_sheet_as_tsv(path, None, ())


def test_truncated_sheet_is_rejected(tmp_path):
    path = write_workbook(tmp_path, SHEETS)
    rewrite_member(path, "xl/worksheets/sheet2.xml", lambda xml: xml[: xml.index(b"</row>")])
    with pytest.raises(InputError, match=r"cannot be read as an \.xlsx workbook"):
        read_sheet_as_tsv(path, "Old", ())


def test_workbook_with_no_worksheets_is_rejected(tmp_path):
    path = write_workbook(tmp_path, SHEETS)
    rewrite_member(path, "xl/workbook.xml", lambda xml: re.sub(rb"<sheet [^>]*>", b"", xml))
    with pytest.raises(InputError, match="has no worksheets"):
        read_sheet_as_tsv(path, None, ())


def edit_workbook(path, edit):
    workbook = openpyxl.load_workbook(path)
    edit(workbook)
    workbook.save(path)


def test_hidden_sheet_is_read_only_on_request(tmp_path):
    path = write_workbook(tmp_path, SHEETS)
    edit_workbook(path, lambda workbook: setattr(workbook["Old"], "sheet_state", "hidden"))
    assert read_sheet_as_tsv(path, None, ()) == "c\td\n3\t4\n"
    assert read_sheet_as_tsv(path, "Old", ()) == "a\tb\n1\t2\n"


def test_merged_cells_are_filled_in_records_but_not_in_titles_or_notes(tmp_path):
    rows = [["Title"], ["site", "a", "b"], ["east", 1, 2], [None, 3], ["Note"]]
    path = write_workbook(tmp_path, {"Data": rows})
    cell_ranges = ["A1:C1", "A3:A4", "B4:C4", "A5:C5"]
    edit_workbook(path, lambda workbook: list(map(workbook["Data"].merge_cells, cell_ranges)))
    expected = ["Title,,", "site,a,b", "east,1,2", "east,3,3", "Note,,"]
    assert read_sheet_as_tsv(path, None, ()).replace("\t", ",").splitlines() == expected
