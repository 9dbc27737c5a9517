"""Batched simulation, compared with a reference that runs one network at a time."""

import graphlib
import random

import numpy as np
import pytest
from support.logic_networks import make_random_networks, simulate_reference

from xcskit._jit import entry_point, get_python_function
from xcskit._jit.random import make_rng_state
from xcskit.exceptions import InputError
from xcskit.lcs.dgp.simulation import simulate_networks
from xcskit.lcs.engine.state import copy_scratch_state, get_saved_arrays

X = np.array([0.3, 0.8], np.float32)


@entry_point
def simulate_compiled(simulator, slots, x, rng):
    simulate_networks(simulator, slots, x, True, rng)


def is_acyclic(equations):
    graph = {name: operands for name, (_, operands) in equations.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError:
        return False
    return True


@pytest.mark.parametrize(
    ("simulate", "network_count"),
    [
        pytest.param(simulate_compiled, 150, marks=[pytest.mark.slow, pytest.mark.requires_jit]),
        pytest.param(
            get_python_function(simulate_compiled),
            150,
            marks=[pytest.mark.slow, pytest.mark.requires_jit],
        ),
        pytest.param(get_python_function(simulate_compiled), 12),
    ],
    ids=["compiled", "python", "python with few networks"],
)
@pytest.mark.parametrize("fuzzy", [True, False])
def test_each_lane_agrees_with_the_reference(fuzzy, simulate, network_count):
    rng = make_rng_state(0)
    generator = random.Random(0)
    networks = make_random_networks(network_count, rng, fuzzy=fuzzy)
    simulator = networks.simulator
    node_counts = simulator.shapes["node_count"]
    for node_count in np.unique(node_counts):
        same_size_slots = np.flatnonzero(node_counts == node_count).astype(np.uint32)
        # Groups of fewer than 16 form one batch, and so have one update order.
        for slots in np.array_split(same_size_slots, len(same_size_slots) // 14 + 1):
            values = [generator.random() if fuzzy else generator.randrange(2) for _ in range(2)]
            x = np.array(values, np.float32)
            expected = [simulate_reference(networks, slot, x, rng.copy()) for slot in slots]
            simulate(simulator, slots, x, rng)
            for slot, (window_sums, states) in zip(slots, expected):
                gate_nodes = simulator.gates["node"][slot, : len(states)]
                assert simulator.window_sums[slot] == pytest.approx(window_sums, abs=1e-3)
                assert simulator.states[slot, gate_nodes] == pytest.approx(states, abs=1e-3)


@pytest.mark.slow
@pytest.mark.requires_jit
def test_acyclic_networks_in_many_batches_converge_to_the_reference():
    rng = make_rng_state(0)
    networks = make_random_networks(400, rng, fuzzy=True)
    simulator = networks.simulator
    simulator.shapes["cycle_count"] += 60
    simulator.shapes["window_size"] = 1
    simulate_compiled(simulator, np.arange(400, dtype=np.uint32), X, rng)
    # Without a cycle, the final state does not depend on the order of the updates.
    acyclic_slots = [slot for slot in range(400) if is_acyclic(networks.get_equations(slot))]
    assert len(acyclic_slots) > 10
    for slot in acyclic_slots:
        expected, _ = simulate_reference(networks, slot, X, rng)
        assert simulator.window_sums[slot] == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
@pytest.mark.requires_jit
@pytest.mark.parametrize("change", ["none", "network replaced", "slot removed", "slot replaced"])
def test_cached_schedule_gives_the_same_result_as_a_new_one(change):
    rng = make_rng_state(0)
    networks = make_random_networks(200, rng, fuzzy=True)
    simulator = networks.simulator
    slots = np.arange(199, dtype=np.uint32)
    simulate_compiled(simulator, slots, X, rng)
    match change:
        case "network replaced":
            networks.copy(7, 199)
            networks.insert(7)
        case "slot removed":
            slots = slots[:-1]
        case "slot replaced":
            slots[-1] = 199
    uncached = copy_scratch_state(simulator)
    uncached.schedule.clear_queue()
    uncached.batch.sources[:] = 0
    uncached.batch.functions[:] = 0
    simulate_compiled(simulator, slots, X[::-1].copy(), rng.copy())
    simulate_compiled(uncached, slots, X[::-1].copy(), rng.copy())
    assert np.array_equal(simulator.window_sums, uncached.window_sums)
    assert np.array_equal(simulator.states, uncached.states)


def test_simulation_without_memory_ignores_the_stored_states():
    simulator = make_random_networks(5, make_rng_state(0), fuzzy=True).simulator
    slots = np.arange(5, dtype=np.uint32)
    window_sums = []
    for state in (0, 1):
        simulator.states[:] = state
        simulate_networks(simulator, slots, X, False, make_rng_state(1))
        window_sums.append(simulator.window_sums.copy())
        assert (simulator.states == state).all()
    assert np.array_equal(*window_sums)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("shapes.node_count", 65, "node count must be in"),
        ("shapes.gate_count", 1, "gate count must be in"),
        ("shapes.cycle_count", 0, "cycle count must be in"),
        ("shapes.window_size", 9, "window size must be in"),
        ("gates.node", 64, "node of a gate must be in"),
        ("gates.source_offsets", 1, "multiple of 64"),
        ("gates.source_offsets", 6400, "multiple of 64 below"),
    ],
)
def test_check_rejects_an_unsafe_value(key, value, message):
    simulator = make_random_networks(1, make_rng_state(0), fuzzy=True).simulator
    get_saved_arrays(simulator)[key][0] = value
    with pytest.raises(InputError, match=message):
        simulator.check(np.arange(1))
