import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcskit.exporters.csv import format_csv, write_frames


def format_frames(*frames):
    buffer = io.StringIO()
    write_frames(buffer, frames)
    return buffer.getvalue()


@pytest.mark.parametrize("text", ["=A1", "+A1", "-A1", "@SUM(A1)", "\tA1"])
def test_text_that_starts_like_a_formula_is_escaped(text):
    assert format_csv([[text]]) == f"'{text}\n"


@pytest.mark.parametrize("cell", ["-1.5e-3", "+2", -1, "a=b"])
def test_numbers_and_other_text_are_not_escaped(cell):
    assert format_csv([[cell]]) == f"{cell}\n"


@given(st.lists(st.text('a,"\r\n ').map(lambda text: f"a{text}"), min_size=1, max_size=3))
def test_cells_with_quotes_and_line_breaks_read_back(row):
    text = format_csv([row])
    assert list(csv.reader(io.StringIO(text, newline=""))) == [row]


def test_write_frames_writes_one_header():
    frame = pd.DataFrame({"=a": [1], "b": [True]})
    assert format_frames(frame, frame) == "'=a,b\n1,True\n1,True\n"


def test_write_frames_escapes_text_and_leaves_missing_text_empty():
    frame = pd.DataFrame({"a": ["=A1", "b", None], "n": [1, 2, 3]})
    assert format_frames(frame) == "a,n\n'=A1,1\nb,2\n,3\n"


def test_write_frames_adds_no_digits_to_float32():
    assert format_frames(pd.DataFrame({"a": np.float32([0.1])})) == "a\n0.1\n"


@pytest.mark.parametrize("label", ["+", "-", "++", "+/-", "+ve", "-5%", "-$3.50"])
def test_label_with_nothing_to_evaluate_is_not_escaped(label):
    assert format_frames(pd.DataFrame({"a": [label]})) == f"a\n{label}\n"


@pytest.mark.parametrize(("is_terminal", "expected"), [(True, "\\x1b[2J"), (False, "\x1b[2J")])
def test_control_characters_are_escaped_only_on_a_terminal(is_terminal, expected):
    buffer = io.StringIO()
    buffer.isatty = lambda: is_terminal
    write_frames(buffer, [pd.DataFrame({"\x1b[2J": ["\x1b[2J"]})])
    assert buffer.getvalue() == f"{expected}\n{expected}\n"
