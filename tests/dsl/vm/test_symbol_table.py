import functools

import pytest
from support.formulas import BITS, ONES, make_function, mirror

from xcskit.dsl.ast import Bit, Call, Constant, format_tree, make_call
from xcskit.dsl.clauses import Clause
from xcskit.dsl.function import Function, FunctionMetadata
from xcskit.dsl.library import Toolbox
from xcskit.dsl.primitives.boolean import GATES
from xcskit.dsl.primitives.registry import OPCODES, PRIMITIVES_BY_NAME
from xcskit.dsl.types import Type
from xcskit.dsl.vm import symbol_table
from xcskit.dsl.vm.symbol_table import (
    BIT,
    CONSTANT,
    FRAGMENT,
    FUNCTION,
    INPUT,
    LITERAL,
    OPERAND_STRIDE,
    PYTHON_CALL,
    SymbolTable,
)
from xcskit.exceptions import InputError

ADD = OPCODES[PRIMITIVES_BY_NAME["add"]]
SCALED = make_function(make_call("multiply", ONES, Constant.from_value(0.5)), "scaled")
MASKED = make_call("bit_and", BITS, "101")
TABLE = SymbolTable((SCALED, mirror), Toolbox([SCALED]), (BITS,), Type.REAL, (MASKED,))


def make_gate(width):
    return make_function(
        Bit(0), f"gate{width}", metadata=FunctionMetadata(checked_lengths=(width,))
    )


def make_conjunction(bit_indices):
    return functools.reduce(functools.partial(make_call, "both"), map(Bit, bit_indices))


def test_opcodes_match_those_in_saved_agents():
    names = "INPUT CONSTANT BIT FRAGMENT FUNCTION PYTHON_CALL GUARD OTHERWISE RETURN LITERAL"
    assert [getattr(symbol_table, name) for name in names.split()] == list(range(200, 210))


def test_literals_are_the_constants_of_fragments_and_then_functions():
    assert list(map(str, TABLE.literals)) == ["'101'", "0.5"]


@pytest.mark.parametrize(
    ("tree", "nodes"),
    [
        (make_call("add", Bit(3), 7), [ADD, BIT + 3 * 256, CONSTANT + 7 * 256]),
        (Constant.from_value(0.5), [LITERAL + 256]),
        (Call(SCALED, (Call(mirror, (BITS,)),)), [FUNCTION, PYTHON_CALL, INPUT]),
    ],
)
def test_encode_and_decode_use_prefix_order(tree, nodes):
    assert TABLE.encode(tree) == nodes
    assert TABLE.decode(nodes) == tree


def test_decode_expands_a_fragment_and_ignores_later_nodes():
    assert TABLE.decode([FRAGMENT, ADD]) == MASKED


@pytest.mark.parametrize("nodes", [[], [ADD, INPUT], [199], [INPUT + OPERAND_STRIDE], [ADD] * 5000])
def test_decode_rejects_a_malformed_list(nodes):
    with pytest.raises(InputError, match="code fragment is malformed"):
        TABLE.decode(nodes)


def test_from_gates_without_a_toolbox_has_only_gates():
    table = SymbolTable.from_gates(None, 6, True)
    assert table.callees == tuple(GATES)
    assert table.fragments == ()


def test_from_gates_reuses_small_conditions_on_available_bits():
    reusable = make_conjunction([0, 7])
    conditions = (
        reusable,
        Bit(8),
        make_conjunction(range(7)),
        make_conjunction([0] * 16),
        make_call("greater", ONES, Bit(0)),
        Constant.from_value(True),
        reusable,
    )
    toolbox = Toolbox([Function("f", (BITS,), Type.BOOL, (Clause(conditions, Bit(0)),))])
    assert SymbolTable.from_gates(toolbox, 8, False).fragments == (reusable, reusable)


def test_from_gates_calls_narrow_boolean_functions_on_request():
    toolbox = Toolbox([make_gate(3), make_gate(7), SCALED])
    assert SymbolTable.from_gates(toolbox, 8, True).callees == (*GATES, toolbox["gate3"])
    assert SymbolTable.from_gates(toolbox, 8, False).callees == tuple(GATES)


def test_encode_callee_packs_booleans_for_a_function_in_a_circuit():
    gate = make_gate(3)
    table = SymbolTable.from_gates(Toolbox([gate]), 8, True)
    nodes, argument_types = table.encode_callee(gate)
    tree = table.decode([*nodes, *(BIT + OPERAND_STRIDE * index for index in (4, 5, 6))])
    assert argument_types == (Type.BOOL,) * 3
    assert format_tree(tree) == "gate3((bit(bits[4]) ++ bits[5]) ++ bits[6])"


def test_encode_callee_passes_a_bit_string_outside_a_circuit():
    assert TABLE.encode_callee(SCALED) == ([FUNCTION], (Type.BITS,))
