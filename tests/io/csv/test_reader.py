"""Every row that could be data is read exactly once, and a warning names each skipped row."""

import io
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcskit.exceptions import InputError, InputNote
from xcskit.io.csv import limits
from xcskit.io.csv import reader as reader_module
from xcskit.io.csv.reader import CsvReader
from xcskit.io.dialect import Dialect

ANNOTATED_TABLE = "Stock / a,b / kg,cm / 1,2 / a,b / 3,4 / 5,6 / Total,12"
CELLS = st.sampled_from(["1", "0.5", "", "a b", 'q"', "x,y", "two\nlines", "NA", ";"])
# Every error that the reader can raise for short text with no options.
READER_ERRORS = (
    r"t\.csv is empty"
    r"|t\.csv cannot be read: all its cells are empty"
    r"|t\.csv cannot be read: a quote at or after line \d+ is never closed"
    r"|t\.csv, line \d+ has \d+ cells?, but other rows have \d+: .*"
)


def make_reader(text, expected_columns=(), **options):
    file = io.StringIO(text.replace(" / ", "\n"))
    return CsvReader(file, "t.csv", Dialect(**options), expected_columns)


def read_rows(reader):
    chunks = reader.iter_chunks(text_columns=range(reader.column_count))
    return [row for chunk in chunks for row in chunk.to_numpy().tolist()]


@pytest.mark.parametrize(
    ("text", "header", "row_count"),
    [
        ('mill,t / Avon,"$3,100.00" / Tay,70 / Wye,20 / Tay,90', "mill,t", 4),
        (
            "age,town,pet / unknown,Oslo,dog / 4,Bern,cat / 5,Riga,cat / 6,Oslo,dog",
            "age,town,pet",
            4,
        ),
        ("age,town / pending,Oslo / 4,Bern / 5,Riga / 6,Rome", "age,town", 4),
        ("firm,x / Esso,10 / Agip,20 / Aral,5 / Total,80", "firm,x", 4),
        ("op,x / min,10 / max,20 / mean,5 / sum,80", "op,x", 4),
        ("firm,x / Esso,10 / Agip,20 / Aral,5 / Total,35", "firm,x", 3),
        ('x / 10 / "" / 70 / ""', "x", 4),
        ("x,y / 10,1 / , / 70,2 / , / ,", "x,y", 3),
        ("x,y,z / 10,1,a / ,, / 70,2,b / ,,", "x,y,z", 2),
        ("x,y,z / 10,,a / ,, / ,2, / ,,", "x,y,z", 4),
        ("0,1,2 / 0.5,1.5,2.5 / 0.1,0.2,0.3", "0,1,2", 2),
        ("town,2019,2020 / Oslo,70,80 / Bern,20,10", "town,2019,2020", 2),
        (",x / 0,5 / 1,7", ",x", 2),
        (",x / a,red / b,blue", ",x", 2),
        ("# of beds,x / 3,5 / 4,7", "# of beds,x", 2),
        ("x / 10,5 / 70,5", "x", 2),
        ("day / 2024-01-01 10:00 / 2024-01-02 11:00", "day", 2),
        ("city / New York / San Jose / Las Vegas", "city", 3),
        ("\ufeffx,y / 1,a / \ufeffx,y / 2,b", "x,y", 2),
        ("hue,cut / red,a / hue,cut / blue,b / red,b", "hue,cut", 3),
        ("x / x / y / z", "x", 3),
        ('hp  seats  name / 5.0   2\t"mark 1" / 5.5   3\t"mark 2"', "hp,seats,name", 2),
        ("Report,, / ,, / a,b,c / 1,2,3", "a,b,c", 1),
        ("Made by,hand / Date,today /  / a,b / 1,2 / 3,4", "a,b", 2),
        ("Sizes,,Kinds, / a,b,c,d / 1,2,x,y / 3,4,x,z", "a,b,c,d", 2),
        ("Values,, / a,b,c / 1,2,3 / 4,5,6", "a,b,c", 2),
        ('"a" "k" / "1" 5 "x" / "2" 7 "y"', ",a,k", 2),
        ("a,k / n/a,- / 90,1 / 10,2", "a,k", 3),
        ("a,note / ,(none) / 90,x / 10,y", "a,note", 3),
        ("f,x,y / a,1,2 / b,3,4 / Total sales,4,6 / Source: ONS,,", "f,x,y", 2),
        (" / ".join(["f,x,y", *["a,1,2"] * 12, ",12,24"]), "f,x,y", 12),
        ("Trees,, / a,b,c / oak,x,y / elm,z,w", "a,b,c", 2),
        ("a,b,c / kg,cm, / 1,2,x / 3,4,y", "a,b,c", 2),
        ('a,b / "one, / two",1 / 12" pipe,2', "a,b", 2),
    ],
)
def test_reader_finds_the_header_and_the_data_rows(text, header, row_count):
    reader = make_reader(text)
    assert reader.header == header.split(",")
    assert len(read_rows(reader)) == row_count


@pytest.mark.parametrize(
    ("text", "column_count", "row_count"),
    [
        ("5.1,3.5,oak / 4.9,3.0,elm / 4.7,3.2,oak", 3, 3),
        ("5.1,3.5,ash / 4.9,3.0,elm / 4.7,3.2,oak", 3, 3),
        ("p,x,s / e,x,s / p,b,y / e,b,s", 3, 4),
        ("1,,, / 1,2,3,4 / 5,6,7,8", 4, 3),
        ("1,NA / 2,3", 2, 2),
        ("3 / 1 / 1", 1, 3),
        ('="0110",1 / ="0111",0', 2, 2),
        ("0,1,2 / 2,1,0 / 1,1,1", 3, 3),
        ("O110 / 0110 / 0111", 1, 3),
    ],
)
def test_reader_keeps_a_first_row_that_could_be_data(text, column_count, row_count):
    reader = make_reader(text)
    assert reader.header is None
    assert reader.column_count == column_count
    assert len(read_rows(reader)) == row_count


@pytest.mark.parametrize(
    ("text", "expected_columns", "row_count"),
    [
        ("0,1,2 / 2,1,0 / 1,1,1", ["0", "1", "2"], 2),
        ("1,0 / 1,0 / 0,1", ["0", "1"], 3),
        ("85,2,1 / 63,4,1", ["1", "2"], 2),
    ],
)
def test_numeric_header_must_equal_the_expected_columns(text, expected_columns, row_count):
    assert len(read_rows(make_reader(text, expected_columns))) == row_count


def test_each_skipped_row_is_named_in_a_warning():
    with pytest.warns(InputNote) as records:
        rows = read_rows(make_reader(ANNOTATED_TABLE))
    assert rows == [["1", "2"], ["3", "4"], ["5", "6"]]
    assert [str(record.message).partition(";")[0] for record in records] == [
        "t.csv: skipped line 1 as a title",
        "t.csv: skipped line 3 as units",
        "t.csv: skipped line 5 as a repeat of the header",
        "t.csv: skipped line 8 as the totals of the rows above",
    ]


def test_warning_lists_at_most_five_lines():
    with pytest.warns(
        InputNote, match=r"lines 3, 4, 5, 6, 7, \.\.\. as empty; set `all_rows=True`"
    ):
        read_rows(make_reader(" / ".join(["a,b,c", "1,2,3", *[",,"] * 6])))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("town,2019,2020 / Oslo,70,80 / Bern,20,10", "line 1 as the header; set `header=0`"),
        ("7,8 / 1,2", "line 1 as data, .* set `header=1`"),
    ],
)
def test_uncertain_header_is_reported_with_its_override(text, message):
    with pytest.warns(InputNote, match=message):
        make_reader(text)


@pytest.mark.parametrize(
    ("text", "options", "header", "rows"),
    [
        ("7,8 / 1,2", {"header": 1}, ["7", "8"], [["1", "2"]]),
        ("a,b / c,d", {"header": 0}, None, [["a", "b"], ["c", "d"]]),
        ("a:b c / 1:2 3", {"sep": ":"}, ["a", "b c"], [["1", "2 3"]]),
        ("10,5 / 70,5", {"decimal": ","}, None, [["10,5"], ["70,5"]]),
    ],
)
def test_options_override_inference(text, options, header, rows):
    reader = make_reader(text, **options)
    assert reader.header == header
    assert read_rows(reader) == rows


def test_all_rows_keeps_units_repeated_headers_and_totals():
    assert len(read_rows(make_reader(ANNOTATED_TABLE, all_rows=True))) == 6


def test_column_that_could_hold_codes_remains_text():
    (chunk,) = make_reader("a,b / 4.1,1 / 4.10,2").iter_chunks(text_columns=())
    assert chunk.to_dict("list") == {0: ["4.1", "4.10"], 1: [1, 2]}


def test_numeric_columns_are_parsed_unless_requested_as_text():
    (chunk,) = make_reader("a,b / 7,007 / 1.5,1.5").iter_chunks(text_columns=[1])
    assert chunk.to_dict() == {0: {2: 7.0, 3: 1.5}, 1: {2: "007", 3: "1.5"}}


def test_later_chunk_can_determine_the_decimal_separator(monkeypatch):
    monkeypatch.setattr(reader_module, "BLOCK_SIZE", 10)
    reader = make_reader(" / ".join(["a;b", *["1;2"] * 5, "1,5;2"]))
    assert reader.decimal_separator == "?"
    read_rows(reader)
    assert reader.decimal_separator == ","


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" / ", r"t\.csv is empty"),
        ("a,b / 1,2 / 3 / 4,5", "line 3 has 1 cell, but other rows have 2"),
        ('a,b / "x / y",2 / 3,4,5 / 6,7', "line 4 has 3 cells"),
        ('a,b / 1,2 / "3,4 / 5,6', "never closed"),
        ("mass\tsinks / c\td / \tclass / 3.0\tno / 4.0\tyes", r"t\.csv cannot be read: .*Orange"),
        ("% Boats / @RELATION boats / @attribute mass numeric / @data / 3", "ARFF"),
    ],
)
def test_invalid_file_is_rejected_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_rows(make_reader(text))


def test_table_with_too_many_columns_is_rejected(monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 2)
    with pytest.raises(InputError, match=r"at most 2 columns; t\.csv has 3"):
        make_reader("a,b,c / 1,2,3")


@pytest.mark.slow
@given(
    st.lists(st.lists(CELLS, min_size=3, max_size=3)), st.sampled_from(",;\t|"), st.integers(13, 72)
)
def test_rows_round_trip_with_any_block_size(rows, separator, block_size):
    rows = [["1", "2", "3"], *rows, ["4", "5", "6"]]
    text = pd.DataFrame(rows, columns=list("abc")).to_csv(index=False, sep=separator)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader_module, "BLOCK_SIZE", block_size)
        reader = make_reader(text, sep=separator)
        assert reader.header == list("abc")
        assert read_rows(reader) == rows


@pytest.mark.slow
@given(st.text('ab1,;\t "\n.-#', max_size=40))
def test_any_text_gives_a_rectangular_table_or_a_specific_error(text):
    try:
        reader = make_reader(text)
        rows = read_rows(reader)
    except InputError as error:
        assert re.fullmatch(READER_ERRORS, str(error))
    else:
        assert {len(row) for row in rows} <= {reader.column_count}


@pytest.mark.parametrize("footnote", [" / Source: survey", ",, / Source: survey,,"])
def test_footnote_is_skipped_with_a_warning(footnote):
    with pytest.warns(InputNote, match="skipped line 5 as a footnote"):
        rows = read_rows(make_reader(f"a,b,c / x,1,2 / y,3,4 / {footnote}"))
    assert rows == [["x", "1", "2"], ["y", "3", "4"]]


@pytest.mark.parametrize("units", ["-,,", "-,kg,", ",kg,", "---,---,---"])
def test_sparse_row_of_units_is_skipped_with_a_warning(units):
    with pytest.warns(InputNote, match="skipped line 2 as units"):
        rows = read_rows(make_reader(f"a,b,c / {units} / x,1,2 / y,3,4"))
    assert len(rows) == 2


def test_first_row_of_dashes_is_a_record_if_dashes_are_missing_values():
    assert len(read_rows(make_reader("a,b,c / -,-,- / x,1,2 / y,-,4 / z,5,6"))) == 4


def test_concatenated_files_with_byte_order_marks_are_one_table():
    text = '\ufeff"a","b" / x,1 / \ufeff"a","b" / y,2'
    assert read_rows(make_reader(text)) == [["x", "1"], ["y", "2"]]


def test_cell_limit_is_inclusive(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELL_LENGTH", 5)
    assert read_rows(make_reader("a,b / 1,xxxxx")) == [["1", "xxxxx"]]
    with pytest.raises(InputError, match=r"at most 5 characters; one in t\.csv has 6"):
        read_rows(make_reader("a,b / 1,xxxxxx"))


def test_repeated_header_is_skipped_in_columns_that_are_parsed_as_numbers():
    with pytest.warns(InputNote, match="skipped line 4 as a repeat of the header"):
        (chunk,) = make_reader("a,b / 1,x / 2,y / \ufeffa,b / 3,z").iter_chunks(text_columns=())
    assert chunk[1].tolist() == ["x", "y", "z"]
