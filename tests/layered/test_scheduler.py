from dataclasses import replace

import pytest
from support.layered import LENGTH, ONES, ScriptedStage, count_ones, make_validator
from support.synthesis import make_function

from xcskit.dsl.function import FunctionMetadata
from xcskit.layered import scheduler as scheduler_module
from xcskit.layered.scheduler import LayerScheduler
from xcskit.layered.stages.base import ScheduledStage

CORRECT = make_function(ONES)
WRONG = make_function(LENGTH)
NO_COST = FunctionMetadata()


class RestartingStage(ScriptedStage):
    is_incremental = False


class TableStage(ScriptedStage):
    is_lookup_table = True


def make_scheduler(*stages, start_budgets=(0, 0), metadata=NO_COST, widths=(3, 4, 5)):
    scheduled_stages = list(map(ScheduledStage, stages, start_budgets, strict=False))
    return LayerScheduler(make_validator(count_ones, widths=widths), scheduled_stages, metadata)


def run_stages(scheduler, max_budget, max_seconds=1000):
    return scheduler.run_stages(max_budget, max_seconds, lambda instance_count: None)


def test_first_valid_candidate_is_returned_with_its_validation_result():
    scheduler = make_scheduler(ScriptedStage([WRONG, CORRECT]))
    function = run_stages(scheduler, 1000)
    assert function.rules == CORRECT.rules
    assert function.metadata.checked_count == len(scheduler.validator.holdout)
    assert not function.metadata.is_exhaustive


def test_cost_is_added_to_that_of_earlier_searches():
    metadata = FunctionMetadata(7, 1, seconds=50.0, output_column="y")
    scheduler = make_scheduler(ScriptedStage([CORRECT], required_budget=300), metadata=metadata)
    result = run_stages(scheduler, 1000).metadata
    assert result.instance_count == 307
    assert result.evaluation_count == 601
    assert result.seconds >= 50
    assert result.output_column == "y"


def test_warnings_of_the_candidate_are_preserved():
    candidate = replace(CORRECT, metadata=FunctionMetadata(warnings=("ambiguous",)))
    function = run_stages(make_scheduler(ScriptedStage([candidate])), 100)
    assert function.metadata.warnings == ("ambiguous",)


def test_search_stops_at_the_budget_and_resumes_with_a_larger_one():
    scheduler = make_scheduler(ScriptedStage([WRONG]))
    instance_counts = []
    assert scheduler.run_stages(250, 1000, instance_counts.append) is None
    assert scheduler.run_stages(400, 1000, instance_counts.append) is None
    assert instance_counts == [100, 200, 250, 350, 400]


def test_timeout_is_visible_to_the_stage_and_stops_the_search(monkeypatch):
    clock = [0]
    timeout_flags = []

    class SlowStage(ScriptedStage):
        def run_round(self, max_budget, is_timed_out):
            clock[0] += 2
            timeout_flags.append(is_timed_out())
            return super().run_round(max_budget, is_timed_out)

    monkeypatch.setattr(scheduler_module, "get_time_excluding_compilation", lambda: clock[0])
    scheduler = make_scheduler(SlowStage())
    assert run_stages(scheduler, 10_000, max_seconds=5) is None
    assert timeout_flags == [False, False, True]
    assert scheduler.metadata.seconds == 6


def test_stages_share_the_budget_equally():
    stages = [ScriptedStage(round_size=300), ScriptedStage(round_size=100)]
    run_stages(make_scheduler(*stages), 1200)
    assert [stage.instance_count for stage in stages] == [600, 600]


def test_stage_waits_for_its_start_budget():
    late_stage = ScriptedStage()
    run_stages(make_scheduler(late_stage, ScriptedStage(), start_budgets=(300, 0)), 500)
    assert late_stage.round_budgets == [200, 100]


@pytest.mark.parametrize(("other_stage_count", "expected_budget"), [(0, 1000), (1, 751)])
def test_restarting_stage_leaves_a_quarter_to_other_stages(other_stage_count, expected_budget):
    stage = RestartingStage(round_size=1000)
    run_stages(make_scheduler(stage, *[ScriptedStage()] * other_stage_count), 1000)
    assert stage.round_budgets == [expected_budget]


def test_lookup_table_is_verified_exhaustively():
    function = run_stages(make_scheduler(TableStage([WRONG, CORRECT])), 100)
    assert function.rules == CORRECT.rules
    assert function.metadata.is_exhaustive
    assert function.widths == (3, 4, 5)


def test_complete_examples_too_few_for_a_holdout_are_verified_exhaustively():
    function = run_stages(make_scheduler(ScriptedStage([CORRECT]), widths=[2]), 100)
    assert function.metadata.is_exhaustive


def test_accuracy_is_the_best_among_stages_that_have_run():
    stages = [ScriptedStage(accuracy=0.3), ScriptedStage(accuracy=0.9)]
    scheduler = make_scheduler(*stages)
    assert scheduler.estimate_accuracy() == 0
    run_stages(scheduler, 100)
    assert scheduler.estimate_accuracy() == 0.3
    run_stages(scheduler, 200)
    assert scheduler.estimate_accuracy() == 0.9


def test_best_candidate_is_the_most_accurate_among_stages_that_have_run():
    stages = [ScriptedStage([function], required_budget=999) for function in (WRONG, CORRECT)]
    scheduler = make_scheduler(*stages)
    assert scheduler.find_best_candidate() is None
    run_stages(scheduler, 200)
    assert scheduler.find_best_candidate() is CORRECT
