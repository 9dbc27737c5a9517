import pytest
from support.synthesis import BITS, get_primitives, make_function, make_problem

from xcskit.dsl.ast import format_tree, make_call
from xcskit.synthesis.enumerative.terminals import generate_terminal_sets, make_base_terminals


def get_terminal_sizes(problem):
    sizes = {}
    for tree, size in make_base_terminals(problem):
        sizes.setdefault(format_tree(tree), size)
    return sizes


def format_terminal_sets(problem):
    terminal_sets = generate_terminal_sets(problem)
    return [(group.cost, list(map(format_tree, group.terminals))) for group in terminal_sets]


@pytest.mark.parametrize(
    ("terminal", "expected_size"),
    [
        ("bits", 1),
        ("length(bits)", 1),
        ("bits[1]", 2),
        ("bits[2]", 3),
        ("bits[8]", 4),
        ("value_at(bits, length(bits) - 1)", 2),
        ("5", 1),  # the integer square root of the only width
        ("3", 2),
        ("10", 3),
    ],
)
def test_unlikely_bit_string_terminals_count_as_larger(terminal, expected_size):
    assert get_terminal_sizes(make_problem([("0" * 25, 1)]))[terminal] == expected_size


def test_bit_terminals_are_limited_to_the_shortest_input():
    sizes = get_terminal_sizes(make_problem([("000", 1), ("000000", 2)]))
    assert [text for text in sizes if text.startswith("bits[")] == ["bits[0]", "bits[1]", "bits[2]"]


def test_list_argument_has_aggregates_and_elements():
    sizes = get_terminal_sizes(make_problem([([1.0, 2.0], 1)]))
    assert sizes["total(xs)"] == 2
    assert sizes["item(xs, count(xs) - 1)"] == 2
    assert sizes["item(xs, 7)"] == 3


def test_toolbox_function_is_a_terminal_of_size_one():
    function = make_function(make_call("ones", BITS), name="weight")
    assert get_terminal_sizes(make_problem([("01", 1)], functions=[function]))["weight(bits)"] == 1


def test_numeric_problem_has_only_the_empty_terminal_set():
    assert format_terminal_sets(make_problem([(3, 1)])) == [(0, [])]


def test_multiple_strings_are_transformed_but_not_split():
    assert format_terminal_sets(make_problem([(("01", "10"), 1)], get_primitives("reverse"))) == [
        (0, []),
        (1, ["to_int(a)", "to_int(b)"]),
        (2, ["reverse(a)", "reverse(b)", "to_int(reverse(a))", "to_int(reverse(b))"]),
    ]


def test_split_point_must_be_an_integer_at_every_width():
    problem = make_problem([("0" * 6, 1), ("0" * 8, 2)], get_primitives("divide"))
    _, halves = generate_terminal_sets(problem)
    assert {format_tree(tree): name for tree, name in halves.terminals.items() if name} == {
        "length(bits) / 2": "width",
        "head(bits, length(bits) / 2)": "head_part",
        "tail(bits, length(bits) / 2)": "tail_part",
    }


def test_only_the_midpoint_split_allows_large_programs():
    _, halves, quarters = generate_terminal_sets(
        make_problem([("0" * 8, 1)], get_primitives("divide"))
    )
    assert halves.max_size == 99
    assert quarters.max_size == 6


def test_strided_split_names_the_even_and_odd_bits():
    _, split = generate_terminal_sets(make_problem([("0110", 1)], get_primitives("strided")))
    assert list(filter(None, split.terminals.values())) == ["even_bits", "odd_bits"]
