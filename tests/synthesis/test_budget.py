import pytest

from xcskit.synthesis.budget import BudgetExhausted, StepBudget

EXPIRED = -1.0  # a timeout that has passed at construction


def test_charge_steps_accumulates_and_reports_each_charge():
    charges = []
    budget = StepBudget(on_charge=charges.append)
    budget.charge_steps(3)
    budget.charge_steps(4)
    assert budget.step_count == 7
    assert charges == [3, 4]


def test_charge_steps_raises_after_the_timeout():
    with pytest.raises(BudgetExhausted):
        StepBudget(EXPIRED).charge_steps(1)


def test_limit_exits_its_block_at_the_first_charge_above_max_steps():
    budget = StepBudget()
    budget.charge_steps(100)
    with budget.limit_steps(10):
        for _ in range(50):
            budget.charge_steps(1)
    assert budget.step_count == 111


def test_limit_does_not_apply_after_its_block():
    budget = StepBudget()
    with budget.limit_steps(1):
        budget.charge_steps(2)
    budget.charge_steps(5)
    assert budget.step_count == 7


def test_inner_limit_exits_only_the_inner_block():
    budget = StepBudget()
    with budget.limit_steps(100):
        with budget.limit_steps(1):
            budget.charge_steps(2)
            budget.charge_steps(40)
        budget.charge_steps(3)
    assert budget.step_count == 5


def test_outer_limit_exits_both_blocks_when_both_are_exceeded():
    budget = StepBudget()
    with budget.limit_steps(5):
        with budget.limit_steps(1):
            budget.charge_steps(6)
        budget.charge_steps(40)
    assert budget.step_count == 6


def test_timeout_propagates_through_a_limit():
    budget = StepBudget(EXPIRED)
    with pytest.raises(BudgetExhausted), budget.limit_steps(0):
        budget.charge_steps(1)


def test_suspended_timeout_applies_again_after_the_block():
    budget = StepBudget(EXPIRED)
    with budget.limit_steps(10, suspend_timeout=True):
        budget.charge_steps(1)
        budget.charge_steps(1)
    assert budget.step_count == 2
    with pytest.raises(BudgetExhausted):
        budget.charge_steps(1)


def test_should_stop_exits_the_block():
    budget = StepBudget()
    with budget.limit_steps(100, should_stop=lambda: budget.step_count == 3):
        for _ in range(50):
            budget.charge_steps(1)
    assert budget.step_count == 3
