from support.synthesis import BITS, get_primitives, make_problem

from xcskit.dsl.ast import format_tree, make_call
from xcskit.synthesis.length_expressions import enumerate_length_expressions, evaluate_at_widths


def test_length_expressions_are_sorted_by_complexity_and_then_by_descending_size():
    problem = make_problem([("0110", 1)], get_primitives("log2", "divide", "ones"))
    expressions = list(map(format_tree, enumerate_length_expressions(problem)))
    assert expressions[:4] == [
        "log2(length(bits))",
        "length(bits) / 1",
        "length(bits) / 2",
        "log2(log2(length(bits)))",
    ]
    assert len(expressions) == 10


def test_evaluate_at_widths_returns_exact_fractions():
    half = make_call("divide", make_call("length", BITS), 2)
    assert evaluate_at_widths(half, make_problem([("0", 1)]), [8, 5]) == ((4, 1), (5, 2))
