import numpy as np
from support.layered import count_ones, count_zeros, make_validator
from support.synthesis import get_primitives, label_inputs, list_all_strings, sample_words

from xcskit.dsl.library import Toolbox
from xcskit.layered.layer import Layer
from xcskit.layered.stages.synthesis import SynthesisStage
from xcskit.synthesis.problem import SynthesisProblem


def make_stage(validator, primitive_names=("ones", "length", "subtract")):
    inputs = [example.x for example in validator.all_examples]
    primitives = get_primitives(*primitive_names)
    problem = SynthesisProblem("f", validator.signature, inputs, Toolbox(), primitives, 0.0, 10)
    return SynthesisStage(problem, validator)


def find_first_candidate(stage, max_budget=1000):
    return next(stage.run_round(max_budget, lambda: False), None)


def test_program_is_synthesized_from_rewards():
    stage = make_stage(make_validator(count_zeros))
    function = find_first_candidate(stage)
    assert repr(function) == "f(bits) = length(bits) - ones(bits)"
    assert function.widths == ()
    assert stage.estimate_accuracy() == 1


def test_usage_counts_trials_and_evaluations():
    validator = make_validator(count_ones)
    stage = make_stage(validator)
    find_first_candidate(stage)
    assert stage.usage.instance_count >= len(validator.training)
    assert stage.usage.evaluation_count >= 100 * stage.usage.instance_count


def test_budget_allows_20_trials_per_instance():
    stage = make_stage(make_validator(lambda bits: bits[0] == "1"))
    assert find_first_candidate(stage, max_budget=1) is None
    assert stage.usage.instance_count == 40  # the limit is rounded down to one instance
    assert stage.usage.budget == 1


def test_round_ends_at_the_timeout():
    stage = make_stage(make_validator(lambda bits: bits[0] == "1"))
    assert list(stage.run_round(1000, lambda: True)) == []
    assert stage.usage.instance_count == 1


def test_later_round_reuses_the_recovered_labels():
    stage = make_stage(make_validator(count_ones))
    find_first_candidate(stage)
    trial_count = stage.usage.instance_count
    assert repr(find_first_candidate(stage)) == "f(bits) = ones(bits)"
    assert stage.usage.instance_count == trial_count


def test_probing_is_repeated_thoroughly_if_it_finds_few_labels():
    stage = make_stage(make_validator(lambda bits: 100 + count_ones(bits), widths=[4]), ["ones"])
    stage._probe_initial_labels()
    assert set(stage._state.examples) == set(stage._validator.training)


def test_nothing_is_proposed_if_no_label_is_recovered():
    validator = make_validator(lambda bits: 5000 + int(bits, 2), widths=[4])
    stage = make_stage(validator, ["ones"])
    assert find_first_candidate(stage) is None
    assert stage.usage.budget == 1000
    assert stage.estimate_accuracy() == 0
    assert stage._state.unlabeled_inputs == [example.x for example in validator.training]


def test_probing_prefers_inputs_that_fit_a_machine_word():
    pairs = label_inputs(count_ones, [*list_all_strings(8), *sample_words(70, 100)])
    stage = make_stage(Layer("f", examples=pairs).exam(np.random.default_rng(0)), ["ones"])
    stage._probe_initial_labels()
    assert [example.x[0][1] for example in stage._state.examples] == [8] * 96


def test_best_candidates_include_an_approximate_solution():
    validator = make_validator(lambda bits: count_ones(bits) + (bits.startswith("1011")))
    stage = make_stage(validator, ["ones"])
    stage._probe_initial_labels()
    assert "f(bits) = ones(bits)" in map(repr, stage.list_best_candidates())
