import pytest

from xcskit.dsl.ast import Input
from xcskit.dsl.parameters import bind_arguments, format_arguments, make_parameters
from xcskit.dsl.types import Type
from xcskit.exceptions import InputError

PARAMETERS = make_parameters("snp", [Type.BITS, Type.INT, Type.BOOL])


def test_make_parameters_ignores_extra_names():
    expected = (Input(Type.BITS, 0, "a"), Input(Type.INT, 1, "b"))
    assert make_parameters("abc", [Type.BITS, Type.INT]) == expected


def test_bind_arguments_orders_keywords_as_the_parameters():
    inputs = bind_arguments("f", PARAMETERS, ["10"], {"p": False, "n": 7})
    assert inputs == ((2, 2), (7, 1), (0, 1))


def test_bind_arguments_interchanges_booleans_with_zero_and_one():
    assert bind_arguments("f", PARAMETERS, ["", True, 1], {}) == ((0, 0), (1, 1), (1, 1))


@pytest.mark.parametrize(
    ("positional", "keywords", "received"),
    [
        (["1"], {}, "1 positional argument"),
        (["1", 2, True, 4], {}, "4 positional arguments"),
        (["1", 2], {"n": 2}, "2 positional arguments and the keywords 'n'"),
    ],
)
def test_bind_arguments_rejects_missing_or_extra_arguments(positional, keywords, received):
    with pytest.raises(InputError, match=f"f takes the arguments s, n, p; got {received}$"):
        bind_arguments("f", PARAMETERS, positional, keywords)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([10, 2, True], "'s' of f must be a bit string such as '0110'; got 10"),
        (["1", 2.0, True], "'n' of f must be an integer; got 2.0"),
        (["1", 2, 2], "'p' of f must be True or False; got 2"),
    ],
)
def test_bind_arguments_rejects_an_argument_of_the_wrong_type(values, message):
    with pytest.raises(InputError, match=message):
        bind_arguments("f", PARAMETERS, values, {})


def test_format_arguments_prints_built_in_values():
    assert format_arguments(((1, 2), (1, 2)), [Type.BITS, Type.REAL]) == "'01', 0.5"
