import numpy as np
import pytest
from support.classifiers import get_match_set, make_slot_bitset, parse_bits
from support.logic_networks import make_random_networks

from xcskit._jit.random import make_rng_state
from xcskit.exceptions import InputError
from xcskit.lcs.config import Task
from xcskit.lcs.dgp.genome import Network
from xcskit.lcs.engine.state import get_saved_arrays
from xcskit.lcs.protocols import ANY_ACTION
from xcskit.lcs.step import Step

CONTINUOUS_TASK = Task(1, action_dim=1)
X = np.zeros(1, np.float32)


def make_covered_networks(**settings):
    """Return two slots, of which the first has a network for CONTINUOUS_TASK."""
    networks = Network(**settings).build(CONTINUOUS_TASK, 2)
    assert networks.cover(0, X, ANY_ACTION, np.zeros(1), make_rng_state(0))
    return networks


def match_networks(networks, task, x, slots, ignore_conditions=False):
    """Return the match set and its actions."""
    step = Step.make_empty(task, len(slots) + 1)
    step.x[:] = x
    step.sizes.x = len(x)
    actions = np.zeros((len(slots), 1), step.action.dtype)
    alive = make_slot_bitset(slots, len(slots))
    step.sizes.match_set = networks.match(
        step, alive, actions, ignore_conditions, make_rng_state(0)
    )
    return get_match_set(step), actions[: step.sizes.match_set, 0].tolist()


@pytest.mark.parametrize(
    ("window_sums", "is_match", "expected_action"),
    [([2, 0, 3], True, 1), ([1, 4, 1], False, 2), ([4, 2, 2], True, 0)],
    ids=["01", "10", "11 wraps around"],
)
def test_discrete_action_is_the_binary_code_of_the_outputs(window_sums, is_match, expected_action):
    networks = Network().build(Task(1, action_count=3), 1)
    networks.simulator.shapes["window_size"] = 4
    networks.simulator.window_sums[0] = window_sums
    action = np.zeros(1, int)
    assert networks.decode_outputs(0, action) == is_match
    assert action[0] == expected_action


def test_continuous_action_is_the_mean_state_over_the_window():
    networks = Network().build(Task(1, action_dim=2), 1)
    networks.simulator.shapes["window_size"] = 4
    networks.simulator.window_sums[0] = [4, 1, 3]
    action = np.zeros(2)
    networks.decode_outputs(0, action)
    assert action.tolist() == [0.25, 0.75]


def test_simple_cover_makes_a_conjunction_with_the_requested_action():
    task = Task(2, binary=True, action_count=4)
    networks = Network(fuzzy=False, simple_cover=True, max_links=2).build(task, 4)
    rng = make_rng_state(0)
    for slot in range(4):
        assert networks.cover(slot, parse_bits("10"), slot, np.zeros(1, int), rng)
    networks.simulator.shapes["cycle_count"] = 30  # enough for every network to converge
    slots = [0, 1, 2, 3]
    assert match_networks(networks, task, parse_bits("10"), slots) == (slots, slots)
    assert match_networks(networks, task, parse_bits("01"), slots) == ([], [])
    assert match_networks(networks, task, parse_bits("01"), slots, True) == (slots, slots)


def test_simple_cover_with_memory_latches_some_inputs():
    config = Network(fuzzy=False, simple_cover=True, memory=True, max_links=2)
    networks = config.build(Task(40, binary=True, action_count=2), 1)
    networks.make_conjunction(0, np.ones(40), 1, make_rng_state(0))
    input_nodes = np.arange(2, 42)
    is_latched = networks.links[0, 2 * input_nodes + 1] == input_nodes
    assert is_latched.mean() == pytest.approx(0.25, abs=0.15)


def test_cover_fails_if_no_network_outputs_the_requested_action(monkeypatch):
    monkeypatch.setattr("xcskit.lcs.dgp.genome._MAX_COVER_ATTEMPTS", 3)
    networks = Network(max_cycles=1).build(Task(1, action_count=2), 1)
    assert not networks.cover(0, X, 2, np.zeros(1, int), make_rng_state(0))


def test_mutation_adapts_its_rate_and_changes_sizes_by_one():
    networks = make_covered_networks()
    networks.mutation_rates[0] = 0.2
    shapes = networks.simulator.shapes
    rng = make_rng_state(1)
    rates = []
    node_counts = set()
    cycle_count_changes = set()
    for _ in range(500):
        networks.copy(1, 0)
        networks.mutate(1, X, rng)
        rates.append(networks.mutation_rates[1])
        node_counts.add(shapes[1].node_count)
        cycle_count_changes.add(shapes[1].cycle_count - shapes[0].cycle_count)
    assert np.median(rates) == pytest.approx(0.2, rel=0.2)
    assert node_counts == {3, 4}
    assert cycle_count_changes == {-1, 0, 1}


def test_mutation_leaves_no_link_to_a_removed_node():
    networks = make_covered_networks(min_mutation_rate=0.3, max_mutation_rate=0.3, link_rate=1)
    rng = make_rng_state(1)
    for _ in range(100):
        networks.mutate(0, X, rng)
        node_count = networks.simulator.shapes[0].node_count
        assert networks.links[0, : 5 * node_count].max() < node_count
    assert networks.mutation_rates[0] == 0.3


def test_subsumer_takes_the_mutation_rate_of_its_offspring():
    networks = make_covered_networks()
    networks.mutation_rates[1] = 0.125
    networks.merge_offspring(0, 1)
    assert networks.mutation_rates[0] == 0.125


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("mutation_rates", True),
        ("functions", False),
        ("links", False),
        ("simulator.shapes.node_count", False),
        ("simulator.shapes.cycle_count", False),
        ("simulator.shapes.window_size", False),
    ],
)
def test_equals_compares_every_gene_but_the_mutation_rate(key, expected):
    networks = make_covered_networks()
    networks.copy(1, 0)
    get_saved_arrays(networks)[key][1] += 1
    assert networks.equals(0, 1) == expected


def test_reset_memory_clears_the_states():
    networks = make_random_networks(3, make_rng_state(0), fuzzy=True)
    assert networks.has_memory()
    assert networks.simulator.states.any()
    networks.reset_memory()
    assert not networks.simulator.states.any()


def test_description_and_statistics_of_a_specified_network():
    networks = Network(max_links=2).build(CONTINUOUS_TASK, 1)
    networks.simulator.shapes[0] = (3, 7, 1, 0)
    networks.functions[0, :3] = [0, 4, 5]
    networks.links[0, :8] = [1, 2, 2, -1, -1, -1, 0, 0]  # the last two are past the last node
    networks.insert(0)
    expected = "match = max(out0, in0); out0 = not(in0); in0 = identity(x0); T = 7"
    assert networks.describe(0) == expected
    statistics = networks.compute_statistics(np.arange(1))
    assert statistics == {"mutation_rate": 0, "nodes": 3, "connectivity": 4 / 3, "cycles": 7}


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("links", "link source"),
        ("functions", "node function"),
        ("simulator.gates.function", "gate function"),
        ("mutation_rates", "mutation rate"),
    ],
)
def test_check_rejects_an_unsafe_value(key, message):
    networks = make_covered_networks()
    get_saved_arrays(networks)[key][0] = 99
    with pytest.raises(InputError, match=f"{message} must be in .* got 99"):
        networks.check(np.arange(1))


def test_build_rejects_simple_cover_for_a_fuzzy_network():
    with pytest.raises(InputError, match="`simple_cover=True` requires `fuzzy=False`"):
        Network(simple_cover=True).build(CONTINUOUS_TASK, 1)
