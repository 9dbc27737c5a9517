import pytest
from support.formulas import (
    BITS,
    LENGTH,
    ONES,
    N,
    make_function,
    make_loop_call,
    make_restricted_inverse,
)

from xcskit.dsl.ast import Bit, Call, Constant, make_call
from xcskit.dsl.clauses import Clause, make_unconditional_rule
from xcskit.dsl.function import Function, FunctionMetadata
from xcskit.dsl.parameters import make_parameters
from xcskit.dsl.types import Type
from xcskit.exceptions import InputError
from xcskit.exporters.functions.smtlib import export_smtlib

HEADER = "(define-fun f ((bits (_ BitVec 8))) "
HALF_LENGTH = make_call("divide", LENGTH, 2)
INVERTED = make_call("invert", BITS)
UNSIGNED = make_call("to_int", BITS)
TRUE = Constant.from_value(True)


def export_body(function):
    """Return the result's sort and the body, for inputs of 8 bits."""
    return export_smtlib(function, 8).removeprefix(HEADER).removesuffix(")\n")


def make_cases(*rules):
    return Function("f", (BITS,), Type.BITS, rules)


def test_definition_declares_each_parameter():
    p, s = parameters = make_parameters("ps", [Type.BOOL, Type.BITS])
    function = make_function(make_call("choose_bits", p, s, "101"), "select", parameters)
    expected = "(define-fun select ((p Bool) (s (_ BitVec 3))) (_ BitVec 3) (ite p s #b101))\n"
    assert export_smtlib(function, 3) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (make_call("bit_and", BITS, "11"), "(_ BitVec 8) (bvand bits #x03)"),
        (make_call("bit_or", "01", "10"), "(_ BitVec 2) (bvor #b01 #b10)"),
        (make_call("reverse", "011"), "(_ BitVec 3) #b110"),
        (make_call("shift_left", BITS, HALF_LENGTH), "(_ BitVec 8) (bvshl bits #x04)"),
        (make_call("rotate_right", BITS, -1), "(_ BitVec 8) ((_ rotate_right 7) bits)"),
        (make_call("head", BITS, 3), "(_ BitVec 3) ((_ extract 7 5) bits)"),
        (make_call("tail", BITS, 3), "(_ BitVec 3) ((_ extract 2 0) bits)"),
        (make_call("concatenate", BITS, "1"), "(_ BitVec 9) (concat bits #b1)"),
        (
            make_call("wrapping_add", BITS, make_call("tail", BITS, 2)),
            "(_ BitVec 8) (bvadd bits ((_ zero_extend 6) ((_ extract 1 0) bits)))",
        ),
        (make_call("both", Bit(1), TRUE), "Bool (and (= ((_ extract 6 6) bits) #b1) true)"),
        (make_call("greater", UNSIGNED, make_call("to_int", "11")), "Bool (bvugt bits #x03)"),
    ],
)
def test_primitive_translates_to_its_operator(body, expected):
    assert export_body(make_function(body)) == expected


def test_rules_become_nested_conditionals():
    is_small = make_call("below", BITS, "11")
    function = make_cases(
        Clause((is_small, TRUE), INVERTED), Clause((is_small,), BITS), Clause((), INVERTED)
    )
    assert export_body(function) == (
        "(_ BitVec 8) (ite (and (bvult bits #x03) true) (bvnot bits) "
        "(ite (bvult bits #x03) bits (bvnot bits)))"
    )


@pytest.mark.parametrize(("is_predefined", "expected"), [(False, "bvnot"), (True, "flip")])
def test_callee_is_inlined_unless_the_task_defines_it(is_predefined, expected):
    flip = make_function(INVERTED, "flip", metadata=FunctionMetadata(is_predefined=is_predefined))
    assert export_body(make_function(Call(flip, (BITS,)))) == f"(_ BitVec 8) ({expected} bits)"


@pytest.mark.parametrize(
    ("name", "symbol"), [("a-b?", "a-b?"), ("1st", "|1st|"), ("a|b", "a_b"), ("", "||")]
)
def test_name_becomes_a_valid_symbol(name, symbol):
    assert export_smtlib(make_function(BITS, name), 8).startswith(f"(define-fun {symbol} (")


def test_width_defaults_to_the_checked_length():
    function = make_function(BITS, metadata=FunctionMetadata(checked_lengths=(8,)))
    assert export_smtlib(function, None).startswith(HEADER)


def test_missing_width_is_rejected():
    with pytest.raises(InputError, match="`bits` must be from 1 to 10,000,000; got no value"):
        export_smtlib(make_function(BITS), None)


def test_numeric_argument_is_rejected():
    with pytest.raises(InputError, match=r"'f' takes \(int\)"):
        export_smtlib(make_function(TRUE, parameters=(N,)), 8)


def test_ambiguous_function_is_exported_only_where_its_alternatives_are_the_same_term():
    alternative = make_unconditional_rule(make_call("head", BITS, HALF_LENGTH))
    function = make_function(make_call("head", BITS, 4), rivals=(alternative,))
    assert export_body(function) == "(_ BitVec 4) ((_ extract 7 4) bits)"
    with pytest.raises(InputError, match="ambiguous at that width"):
        export_smtlib(function, 10)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (make_function(ONES), "its result has the type int"),
        (make_function(make_call("reverse", BITS)), "no operator for reverse"),
        (make_function(make_call("rotate_left", BITS, UNSIGNED)), "no operator for rotate_left"),
        (make_function(make_loop_call("map", "negate", BITS)), "no operator for map"),
        (make_function(Bit(8)), "a subexpression is undefined"),
        (make_function(make_call("head", BITS, 0)), "an empty bit string"),
        (make_function(make_call("same", BITS, "1")), "different widths, 8 and 1"),
        (make_function(make_call("equal", UNSIGNED, 256)), "not an unsigned integer of 8 bits"),
        (make_function(make_call("equal", UNSIGNED, Bit(0))), "is used as a number"),
        (make_function(BITS, widths=(4,)), "defined for the widths 4; got 8"),
        (make_cases(Clause((Bit(0),), BITS)), "its last rule has a condition"),
        (
            make_cases(Clause((Bit(0),), Constant.from_value("1")), Clause((), BITS)),
            "its rules give different widths, 1 and 8",
        ),
    ],
)
def test_inexpressible_function_is_rejected_with_the_reason(function, reason):
    with pytest.raises(InputError, match=f"'f' cannot be expressed in SMT-LIB.*{reason}"):
        export_smtlib(function, 8)


def test_theory_symbols_are_not_redeclared():
    parameters = make_parameters(["not", "ite"], [Type.BOOL, Type.BOOL])
    function = make_function(make_call("both", *parameters), "and", parameters)
    expected = "(define-fun and_ ((not_ Bool) (ite_ Bool)) Bool (and not_ ite_))\n"
    assert export_smtlib(function, 1) == expected


def test_domain_is_defined_as_a_predicate():
    assert export_smtlib(make_restricted_inverse(), 2).splitlines()[1] == (
        "(define-fun inverse_valid ((bits (_ BitVec 2))) Bool "
        "(not (or false (= ((_ extract 0 0) bits) #b1))))"
    )


def test_width_outside_the_domain_is_rejected():
    with pytest.raises(InputError, match="no example has 3 bits"):
        export_smtlib(make_restricted_inverse(), 3)
