import numpy as np
import pytest
from support.classifiers import (
    BINARY_TASK,
    add_classifier,
    form_sets,
    get_action_set,
    get_match_set,
    make_learner,
)

from xcskit.lcs.config import Task
from xcskit.lcs.step import Step


@pytest.mark.parametrize(
    ("task", "length", "dtype"),
    [
        (Task(1, action_count=5), 1, np.int64),
        (Task(1, action_dim=3), 3, np.float64),
        (Task(1), 2, np.int64),
    ],
)
def test_action_array_suits_the_action_space(task, length, dtype):
    action = Step.make_empty(task, 4).action
    assert action.shape == (length,)
    assert action.dtype == dtype


def test_copy_from_keeps_its_contents_when_the_source_changes():
    learner = make_learner()
    add_classifier(learner, "1##", 0)
    add_classifier(learner, "1##", 1)
    form_sets(learner, "101", action=1)
    learner.step.payoff[0] = 0.5
    step = Step.make_empty(BINARY_TASK, 30)
    step.copy_from(learner.step)
    assert step.sizes == learner.step.sizes
    form_sets(learner, "000", action=0)
    assert step.x.tolist() == [1, 0, 1]
    assert get_match_set(step) == [0, 1]
    assert get_action_set(step) == [1]
    assert step.action[0] == 1
    assert step.payoff[0] == 0.5
