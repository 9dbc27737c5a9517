"""The interpreter's kernels, run as plain Python. An integration test runs them compiled."""

import numpy as np
import pytest
from support.formulas import BITS, LENGTH, ONES, N, make_function, mirror
from support.random_trees import ALL_PARAMETERS, SAMPLE_ARGUMENTS, generate_functions

import xcskit as xk
from xcskit.dsl.ast import Bit, Call, Constant, count_nodes, make_call, make_evaluator
from xcskit.dsl.clauses import Clause
from xcskit.dsl.function import Function
from xcskit.dsl.library import Toolbox
from xcskit.dsl.types import NO_VALUE, Type, compact_value, has_value, to_pair
from xcskit.dsl.vm.input_encoding import encode_inputs
from xcskit.dsl.vm.interpreter import Interpreter, enable_python_fallback
from xcskit.dsl.vm.symbol_table import FRAGMENT, MAX_NODES, SymbolTable

MAX_INPUT_LENGTH = 400
WIDE_BITS = "10" * 150


def make_interpreter(*fragments, functions=(), parameters=(BITS,), result=Type.INT):
    table = SymbolTable((), Toolbox(functions), parameters, result, fragments)
    return Interpreter.from_symbol_table(table, MAX_INPUT_LENGTH)


def run_nodes(interpreter, nodes, *values):
    argument_types = interpreter.symbol_table.value.argument_types
    text = encode_inputs(tuple(map(to_pair, values)), argument_types)
    observation = np.array(list(map(int, text)), np.uint8)
    return interpreter.run_program(np.array(nodes), observation)


def run_tree(interpreter, tree, *values):
    return run_nodes(interpreter, interpreter.symbol_table.value.encode(tree), *values)


def test_first_argument_of_a_primitive_is_on_top_of_the_stack():
    tree = make_call("choose", Bit(0), make_call("subtract", LENGTH, ONES), 9)
    assert run_tree(make_interpreter(), tree, "1000") == (3, 1)
    assert run_tree(make_interpreter(), tree, "0111") == (9, 1)


@pytest.mark.parametrize(
    ("index", "expected"), list(enumerate([(1, 40), (0, 0), (-5, 1), (1, 1), (-3, 8)]))
)
def test_arguments_are_parsed_from_the_observation(index, expected):
    interpreter = make_interpreter(parameters=ALL_PARAMETERS[:5])
    values = ("0" * 39 + "1", "", -5, True, -0.375)
    assert run_tree(interpreter, ALL_PARAMETERS[index], *values) == expected


def test_fragment_node_runs_its_tree_with_its_literals():
    interpreter = make_interpreter(make_call("multiply", ONES, Constant.from_value(0.5)))
    assert run_nodes(interpreter, [FRAGMENT], "111") == (3, 2)


@pytest.mark.parametrize(
    ("bits", "expected"), [("110", (2, 1)), ("001", (3, 1)), ("100", NO_VALUE), ("1", NO_VALUE)]
)
def test_function_gives_the_value_of_its_first_matching_rule(bits, expected):
    rules = (Clause((Bit(0), Bit(1)), ONES), Clause((Bit(2),), LENGTH))
    function = Function("cases", (BITS,), Type.INT, rules)
    assert (
        run_tree(make_interpreter(functions=[function]), Call(function, (BITS,)), bits) == expected
    )


@pytest.mark.parametrize(
    ("bits", "expected"), [("1100", (7, 1)), ("110", NO_VALUE), ("00", NO_VALUE)]
)
def test_function_call_needs_a_defined_integer_argument(bits, expected):
    function = make_function(make_call("add", N, 1), parameters=(N,))
    tree = make_call("add", Call(function, (make_call("divide", LENGTH, ONES),)), LENGTH)
    assert run_tree(make_interpreter(functions=[function]), tree, bits) == expected


def test_run_program_counts_evaluations():
    interpreter = make_interpreter()
    for _ in range(3):
        run_tree(interpreter, ONES, "1")
    assert interpreter.registers.evaluation_count == 3


@pytest.mark.parametrize(("index", "expected"), [(298, (1, 1)), (299, (0, 1)), (300, NO_VALUE)])
def test_bit_of_an_overwide_input_needs_no_fallback(index, expected):
    assert run_tree(make_interpreter(), Bit(index), WIDE_BITS) == expected


@pytest.mark.parametrize(
    ("fragment", "bits", "expected"),
    [
        (ONES, WIDE_BITS, (150, 1)),
        (make_call("ones", WIDE_BITS), "0", (150, 1)),
        (make_call("to_int", Call(mirror, (BITS,))), "001", (4, 1)),
    ],
    ids=["wide input", "wide literal", "user primitive"],
)
def test_fallback_runs_only_while_it_is_enabled(fragment, bits, expected):
    interpreter = make_interpreter(fragment)
    with enable_python_fallback(interpreter) as errors:
        assert run_nodes(interpreter, [FRAGMENT], bits) == expected
    assert errors == []
    assert run_nodes(interpreter, [FRAGMENT], bits) == NO_VALUE


def test_fallback_records_the_first_exception_and_then_stops():
    @xk.primitive
    def lookup(bits: str) -> int:
        if len(bits) > 4:
            raise KeyError(bits)
        return 1

    interpreter = make_interpreter(Call(lookup, (BITS,)))
    with enable_python_fallback(interpreter) as errors:
        assert run_nodes(interpreter, [FRAGMENT], "00000") == NO_VALUE
        assert run_nodes(interpreter, [FRAGMENT], "0") == NO_VALUE
    assert list(map(repr, errors)) == ["KeyError('00000')"]


@pytest.mark.parametrize(("bits", "expected"), [([1, 0], True), ([1, 1], False), ([1], False)])
def test_is_true_reads_single_bits(bits, expected):
    table = SymbolTable.from_gates(None, 2, False)
    nodes = np.array(table.encode(make_call("nand", Bit(0), Bit(1))))
    assert Interpreter.from_symbol_table(table, 2).is_true(nodes, np.array(bits)) == expected


def test_interpreter_matches_the_evaluator_on_random_trees():
    parameters = ALL_PARAMETERS[:5]
    for function in generate_functions(60, parameters):
        tree = function.rules[0].action
        if count_nodes(tree) > MAX_NODES:
            continue
        interpreter = make_interpreter(
            tree, functions=[function], parameters=parameters, result=function.result
        )
        with enable_python_fallback(interpreter) as errors:
            for arguments in SAMPLE_ARGUMENTS:
                values = arguments[: len(parameters)]
                pair = make_evaluator(tree)(tuple(map(to_pair, values)))
                expected = compact_value(pair, function.result is Type.REAL)
                actual = run_tree(interpreter, tree, *values)
                assert actual == (expected if has_value(pair) else NO_VALUE), (function, values)
        assert errors == []
