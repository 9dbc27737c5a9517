import pandas as pd
import pytest
from support.input_files import make_text_table

from xcskit.exceptions import InputError, InputNote
from xcskit.io.examples.outputs import infer_output_column, infer_output_type, parse_outputs
from xcskit.io.examples.text_column import TextColumn


def make_outputs(cells):
    return TextColumn("t.csv", "y", pd.Series(cells), decimal_separator=",")


@pytest.mark.parametrize(
    ("text", "input_names", "expected"),
    [
        ("x,y / 01,1 / 10,0", [], 1),
        ("y,x / 1,5 / 0,6", ["x"], 0),
        ("a,b,y / 0,1,odd / 1,1,even", [], 2),
    ],
)
def test_output_is_the_last_column_that_is_not_an_input(text, input_names, expected):
    assert infer_output_column(*make_text_table(text), input_names) == expected


def test_comment_columns_are_skipped_with_a_warning():
    with pytest.warns(InputNote, match="skipped the column 'note' as comments"):
        assert infer_output_column(*make_text_table("x,y,note / 01,1,ok / 10,0,"), []) == 1


def test_first_column_is_the_output_if_the_second_has_the_bit_strings():
    with pytest.warns(InputNote, match="first column as the output; set `output`"):
        assert infer_output_column(*make_text_table("y,x / 1,001 / 0,011 / 1,010"), []) == 0


def test_input_names_must_leave_an_output_column():
    with pytest.raises(InputError, match="`input` names every column"):
        infer_output_column(*make_text_table("a,b / 0,1"), ["a", "b"])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([["0", "1"]], "number"),
        ([["10", "2"]], "number"),
        ([["0"], ["Yes"]], "bool"),
        ([["10"], ["01"]], "bits"),
        ([["0x1f"]], "hex"),
    ],
)
def test_infer_output_type_considers_all_files(files, expected):
    assert infer_output_type(list(map(make_outputs, files))) == expected


def test_infer_output_type_rejects_bit_strings_that_could_be_numbers():
    with pytest.raises(InputError, match=r"column 'y': outputs such as '110' .* `output_type`"):
        infer_output_type([make_outputs(["0", "110"])])


@pytest.mark.parametrize(
    ("cells", "output_type", "expected"),
    [
        (["1", "no"], "bool", [True, False]),
        (["10"], "bits", ["10"]),
        (["1", "10"], "hex", ["00000001", "00010000"]),
        (["10", "1,500"], "number", [10, 1.5]),
    ],
)
def test_parse_outputs_returns_values_of_the_type(cells, output_type, expected):
    assert repr(parse_outputs(make_outputs(cells), output_type)) == repr(expected)
