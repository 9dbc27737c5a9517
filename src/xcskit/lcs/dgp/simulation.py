"""Simulation of a population's networks on one observation, a batch at a time."""

from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import component, kernel, shared_kernel
from xcskit._jit.arrays import fill
from xcskit._utils.typing import Array, FloatArray, IntArray, RngState
from xcskit._utils.validation import require_condition, require_within
from xcskit.lcs.dgp.batch import NetworkBatch
from xcskit.lcs.dgp.layout import BATCH_LANES, MAX_CYCLES, Gate, NetworkShape, get_input_offset
from xcskit.lcs.dgp.node_functions import FunctionSet
from xcskit.lcs.dgp.schedule import BatchSchedule
from xcskit.lcs.protocols import Serializable


@component(Serializable, scratch="states window_sums batch schedule node_gates")
class NetworkSimulator(NamedTuple):
    """The executable form of each slot's network, and the buffers that run it.

    Node 0 is the match node. The output nodes follow, then an input node for each input, and then
    the hidden nodes. The first link of an input node always reads its input.

    Attributes:
        shapes: The `NetworkShape` of each slot.
        gates: The `Gate` records of each slot; shape (capacity, max_node_count).
        states: The state of each node between steps, if the networks have memory.
        window_sums: The result of a simulation: for each slot, the sum over its window of the
            states of the match node and of each output node.
        node_gates: Buffer for the gate index of each node, while a network is being wired.
    """

    function_set: FunctionSet
    input_count: int
    shapes: Array
    gates: Array
    states: Array
    window_sums: FloatArray
    batch: NetworkBatch
    schedule: BatchSchedule
    node_gates: IntArray

    @classmethod
    def make_empty(
        cls,
        function_set: FunctionSet,
        input_count: int,
        output_count: int,
        max_node_count: int,
        capacity: int,
    ) -> Self:
        """Allocate arrays for `capacity` networks. `output_count` excludes the match node."""
        return cls(
            function_set=function_set,
            input_count=input_count,
            shapes=NetworkShape.make_array(capacity),
            gates=Gate.make_array(capacity * max_node_count).reshape(capacity, max_node_count),
            states=np.zeros((capacity, max_node_count), function_set.get_state_dtype()),
            window_sums=np.zeros((capacity, 1 + output_count), np.float32),
            batch=NetworkBatch.make_empty(
                function_set, input_count, output_count, max_node_count, capacity
            ),
            schedule=BatchSchedule.make_empty(capacity, max_node_count),
            node_gates=np.zeros(max_node_count, np.int64),
        )

    def get_first_input_node(self) -> int:
        return self.window_sums.shape[1]

    def get_first_hidden_node(self) -> int:
        return self.get_first_input_node() + self.input_count

    def get_max_node_count(self) -> int:
        return self.states.shape[1]

    def is_input_link(self, node: int, link: int) -> bool:
        """Return whether this link reads the observation instead of a node."""
        return link == 0 and self.get_first_input_node() <= node < self.get_first_hidden_node()

    def check(self, slots: IntArray) -> None:
        shapes = self.shapes[slots]
        min_count = self.get_first_input_node()
        max_count = self.get_max_node_count()
        require_within(shapes["node_count"], min_count, max_count, "node count")
        require_within(shapes["gate_count"], min_count, shapes["node_count"], "gate count")
        require_within(shapes["cycle_count"], 1, MAX_CYCLES, "cycle count")
        require_within(shapes["window_size"], 1, shapes["cycle_count"], "window size")
        require_within(self.gates["node"], 0, max_count - 1, "node of a gate")
        offsets = self.gates["source_offsets"]
        offset_limit = len(self.batch.cells)
        require_condition(
            (offsets < offset_limit) & (offsets % BATCH_LANES == 0),
            f"the source offset of a gate must be a multiple of {BATCH_LANES} below {offset_limit}",
        )


@shared_kernel
def simulate_networks(
    simulator: NetworkSimulator, slots: IntArray, x: FloatArray, has_memory: bool, rng: RngState
) -> None:
    """Run each network for its number of cycles, and write `simulator.window_sums`.

    Args:
        simulator: The networks, all of which have been wired.
        slots: The slots to simulate.
        x: The observation.
        has_memory: Whether the nodes start from their previous states instead of random ones.
        rng: The random state.
    """
    schedule = simulator.schedule
    for position in range(len(x)):
        simulator.batch.fill_cell(get_input_offset(position), x[position])
    is_stale = not schedule.is_valid_for(slots)
    if is_stale:
        schedule.build_queue(slots, simulator.shapes, simulator.get_max_node_count())
    for batch_index in range(schedule.sizes.batch_count):
        start = int(schedule.batch_starts[batch_index])
        batch_slots = schedule.queue[start : schedule.batch_starts[batch_index + 1]]
        if is_stale:
            for lane in range(len(batch_slots)):
                _load_wiring(simulator, batch_slots[lane], start, lane)
        _run_batch(simulator, batch_slots, start, has_memory, rng)


@kernel
def _run_batch(
    simulator: NetworkSimulator, slots: IntArray, start: int, has_memory: bool, rng: RngState
) -> None:
    """Simulate the batch of `slots`, which begins at index `start` of the queue."""
    batch = simulator.batch
    largest_shape = simulator.shapes[slots[0]]
    if has_memory:
        for lane in range(len(slots)):
            _load_states(simulator, slots[lane], lane)
    else:
        for gate in range(largest_shape.gate_count):
            batch.fill_cell(batch.get_gate_offset(gate), simulator.function_set.sample_state(rng))

    cycle_counts = batch.cycle_counts[start:]
    lane_count = len(slots)
    cycle = 0
    while lane_count:
        cycle += 1
        batch.run_cycle(simulator.function_set, start, lane_count, largest_shape, rng)
        batch.accumulate_outputs(start, lane_count, cycle)
        if has_memory:
            for lane in range(lane_count):
                if cycle_counts[lane] == cycle:
                    _store_states(simulator, slots[lane], lane)
        while lane_count and cycle_counts[lane_count - 1] <= cycle:  # drops finished lanes
            lane_count -= 1

    for gate in range(len(batch.window_sums)):
        for lane in range(len(slots)):
            simulator.window_sums[slots[lane], gate] = batch.window_sums[gate, lane]
        fill(batch.window_sums[gate], 0)


@kernel
def _load_wiring(simulator: NetworkSimulator, slot: int, start: int, lane: int) -> None:
    """Copy the gates and cycle counts of `slot` to its column of the batch's arrays."""
    batch = simulator.batch
    shape = simulator.shapes[slot]
    gates = simulator.gates[slot]
    column = np.uint64(start + lane)  # an unsigned index needs no check for being negative
    batch.cycle_counts[column] = shape.cycle_count
    batch.warm_up_counts[column] = shape.cycle_count - shape.window_size
    for gate in range(np.uint64(shape.gate_count)):
        batch.functions[gate, column] = gates[gate].function
        for link in range(len(simulator.function_set.link_indices)):
            batch.sources[gate, link, column] = gates[gate].source_offsets[link] + lane


@kernel
def _load_states(simulator: NetworkSimulator, slot: int, lane: int) -> None:
    batch = simulator.batch
    for gate in range(simulator.shapes[slot].gate_count):
        node = simulator.gates[slot, gate].node
        batch.cells[batch.get_gate_offset(gate) + lane] = simulator.states[slot, node]


@kernel
def _store_states(simulator: NetworkSimulator, slot: int, lane: int) -> None:
    batch = simulator.batch
    for gate in range(simulator.shapes[slot].gate_count):
        node = simulator.gates[slot, gate].node
        simulator.states[slot, node] = batch.cells[batch.get_gate_offset(gate) + lane]
