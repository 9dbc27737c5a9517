import pytest
from support.input_files import make_rows

from xcskit.io.csv.header import HeaderDecision, detect_header, find_table_start, is_units_row

HEADER = HeaderDecision(is_header=True, is_certain=True)
PROBABLE_HEADER = HeaderDecision(is_header=True, is_certain=False)
DATA = HeaderDecision(is_header=False, is_certain=True)
PROBABLE_DATA = HeaderDecision(is_header=False, is_certain=False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b,c / 1,2,3", 0),
        ("Report / a,b,c / 1,2,3", 1),
        ("Report,, / a,b,c / 1,2,3 / 4,5,6", 1),
        ("a,, / 1,2,3 / 4,5,6", 0),
        ("# x,y,z / a,b,c / 1,2,oak / 4,5,elm", 1),
        ("# x,y,z / (kg),(cm),(s) / 1,2,3 / 4,5,6", 0),
        ("Made,by,me /  / a,b,c / 1,2,3 / 4,5,6", 1),
        ("too,short", 0),
    ],
)
def test_find_table_start_skips_titles(text, expected):
    assert find_table_start(make_rows(text), 3, ()) == expected


def test_find_table_start_prefers_the_row_with_the_expected_columns():
    rows = make_rows("Made,by,me / a,b,c / 1,2,3 / 4,5,6")
    assert find_table_start(rows, 3, ["B"]) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("age,town / 4,Bern", HEADER),
        ("hue,cut / red,a", HEADER),
        ("town,2019 / Oslo,x", PROBABLE_HEADER),
        ("town,2019,2020 / Oslo,70,80 / Bern,20,10", PROBABLE_HEADER),
        ("0,1,2 / 0.5,1.5,2.5 / 0.1,0.2,0.3", PROBABLE_HEADER),
        ("0,1,2 / 2,1,0 / 1,1,1", PROBABLE_DATA),
        ("5.1,oak / 4.9,elm / 4.7,oak", PROBABLE_DATA),
        ("p,x,s / e,x,s", PROBABLE_DATA),
        ("beef,00fe / 12c4,1230", PROBABLE_DATA),
        ("face,feed / 1234,1230", HEADER),
        ("O110 / 0110", DATA),
        ("1,2", DATA),
    ],
)
def test_detect_header_compares_the_first_row_with_the_others(text, expected):
    first_row, *later_rows = make_rows(text)
    assert detect_header(first_row, later_rows, ()) == expected


@pytest.mark.parametrize(
    ("text", "expected_columns", "expected"),
    [
        ("P,x,s / e,x,s", ["p"], HEADER),
        ("7,2019 / 7,2018", ["2019"], HEADER),
        ("0,1 / 1,1", ["0", "1"], PROBABLE_HEADER),
        ("3,2,1,0 / 1,1,1,1", ["0", "1", "2", "3"], PROBABLE_HEADER),
        ("1,0 / 1,1", ["0", "1"], PROBABLE_DATA),
    ],
)
def test_detect_header_uses_expected_columns_unless_they_could_match_by_chance(
    text, expected_columns, expected
):
    first_row, *later_rows = make_rows(text)
    assert detect_header(first_row, later_rows, expected_columns) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("kg,cm,", True),
        ("%,,", True),
        ("[s],,(name)", True),
        ("pending,,", False),
        ("n/a,-,", False),
        ("kg,5,", False),
        ("kg,cm,oak", False),
    ],
)
def test_is_units_row_rejects_any_row_that_could_be_data(text, expected):
    row, *later_rows = make_rows(f"{text} / 1,2,oak / 3,4,elm")
    assert is_units_row(row, later_rows) is expected
