import pytest
from support.input_files import expand_lines, make_rows

from xcskit.exceptions import InputError
from xcskit.io.csv.sample import Row
from xcskit.io.csv.sniffer import Layout, sniff_decimal_separator, sniff_layout, sniff_separator


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a|b / 1|2", "|"),
        ("a;b / 1,5;2,5", ";"),
        ("first name,age / Ann Lee,3", ","),
        ("a b / 1 2", " "),
        ("a b c / 1 2\t3 / 4 5\t6", " "),
    ],
)
def test_sniff_separator_finds_the_most_consistent_one(text, expected):
    assert sniff_separator(expand_lines(text), None, ()) == expected


@pytest.mark.parametrize(
    ("text", "decimal", "expected_columns"),
    [
        ("x / 10,5 / 70,5", None, ()),
        ("10,5 / 70,5", ",", ()),
        ("city / New York / San Jose", None, ()),
        ("home town / New York / San Jose", None, ["home_town"]),
    ],
)
def test_sniff_separator_does_not_split_a_single_column(text, decimal, expected_columns):
    assert sniff_separator(expand_lines(text), decimal, expected_columns) not in text


def test_sniff_layout_assigns_each_row_a_role():
    rows = make_rows(",, / Stock / a,b, / kg,cm, / 1,2, / 3,4,")
    assert sniff_layout(rows, ()) == Layout(
        column_count=2,
        title_rows=[rows[1]],
        header_row=rows[2],
        units_row=rows[3],
        data_rows=rows[4:],
    )


def test_sniff_layout_completes_a_header_that_lacks_the_row_names():
    layout = sniff_layout(make_rows("a,b / 1,5,6 / 2,7,8"), ())
    assert layout.header_row == Row(1, ["", "a", "b"])
    assert len(layout.data_rows) == 2


def test_sniff_layout_uses_the_specified_header_line():
    rows = make_rows("a,b / 1,2 / 3,4")
    assert sniff_layout(rows, (), header_line=2) == Layout(2, rows[2:], rows[:1], rows[1])


def test_sniff_layout_reads_all_rows_as_data_for_header_line_0():
    rows = make_rows(", / a,b / 1,2")
    assert sniff_layout(rows, (), header_line=0) == Layout(2, rows)


@pytest.mark.parametrize(
    ("text", "header_line", "message"),
    [
        (", / ,", None, "all its cells are empty"),
        ("a,b /  / 1,2", 2, "`header` must be the number of a non-empty line; got 2"),
        ("a,b", 9, "`header` must be the number of a non-empty line; got 9"),
        ("a,b / c,d / ,class / 3,no / 4,yes", None, "Orange's format, .* lines 2 and 3"),
    ],
)
def test_sniff_layout_rejects_an_unusable_sample(text, header_line, message):
    with pytest.raises(InputError, match=message):
        sniff_layout(make_rows(text), (), header_line)


@pytest.mark.parametrize(
    ("columns", "separator", "expected"),
    [
        ([["1.5"], ["2,500"]], ";", "."),
        ([["1,5"], ["2.500"]], "\t", ","),
        ([["1.5"], ["2.500", "409"]], ";", "?"),
        ([["2.500"]], ";", "?"),
        ([["2.500"]], ",", "."),
        ([["2.500"]], "\t", ""),
        ([["2.500", "409"]], ",", ""),
        ([["1,5", "oak"]], "\t", ""),
    ],
)
def test_sniff_decimal_separator_uses_the_cell_separator_as_a_hint(columns, separator, expected):
    assert sniff_decimal_separator(columns, separator) == expected
