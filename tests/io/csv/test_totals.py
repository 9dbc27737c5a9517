import pytest
from support.input_files import expand_lines

from xcskit.io.csv.tokenizer import split_cells
from xcskit.io.csv.totals import TotalsDetector


def make_chunk(text, first_line=2):
    return split_cells(expand_lines(text), ",", first_line)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,10 / b,20 / Total,30", 4),
        ("a,10 / b,20 / Grand total,30 / Source: survey,", 4),
        ("a,0.334 / b,0.334 / Sum,0.67", 4),
        ("a,40% / b,60% / Total,100%", 4),
        ("a,10 / b,20 / Total,31", None),
        ("a,10 / b,20 / c,30", None),
        ("a,10 / b,many / Total,10", None),
        ("a,x / Total,y", None),
    ],
)
def test_labeled_row_is_totals_only_if_it_equals_the_sums(text, expected):
    assert TotalsDetector().find_totals_line(make_chunk(text), ".") == expected


@pytest.mark.parametrize(
    ("text", "first_line", "expected"),
    [
        ("1,2 / 3,4 / 4,6", 9, 11),
        ("1,2 / 3,4 / 4,6", 8, None),
        ("1,1 / 3,0 / 4,1", 9, None),
    ],
)
def test_unlabeled_row_needs_a_long_table_and_two_large_sums(text, first_line, expected):
    assert TotalsDetector().find_totals_line(make_chunk(text, first_line), ".") == expected


def test_sums_include_earlier_chunks():
    detector = TotalsDetector()
    detector.add_chunk(make_chunk("a,10 / b,20").astype({1: float}), [1], ".")
    assert detector.find_totals_line(make_chunk("c,5 / Total,35", first_line=4), ".") == 5
