import numpy as np
import pytest
from support.classifiers import BINARY_TASK, parse_bits, set_ternary_condition

import xcskit as xk
from xcskit.dsl.vm.symbol_table import BIT, OPERAND_STRIDE, SymbolTable
from xcskit.exceptions import InputError
from xcskit.lcs.config import Task
from xcskit.lcs.gp.operators import NODE
from xcskit.lcs.protocols import PASSING_SCORE
from xcskit.lcs.rule_filter import ReplayFilter

LAYER_TASK = Task(3, binary=True, symbol_table=SymbolTable.from_gates(None, 3, False))


def make_filter(*trials):
    """Return a filter that has recorded each (bits, output, payoff), the last one in front."""
    rule_filter = ReplayFilter().build(LAYER_TASK, 1)
    for bits, output, payoff in trials:
        rule_filter.record_trial(parse_bits(bits), np.array([output, 1]), payoff)
    return rule_filter


def score_bit_rule(rule_filter, condition_text, position):
    """Score the rule whose action is the input bit at `position`."""
    condition = xk.Ternary().build(LAYER_TASK, 1)
    set_ternary_condition(condition, 0, condition_text)
    action = xk.FragmentAction().build(LAYER_TASK, 1)
    action.fragments[0, NODE, 0] = BIT + OPERAND_STRIDE * position
    action.sizes[0] = 1
    return rule_filter.score_rule(condition, action, 0)


def test_rule_that_is_consistent_with_every_trial_passes():
    rule_filter = make_filter(("100", 1, 1.0), ("011", 1, 0.0))
    assert score_bit_rule(rule_filter, "###", 0) == PASSING_SCORE


def test_rule_that_repeats_an_unrewarded_output_is_rejected():
    assert score_bit_rule(make_filter(("011", 1, 0.0)), "###", 1) == 0


def test_rejected_rule_scores_the_rewarded_trials_before_its_failure():
    rule_filter = make_filter(("100", 1, 1.0), ("110", 1, 1.0), ("111", 1, 1.0))
    assert score_bit_rule(rule_filter, "###", 1) == 2


def test_trial_that_rejects_a_rule_is_replayed_first():
    rule_filter = make_filter(("100", 1, 1.0), ("110", 1, 1.0), ("111", 1, 1.0))
    score_bit_rule(rule_filter, "###", 1)
    assert score_bit_rule(rule_filter, "###", 1) == 0


def test_trial_that_the_condition_does_not_match_is_ignored():
    assert score_bit_rule(make_filter(("100", 1, 1.0)), "0##", 1) == PASSING_SCORE


def test_oldest_trial_is_evicted_from_a_full_buffer():
    later_trials = [("110", 1, 1.0)] * 256
    assert score_bit_rule(make_filter(("100", 1, 1.0), *later_trials), "###", 1) == PASSING_SCORE


def test_filter_allows_more_covering_attempts_than_the_default():
    assert make_filter().get_max_cover_attempts() == 200


def test_build_rejects_a_task_that_is_not_a_layer():
    with pytest.raises(InputError, match="only for the layers"):
        ReplayFilter().build(BINARY_TASK, 1)
