import pickle
import re

import pytest
from support.formulas import (
    BITS,
    LENGTH,
    ONES,
    N,
    make_ambiguous_majority,
    make_function,
    make_loop_call,
    mirror,
)

from xcskit.dsl.ast import Bit, Call, Constant, Input, make_call
from xcskit.dsl.clauses import Clause, make_unconditional_rule
from xcskit.dsl.function import MAX_DEPTH, Function, FunctionMetadata, inline_functions
from xcskit.dsl.types import NO_VALUE, VALUE_BIT_LIMIT, Type
from xcskit.exceptions import InputError

HALF = make_function(make_call("divide", LENGTH, 2), "half")
PREFIX = make_function(make_call("head", BITS, Call(HALF, (BITS,))), "prefix")
PREFIX_ONES = make_function(make_call("ones", Call(PREFIX, (BITS,))), "prefix_ones")
CASES = Function(
    "cases",
    (BITS,),
    Type.REAL,
    (
        Clause((Bit(0), Bit(1)), Constant.from_value(7)),
        Clause((), make_call("divide", 1, ONES)),
        Clause((Bit(2),), Constant.from_value(8)),
        Clause((make_call("greater", LENGTH, 0),), Constant.from_value(9)),
    ),
)


def apply_repeatedly(function, tree, count):
    for _ in range(count):
        tree = Call(function, (tree,))
    return tree


def test_call_accepts_arguments_by_position_or_name():
    assert PREFIX("1011") == "10"
    assert PREFIX(bits="1011") == "10"


@pytest.mark.parametrize(("bits", "expected"), [("110", 7), ("101", 0.5), ("1", 1), ("00", 9)])
def test_first_rule_that_matches_and_is_defined_gives_the_result(bits, expected):
    assert CASES(bits) == expected


def test_call_raises_if_no_rule_has_a_value():
    with pytest.raises(InputError, match=r"cases is undefined for ''$"):
        CASES("")


def test_integer_parameter_is_undefined_for_a_fraction():
    identity = make_function(N, parameters=(N,))
    assert identity.run((3, 1)) == (3, 1)
    assert identity.run((3, 2)) == NO_VALUE


def test_widths_restrict_the_domain():
    function = make_function(ONES, widths=(2, 3))
    assert function("011") == 2
    with pytest.raises(InputError, match=r"undefined for '1'; .* table for the lengths 2, 3"):
        function("1")


def test_call_returns_the_result_where_alternatives_agree():
    assert make_ambiguous_majority()("11111100") is True


def test_call_names_the_alternatives_that_disagree():
    message = (
        "majority is ambiguous for '11100000': ones(bits) > (length(bits) / 2) gives False, "
        "but ones(bits) > 2 gives True."
    )
    with pytest.raises(InputError, match=re.escape(message)):
        make_ambiguous_majority()("11100000")


def test_undefined_alternative_disagrees():
    function = make_function(Bit(0), rivals=(make_unconditional_rule(Bit(3)),))
    with pytest.raises(InputError, match=re.escape("but bits[3] gives no value")):
        function("1")


def test_ambiguous_inner_call_does_not_fall_through_to_the_next_rule():
    rules = (Clause((Call(make_ambiguous_majority(), (BITS,)),), ONES), Clause((), LENGTH))
    with pytest.raises(InputError, match="it calls a function that is ambiguous"):
        Function("outer", (BITS,), Type.INT, rules)("11100000")


def test_repeated_squaring_exceeds_the_bit_limit_of_the_call():
    square = make_function(make_call("multiply", N, N), "square", (N,))
    tower = make_function(apply_repeatedly(square, N, 60), "tower", (N,))
    default_limit = VALUE_BIT_LIMIT.get()
    with pytest.raises(InputError, match=r"resource limit for 3: .* at most 65,568 bits"):
        tower(3)
    assert VALUE_BIT_LIMIT.get() == default_limit


def test_bit_limit_grows_with_the_elements_of_a_list():
    numbers = Input(Type.REALS, name="xs")
    function = make_function(make_call("total", numbers), parameters=(numbers,))
    assert function([2**100_000, 1]) == 2**100_000 + 1


def test_cost_counts_each_inner_call():
    assert HALF.cost == 4
    assert PREFIX.cost == 4 + 1 + HALF.cost


def test_exponential_expansion_is_rejected_before_the_depth_limit():
    function = make_function(ONES)
    with pytest.raises(InputError, match="at most 100,000 operations"):
        for level in range(60):
            call = Call(function, (BITS,))
            function = make_function(make_call("add", call, call), f"f{level}")
    assert function.depth < 58


def test_depth_continues_through_inner_functions_up_to_the_limit():
    function = make_function(BITS)
    for _ in range(MAX_DEPTH - 1):
        function = make_function(Call(function, (BITS,)))
    assert function("01") == "01"
    with pytest.raises(InputError, match="at most 150 levels deep; 'f' has 151"):
        make_function(Call(function, (BITS,)))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (PREFIX_ONES, True),
        (make_function(Call(mirror, (BITS,))), False),
        (make_function(make_loop_call("map", "negate", BITS)), False),
        (make_function(make_call("blocks", BITS, 2)), False),
        (make_function(ONES, widths=(3,)), False),
        (make_function(Call(make_ambiguous_majority(), (BITS,))), False),
    ],
)
def test_compiled_excludes_what_needs_python(function, expected):
    assert function.compiled is expected


@pytest.mark.parametrize(("lengths", "expected"), [((), 0), ((6,), 6), ((6, 7), 0)])
def test_width_is_the_only_checked_length(lengths, expected):
    assert make_function(ONES, metadata=FunctionMetadata(checked_lengths=lengths)).width == expected


def test_builds_on_lists_only_direct_dependencies():
    assert PREFIX_ONES.builds_on == [PREFIX]


def test_builds_on_includes_the_step_of_a_loop():
    assert make_function(make_loop_call("map", HALF, BITS)).builds_on == [HALF]


def test_with_inner_functions_is_in_dependency_order():
    assert PREFIX_ONES.with_inner_functions() == [HALF, PREFIX, PREFIX_ONES]


def test_expanded_inlines_nested_calls():
    expected = "prefix_ones(bits) = ones(head(bits, length(bits) / 2))"
    assert repr(PREFIX_ONES.expanded()) == expected


@pytest.mark.parametrize(
    "callee", [CASES, make_ambiguous_majority(), make_function(ONES, widths=(3,))]
)
def test_inline_functions_keeps_a_call_that_is_not_one_formula(callee):
    call = Call(callee, (BITS,))
    assert inline_functions(call) == call


def test_inline_functions_rejects_exponential_growth():
    double = make_function(make_call("add", N, N), "double", (N,))
    with pytest.raises(InputError, match="at most 100,000 operations; 'double' has"):
        inline_functions(apply_repeatedly(double, N, 30))


def test_definition_has_a_line_per_rule():
    assert CASES.definition.splitlines()[:3] == [
        "cases(bits) =",
        "    7 if bits[0] and bits[1]",
        "    1 / ones(bits)",
    ]


def test_repr_lists_dependencies_after_their_callers():
    assert repr(PREFIX_ONES).splitlines() == [
        "prefix_ones(bits) = ones(prefix(bits))",
        "  where",
        "    prefix(bits) = head(bits, half(bits))",
        "    half(bits) = length(bits) / 2",
    ]


def test_function_can_be_pickled_after_a_call():
    assert PREFIX_ONES("1100") == 2
    assert pickle.loads(pickle.dumps(PREFIX_ONES))("1011") == 1
