"""The default methods, as inherited by components that define only the abstract ones."""

from typing import NamedTuple

import numpy as np
import pytest
from support.classifiers import list_matching_slots

from xcskit._jit import component
from xcskit._jit.random import make_rng_state
from xcskit.lcs.protocols import Condition, Prediction


@component(Condition)
class MinimalThresholdConditions(NamedTuple):
    thresholds: np.ndarray

    def matches(self, slot, x):
        return x[0] >= self.thresholds[slot]

    def cover(self, slot, x, rng):
        self.thresholds[slot] = x[0]

    def mutate(self, slot, x, rng):
        pass

    def copy(self, child, parent):
        self.thresholds[child] = self.thresholds[parent]

    def equals(self, first, second):
        return self.thresholds[first] == self.thresholds[second]


@component(Prediction)
class MinimalZeroPredictions(NamedTuple):
    unused: int = 0

    def predict(self, *arguments):
        return 0.0

    reset = inherit = update = predict


@pytest.fixture
def conditions():
    return MinimalThresholdConditions(np.array([0.1, 0.9, 0.2, 0.1]))


def test_default_match_lists_the_live_matching_slots(conditions):
    assert list_matching_slots(conditions, np.array([0.5]), [1, 2, 3], capacity=4) == [2, 3]


def test_default_subsumption_is_equality(conditions):
    assert conditions.subsumes(0, 3)
    assert not conditions.subsumes(0, 2)


def test_default_crossover_changes_nothing(conditions):
    assert not conditions.crossover(0, 1, make_rng_state(0))
    assert conditions.thresholds.tolist() == [0.1, 0.9, 0.2, 0.1]


def test_default_description_gives_class_and_slot(conditions):
    assert conditions.describe(2) == "MinimalThresholdConditions 2"
    assert MinimalZeroPredictions().describe(1) == "MinimalZeroPredictions 1"
