import pytest
from support.formulas import BITS, LENGTH, ONES, N, make_function

from xcskit.dsl.ast import Call, format_tree, make_call
from xcskit.dsl.library import MAX_FUNCTIONS, Toolbox
from xcskit.dsl.parameters import make_parameters
from xcskit.dsl.types import Type
from xcskit.exceptions import InputError

HALF = make_function(make_call("divide", LENGTH, 2), "half")
MAJORITY = make_function(make_call("greater", ONES, Call(HALF, (BITS,))), "majority")
SUCCESSOR = make_function(make_call("add", N, 1), "successor", (N,))
TOOLBOX = Toolbox([MAJORITY, SUCCESSOR, HALF])


def make_double_call(function, name):
    call = Call(function, (BITS,))
    return make_function(make_call("add", call, call), name)


def test_dependencies_are_added_before_their_callers():
    assert list(TOOLBOX) == ["half", "majority", "successor"]


def test_lookup_is_by_name():
    assert TOOLBOX["half"] is HALF
    assert "half" in TOOLBOX
    assert HALF not in TOOLBOX


def test_unknown_name_suggests_the_closest():
    with pytest.raises(KeyError, match="did you mean 'majority'"):
        TOOLBOX["majorty"]


def test_with_function_leaves_the_original_unchanged():
    toolbox = Toolbox([HALF])
    assert list(toolbox.with_function(SUCCESSOR)) == ["half", "successor"]
    assert list(toolbox) == ["half"]


def test_two_functions_with_one_name_are_rejected():
    with pytest.raises(InputError, match="two different functions named 'half'"):
        Toolbox([make_function(ONES, "half"), MAJORITY])


def test_function_count_is_limited():
    with pytest.raises(InputError, match="at most 1,000 functions; got 1,001"):
        Toolbox(make_function(BITS, f"f{index}") for index in range(MAX_FUNCTIONS + 1))


def test_cost_is_limited_per_function_and_in_total():
    function = make_function(ONES)
    for level in range(13):
        function = make_double_call(function, f"f{level}")
    with pytest.raises(InputError, match="100,000 operations"):
        make_double_call(function, "wider")
    with pytest.raises(InputError, match="1,000,000 operations in total"):
        Toolbox(make_function(Call(function, (BITS,)), f"g{index}") for index in range(30))


def test_repr_has_each_definition():
    assert repr(Toolbox([HALF, SUCCESSOR])) == "half(bits) = length(bits) / 2\nsuccessor(n) = n + 1"
    assert repr(Toolbox()) == "(an empty toolbox)"


def test_goals_are_the_functions_without_a_caller():
    assert TOOLBOX.goals() == [MAJORITY, SUCCESSOR]


def test_primitives_are_in_order_of_first_use():
    names = [primitive.name for primitive in TOOLBOX.primitives()]
    assert names == ["divide", "length", "greater", "ones", "add"]


def test_fragments_are_calls_and_subtrees_over_the_new_parameters():
    fragments = TOOLBOX.fragments(make_parameters("s", [Type.BITS]))
    assert list(map(format_tree, fragments)) == ["half(s)", "length(s)", "majority(s)", "ones(s)"]
