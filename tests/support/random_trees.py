"""Seeded random functions that cover every primitive, loop and argument type of the language."""

import random
from fractions import Fraction

from xcskit.dsl.ast import Bit, Call, Constant, make_call
from xcskit.dsl.clauses import Clause, make_unconditional_rule
from xcskit.dsl.function import Function
from xcskit.dsl.parameters import make_parameters
from xcskit.dsl.primitives.higher_order import LOOP_NAMES, Loop
from xcskit.dsl.primitives.registry import (
    BUILT_IN_PRIMITIVES,
    COMPILED_PRIMITIVES,
    PRIMITIVES_BY_NAME,
)
from xcskit.dsl.types import Type

ALL_PARAMETERS = make_parameters(
    ["a", "b", "n", "p", "x", "xs"],
    [Type.BITS, Type.BITS, Type.INT, Type.BOOL, Type.REAL, Type.REALS],
)
DISCRETE_PARAMETERS = ALL_PARAMETERS[:4]
SAMPLE_ARGUMENTS = [  # for ALL_PARAMETERS
    ("", "", 0, False, 0.0, []),
    ("1", "0", 1, True, 0.5, [0.25]),
    ("011010", "110011", 2, True, -1.25, [0.5, -2, 3]),
    ("100001", "011", -3, False, 3.0, [1, 0.1, 0.7, 2]),
    ("1101" * 6, "0110" * 6, 5, True, 0.3, [0.3, 0.3]),
    ("1101" * 20, "0111" * 20, 70, False, 2.5, [4.0]),
]

_LEAF_PROBABILITY = 0.15
_LOOP_WEIGHT = 4
_STEP_ARGUMENT_TYPES = [
    (Type.BOOL,),
    (Type.BITS,),
    (Type.REAL,),
    (Type.INT, Type.BOOL),
    (Type.BITS, Type.BITS),
    (Type.BOOL, Type.BOOL),
    (Type.REAL, Type.REAL),
]
# It makes a list of numbers from a bit string, for functions that take no list.
_ONES_PER_BLOCK = Loop("map", PRIMITIVES_BY_NAME["ones"], Type.BLOCKS)


def generate_functions(function_count, parameters):
    """Return functions of one or two rules, each of which may call its own step function."""
    rng = random.Random(0)
    return [_generate_function(rng, index, parameters) for index in range(function_count)]


def _generate_function(rng, index, parameters):
    step = _generate_step_function(rng, f"step{index}")
    loops = [
        Loop(name, callee, sequence_type)
        for name in LOOP_NAMES
        for sequence_type in (Type.BITS, Type.BLOCKS, Type.REALS)
        for callee in (step, rng.choice(COMPILED_PRIMITIVES))
        if Loop.is_well_typed(name, callee, sequence_type)
    ]
    callees = [*BUILT_IN_PRIMITIVES, _ONES_PER_BLOCK, step, *loops * _LOOP_WEIGHT]
    result_type = rng.choice([Type.BOOL, Type.REAL, Type.BITS])
    condition = _generate_tree(rng, Type.BOOL, 1, parameters, callees)
    rule_conditions = [(condition,), ()] if rng.randrange(2) else [()]
    rules = tuple(
        Clause(conditions, _generate_tree(rng, result_type, 3, parameters, callees))
        for conditions in rule_conditions
    )
    return Function(f"f{index}", parameters, result_type, rules)


def _generate_step_function(rng, name):
    argument_types = rng.choice(_STEP_ARGUMENT_TYPES)
    parameters = make_parameters("st", argument_types)
    has_state = len(argument_types) > 1
    result_type = argument_types[0] if has_state else rng.choice([Type.BOOL, Type.INT, Type.BITS])
    body = _generate_tree(rng, result_type, 2, parameters, COMPILED_PRIMITIVES)
    return Function(name, parameters, result_type, make_unconditional_rule(body))


def _generate_tree(rng, result_type, depth, parameters, callees):
    leaves = _select_assignable(_generate_leaves(rng, parameters), result_type)
    if leaves and (depth <= 0 or rng.random() < _LEAF_PROBABILITY):
        return rng.choice(leaves)
    callee = rng.choice(_select_assignable(callees, result_type))
    arguments = [
        _generate_tree(rng, argument_type, depth - 1, parameters, callees)
        for argument_type in callee.arguments
    ]
    return Call(callee, tuple(arguments))


def _select_assignable(candidates, result_type):
    return [candidate for candidate in candidates if candidate.result.is_assignable_to(result_type)]


def _generate_leaves(rng, parameters):
    bits = format(rng.randrange(16), "04b")[rng.randrange(4) :]
    values = [rng.randrange(6), bits, rng.random() < 0.5, Fraction(rng.randrange(-9, 9), 4)]
    leaves = [*parameters, *parameters, *map(Constant.from_value, values)]
    first = parameters[0]
    if first.result is Type.BITS:
        leaves += [
            Bit(rng.randrange(4), first.name),
            make_call("signed", first),
            make_call("head", first, 2),
            make_call("blocks", first, rng.randrange(1, 4)),
        ]
    return leaves
