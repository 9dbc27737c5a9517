"""The compiled interpreter against exact Python evaluation, on trees that the GP operators make."""

import numpy as np
import pytest
from support.formulas import BITS, ONES

import xcskit as xk
from xcskit._jit import entry_point
from xcskit._jit.random import make_rng_state
from xcskit.dsl.ast import Bit, Call, list_subtrees, make_call, make_evaluator
from xcskit.dsl.clauses import Clause
from xcskit.dsl.function import Function
from xcskit.dsl.parameters import make_parameters
from xcskit.dsl.primitives.registry import COMPILED_PRIMITIVES
from xcskit.dsl.types import Type, compact_value, has_value, to_pair
from xcskit.dsl.vm.input_encoding import encode_inputs
from xcskit.dsl.vm.interpreter import enable_python_fallback
from xcskit.dsl.vm.symbol_table import SymbolTable
from xcskit.lcs.config import Task
from xcskit.lcs.gp.operators import DEPTH

MAX_DEPTH = 4
STRING_LENGTHS = [0, 1, 4, 6, 20, 31, 60, 61, 62, 64, 140]


@entry_point
def evolve_and_run(actions, observation, rng, output):
    actions.cover(0, observation, -1, rng)
    actions.cover(1, observation, -1, rng)
    actions.crossover(0, 1, rng)
    actions.mutate(0, observation, rng)
    return actions.compute(0, observation, output)


@xk.primitive
def rotate(bits: str, shift: int) -> str:
    return bits[shift % len(bits) :] + bits[: shift % len(bits)]


@pytest.fixture(scope="module")
def toolbox(paper_toolbox):
    """The paper's functions, and one that has several rules."""
    rules = (
        Clause((Bit(0), Bit(3)), ONES),
        Clause((make_call("negate", Bit(1)),), Call(paper_toolbox["bin2int"], (BITS,))),
        Clause((Bit(2),), make_call("to_int", BITS)),
    )
    return paper_toolbox.with_function(Function("cases", (BITS,), Type.INT, rules))


def sample_inputs(generator):
    """Return two bit strings, an integer and a real number."""
    length = generator.choice(STRING_LENGTHS)
    strings = ["".join(map(str, digits)) for digits in generator.integers(2, size=(2, length))]
    integer = int(generator.integers(-3, 70))
    real = int(generator.integers(-99, 99)) / 10
    return tuple(map(to_pair, (*strings, integer, real)))


def assert_well_typed(tree, result_type):
    assert tree.result.is_assignable_to(result_type)
    for node in list_subtrees(tree):
        if isinstance(node, Call):
            for argument, argument_type in zip(node.arguments, node.callee.arguments, strict=True):
                assert argument.result.is_assignable_to(argument_type)


@pytest.mark.parametrize("result_type", [Type.BOOL, Type.REAL, Type.BITS])
@pytest.mark.parametrize("types", [[Type.BITS], [Type.BITS, Type.BITS, Type.INT, Type.REAL]])
def test_compiled_interpreter_matches_python_on_evolved_trees(toolbox, result_type, types):
    parameters = make_parameters(["bits", "b", "n", "x"], types)
    callees = (*COMPILED_PRIMITIVES, rotate, *toolbox.values())
    task = Task(400, symbol_table=SymbolTable(callees, toolbox, parameters, result_type))
    actions = xk.FragmentAction(depth=MAX_DEPTH, mutation_rate=0.3).build(task, 2)
    generator = np.random.default_rng(0)
    rng = make_rng_state(0)
    output = np.zeros(2, np.int64)
    with enable_python_fallback(actions.interpreter) as errors:
        for _ in range(3000):
            inputs = sample_inputs(generator)[: len(types)]
            observation = np.array(list(map(int, encode_inputs(inputs, types))), np.int64)
            is_defined = evolve_and_run(actions, observation, rng, output)
            tree = actions.get_tree(0)
            expected = make_evaluator(tree)(inputs)
            assert is_defined == has_value(expected)
            if is_defined:
                assert tuple(output) == compact_value(expected, result_type is Type.REAL)
            assert actions.fragments[0, DEPTH, : actions.sizes[0]].max() <= MAX_DEPTH
            assert_well_typed(tree, result_type)
    assert errors == []
