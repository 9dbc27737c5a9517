import pandas as pd
import pytest
from support.input_files import make_text_table

from xcskit.exceptions import InputError, InputNote
from xcskit.io.examples.arguments import (
    INPUT_TYPES,
    ColumnType,
    infer_column_type,
    is_single_argument,
    parse_arguments,
    select_input_columns,
)

INFERRED_BITS = ColumnType.INFERRED_BITS
STRINGS_WITHOUT_ZEROS = " / ".join(["bits", *(f"{number:b}" for number in range(32))])


def select_columns(text, names=(), type_names=()):
    return select_input_columns(*make_text_table(text), names, type_names)


def parse_rows(text, column_types, hex_widths=None):
    columns = dict(enumerate(map(ColumnType, column_types)))
    return parse_arguments(*make_text_table(text), columns, hex_widths)


def test_input_types_are_the_documented_names():
    assert INPUT_TYPES == ("bits", "hex", "bool", "int", "real", "reals")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0", "yes", ""], "bool"),
        (["0", "1"] * 10 + ["2"], "bool"),
        (["0", "1"] * 10 + ["2", "3"], "int"),
        (["0", "1"] * 10 + ["10"], "bits"),
        (["0110", "'0111"], "bits"),
        (["0110", "0121"], "bits"),
        (["110", "121"], "int"),
        (["1.5", "2"], "real"),
        (["0x1f"], "hex"),
        (["1 2", "[3]"], "reals"),
        (["oak"], None),
        ([""], None),
    ],
)
def test_infer_column_type_follows_nearly_all_cells(cells, expected):
    assert infer_column_type(pd.Series(cells)) == expected


@pytest.mark.parametrize(
    ("text", "names", "type_names", "expected"),
    [
        ("n,bits / 7,0110", [], [], {1: INFERRED_BITS}),
        ("n,bits / 7,0110", [], ["bits"], {1: "bits"}),
        ("n,bits / 7,0110", ["bits"], [], {1: INFERRED_BITS}),
        ("n,bits / 7,0110", ["bits", "n"], [], {1: "bits", 0: "int"}),
        ("a,b / 0,1", [], [], {0: INFERRED_BITS, 1: INFERRED_BITS}),
        ("a,b / 0,1", ["b", "a"], [], {1: INFERRED_BITS, 0: INFERRED_BITS}),
        ("a,b / 0,1", [], ["int"], {0: "int", 1: "int"}),
        ("a,b / 0,1", [], ["int", "bool"], {0: "int", 1: "bool"}),
        ("a,b / 01,10", [], [], {0: "bits", 1: "bits"}),
        ("id,a,b,x / 7,0,1,0.5", [], [], {1: "bool", 2: "bool", 3: "real"}),
    ],
)
def test_select_input_columns_combines_options_and_inference(text, names, type_names, expected):
    assert list(select_columns(text, names, type_names).items()) == list(expected.items())


@pytest.mark.parametrize(("column_count", "expected"), [(16, "int"), (17, "reals")])
def test_many_numeric_columns_form_one_list(column_count, expected):
    header = ",".join(f"x{index}" for index in range(column_count))
    row = ",".join(["5"] * column_count)
    assert set(select_columns(f"{header} / {row}").values()) == {expected}


def test_select_input_columns_reports_inferred_types():
    with pytest.warns(InputNote, match="read 'n' as int, 'x' as real; set `input_type`"):
        select_columns("n,x / 7,0.5")


@pytest.mark.parametrize(
    ("type_names", "message"),
    [
        (["inferred bits"], "`input_type` has no type 'inferred bits'"),
        (["int", "int", "int"], "got 3 types for 2 columns"),
    ],
)
def test_select_input_columns_rejects_invalid_types(type_names, message):
    with pytest.raises(InputError, match=message):
        select_columns("a,b / 5,6", type_names=type_names)


@pytest.mark.parametrize(
    ("column_types", "expected"),
    [(["int"], True), ([INFERRED_BITS] * 2, True), (["reals"] * 2, True), (["bits"] * 2, False)],
)
def test_is_single_argument_accepts_concatenated_columns(column_types, expected):
    assert is_single_argument(dict(enumerate(map(ColumnType, column_types)))) is expected


@pytest.mark.parametrize(
    ("text", "column_types", "expected"),
    [
        ("a / 0110", [INFERRED_BITS], ["0110"]),
        ("a / true / 0.0", ["bits"], ["1", "0"]),
        ("a,b / no,1", [INFERRED_BITS] * 2, ["01"]),
        ("a,b / 1 2,3.5", ["reals"] * 2, [[1, 2, 3.5]]),
        ("a / 0x1 / 0x10", ["hex"], ["00000001", "00010000"]),
        ("a,b,c,d / 01,1,2,3", ["bits", "bool", "int", "real"], [("01", True, 2, 3.0)]),
    ],
)
def test_parse_arguments_returns_a_value_of_each_type(text, column_types, expected):
    assert repr(parse_rows(text, column_types)) == repr(expected)


def test_parse_arguments_pads_hexadecimal_to_the_requested_width():
    assert parse_rows("a / 0xf", ["hex"], hex_widths=[8]) == ["00001111"]


def test_undeclared_bit_strings_without_leading_zeros_are_rejected():
    with pytest.raises(InputError, match=r'no bit string starts with 0.* `input_type="bits"`'):
        parse_rows(STRINGS_WITHOUT_ZEROS, [INFERRED_BITS])


def test_declared_bit_strings_are_read_verbatim():
    assert parse_rows(STRINGS_WITHOUT_ZEROS, ["bits"])[:3] == ["0", "1", "10"]
