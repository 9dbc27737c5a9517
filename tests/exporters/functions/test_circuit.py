import pytest
from support.formulas import (
    BITS,
    LENGTH,
    ONES,
    make_ambiguous_majority,
    make_function,
    make_loop_call,
    mirror,
)

from xcskit.dsl.ast import Bit, Call, Constant, make_call
from xcskit.dsl.clauses import Clause, make_unconditional_rule
from xcskit.dsl.function import Function, FunctionMetadata
from xcskit.dsl.primitives.verilog_signals import (
    Netlist,
    Signal,
    UnsupportedCircuitError,
    make_constant,
)
from xcskit.dsl.types import Type
from xcskit.exporters.functions.circuit import build_call

CHECKED_AT_FOUR_BITS = FunctionMetadata(checked_lengths=(4,))
HALF_LENGTH = make_call("divide", LENGTH, 2)


def build_circuit(function, width=4):
    """Return the result's signal and the wire declarations, for an input named s."""
    netlist = Netlist()
    bit_string = Signal("s", 0, 2**width - 1, length=make_constant(width))
    return build_call(netlist, function, [bit_string]), netlist.declarations


def make_cases(*rules):
    clauses = [Clause(conditions, Constant.from_value(value)) for conditions, value in rules]
    return Function("cases", (BITS,), Type.INT, tuple(clauses))


def test_function_of_the_length_folds_to_a_constant():
    result, declarations = build_circuit(make_function(make_call("log2", LENGTH)), width=8)
    assert result == make_constant(3)
    assert declarations == []


def test_index_that_depends_on_the_length_is_resolved():
    result, declarations = build_circuit(make_function(make_call("head", BITS, HALF_LENGTH)))
    assert result.constant_length == 2
    assert declarations == ["wire signed [2:0] w0 = (s >> 2) & 4'sh3;"]


@pytest.mark.parametrize(
    "function",
    [
        make_function(make_call("ones", make_call("head", BITS, HALF_LENGTH))),
        make_function(make_call("blocks", BITS, make_call("divide", 1, 0))),
        make_function(ONES, widths=(4,)),
        make_cases(((make_call("greater", LENGTH, 9),), 1)),
    ],
    ids=["fractional index", "division by zero", "other width", "false condition"],
)
def test_result_is_undefined_for_every_input(function):
    result, _ = build_circuit(function, width=5)
    assert result.is_undefined


def test_rules_with_a_default_are_always_defined():
    result, declarations = build_circuit(make_cases(((Bit(0),), 5), ((), 2)))
    assert result.conditions == set()
    assert declarations[-1].endswith("? 5'sh5 : 4'sh2;")


def test_rules_without_a_default_are_defined_where_one_matches():
    result, declarations = build_circuit(make_cases(((Bit(0),), 5), ((Bit(1),), 2)))
    assert result.conditions == {"w3 != 0"}
    assert declarations[3] == "wire signed [1:0] w3 = w2 || (w0 != 0);"


def test_loop_is_unrolled_once_per_element():
    _, declarations = build_circuit(make_function(make_loop_call("fold", "add", LENGTH, BITS)))
    assert sum(" + " in declaration for declaration in declarations) == 4


@pytest.mark.parametrize("width", [0, 1, 5])
def test_map_concatenates_one_result_per_bit(width):
    result, _ = build_circuit(make_function(make_loop_call("map", "negate", BITS)), width)
    assert result.constant_length == width


def test_alternative_with_the_same_circuit_adds_no_condition():
    result, _ = build_circuit(make_ambiguous_majority())
    assert result.conditions == set()


def test_different_alternative_adds_a_condition_at_a_checked_length():
    alternative = make_unconditional_rule(Bit(1))
    function = make_function(Bit(0), rivals=(alternative,), metadata=CHECKED_AT_FOUR_BITS)
    result, declarations = build_circuit(function)
    assert declarations[2] == "wire signed [1:0] w2 = w0 == w1;"
    assert result.conditions == {"w3 != 0"}


def test_different_alternative_is_rejected_at_an_unchecked_length():
    with pytest.raises(UnsupportedCircuitError, match="leave 'majority' ambiguous"):
        build_circuit(make_ambiguous_majority(metadata=CHECKED_AT_FOUR_BITS), width=8)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (Call(mirror, (BITS,)), "mirror is a user-defined primitive"),
        (make_call("log2", ONES), "log2 gives a real number that depends on the input"),
        (make_call("divide", 1, ONES), "a divisor is zero or depends on the input"),
        (make_call("head", BITS, ONES), "a length or an index depends on the input"),
        (make_call("isqrt", make_call("divide", ONES, 2)), "is used as an integer"),
    ],
)
def test_unsupported_operation_is_rejected(body, message):
    with pytest.raises(UnsupportedCircuitError, match=message):
        build_circuit(make_function(body))
