import pytest
from support.input_files import expand_lines

from xcskit.io.csv.footnotes import find_footnotes


def find_after_records(text):
    return find_footnotes(expand_lines(f"oak,1,2 / red elm,3,4 / {text}"), ",", 3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Source: forest survey", [2]),
        ("Source: forest survey, 2024", [2]),
        ("* estimated,, / Draft,,", [2, 3]),
        (",, / Forest survey,,", [3]),
        (" / Forest survey", [3]),
        ("All heights are in metres,,", [2]),
        ("```", [2]),
        ("(2 rows affected)", [2]),
        ("ash,, / Note: provisional", [3]),
    ],
)
def test_text_below_the_last_record_is_a_footnote(text, expected):
    assert find_after_records(text) == expected


@pytest.mark.parametrize(
    "text",
    ["ash,,", "white ash,,", "ash,5", "5,,", "Note: x,, / ash,5,6", 'ash,5,"tall / Note: old"'],
)
def test_record_or_truncated_row_is_not_a_footnote(text):
    assert find_after_records(text) == []


def test_text_in_a_single_column_of_text_is_a_record():
    assert find_footnotes(expand_lines("oak / elm / Note: ash"), ",", 1) == []
