import pytest
from support.formulas import (
    BITS,
    LENGTH,
    ONES,
    make_ambiguous_majority,
    make_function,
    make_keyed_inverse,
    make_restricted_inverse,
    mirror,
)
from support.random_trees import ALL_PARAMETERS, SAMPLE_ARGUMENTS, generate_functions

from xcskit.dsl.ast import Bit, Call, Input, iter_callees, make_call
from xcskit.dsl.clauses import make_unconditional_rule
from xcskit.dsl.library import Toolbox
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.types import Type, from_pair, has_value, to_pair
from xcskit.exceptions import InputError
from xcskit.exporters.functions.python import export_python


def run_export(*functions):
    """Return the global names of the exported module."""
    namespace = {}
    exec(export_python(Toolbox(functions)), namespace)
    return namespace


@pytest.mark.slow
def test_random_functions_cover_the_language():
    trees = [
        tree for function in generate_functions(600, ALL_PARAMETERS) for tree in function.trees
    ]
    names = {callee.name for tree in trees for callee in iter_callees(tree)}
    assert names >= {"map", "fold", "scan", *PRIMITIVES_BY_NAME}


@pytest.mark.parametrize("function_count", [40, pytest.param(600, marks=pytest.mark.slow)])
def test_export_matches_random_functions(function_count):
    functions = generate_functions(function_count, ALL_PARAMETERS)
    namespace = run_export(*functions)
    for function in functions:
        for arguments in SAMPLE_ARGUMENTS:
            pair = function.evaluate(tuple(map(to_pair, arguments)))
            try:
                actual = namespace[function.name](*arguments)
            except ValueError:
                assert not has_value(pair), (function, arguments)
                continue
            assert has_value(pair), (function, arguments)
            expected = from_pair(pair, function.result)
            assert actual == expected, (function, arguments)
            assert type(actual) is type(expected), (function, arguments)


def test_export_has_only_the_definitions_that_it_uses():
    names = {name for name in run_export(make_function(ONES)) if not name.startswith("__")}
    assert names == {"f", "ones", "require_bits"}


def test_functions_call_each_other_with_exact_fractions():
    fraction = make_function(make_call("divide", 1, LENGTH), "fraction")
    product = make_function(make_call("multiply", Call(fraction, (BITS,)), LENGTH), "product")
    namespace = run_export(product)
    assert namespace["fraction"]("0" * 49) == 1 / 49
    assert namespace["product"]("0" * 49) == 1  # in floats it is 0.9999999999999999


def test_export_raises_where_an_alternative_disagrees():
    namespace = run_export(make_ambiguous_majority())
    assert namespace["majority"]("0111") is True
    assert namespace["majority"]("11111100") is True
    with pytest.raises(namespace["Unsettled"], match=r"ones\(bits\) > 2 gives True"):
        namespace["majority"]("11100000")


def test_export_rejects_a_length_outside_the_widths():
    exported = run_export(make_function(ONES, widths=(2,)))["f"]
    assert exported("11") == 2
    with pytest.raises(ValueError, match="got 3"):
        exported("111")


def test_user_names_take_precedence_over_library_names():
    parameter = Input(Type.BITS, name="require_bits")
    function = make_function(make_call("ones", parameter), "ones", (parameter,))
    assert run_export(function)["ones"](require_bits="011") == 2


def test_at_sign_in_an_alternative_is_not_a_library_reference():
    parameter = Input(Type.BITS, name="@ones")
    alternative = make_unconditional_rule(make_call("value_at", parameter, 1))
    function = make_function(Bit(0), parameters=(parameter,), rivals=(alternative,))
    with pytest.raises(ValueError, match=r"value_at\('@ones', 1\) gives False"):
        run_export(function)["f"]("10")


def test_export_rejects_a_user_primitive():
    with pytest.raises(InputError, match="mirror"):
        run_export(make_function(Call(mirror, (BITS,))))


def test_only_the_outermost_call_checks_the_domain():
    exported = run_export(make_function(Call(make_restricted_inverse(), (BITS,))))
    assert [exported["inverse"](bits) for bits in ("10", "1")] == ["01", "0"]
    assert exported["f"]("01") == "10"
    with pytest.raises(ValueError, match="bit 1 is 0 in all examples"):
        exported["inverse"]("01")


def test_widths_apply_to_the_first_bit_string():
    exported = run_export(make_keyed_inverse())["keyed"]
    assert exported(7, "10") == "01"
    with pytest.raises(ValueError, match="lengths"):
        exported(7, "101")
