"""The memory layout of networks that are simulated together, one in each SIMD lane.

A *gate* is a node on which the match node or an output node depends; only gates are simulated. A
*cell* holds one value for each lane, and is addressed by the offset of its first lane. The cells
of a batch are, in order: the constant 0, the constant 1, the inputs, and the gates.
"""

import numpy as np

from xcskit._jit import Record, kernel
from xcskit._jit.simd import VECTOR_BYTES, Vector, insert_lane, load_vector
from xcskit._utils.typing import Array, IntArray

MAX_NODES = 64
MAX_LINKS = 5  # a Boolean node's truth table then fits in a uint32
MAX_CYCLES = 1000

BATCH_LANES = 64
VECTOR_LANES = VECTOR_BYTES // 4  # of float32 or uint32

ZERO_OFFSET = 0
ONE_OFFSET = BATCH_LANES
_FIRST_INPUT_OFFSET = 2 * BATCH_LANES


class NetworkShape(Record):
    """The dimensions of one network."""

    node_count: int
    cycle_count: int  # T
    window_size: int  # W; an output is the mean state of its node over the last W cycles
    gate_count: int


class Gate(Record):
    """A node that is simulated. The first gate is the match node, and the output nodes follow."""

    function: np.uint32
    node: np.uint16
    # The offset of the cell that each link reads.
    source_offsets: (np.uint16, MAX_LINKS)  # type: ignore[syntax]


@kernel
def get_input_offset(position: int) -> int:
    """Return the offset of the cell that holds the input at `position`."""
    return _FIRST_INPUT_OFFSET + position * BATCH_LANES


@kernel
def gather_link_values(cells: Array, sources: IntArray, link: int, start: int) -> Vector:
    """Return what one link of a gate reads in VECTOR_LANES consecutive networks.

    Scalar loads are as fast as a gather instruction.

    Args:
        cells: The cells of the batch.
        sources: Shape (link_count, queue_length); the index in `cells` that each link reads.
        link: The index of the link.
        start: The index in the queue of the first network.
    """
    values = load_vector(cells, ZERO_OFFSET)
    for lane in range(VECTOR_LANES):
        values = insert_lane(values, lane, cells[sources[link, np.uint64(start + lane)]])
    return values
