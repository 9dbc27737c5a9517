import zipfile

import openpyxl
import pytest

from xcskit.exceptions import InputError
from xcskit.io.excel import read_sheet_as_tsv
from xcskit.io.excel_limits import trim_workbook


def write_workbook(directory, distant_value):
    workbook = openpyxl.Workbook()
    workbook.active.append(["x", "y"])
    workbook.active["ZZ20000"] = distant_value
    workbook.active["ZZ20000"].number_format = "0.00"
    workbook.save(directory / "book.xlsx")
    return directory / "book.xlsx"


@pytest.mark.parametrize("value", [" ", "\N{NO-BREAK SPACE}", None])
def test_distant_blank_cell_does_not_extend_the_sheet(tmp_path, value):
    assert read_sheet_as_tsv(write_workbook(tmp_path, value), None, ()) == "x\ty\n"


def test_blank_shared_and_inline_strings_are_removed(tmp_path):
    kept_cell = '<c r="A1" t="s"><v>0</v></c>'
    dimension = '<dimension ref="A1:ZZ20000"/>'
    blank_cells = (
        '<c r="ZY20000" s="1" t="s"><v>1</v></c>'
        '<c r="ZZ20000" t="inlineStr"><is><t xml:space="preserve"> </t></is></c>'
    )
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "<si><t>x</t></si><si><t> </t></si>")
        archive.writestr("xl/worksheets/sheet1.xml", dimension + kept_cell + blank_cells)
    with zipfile.ZipFile(trim_workbook(tmp_path / "book.xlsx")) as archive:
        assert archive.read("xl/worksheets/sheet1.xml").decode() == dimension + kept_cell


def test_distant_value_in_a_nearly_empty_sheet_is_rejected(tmp_path):
    with pytest.raises(InputError, match=r"3,000,000 if nearly all are empty; .* reaches ZZ20000"):
        trim_workbook(write_workbook(tmp_path, "note"))
