import itertools

import numpy as np
import pytest
from support.synthesis import (
    BITS,
    N,
    X,
    get_primitives,
    label_inputs,
    list_all_strings,
    make_function,
    make_state,
    sample_strings,
)

import xcskit as xk
from xcskit.dsl.ast import Call, Constant, Input, format_tree, make_call, make_evaluator
from xcskit.dsl.types import TYPE_CATEGORIES, Type, has_value
from xcskit.synthesis.enumerative.enumerator import Enumerator

ONE = Constant.from_value(1)
TWO = Constant.from_value(2)


def make_enumerator(pairs, terminals, callees, noise=0.0, **options):
    state = make_state(pairs, noise=noise)
    sized_terminals = [(terminal, 1) for terminal in terminals]
    return Enumerator(state, sized_terminals, callees, state.examples, **options)


def list_solutions(enumerator, size):
    return list(map(format_tree, enumerator.iter_solutions(size)))


def enumerate_by_brute_force(terminals, primitives, max_size):
    """Return every well-typed tree by size, with no pruning."""
    trees = {1: list(terminals)}
    for size in range(2, max_size + 1):
        trees[size] = []
        for primitive in primitives:
            for sizes in itertools.product(range(1, size), repeat=len(primitive.arguments)):
                if sum(sizes) != size - 1:
                    continue
                for arguments in itertools.product(*(trees[part] for part in sizes)):
                    typed_arguments = zip(arguments, primitive.arguments)
                    if all(
                        TYPE_CATEGORIES[argument.result] == TYPE_CATEGORIES[argument_type]
                        for argument, argument_type in typed_arguments
                    ):
                        trees[size].append(Call(primitive, arguments))
    return trees


# The widths select 64-bit, 256-bit and Python integers.
@pytest.mark.parametrize("width", [6, 100, 300])
def test_bank_has_one_smallest_program_per_distinct_behavior(width):
    pairs = label_inputs(len, sample_strings([width - 1, width], 4))
    terminals = [BITS, ONE, TWO]
    primitives = get_primitives("ones", "length", "invert", "add", "subtract", "divide")
    enumerator = make_enumerator(pairs, terminals, primitives)
    inputs = enumerator.state.problem.inputs
    expected_sizes = {}
    for size, trees in enumerate_by_brute_force(terminals, primitives, 5).items():
        for tree in trees:
            values = tuple(map(make_evaluator(tree), inputs))
            if tree.result is not Type.BITS and all(map(has_value, values)):
                expected_sizes.setdefault(values, size)

    programs = enumerator.list_programs(Type.INT, 5)
    sizes = enumerator.get_program_sizes()
    actual_sizes = {tuple(enumerator.list_values(program)): sizes[program] for program in programs}
    assert actual_sizes == expected_sizes
    assert len(programs) == len(expected_sizes)


def test_stored_values_equal_those_of_the_rebuilt_trees():
    pairs = label_inputs(len, sample_strings([7], 4))
    enumerator = make_enumerator(pairs, [BITS, TWO], get_primitives("ones", "head", "subtract"))
    for program in enumerator.list_programs(Type.INT, 5):
        evaluate = make_evaluator(enumerator.build_tree(program))
        assert enumerator.list_values(program) == [evaluate(x) for x, _ in enumerator.sample]


def test_iter_solutions_finds_a_program_only_at_its_size():
    pairs = label_inputs(lambda n: n * n - 1, range(6))
    enumerator = make_enumerator(pairs, [N, ONE], get_primitives("multiply", "subtract"))
    assert list_solutions(enumerator, 3) == []
    assert list_solutions(enumerator, 5) == ["(n * n) - 1"]


def test_iter_solutions_ranks_noisy_matches_by_their_errors():
    pairs = [(0, 0), (0, 0), (0, 0), (2, 4), (3, 6), (3, 6), (1, 1)]
    enumerator = make_enumerator(pairs, [N, TWO], get_primitives("multiply"), noise=0.1)
    assert list_solutions(enumerator, 3) == ["2 * n", "n * n"]


def test_unlabeled_input_distinguishes_programs_that_agree_on_the_sample():
    pairs = label_inputs(len, list_all_strings(2))
    terminals = [TWO, make_call("length", BITS)]
    merged = make_enumerator(pairs, terminals, [])
    distinguished = make_enumerator(pairs, terminals, [], unlabeled_inputs=[((0, 5),)])
    assert len(merged.list_programs(Type.INT, 1)) == 1
    assert len(distinguished.list_programs(Type.INT, 1)) == 2


@pytest.mark.parametrize(("zero_is_labeled", "expected_count"), [(True, 0), (False, 1)])
def test_terminal_may_be_undefined_only_on_unlabeled_inputs(zero_is_labeled, expected_count):
    pairs = [(0, 0), (1, 1)] if zero_is_labeled else [(1, 1)]
    terminals = [make_call("divide", 1, N)]
    enumerator = make_enumerator(pairs, terminals, [], unlabeled_inputs=[((0, 1),)])
    assert len(enumerator.list_programs(Type.INT, 1)) == expected_count


def test_max_programs_limits_the_bank():
    pairs = label_inputs(lambda n: n, range(4))
    enumerator = make_enumerator(pairs, [N, ONE], get_primitives("add"), max_programs=4)
    assert len(enumerator.list_programs(Type.INT, 7)) == 4


def test_storing_a_call_charges_one_step_per_input():
    pairs = label_inputs(lambda n: n, range(4))
    enumerator = make_enumerator(pairs, [N, ONE], get_primitives("subtract"))
    enumerator.list_programs(Type.INT, 3)
    assert enumerator.state.budget.step_count == 2 * 2 * 4


def test_learned_function_is_called_with_stored_arguments():
    square = make_function(make_call("multiply", N, N), [N], name="square")
    pairs = label_inputs(lambda n: (n + 1) ** 2, range(5))
    enumerator = make_enumerator(pairs, [N, ONE], [*get_primitives("add"), square])
    assert list_solutions(enumerator, 4) == ["square(1 + n)"]


def test_user_primitive_receives_a_list_and_a_number():
    @xk.primitive
    def scale(values: list[float], factor: int) -> float:
        return sum(values) * factor

    pairs = [([1.0, 2.0], 6), ([5.0], 10)]
    enumerator = make_enumerator(pairs, [Input(Type.REALS, 0, "xs"), ONE, TWO], [scale])
    assert list_solutions(enumerator, 3) == ["scale(xs, 2)"]


def test_output_programs_of_an_integer_function_include_booleans():
    enumerator = make_enumerator([(0, 0), (5, 1)], [N, ONE], get_primitives("greater"))
    trees = map(enumerator.build_tree, enumerator.list_output_programs(3))
    assert "n > 1" in map(format_tree, trees)


def test_correct_mask_compares_real_outputs_within_a_tolerance():
    enumerator = make_enumerator([(0.25, 0.2500001), (0.5, 0.51)], [X], [])
    mask = enumerator.compute_correct_mask(enumerator.list_output_programs(1))
    np.testing.assert_array_equal(mask, [[True, False]])
