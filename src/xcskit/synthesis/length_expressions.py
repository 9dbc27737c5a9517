"""Numeric expressions that depend only on the length of a bit string, such as `length / 2`."""

from collections.abc import Iterable

from xcskit.dsl.ast import Call, Constant, Tree, count_nodes, make_call, make_evaluator
from xcskit.dsl.primitives.axioms import AXIOMS
from xcskit.dsl.primitives.registry import ARITHMETIC
from xcskit.dsl.types import Pair, Type
from xcskit.synthesis.complexity import compute_tree_complexity
from xcskit.synthesis.problem import SynthesisProblem

_CONSTANT_OPERANDS = (1, 2, 3, 4)


def enumerate_length_expressions(problem: SynthesisProblem) -> list[Tree]:
    """Return the expressions of one or two operations on the length of the first bit string.

    They are sorted by complexity. Among equals, the one with more nodes comes first, because it
    consists of more common primitives.
    """
    length = make_call("length", problem.bit_string_parameters[0])
    numeric_primitives = [
        primitive
        for primitive in problem.primitives
        if primitive in (*AXIOMS, *ARITHMETIC)
        and {*primitive.arguments, primitive.result} <= {Type.INT, Type.REAL}
    ]
    unary = [primitive for primitive in numeric_primitives if len(primitive.arguments) == 1]
    binary = [primitive for primitive in numeric_primitives if len(primitive.arguments) == 2]
    single_calls: list[Tree] = [Call(primitive, (length,)) for primitive in unary]
    single_calls += [
        Call(primitive, (length, Constant.from_value(operand)))
        for operand in _CONSTANT_OPERANDS
        for primitive in binary
    ]
    nested_calls = [Call(primitive, (call,)) for call in single_calls for primitive in unary]
    return sorted(
        [*single_calls, *nested_calls],
        key=lambda tree: (compute_tree_complexity(tree), -count_nodes(tree)),
    )


def evaluate_at_widths(
    expression: Tree, problem: SynthesisProblem, widths: Iterable[int]
) -> tuple[Pair, ...]:
    """Return the value of a length `expression` over the parameters of `problem` at each width."""
    evaluate = make_evaluator(expression)
    parameter_count = len(problem.signature.parameters)
    return tuple(evaluate(((0, width),) * parameter_count) for width in widths)
