import numpy as np
from support.synthesis import X, make_problem

from xcskit.dsl.ast import Constant, make_call
from xcskit.dsl.clauses import make_unconditional_rule
from xcskit.synthesis.validation.distinguishing_inputs import (
    list_new_lengths,
    make_boundary_inputs,
    perturb_inputs,
    sample_inputs_at_lengths,
    sample_unlabeled_inputs,
)


def perturb_example(inputs):
    problem = make_problem([(inputs, 0)])
    return perturb_inputs(problem.signature, problem.inputs, np.random.default_rng(0))


def test_new_lengths_start_with_multiples_and_exclude_seen_lengths():
    assert list_new_lengths([4, 8]) == [16, 24, 10, 9, 32, 37, 64, 6, 135]


def test_new_lengths_are_at_most_300():
    assert max(list_new_lengths([200])) == 202


def test_inputs_alternate_between_the_lengths():
    signature = make_problem([("0", 0)]).signature
    inputs = sample_inputs_at_lengths(signature, [1, 20], np.random.default_rng(0), 16)
    assert [row[0][1] for row in inputs] == [1, 20, 1] + [20] * 15


def test_perturbed_bit_string_takes_the_boundary_words():
    assert sorted(row[0][0] for row in perturb_example("0110")) == [0, 1, 7, 8, 15]


def test_perturbed_numbers_include_ties_and_negations():
    inputs = perturb_example((5, 9))
    assert ((9, 1), (9, 1)) in inputs
    assert ((-5, 1), (9, 1)) in inputs
    assert ((5, 1), (9, 1)) not in inputs


def test_boundary_inputs_equal_the_real_constants():
    problem = make_problem([(0.9, True)])
    rules = make_unconditional_rule(make_call("greater", X, Constant.from_value(0.3)))
    assert make_boundary_inputs(problem.signature, problem.inputs, rules) == [((3, 10),)]


def test_enumeration_inputs_are_perturbed_examples_and_then_new_lengths():
    problem = make_problem([("01101100", 0), ("11101101", 1)])
    unlabeled = sample_unlabeled_inputs(problem.signature, problem.inputs, np.random.default_rng(0))
    assert [row[0][1] for row in unlabeled.for_enumeration[:7]] == [8] * 5 + [16, 24]
    assert set(unlabeled.for_enumeration) < set(unlabeled.for_comparison)
