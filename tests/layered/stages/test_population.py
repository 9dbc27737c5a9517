import numpy as np
import pytest
from support.layered import LENGTH, ONES, count_ones, make_validator
from support.synthesis import get_primitives, list_all_strings

import xcskit as xk
from xcskit.dsl.ast import Bit, Constant, make_call
from xcskit.dsl.clauses import Clause
from xcskit.dsl.library import Toolbox
from xcskit.dsl.vm.symbol_table import SymbolTable
from xcskit.layered.stages import population
from xcskit.layered.stages.population import LookupTableStage, PopulationStage

SYSTEM = xk.PRESETS["xcscf-star"].replace(
    condition=xk.Ternary(wildcard_rate=1.0, mutation_rate=0.0), population_size=30
)
COUNTING_PRIMITIVES = get_primitives("ones", "length")
FIRST_BIT_SET = (Bit(0),)
FIRST_BIT_CLEAR = (make_call("negate", Bit(0)),)
SPLIT_RULES = (Clause(FIRST_BIT_SET, ONES), Clause(FIRST_BIT_CLEAR, ONES))
REDUNDANT_RULE = Clause((), make_call("add", ONES, make_call("subtract", LENGTH, LENGTH)))


def make_stage(
    oracle=count_ones, callees=COUNTING_PRIMITIVES, stage_class=PopulationStage, **options
):
    validator = make_validator(oracle)
    symbol_table = SymbolTable(tuple(callees), Toolbox(), *validator.signature)
    return stage_class("f", validator, SYSTEM, symbol_table, np.random.default_rng(0), **options)


def run_round(stage, max_budget=1000):
    """Run a round, and return the rules of its candidates."""
    return [function.rules for function in stage.run_round(max_budget, lambda: False)]


@pytest.fixture
def set_reliable_rules(monkeypatch):
    """Return a function that overrides the reliable rules of every population."""

    def set_rules(*rules):
        monkeypatch.setattr(population, "list_reliable_rules", lambda learner: list(rules))

    return set_rules


@pytest.fixture(scope="module")
def training_result():
    """Return a stage that has run six rounds, and the rules of all of its candidates."""
    stage = make_stage()
    return stage, [rules for _ in range(6) for rules in run_round(stage)]


def test_population_learns_the_rewarded_action(training_result):
    _, candidates = training_result
    assert candidates[0] == (Clause((), ONES),)


def test_trained_population_is_accurate_on_held_out_examples(training_result):
    stage, _ = training_result
    assert stage.estimate_accuracy() > 0.8  # the most frequent output has a frequency of 0.34


def test_best_candidates_include_the_rewarded_action(training_result):
    stage, _ = training_result
    assert "f(bits) = ones(bits)" in map(repr, stage.list_best_candidates())


def test_rounds_grow_by_a_quarter_after_128_instances(training_result):
    stage, _ = training_result
    assert stage.usage.instance_count == 5 * 32 + 40


def test_round_is_limited_by_the_budget():
    stage = make_stage()
    run_round(stage, max_budget=5)
    assert stage.usage.budget == 5
    assert stage.usage.instance_count == 5
    assert stage.usage.evaluation_count >= 5


def test_round_ends_at_the_timeout():
    stage = make_stage()
    list(stage.run_round(1000, lambda: True))
    assert stage.usage.instance_count == 1


def test_estimate_accuracy_does_not_affect_training():
    measured_stage = make_stage()
    control_stage = make_stage()
    for _ in range(2):
        run_round(measured_stage)
        measured_stage.estimate_accuracy()
        run_round(control_stage)
    assert measured_stage.usage == control_stage.usage


def test_restart_interval_doubles():
    stage = make_stage(restart_interval=32)
    population_ages = []
    for _ in range(4):
        run_round(stage)
        population_ages.append(int(stage._get_learner().population.totals.time))
    assert population_ages == [32, 32, 64, 32]


def test_exception_in_a_primitive_is_raised():
    @xk.primitive
    def fail_on_five_bits(bits: str) -> int:
        if len(bits) == 5:
            raise KeyError(bits)
        return 0

    with pytest.raises(KeyError):
        run_round(make_stage(callees=[fail_on_five_bits]))


def test_simplified_candidate_precedes_the_original(set_reliable_rules):
    set_reliable_rules(REDUNDANT_RULE)
    assert run_round(make_stage(), 1) == [(Clause((), ONES),), (REDUNDANT_RULE,)]


def test_candidate_is_proposed_only_once(set_reliable_rules):
    set_reliable_rules(REDUNDANT_RULE)
    stage = make_stage(simplify_actions=False)
    assert run_round(stage, 1) == [(REDUNDANT_RULE,)]
    assert run_round(stage, 1) == []


def test_rule_that_is_wrong_on_training_examples_is_not_proposed(set_reliable_rules):
    set_reliable_rules(Clause((), LENGTH))
    assert run_round(make_stage(), 1) == []


def test_rules_with_conditions_are_proposed_as_a_cover(set_reliable_rules):
    set_reliable_rules(*SPLIT_RULES)
    (cover,) = run_round(make_stage(simplify_actions=False), 1)
    assert set(cover) == set(SPLIT_RULES)


def test_cover_is_withheld_until_a_restart_is_due(set_reliable_rules):
    set_reliable_rules(*SPLIT_RULES)
    stage = make_stage(simplify_actions=False, restart_interval=2)
    assert run_round(stage, 1) == []
    assert len(run_round(stage, 1)) == 1


def test_lookup_table_stage_proposes_exceptions_and_a_default(set_reliable_rules):
    two = Constant.from_value(2)
    five = Constant.from_value(5)
    set_reliable_rules(Clause(FIRST_BIT_SET, five), Clause(FIRST_BIT_CLEAR, two))
    stage = make_stage(lambda bits: 5 if bits[0] == "1" else 2, stage_class=LookupTableStage)
    assert run_round(stage, 1) == [(Clause(FIRST_BIT_CLEAR, two), Clause((), five))]


def test_lookup_table_stage_trains_on_every_input_of_complete_examples():
    stage = make_stage(stage_class=LookupTableStage)
    assert len(stage._get_training_examples()) == len(list_all_strings(3, 4, 5))
