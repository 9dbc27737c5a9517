import math

import pytest

from xcskit.rl.budget import Budget, Counters, StopTraining


def test_count_step_reduces_the_remaining_steps():
    budget = Budget(Counters(steps=7), step_limit=10)
    budget.count_step()
    assert budget.remaining_steps == 2


def test_default_budget_is_unlimited():
    assert Budget().remaining_steps == math.inf


@pytest.mark.parametrize("budget", [Budget(on_progress=lambda: True), Budget(deadline=-math.inf)])
def test_report_progress_stops_on_true_or_after_the_deadline(budget):
    with pytest.raises(StopTraining):
        budget.report_progress()


def test_report_progress_continues_on_another_truthy_result():
    results = ["status line"]
    Budget(on_progress=results.pop).report_progress()
    assert results == []
