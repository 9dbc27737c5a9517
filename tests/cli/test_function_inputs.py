import pytest
from support.formulas import make_function
from support.input_files import make_text_table
from support.prediction_inputs import load_function

from xcskit.cli.function_inputs import find_argument_columns
from xcskit.dsl.ast import make_call
from xcskit.dsl.parameters import make_parameters
from xcskit.dsl.types import Type
from xcskit.exceptions import InputError, InputNote


def find_columns(function, text, has_header=True, names=(), input_type=None, ignore=()):
    table, rows = make_text_table(text, has_header)
    return find_argument_columns(function, table, rows, names, input_type, ignore)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("bit,note,length / 1,ok,5", {}, [(2, "int"), (0, "bool")]),
        ("a,b,c / 1,7,5", {"names": ["c", "a"]}, [(2, "int"), (0, "bool")]),
        ("5,1", {"has_header": False}, [(0, "int"), (1, "bool")]),
    ],
)
def test_arguments_are_found_by_name_or_else_by_position(text, options, expected):
    assert list(find_columns(load_function("run"), text, **options).items()) == expected


@pytest.mark.parametrize("text", ["p,q / 5,1", "id,p,q / 9,5,1", "p,q,y / 5,1,6"])
def test_parameters_with_default_names_take_columns_by_position(text):
    parameters = make_parameters("ab", [Type.INT, Type.INT])
    function = make_function(make_call("subtract", *parameters), parameters=parameters)
    with pytest.warns(InputNote, match="by position, read 'p' as a, 'q' as b; set `input`"):
        find_columns(function, text)


@pytest.mark.parametrize(
    ("name", "metadata"), [("run", {}), ("sum_mod2", {"input_columns": ("set", "clear")})]
)
def test_header_with_other_names_requires_named_columns(name, metadata):
    function = load_function(name, **metadata)
    with pytest.raises(InputError, match="got the columns 'on', 'off'"):
        find_columns(function, "on,off / 0,1")
    assert list(find_columns(function, "on,off / 0,1", names=["off", "on"])) == [1, 0]


def test_binary_literal_is_ambiguous_after_hexadecimal_training():
    with pytest.raises(InputError, match="'0b10' could be binary, or hexadecimal"):
        find_columns(load_function("sum_mod2", hexadecimal_indices=(0,)), "bits / 0b10")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("length,b / 5,1", {}, "no column 'bit'"),
        ("a,b,c / 5,1,1", {}, "has 3 input columns, but run takes 'length', 'bit'"),
        ("a,b / 5,1", {"names": ["a", "A"]}, "`input` names 'a' more than once"),
        ("a / 5", {"ignore": ["a"]}, "no columns other than those in `ignore`"),
    ],
)
def test_columns_that_do_not_fit_the_arguments_are_rejected(text, options, message):
    with pytest.raises(InputError, match=message):
        find_columns(load_function("run"), text, **options)


def test_training_output_is_not_used_as_a_positional_argument():
    function = load_function("kbits_given_length", output_column="k")
    with pytest.raises(InputError, match="'k' was the output in training"):
        find_columns(function, "K / 5")


def test_named_argument_takes_precedence_over_ignore():
    function = load_function("sum_mod2")
    assert list(find_columns(function, "a,b / 01,10", names=["b"], ignore=["b"])) == [1]


@pytest.mark.parametrize(
    ("text", "metadata", "expected"),
    [
        ("odd,a,b / 1,0,1", {"output_column": "odd"}, [1, 2]),
        ("sum_mod2,a,b / 1,0,1", {}, [1, 2]),
        ("a,b,label / 0,1,1", {}, [0, 1]),
        ("a,b,result / 0,1,7", {}, [0, 1]),
        ("q,p,odd / 0,1,1", {"input_columns": ("p", "q")}, [1, 0]),
        ("word,odd / 0110,0", {}, [0]),
    ],
)
def test_output_column_is_skipped_with_a_warning(text, metadata, expected):
    with pytest.warns(InputNote, match="as the output"):
        columns = find_columns(load_function("sum_mod2", **metadata), text)
    assert list(columns) == expected


@pytest.mark.parametrize(
    ("text", "metadata"),
    [
        ("b0,b1,b2 / 0,1,1", {}),
        ("w,x,y / 0,1,1", {}),
        ("a,b,y / 0,1,1", {"input_columns": ("a", "b", "y")}),
    ],
)
def test_last_bit_is_kept_if_it_is_named_like_an_input(text, metadata):
    assert list(find_columns(load_function("sum_mod2", **metadata), text)) == [0, 1, 2]


def test_last_bit_with_an_ambiguous_name_is_rejected():
    with pytest.raises(InputError, match="'carry' could be an input bit or the output"):
        find_columns(load_function("sum_mod2"), "b0,b1,carry / 0,1,1")


def test_one_extra_bit_with_no_header_is_reported():
    with pytest.warns(InputNote, match="one more than in training; set `ignore=7`"):
        find_columns(load_function("six"), "0,1,0,1,0,1,1", has_header=False)


def test_second_of_two_columns_with_no_header_is_the_output():
    assert find_columns(load_function("kbits_given_length"), "50,5", has_header=False) == {0: "int"}


def test_identifier_beside_one_argument_does_not_make_it_the_output():
    assert find_columns(load_function("kbits_given_length"), "id,size / 7,50") == {1: "int"}


def test_only_column_is_the_input_even_if_named_as_an_identifier():
    assert list(find_columns(load_function("sum_mod2"), "id / 0110 / 0111")) == [0]


def test_columns_of_a_list_are_sorted_by_their_training_names():
    function = load_function("peak", input_columns=("p", "q"))
    assert list(find_columns(function, "q,p / 2,3").items()) == [(1, "reals"), (0, "reals")]


@pytest.mark.parametrize(
    ("cell", "hexadecimal_indices", "input_type", "expected"),
    [
        ("10", (), None, "inferred bits"),
        ("0x10", (), None, "hex"),
        ("10", (0,), None, "hex"),
        ("10", (), "hex", "hex"),
        ("10", (0,), "bits", "bits"),
    ],
)
def test_string_is_hexadecimal_by_option_training_or_content(
    cell, hexadecimal_indices, input_type, expected
):
    function = load_function("sum_mod2", hexadecimal_indices=hexadecimal_indices)
    assert find_columns(function, f"bits / {cell}", input_type=input_type) == {0: expected}
