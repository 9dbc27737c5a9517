import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.classifiers import list_matching_slots

from xcskit._jit.random import make_rng_state
from xcskit.lcs.conditions.interval import Interval
from xcskit.lcs.config import Task


def make_conditions(*boxes):
    """Each box is a list of (lower, upper) bounds."""
    conditions = Interval().build(Task(len(boxes[0])), len(boxes))
    conditions.lower[:], conditions.upper[:] = np.moveaxis(boxes, 2, 0)
    return conditions


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.lists(st.floats(0, 1, width=32), min_size=2, max_size=2))
def test_match_agrees_with_a_comparison_of_the_bounds(seed, values):
    generator = np.random.default_rng(seed)
    rng = make_rng_state(seed)
    conditions = Interval(volume=0.3).build(Task(2), 70)
    covered_slots = generator.integers(70, size=50).tolist()  # some slots are reused
    for slot in covered_slots:
        conditions.cover(slot, generator.random(2, np.float32), rng)
        conditions.insert(slot)
    x = np.array(values, np.float32)
    is_inside = ((conditions.lower <= x) & (x <= conditions.upper)).all(axis=1)
    expected = [slot for slot in sorted(set(covered_slots)) if is_inside[slot]]
    assert list_matching_slots(conditions, x, covered_slots, 70) == expected


def test_cover_has_the_configured_mean_volume():
    conditions = Interval(volume=0.2).build(Task(3), 500)
    rng = make_rng_state(0)
    for slot, x in enumerate(np.random.default_rng(0).random((500, 3), np.float32)):
        conditions.cover(slot, x, rng)
    volumes = (conditions.upper - conditions.lower).prod(axis=1)
    assert volumes.mean() == pytest.approx(0.2, rel=0.1)


def test_mutation_keeps_the_input_inside_and_the_bounds_in_range():
    conditions = Interval(mutation_rate=1, mutation_step=2).build(Task(3), 1)
    x = np.array([0, 0.5, 1], np.float32)
    rng = make_rng_state(0)
    conditions.cover(0, x, rng)
    descriptions = set()
    for _ in range(50):
        conditions.mutate(0, x, rng)
        descriptions.add(conditions.describe(0))
        assert conditions.matches(0, x)
        assert conditions.lower.min() >= 0
        assert conditions.upper.max() <= 1
    assert len(descriptions) > 25


def test_crossover_exchanges_entire_intervals():
    conditions = make_conditions([(0, 0.25)] * 20, [(0.5, 1)] * 20)
    conditions.crossover(0, 1, make_rng_state(0))
    assert set(zip(conditions.lower[0], conditions.upper[0])) == {(0, 0.25), (0.5, 1)}
    assert (conditions.lower.sum(axis=0) == 0.5).all()


@pytest.mark.parametrize(
    ("bounds", "expected"), [((0.3, 0.8), True), ((0.1, 0.5), False), ((0.5, 0.9), False)]
)
def test_subsumption_is_containment(bounds, expected):
    assert make_conditions([(0.2, 0.8)], [bounds]).subsumes(0, 1) == expected


def test_copy_makes_slots_equal():
    conditions = make_conditions([(0.2, 0.8)], [(0.2, 0.9)])
    assert not conditions.equals(0, 1)
    conditions.copy(1, 0)
    assert conditions.equals(0, 1)


def test_describe_omits_unbounded_inputs():
    conditions = make_conditions([(0, 1), (0.25, 0.5)], [(0, 1), (0, 1)])
    assert conditions.describe(0) == "0.25 <= x1 <= 0.5"
    assert conditions.describe(1) == "always"
