"""Asynchronous updates of a batch of networks that have the same number of nodes.

A network updates one random node at a time. The networks in a batch use the same random order, so
one update takes a few SIMD instructions per VECTOR_LANES networks.
"""

from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import component, kernel
from xcskit._jit.arrays import fill
from xcskit._jit.random import below
from xcskit._jit.simd import load_vector, select_lanes, store_vector
from xcskit._utils.typing import Array, IntArray, RngState
from xcskit.lcs.dgp.layout import (
    BATCH_LANES,
    ONE_OFFSET,
    VECTOR_LANES,
    NetworkShape,
    get_input_offset,
)
from xcskit.lcs.dgp.node_functions import FunctionSet


@component()
class NetworkBatch(NamedTuple):
    """The states of the current batch, and the wiring of every network in the schedule's queue.

    A `start` argument is the index in the queue of the batch's first network.

    Attributes:
        first_gate_offset: The offset of the first gate's cell.
        cells: The constants, inputs and gate states of the current batch.
        sources: Shape (max_node_count, link_count, queue_length); indices into `cells`.
        functions: Shape (max_node_count, queue_length).
        warm_up_counts: For each network, the number of cycles before its window.
        cycle_counts: For each network, the total number of cycles.
        window_sums: For the match node and each output node, the sum of its states over the
            window, in each lane.
        update_order: Buffer for the gates that are updated in one cycle.
    """

    first_gate_offset: int
    cells: Array
    sources: IntArray
    functions: IntArray
    warm_up_counts: IntArray
    cycle_counts: IntArray
    window_sums: Array
    update_order: IntArray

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
        first_gate_offset = get_input_offset(input_count)
        queue_length = capacity + VECTOR_LANES  # the last vector may extend past the last network
        link_count = len(function_set.link_indices)
        state_dtype = function_set.get_state_dtype()
        cells = np.zeros(first_gate_offset + max_node_count * BATCH_LANES, state_dtype)
        cells[ONE_OFFSET : ONE_OFFSET + BATCH_LANES] = 1
        return cls(
            first_gate_offset=first_gate_offset,
            cells=cells,
            sources=np.zeros((max_node_count, link_count, queue_length), np.uint16),
            functions=np.zeros((max_node_count, queue_length), np.uint32),
            warm_up_counts=np.zeros(queue_length, np.uint32),
            cycle_counts=np.zeros(queue_length, np.uint32),
            window_sums=np.zeros((1 + output_count, BATCH_LANES), state_dtype),
            update_order=np.zeros(max_node_count, np.uint32),
        )

    def get_gate_offset(self, gate: int) -> int:
        return self.first_gate_offset + gate * BATCH_LANES

    def fill_cell(self, offset: int, value: float) -> None:
        fill(self.cells[offset : offset + BATCH_LANES], value)

    def run_cycle(
        self,
        function_set: FunctionSet,
        start: int,
        lane_count: int,
        shape: NetworkShape,
        rng: RngState,
    ) -> None:
        """Update `shape.node_count` random nodes, skipping those that are not gates.

        Args:
            function_set: Computes the gates' states.
            start: The index in the queue of the batch's first network.
            lane_count: The number of networks in the batch.
            shape: The shape of the batch's largest network.
            rng: Samples the nodes, with replacement.
        """
        node_count = shape.node_count
        gate_count = shape.gate_count
        update_count = 0
        for _ in range(node_count):
            self.update_order[update_count] = below(rng, node_count)
            update_count += self.update_order[update_count] < gate_count
        for gate in self.update_order[:update_count]:
            sources = self.sources[gate]
            functions = self.functions[gate]
            for vector in range(_count_vectors(lane_count)):
                lane = vector * VECTOR_LANES
                states = function_set.compute_states(
                    load_vector(functions, start + lane), self.cells, sources, start + lane
                )
                store_vector(self.cells, self.get_gate_offset(gate) + lane, states)

    def accumulate_outputs(self, start: int, lane_count: int, cycle: int) -> None:
        """Add the output states to `window_sums` in each lane whose window contains `cycle`."""
        warm_up_counts = self.warm_up_counts[start:]
        cycle_counts = self.cycle_counts[start:]
        for gate in range(len(self.window_sums)):
            sums = self.window_sums[gate]
            for vector in range(_count_vectors(lane_count)):
                lane = vector * VECTOR_LANES
                is_warmed_up = load_vector(warm_up_counts, lane) < cycle
                is_running = cycle <= load_vector(cycle_counts, lane)
                states = load_vector(self.cells, self.get_gate_offset(gate) + lane)
                window_states = select_lanes(is_warmed_up & is_running, states, 0)
                store_vector(sums, lane, load_vector(sums, lane) + window_states)


@kernel
def _count_vectors(lane_count: int) -> int:
    return (lane_count + VECTOR_LANES - 1) // VECTOR_LANES
