import math

import numpy as np
import pytest
from support.classifiers import list_matching_slots

from xcskit._jit.random import make_rng_state
from xcskit.lcs.conditions.ellipsoid import Ellipsoid
from xcskit.lcs.config import Task


def make_conditions(centers, radii, **settings):
    """`centers` and `radii` have a row for each slot."""
    capacity, input_count = np.shape(centers)
    conditions = Ellipsoid(**settings).build(Task(input_count), capacity)
    conditions.centers[:] = np.transpose(centers)
    conditions.inverse_radii[:] = 1 / np.transpose(radii)
    return conditions


@pytest.mark.parametrize("seed", range(3))
def test_match_agrees_with_the_ellipsoid_equation(seed):
    generator = np.random.default_rng(seed)
    centers = generator.random((100, 3))
    radii = generator.uniform(0.2, 0.9, (100, 3))
    conditions = make_conditions(centers, radii)
    x = generator.random(3, np.float32)
    live_slots = range(0, 100, 2)
    is_inside = (((x - centers) / radii) ** 2).sum(axis=1) < 1
    expected = [slot for slot in live_slots if is_inside[slot]]
    assert expected
    assert list_matching_slots(conditions, x, live_slots, 100) == expected
    assert [slot for slot in live_slots if conditions.matches(slot, x)] == expected


@pytest.mark.parametrize(
    ("input_count", "expected"), [(1, 0.05), (60, math.sqrt(10) * 0.1 ** (1 / 60))]
)
def test_cover_radius_follows_from_the_volume(input_count, expected):
    conditions = Ellipsoid(volume=0.1).build(Task(input_count), 1)
    x = np.full(input_count, 0.5, np.float32)
    conditions.cover(0, x, make_rng_state(0))
    assert conditions.mean_cover_radius == pytest.approx(expected)
    assert 1 / conditions.inverse_radii[:, 0] == pytest.approx(expected, rel=0.25)
    assert np.array_equal(conditions.centers[:, 0], x)


def test_mutation_clips_centers_and_radii():
    conditions = make_conditions([[0.5] * 50], [[1.0] * 50], mutation_rate=1, mutation_step=30)
    conditions.mutate(0, np.zeros(50, np.float32), make_rng_state(0))
    assert conditions.centers.min() == 0
    assert conditions.centers.max() == 1
    assert conditions.inverse_radii.min() == pytest.approx(1e-4)
    assert conditions.inverse_radii.max() == pytest.approx(1e4)


def test_crossover_exchanges_entire_axes():
    conditions = make_conditions([[0] * 20, [1] * 20], [[0.5] * 20, [0.25] * 20])
    conditions.crossover(0, 1, make_rng_state(0))
    axes = zip(conditions.centers[:, 0], conditions.inverse_radii[:, 0])
    assert set(axes) == {(0, 2), (1, 4)}


@pytest.mark.parametrize(
    ("center", "radii", "expected"),
    [
        ([0.6, 0.5], [0.2, 0.1], True),
        ([0.8, 0.5], [0.2, 0.1], False),
        ([0.5] * 2, [0.3] * 2, False),
    ],
)
def test_subsumption_requires_containment(center, radii, expected):
    conditions = make_conditions([[0.5, 0.5], center], [[0.4, 0.2], radii])
    assert conditions.subsumes(0, 1) == expected


def test_copy_makes_slots_equal():
    conditions = make_conditions([[0.5], [0.5]], [[0.1], [0.2]])
    assert not conditions.equals(0, 1)
    conditions.copy(1, 0)
    assert conditions.equals(0, 1)


def test_describe_lists_center_and_radius_of_each_axis():
    conditions = make_conditions([[0.5, 0.1]], [[0.25, 2]])
    assert conditions.describe(0) == "near(x0 = 0.5 +- 0.25, x1 = 0.1 +- 2)"
