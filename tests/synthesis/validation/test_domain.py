import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.random_trees import ALL_PARAMETERS, generate_functions
from support.synthesis import BITS, N, X, is_defined, restrict_formula, sample_strings

from xcskit.dsl.ast import Call, Constant, make_call
from xcskit.synthesis.validation.domain import attach_domain

STRINGS = st.text("01", max_size=8)
REALS = st.integers(-5000, 5000).map(lambda value: value / 8)
ARGUMENTS = st.tuples(
    STRINGS, STRINGS, st.integers(-9, 9), st.booleans(), REALS, st.lists(REALS, max_size=4)
)


def test_gap_around_a_real_threshold_is_excluded():
    tree = make_call("greater", X, Constant.from_value(2.5))
    function = restrict_formula(tree, [0.5, 1.5, 2.25, 2.75, 4.5], [X])
    assert [function(x) for x in (2.25, 2.75)] == [False, True]
    with pytest.raises(ValueError, match=r"anywhere in 2\.25 < x < 2\.75"):
        function(2.3)


def test_another_length_expression_is_excluded_where_it_differs():
    tree = make_call("isqrt", make_call("length", BITS))
    function = restrict_formula(tree, sample_strings([3, 6, 11, 20], 100))
    assert function("0" * 17) == 4
    with pytest.raises(ValueError, match=r"floor\(log2\(length\(bits\)\)\) also fits"):
        function("0" * 135)


def test_caller_inherits_the_domain_of_an_inner_function():
    inner = restrict_formula(make_call("absolute", N), range(100), [N])
    argument = make_call("modulo", make_call("to_int", BITS), 1000)
    outer = restrict_formula(Call(inner, (argument,)), sample_strings([4, 5, 6], 100))
    assert is_defined(outer, "1100011")
    assert not is_defined(outer, "1100100")


@pytest.fixture(scope="module")
def random_functions():
    return generate_functions(150, ALL_PARAMETERS)


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 149), st.lists(ARGUMENTS, min_size=1, max_size=25))
def test_domain_never_excludes_its_own_examples(random_functions, index, argument_rows):
    function = random_functions[index]
    input_rows = [function.inputs(arguments, {}) for arguments in argument_rows]
    restricted = attach_domain(function, input_rows)
    assert list(map(restricted.evaluate, input_rows)) == list(map(function.evaluate, input_rows))
