import numpy as np
import pytest
from support.classifiers import add_classifier, get_numerosities, make_learner, set_observation

import xcskit as xk
from xcskit.exceptions import InputError
from xcskit.lcs.conditions.ternary import TernaryConditions
from xcskit.lcs.dgp.genome import Networks
from xcskit.lcs.engine.loop import decide_greedily
from xcskit.lcs.engine.state import (
    copy_scratch_state,
    find_component,
    get_saved_arrays,
    load_saved_arrays,
    make_inference_copy,
    require_component,
    validate_learner,
)


@pytest.fixture
def learner():
    learner = make_learner()
    add_classifier(learner, "1#0", 1, numerosity=3)
    return learner


def test_find_component_searches_nested_components():
    learner = make_learner(condition=xk.FragmentCondition())
    assert find_component(learner, TernaryConditions) is learner.genome.condition.prefilter


def test_find_component_returns_none_if_absent(learner):
    assert find_component(learner, Networks) is None


def test_require_component_returns_the_component(learner):
    assert require_component(learner, TernaryConditions) is learner.genome.condition


def test_require_component_raises_if_absent(learner):
    with pytest.raises(InputError, match="component of type Networks"):
        require_component(learner, Networks)


def test_saved_arrays_are_views_with_a_key_for_each_record_field(learner):
    arrays = get_saved_arrays(learner)
    arrays["population.totals.time"][0] = 7
    assert learner.population.totals.time == 7
    assert arrays["population.stats.numerosity"][0] == 3


def test_saved_arrays_exclude_scratch_fields(learner):
    arrays = get_saved_arrays(learner)
    assert "genome.condition.one_masks" in arrays
    assert "genome.condition.slot_mask" not in arrays


def test_load_saved_arrays_restores_the_population(learner):
    restored = make_learner()
    load_saved_arrays(restored, get_saved_arrays(learner))
    validate_learner(restored)
    assert get_numerosities(restored) == {"1#0 -> 1": 3}


def test_load_saved_arrays_names_a_missing_array(learner):
    arrays = get_saved_arrays(learner)
    del arrays["rng"]
    with pytest.raises(InputError, match="missing: 'rng'"):
        load_saved_arrays(learner, arrays)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"extra": np.zeros(1)}, "unexpected: 'extra'"),
        ({"rng": np.zeros(2, np.uint64)}, r"'rng' must have shape \(1,\) .* got \(2,\)"),
        ({"rng": np.zeros(1)}, "dtype uint64; got .* float64"),
    ],
)
def test_load_saved_arrays_rejects_an_incompatible_array(learner, changes, message):
    with pytest.raises(InputError, match=message):
        load_saved_arrays(learner, get_saved_arrays(learner) | changes)


def test_validate_learner_rejects_a_population_above_its_size(learner):
    learner.population.add_numerosity(0, 18)
    with pytest.raises(InputError, match=r"total numerosity must be in \[0, 20\]; got 21"):
        validate_learner(learner)


def test_validate_learner_checks_nested_components(learner):
    learner.genome.action.actions[0] = 2
    with pytest.raises(InputError, match=r"action must be in \[0, 1\]; got 2"):
        validate_learner(learner)


def test_inference_copy_has_the_same_classifiers_in_memory(learner):
    assert make_inference_copy(learner).population.stats is learner.population.stats


def test_decision_of_an_inference_copy_leaves_the_learner_unchanged(learner):
    rng_state = learner.rng[0]
    inference_copy = make_inference_copy(learner)
    set_observation(inference_copy, "100")
    decide_greedily(inference_copy, 0)
    assert inference_copy.step.action[0] == 1
    assert learner.step.action[0] == 0
    assert learner.step.sizes.match_set == 0
    assert not learner.genome.condition.slot_mask.any()
    assert learner.rng[0] == rng_state


def test_copy_of_everything_has_independent_classifiers(learner):
    copy_scratch_state(learner, copy_all=True).population.add_numerosity(0, 1)
    assert learner.population.stats["numerosity"][0] == 3
    assert learner.population.totals.numerosity == 3
