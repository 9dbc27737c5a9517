"""Random populations of logic networks, and a slow reference simulator."""

import math

import numpy as np

import xcskit as xk
from xcskit._jit.random import below
from xcskit.lcs.config import Task
from xcskit.lcs.protocols import ANY_ACTION

FUZZY_FUNCTIONS = {
    "max": max,
    "product": math.prod,
    "min": min,
    "sum": lambda values: min(1, sum(values)),
    "not": lambda values: 1 - values[0],
    "identity": lambda values: values[0],
}
NODE_NAMES = ["match", "out0", "in0", "in1", *(f"hidden{index}" for index in range(9))]


def make_random_networks(count, rng, *, fuzzy):
    """Return `count` mutated networks with memory, two inputs and one output."""
    config = xk.Network(fuzzy=fuzzy, memory=True, hidden_nodes=1, max_window=4, max_cycles=6)
    networks = config.build(Task(2, binary=True, action_count=2), count)
    x = np.ones(2, np.float32)
    for slot in range(count):
        assert networks.cover(slot, x, ANY_ACTION, np.zeros(1, int), rng)
        networks.mutate(slot, x, rng)
        networks.insert(slot)
    return networks


def evaluate_node(function_name, values):
    if function_name in FUZZY_FUNCTIONS:
        return FUZZY_FUNCTIONS[function_name](values)
    row = int("0" + "".join(str(int(value)) for value in values), 2)
    return int(function_name.removeprefix("table_")[row])


def simulate_reference(networks, slot, x, rng):
    """Run one network from its equations, and return its window sums and final gate states."""
    simulator = networks.simulator
    shape = simulator.shapes[slot]
    equations = networks.get_equations(slot)
    gate_names = [NODE_NAMES[node] for node in simulator.gates["node"][slot, : shape.gate_count]]
    states = dict(zip(NODE_NAMES, simulator.states[slot].tolist())) | {"x0": x[0], "x1": x[1]}
    history = []
    for _ in range(shape.cycle_count):
        for _ in range(shape.node_count):
            gate = below(rng, shape.node_count)  # the gates are numbered before the other nodes
            if gate < len(gate_names):
                function_name, operands = equations[gate_names[gate]]
                values = [states[operand] for operand in operands]
                states[gate_names[gate]] = evaluate_node(function_name, values)
        history.append([states["match"], states["out0"]])
    window_sums = np.sum(history[-shape.window_size :], axis=0)
    return window_sums, [states[name] for name in gate_names]
