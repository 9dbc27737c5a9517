import pytest
from support.layered import LENGTH, ONES, ScriptedStage, count_ones, make_validator
from support.synthesis import make_function

from xcskit.dsl.function import FunctionMetadata
from xcskit.dsl.library import Toolbox
from xcskit.layered.failure import make_layer_failure
from xcskit.layered.scheduler import LayerScheduler
from xcskit.layered.stages.base import ScheduledStage

TOOLBOX = Toolbox()


def make_failure(actions, oracle=count_ones, layer_names=("f",), noise=0.0):
    """Return the failure of a search of 1,200 instances, whose best candidates have `actions`."""
    stage = ScriptedStage(map(make_function, actions), required_budget=9999)
    validator = make_validator(oracle, noise=noise)
    scheduler = LayerScheduler(validator, [ScheduledStage(stage)], FunctionMetadata())
    scheduler.run_stages(1200, 1000, lambda instance_count: None)
    return make_layer_failure(layer_names, scheduler, TOOLBOX)


def test_failure_has_the_best_candidate_and_the_toolbox():
    failure = make_failure([LENGTH, ONES])
    assert failure.candidate.rules[0].action == ONES
    assert failure.accuracy == 1
    assert failure.toolbox is TOOLBOX


def test_message_has_the_layer_the_cost_and_the_candidate():
    message = str(make_failure([ONES]))
    assert message.startswith("layer 'f' was not learned (best accuracy 100.0%): no function")
    assert "within 1,200 instances" in message
    assert message.endswith("The best candidate is ones(bits).")


def test_failure_with_no_candidate_suggests_discover():
    failure = make_failure([])
    assert failure.candidate is None
    assert failure.accuracy == 0
    assert "use discover" in str(failure)


@pytest.mark.parametrize(
    ("action", "noise", "has_hint"), [(ONES, 0.0, True), (ONES, 0.1, False), (LENGTH, 0.0, False)]
)
def test_noise_is_suggested_only_for_an_accurate_candidate_with_no_noise(action, noise, has_hint):
    assert ("`noise`" in str(make_failure([action], noise=noise))) is has_hint


def test_unverifiable_data_replaces_the_hint():
    message = str(make_failure([], oracle=lambda bits: 1))
    assert "all examples have the same output" in message
    assert "max_instances" not in message


def test_other_failed_layers_are_listed():
    message = str(make_failure([], layer_names=["f", "g", "h"]))
    assert message.endswith("Other layers that were not learned: 'g', 'h'.")
