import numpy as np
import pytest

from xcskit.lcs.dgp.node_functions import FuzzyFunctionSet
from xcskit.lcs.dgp.simulation import NetworkSimulator
from xcskit.lcs.dgp.wiring import UNUSED_LINK, decode_equations, wire_gates

MAX, PRODUCT, MIN, SUM, NOT, IDENTITY = range(6)
MATCH, OUT_0, IN_0, IN_1, HIDDEN_0 = range(5)


@pytest.fixture
def simulator():
    simulator = NetworkSimulator.make_empty(FuzzyFunctionSet((0, 1)), 2, 1, 5, capacity=1)
    functions = np.array([MIN, NOT, SUM, MAX, PRODUCT])
    links = np.array(
        [
            [HIDDEN_0, UNUSED_LINK],
            [IN_1, IN_0],  # NOT reads only its first link, so nothing depends on IN_0
            [UNUSED_LINK, MATCH],
            [UNUSED_LINK, OUT_0],
            [IN_1, HIDDEN_0],
        ]
    )
    wire_gates(simulator, 0, functions, links.ravel())
    return simulator


def test_gates_are_the_reachable_nodes_in_breadth_first_order(simulator):
    gates = simulator.gates[0, : simulator.shapes[0].gate_count]
    assert gates["node"].tolist() == [MATCH, OUT_0, HIDDEN_0, IN_1]


def test_equations_list_the_used_links_in_node_order(simulator):
    assert list(decode_equations(simulator, 0).items()) == [
        ("match", ("min", ["hidden0"])),
        ("out0", ("not", ["in1"])),
        ("in1", ("max", ["x1", "out0"])),
        ("hidden0", ("product", ["in1", "hidden0"])),
    ]
