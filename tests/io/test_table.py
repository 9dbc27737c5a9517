import pandas as pd
import pytest
from support.input_files import make_text_table, write_file

from xcskit.exceptions import InputError
from xcskit.io.dialect import Dialect
from xcskit.io.table import open_table, require_rows


def read_columns(path, dialect=None):
    with open_table(path, dialect) as table:
        return table.columns


@pytest.mark.parametrize(
    ("text", "expected"),
    [(",x\n0,5\n1,7", ["Unnamed: 0", "x"]), ("1,2\n5,7", ["column1", "column2"])],
)
def test_open_table_names_unnamed_columns(tmp_path, text, expected):
    assert read_columns(write_file(tmp_path, text)) == expected


@pytest.mark.parametrize(
    ("name", "method"), [("t.csv.gz", "to_csv"), ("t.xlsx", "to_excel"), ("t.pq", "to_parquet")]
)
def test_text_chunks_are_the_same_in_every_format(tmp_path, name, method):
    frame = pd.DataFrame({"x": [1.5, None, 2.5], "name": [" oak ", None, None]})
    getattr(frame, method)(tmp_path / name, index=False)
    with open_table(tmp_path / name) as table:
        rows = pd.concat(table.iter_text_chunks())
    assert table.columns == ["x", "name"]
    assert rows.to_numpy().tolist() == [["1.5", "oak"], ["2.5", ""]]


def test_get_decimal_separator_reports_the_inferred_one(tmp_path):
    with open_table(write_file(tmp_path, "x;y\n1,5;2")) as table:
        assert table.get_decimal_separator() == ","


@pytest.mark.parametrize(
    ("name", "content", "dialect", "message"),
    [
        ("t.xls", b"", None, "is in the Excel 97 format"),
        ("t.csv", b"", Dialect(sheet="1"), "`sheet` applies only to an .xlsx workbook"),
        ("t.csv", b"\xe9", None, 'not UTF-8 text; .*`encoding="cp1252"`'),
    ],
)
def test_open_table_rejects_an_unreadable_file(tmp_path, name, content, dialect, message):
    with pytest.raises(InputError, match=message):
        read_columns(write_file(tmp_path, content, name), dialect)


@pytest.mark.parametrize(("name", "expected"), [("AGE", 0), ("2", 1), ("1", 2)])
def test_find_column_prefers_a_name_to_a_number(name, expected):
    table, _ = make_text_table("age,town,1 / 3,Oslo,0")
    assert table.find_column(name) == expected


@pytest.mark.parametrize("name", ["0", "3", "9" * 5000])
def test_find_column_rejects_a_number_out_of_range(name):
    table, _ = make_text_table("age,town / 3,Oslo")
    with pytest.raises(InputError, match=r"t\.csv has no column"):
        table.find_column(name)


def test_find_column_suggests_the_header_option_if_there_is_no_header():
    table, _ = make_text_table("3,4", has_header=False)
    with pytest.raises(InputError, match="set `header=1`"):
        table.find_column("age")


def test_require_rows_keeps_the_first_chunk():
    table, rows = make_text_table("x / 3")
    assert len(list(require_rows(table, iter([rows, rows])))) == 2


def test_require_rows_rejects_a_table_with_no_rows():
    table, _ = make_text_table("x / 3")
    with pytest.raises(InputError, match=r"t\.csv has no rows"):
        require_rows(table, iter([]))


def test_header_with_no_rows_is_reported_with_all_its_names(tmp_path):
    with (
        open_table(write_file(tmp_path, "site,depth,age\n")) as table,
        pytest.raises(InputError, match="header 'site', 'depth', 'age'; add rows"),
    ):
        require_rows(table, table.iter_chunks(()))


def test_repeated_name_is_reported_with_its_column_numbers(tmp_path):
    with (
        open_table(write_file(tmp_path, "a,memo,memo\n1,2,3\n")) as table,
        pytest.raises(InputError, match=r"distinct names, .* as in `ignore=2` `ignore=3`"),
    ):
        table.find_column("memo")
