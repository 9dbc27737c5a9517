import pytest
from support.classifiers import add_classifier, make_learner

import xcskit as xk
from xcskit.dsl.ast import Bit, Constant
from xcskit.dsl.clauses import Clause
from xcskit.exceptions import InputError
from xcskit.lcs.config import Task
from xcskit.lcs.gp.rule_extraction import extract_function, find_greedy_cover, list_reliable_rules

RELIABLE = {"prediction": 1.0, "experience": 21, "error": 0.0, "fitness": 0.5}


def make_true_rule(*positions):
    return Clause(tuple(map(Bit, positions)), Constant.from_value(True))


@pytest.mark.parametrize(
    "change", [{"prediction": 0.0}, {"experience": 20}, {"error": 0.01}, {"fitness": 0.25}]
)
def test_unreliable_classifier_is_excluded(change):
    learner = make_learner()
    add_classifier(learner, "1##", 1, **RELIABLE)
    add_classifier(learner, "#1#", 1, **RELIABLE | change)
    assert list_reliable_rules(learner, min_fitness=0.5) == [make_true_rule(0)]


def test_rules_are_distinct_and_the_most_general_is_first():
    learner = make_learner()
    for condition in ("11#", "##1", "11#"):
        add_classifier(learner, condition, 1, **RELIABLE)
    assert list_reliable_rules(learner) == [make_true_rule(2), make_true_rule(0, 1)]


def test_best_rules_are_ranked_by_prediction_discounted_for_inexperience():
    learner = make_learner()
    add_classifier(learner, "1##", 1, prediction=1.0, experience=1)
    add_classifier(learner, "#1#", 1, prediction=0.6, experience=100)
    assert list_reliable_rules(learner, top_count=1) == [make_true_rule(1)]


@pytest.mark.parametrize("changes", [{"condition": xk.Interval()}, {"prediction": xk.Linear()}])
def test_system_without_symbolic_rules_is_rejected(changes):
    with pytest.raises(InputError, match="can be converted to a function"):
        list_reliable_rules(make_learner(**changes))


@pytest.mark.parametrize(
    ("input_count", "max_rules", "expected"), [(4, 2, ("b", "c")), (4, 1, None), (5, 9, None)]
)
def test_greedy_cover_selects_the_largest_uncovered_set(input_count, max_rules, expected):
    inputs_by_rule = {"a": {0, 1}, "b": {0, 1, 2}, "c": {3}}
    assert find_greedy_cover(inputs_by_rule, input_count, max_rules) == expected


@pytest.mark.parametrize(("width", "expected_rule_count"), [(3, 2), (7, 3)])
def test_extract_function_drops_redundant_rules_only_for_few_bits(width, expected_rule_count):
    learner = make_learner(Task(width, binary=True, action_count=2))
    for condition, action in [("11", 1), ("1", 1), ("0", 0)]:
        add_classifier(learner, condition, action, **RELIABLE)
    function = extract_function(learner, "first_bit", width)
    assert len(function.rules) == expected_rule_count
    assert function("1".ljust(width, "0")) is True
    assert function("0".ljust(width, "1")) is False


def test_extract_function_requires_a_reliable_classifier():
    with pytest.raises(InputError, match="no reliable rules after 0 steps"):
        extract_function(make_learner(), "f", 3)
