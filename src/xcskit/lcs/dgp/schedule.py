"""Sorting of networks into batches whose members take similar time to simulate."""

from typing import NamedTuple, Self

from xcskit._jit import Record, component, kernel
from xcskit._jit.arrays import copy_into, fill, make_slot_array, same
from xcskit._utils.typing import Array, IntArray
from xcskit.lcs.dgp.layout import BATCH_LANES, MAX_CYCLES

# A smaller batch is limited by the latency of its updates, so additional lanes cost almost nothing.
_MIN_EFFICIENT_LANES = 16


class _ScheduleSizes(Record):
    network_count: int
    batch_count: int


@component()
class BatchSchedule(NamedTuple):
    """A queue of slots, divided into batches.

    It is reused until a network is inserted or deleted, because most steps change only numerosity.

    Attributes:
        sizes: The number of networks and of batches.
        unsorted_slots: The slots in their original order.
        queue: The slots in descending order of node count, then gate count, then cycle count.
        batch_starts: The index in `queue` at which each batch starts, and then the end of the last.
        sort_keys: Buffer for the key of each slot.
        key_counts: Buffer for the counting sort.
    """

    sizes: _ScheduleSizes
    unsorted_slots: IntArray
    queue: IntArray
    batch_starts: IntArray
    sort_keys: IntArray
    key_counts: IntArray

    @classmethod
    def make_empty(cls, capacity: int, max_node_count: int) -> Self:
        """Allocate a schedule for up to `capacity` networks."""
        max_key = max(MAX_CYCLES, max_node_count * max_node_count)
        return cls(
            sizes=_ScheduleSizes.from_fields(),
            unsorted_slots=make_slot_array(capacity),
            queue=make_slot_array(capacity),
            batch_starts=make_slot_array(capacity + 1),
            sort_keys=make_slot_array(capacity),
            key_counts=make_slot_array(max_key + 1),
        )

    def is_valid_for(self, slots: IntArray) -> bool:
        """Return whether the schedule was built for exactly these `slots`."""
        return len(slots) == self.sizes.network_count and same(slots, self.unsorted_slots)

    def clear_queue(self) -> None:
        """Invalidate the schedule, after a network has changed."""
        self.sizes.network_count = 0
        self.sizes.batch_count = 0

    def build_queue(self, slots: IntArray, shapes: Array, max_node_count: int) -> None:
        """Schedule `slots`, given the `NetworkShape` of every slot, by a two-pass radix sort."""
        for slot in slots:
            self.sort_keys[slot] = shapes[slot].cycle_count
        slots_by_cycle_count = self.unsorted_slots[: len(slots)]  # used as a buffer
        _sort_descending(slots, self.sort_keys, self.key_counts, slots_by_cycle_count)
        for slot in slots:
            shape = shapes[slot]
            self.sort_keys[slot] = (shape.node_count - 1) * max_node_count + shape.gate_count
        _sort_descending(slots_by_cycle_count, self.sort_keys, self.key_counts, self.queue)
        copy_into(self.unsorted_slots, slots)

        batch_count = 0
        end = 0
        while end < len(slots):
            end += _get_batch_size(shapes, self.queue[end : len(slots)])
            batch_count += 1
            self.batch_starts[batch_count] = end
        self.sizes.network_count = len(slots)
        self.sizes.batch_count = batch_count


@kernel
def _sort_descending(
    slots: IntArray, keys: IntArray, key_counts: IntArray, sorted_slots: IntArray
) -> None:
    """Write `slots` to `sorted_slots` in descending order of `keys`, by a stable counting sort."""
    max_key = 0
    for slot in slots:
        max_key = max(max_key, int(keys[slot]))
    fill(key_counts[: max_key + 1], 0)
    for slot in slots:
        key_counts[keys[slot]] += 1
    greater_count = len(slots)
    for key in range(max_key + 1):  # replaces each count with the first index for its key
        greater_count -= key_counts[key]
        key_counts[key] = greater_count
    for slot in slots:
        key = keys[slot]
        index = key_counts[key]
        sorted_slots[index] = slot
        key_counts[key] = index + 1


@kernel
def _get_batch_size(shapes: Array, queue: IntArray) -> int:
    """Return how many networks at the front of `queue` form the next batch."""
    first_shape = shapes[queue[0]]
    max_size = min(len(queue), BATCH_LANES)
    for lane in range(1, max_size):
        shape = shapes[queue[lane]]
        if shape.node_count != first_shape.node_count:
            return lane
        if shape.gate_count != first_shape.gate_count and lane >= _MIN_EFFICIENT_LANES:
            return lane
    return max_size
