import pandas as pd

from xcskit.io.csv.row_filters import find_header_rows, find_padding_rows


def test_empty_row_among_complete_rows_is_padding():
    frame = pd.DataFrame([["1", "2", "3"], ["", "", ""], ["4", "5", "6"]], dtype=object)
    assert find_padding_rows(frame).tolist() == [False, True, False]


def test_row_must_repeat_every_name_of_the_header():
    frame = pd.DataFrame([["a", "1"], ["a", "b"]], dtype=object)
    assert find_header_rows(frame, ["a", "b"]).tolist() == [1]
