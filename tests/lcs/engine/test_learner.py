import numpy as np
import pytest
from support.classifiers import make_learner

from xcskit.lcs.engine.learner import Policy
from xcskit.lcs.engine.state import get_saved_arrays


@pytest.mark.parametrize(("action", "expected"), [([3, 1], True), ([3, 2], False), ([0, 1], False)])
def test_default_agreement_is_equality_of_every_element(action, expected):
    assert Policy.agrees(None, np.array([3, 1]), np.array(action)) == expected


def test_default_policy_always_forms_the_prediction_array():
    assert not Policy.explores_blindly(None)


def test_only_the_classifiers_and_the_random_state_are_saved():
    saved_fields = {key.split(".")[0] for key in get_saved_arrays(make_learner())}
    assert saved_fields == {"rng", "population", "genome", "prediction"}
