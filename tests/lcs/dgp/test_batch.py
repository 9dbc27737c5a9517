import numpy as np
import pytest

from xcskit._jit.random import make_rng_state
from xcskit.lcs.dgp.batch import NetworkBatch
from xcskit.lcs.dgp.layout import ONE_OFFSET, NetworkShape
from xcskit.lcs.dgp.node_functions import BooleanFunctionSet

FUNCTION_SET = BooleanFunctionSet((0,))
IDENTITY_TABLE = 0b10
NOT_TABLE = 0b01


@pytest.fixture
def batch():
    return NetworkBatch.make_empty(
        FUNCTION_SET, input_count=1, output_count=0, max_node_count=2, capacity=12
    )


def get_gate_states(batch, gate, lane_count):
    return batch.cells[batch.get_gate_offset(gate) :][:lane_count].tolist()


def test_run_cycle_applies_the_function_of_each_lane(batch):
    batch.sources[0] = ONE_OFFSET
    batch.functions[0, 2:12] = [IDENTITY_TABLE, NOT_TABLE] * 5
    shape = NetworkShape.from_fields(node_count=1, gate_count=1)
    batch.run_cycle(FUNCTION_SET, 2, 10, shape, make_rng_state(0))
    assert get_gate_states(batch, 0, 10) == [1, 0] * 5


def test_run_cycle_skips_nodes_that_are_not_gates(batch):
    batch.functions[:] = NOT_TABLE
    shape = NetworkShape.from_fields(node_count=2, gate_count=1)
    rng = make_rng_state(0)
    for _ in range(10):
        batch.run_cycle(FUNCTION_SET, 0, 1, shape, rng)
    assert get_gate_states(batch, 0, 1) == [1]
    assert get_gate_states(batch, 1, 1) == [0]


def test_accumulate_outputs_sums_only_the_cycles_in_each_window(batch):
    batch.warm_up_counts[:3] = [0, 3, 1]
    batch.cycle_counts[:3] = [4, 4, 3]
    for cycle in np.arange(1, 5):
        batch.fill_cell(batch.get_gate_offset(0), cycle)
        batch.accumulate_outputs(0, 3, cycle)
    assert batch.window_sums[0, :3].tolist() == [1 + 2 + 3 + 4, 4, 2 + 3]
