import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xcskit.lcs.dgp.layout import NetworkShape
from xcskit.lcs.dgp.schedule import BatchSchedule

MAX_NODE_COUNT = 6


def make_schedule(dimensions):
    """Schedule a network for each (node_count, gate_count, cycle_count)."""
    shapes = NetworkShape.make_array(len(dimensions))
    shapes["node_count"], shapes["gate_count"], shapes["cycle_count"] = np.transpose(dimensions)
    schedule = BatchSchedule.make_empty(len(dimensions), MAX_NODE_COUNT)
    schedule.build_queue(np.arange(len(dimensions)), shapes, MAX_NODE_COUNT)
    return schedule


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(4, 6), st.integers(1, 4), st.integers(1, 3)), min_size=1))
def test_queue_is_a_stable_descending_sort(dimensions):
    expected = sorted(range(len(dimensions)), key=dimensions.__getitem__, reverse=True)
    assert make_schedule(dimensions).queue.tolist() == expected


@pytest.mark.parametrize(
    ("dimensions", "expected_starts"),
    [
        ([(4, 2, 1)] * 70, [0, 64, 70]),
        ([(5, 2, 1)] * 2 + [(4, 2, 1)] * 3, [0, 2, 5]),
        ([(4, 3, 1)] * 20 + [(4, 2, 1)] * 3, [0, 20, 23]),
        ([(4, 3, 1)] * 2 + [(4, 2, 1)] * 20, [0, 16, 22]),
    ],
    ids=["full batch", "node count", "gate count", "gate count in a small batch"],
)
def test_batch_ends_when_it_is_full_or_the_shape_changes(dimensions, expected_starts):
    schedule = make_schedule(dimensions)
    assert schedule.batch_starts[: schedule.sizes.batch_count + 1].tolist() == expected_starts


def test_schedule_is_valid_only_for_the_same_slots_until_cleared():
    schedule = make_schedule([(4, 2, 1), (5, 2, 1)])
    assert schedule.is_valid_for(np.array([0, 1]))
    assert not schedule.is_valid_for(np.array([0]))
    assert not schedule.is_valid_for(np.array([0, 2]))
    schedule.clear_queue()
    assert not schedule.is_valid_for(np.array([0, 1]))
