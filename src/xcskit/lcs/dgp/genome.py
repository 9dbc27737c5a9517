"""Logic networks as classifiers: their covering, self-adaptive mutation, and outputs."""

import math
from typing import Annotated, NamedTuple, cast

import numpy as np
from msgspec import Meta

from xcskit._jit import component, kernel
from xcskit._jit.arrays import copy_into, fill, same
from xcskit._jit.bitset import list_set_bits
from xcskit._jit.random import below, normal, uniform
from xcskit._utils.typing import Array, Bitset, FloatArray, IntArray, RngState
from xcskit._utils.validation import require_within
from xcskit.exceptions import InputError
from xcskit.lcs.component_config import Part
from xcskit.lcs.config import Probability, Rate, Task
from xcskit.lcs.dgp.layout import MAX_CYCLES, MAX_LINKS, MAX_NODES
from xcskit.lcs.dgp.node_functions import BooleanFunctionSet, FunctionSet, FuzzyFunctionSet
from xcskit.lcs.dgp.simulation import NetworkSimulator, simulate_networks
from xcskit.lcs.dgp.wiring import UNUSED_LINK, Equations, decode_equations, wire_gates
from xcskit.lcs.protocols import ANY_ACTION, Genome
from xcskit.lcs.step import Step

_MAX_COVER_ATTEMPTS = 1000
_LATCH_RATE = 0.25
# Truth tables of an input node, whose link 0 is its input and whose link 1 may be its own state.
_INPUT_OR_LATCH = 0xEEEEEEEE
_NOT_INPUT_OR_LATCH = 0xDDDDDDDD


class Network(Part, frozen=True):
    """An asynchronous logic network that is both the condition and the action of a classifier.

    Attributes:
        fuzzy: Whether the nodes compute fuzzy logic functions instead of Boolean truth tables.
        memory: Whether node states persist between steps instead of being randomized on each.
        max_links: k_max, the maximum number of incoming links of a node.
        link_rate: The probability that each link after the first is in use.
        max_cycles: The maximum of T, the number of cycles for which a network runs on each step.
        max_window: The maximum of W. An output is its node's mean state over the last W cycles.
        hidden_nodes: The number of hidden nodes in a network that covering creates.
        growth: The maximum number of nodes that mutation may add to those.
        simple_cover: For Boolean networks, whether covering creates a conjunction of inputs with
            a constant action instead of a random network. With `memory`, some of the inputs latch.
        min_mutation_rate: The lower bound of a classifier's self-adaptive mutation rate.
        max_mutation_rate: The upper bound of that rate.
    """

    role = "network"
    fuzzy: bool = True
    memory: bool = False
    max_links: Annotated[int, Meta(ge=1, le=MAX_LINKS)] = 5
    link_rate: Probability = 0.28
    max_cycles: Annotated[int, Meta(ge=1, le=MAX_CYCLES)] = 50
    max_window: Annotated[int, Meta(ge=1, le=MAX_CYCLES)] = 1
    hidden_nodes: Annotated[int, Meta(ge=0, le=MAX_NODES)] = 0
    growth: Annotated[int, Meta(ge=0, le=MAX_NODES)] = 8
    simple_cover: bool = False
    min_mutation_rate: Rate = 0.005
    max_mutation_rate: Rate = 1.0

    def build(self, task: Task, capacity: int) -> Networks:
        if not self.fuzzy and (task.action_dim or not task.binary):
            raise InputError(
                "a Network with `fuzzy=False` requires discrete observations and actions; "
                "use fuzzy-dgp"
            )
        if self.fuzzy and self.simple_cover:
            raise InputError("a Network with `simple_cover=True` requires `fuzzy=False`")
        # A discrete action is encoded in binary, with an output node for each bit.
        output_count = task.action_dim or max(task.action_count - 1, 0).bit_length()
        node_count = 1 + output_count + task.inputs + self.hidden_nodes
        if node_count > MAX_NODES:
            raise InputError(
                f"a Network may have at most {MAX_NODES} nodes, but this task requires "
                f"{node_count}; use xcs or xcsf"
            )
        max_node_count = min(node_count + self.growth, MAX_NODES)
        function_set_type = FuzzyFunctionSet if self.fuzzy else BooleanFunctionSet
        function_set = cast(FunctionSet, function_set_type(tuple(range(self.max_links))))
        return Networks(
            config=self.record(),
            action_count=task.action_count,
            simulator=NetworkSimulator.make_empty(
                function_set, task.inputs, output_count, max_node_count, capacity
            ),
            functions=np.zeros((capacity, max_node_count), np.uint32),
            links=np.full((capacity, max_node_count * self.max_links), UNUSED_LINK, np.int8),
            mutation_rates=np.zeros(capacity),
            covering_slots=np.zeros(1, np.uint32),
        )


@component(Genome, scratch="config covering_slots")
class Networks(NamedTuple):
    """The genes of each slot's network. `NetworkSimulator` describes the order of the nodes.

    Attributes:
        action_count: The number of discrete actions, or 0 if the action is continuous.
        functions: The function of each node; shape (capacity, max_node_count).
        links: The node that each link reads, or UNUSED_LINK; shape
            (capacity, max_node_count * max_links).
        mutation_rates: The self-adaptive mutation rate of each slot.
        covering_slots: Buffer for the one slot that covering simulates.
    """

    config: Network
    action_count: int
    simulator: NetworkSimulator
    functions: IntArray
    links: IntArray
    mutation_rates: FloatArray
    covering_slots: IntArray

    def match(
        self,
        step: Step,
        alive: Bitset,
        advocated_actions: Array,
        ignore_conditions: bool,
        rng: RngState,
    ) -> int:
        slots = step.match_set[: list_set_bits(alive, step.match_set)]
        simulate_networks(self.simulator, slots, step.x[: step.sizes.x], self.config.memory, rng)
        match_count = 0
        for slot in slots:
            slots[match_count] = slot
            is_match = self.decode_outputs(slot, advocated_actions[match_count])
            match_count += is_match | ignore_conditions
        return match_count

    def decode_outputs(self, slot: int, action: Array) -> bool:
        """Write the action of a simulated network, and return whether its match node is on.

        A node is on if its mean state over the window is at least 0.5.
        """
        window_sums = self.simulator.window_sums[slot]
        window_size = self.simulator.shapes[slot].window_size
        if self.action_count:
            code = 0
            for node in range(1, len(window_sums)):
                code = 2 * code + int(2 * window_sums[node] >= window_size)
            action[0] = code if code < self.action_count else code - self.action_count
        else:
            for dimension in range(len(window_sums) - 1):
                action[dimension] = window_sums[1 + dimension] / window_size
        return bool(2 * window_sums[0] >= window_size)

    def has_memory(self) -> bool:
        return bool(self.config.memory)

    def reset_memory(self) -> None:
        if self.config.memory:
            for slot in range(len(self.simulator.states)):
                fill(self.simulator.states[slot], 0)

    def cover(
        self, slot: int, x: FloatArray, requested_action: int, action: Array, rng: RngState
    ) -> bool:
        """Sample networks until one matches `x` and outputs `requested_action`.

        The network is stored in `slot`, and its output in `action`. Return False if no attempt
        succeeds.
        """
        config = self.config
        shape = self.simulator.shapes[slot]
        self.covering_slots[0] = slot
        for _ in range(_MAX_COVER_ATTEMPTS):
            shape.node_count = self.simulator.get_first_hidden_node() + config.hidden_nodes
            shape.cycle_count = 1 + below(rng, config.max_cycles)
            shape.window_size = 1 + below(rng, min(shape.cycle_count, config.max_window))
            for node in range(shape.node_count):
                self.sample_node(slot, node, rng)
            if config.simple_cover:
                self.make_conjunction(slot, x, requested_action, rng)
            self.insert(slot)
            simulate_networks(self.simulator, self.covering_slots, x, config.memory, rng)
            is_match = self.decode_outputs(slot, action)
            if is_match and (requested_action == ANY_ACTION or action[0] == requested_action):
                self.set_mutation_rate(slot, uniform(rng) * config.max_mutation_rate)
                return True
        return False

    def make_conjunction(self, slot: int, x: FloatArray, action: int, rng: RngState) -> None:
        """Rewire a Boolean network like a ternary classifier that matches `x` and has `action`."""
        tables = self.functions[slot]
        links = self.links[slot]
        link_count = self.config.max_links
        first_input_node = self.simulator.get_first_input_node()
        first_hidden_node = self.simulator.get_first_hidden_node()
        true_table = self.simulator.function_set.count_functions() - 1
        fill(links[: first_hidden_node * link_count], UNUSED_LINK)

        for node in range(1, first_input_node):  # the first output is the most significant bit
            action_bit = action >> (first_input_node - 1 - node) & 1
            tables[node] = true_table if action_bit else 0
        for node in range(first_input_node, first_hidden_node):
            tables[node] = true_table & (_INPUT_OR_LATCH if below(rng, 2) else _NOT_INPUT_OR_LATCH)
            if self.config.memory and link_count > 1 and uniform(rng) < _LATCH_RATE:
                links[node * link_count + 1] = node
        # The match node reads random input nodes, and is true only for their states on `x`.
        true_row = 0
        for link in range(link_count):
            position = below(rng, self.simulator.input_count)
            input_node = first_input_node + position
            links[link] = input_node
            state = tables[input_node] >> int(x[position]) & 1
            true_row |= state << link
        tables[0] = 1 << true_row

    def sample_node(self, slot: int, node: int, rng: RngState) -> None:
        self.functions[slot, node] = below(rng, self.simulator.function_set.count_functions())
        self.simulator.states[slot, node] = 0
        for link in range(self.config.max_links):
            self.sample_link(slot, node, link, rng)

    def sample_link(self, slot: int, node: int, link: int, rng: RngState) -> None:
        if link == 0:
            has_source_node = not self.simulator.is_input_link(node, link)
        else:
            has_source_node = uniform(rng) < self.config.link_rate
        node_count = self.simulator.shapes[slot].node_count
        source = below(rng, node_count) if has_source_node else UNUSED_LINK
        self.links[slot, node * self.config.max_links + link] = source

    def set_mutation_rate(self, slot: int, rate: float) -> None:
        """Store `rate`, clipped to the configured bounds."""
        rate = max(rate, self.config.min_mutation_rate)
        self.mutation_rates[slot] = min(rate, self.config.max_mutation_rate)

    def mutate(self, slot: int, x: FloatArray, rng: RngState) -> None:
        """Mutate the slot's own rate log-normally, and then apply that rate to every gene."""
        self.set_mutation_rate(slot, self.mutation_rates[slot] * math.exp(normal(rng)))
        rate = self.mutation_rates[slot]
        self.mutate_shape(slot, rate, rng)
        function_set = self.simulator.function_set
        node_count = self.simulator.shapes[slot].node_count
        link_count = self.config.max_links
        for node in range(node_count):
            function = int(self.functions[slot, node])
            self.functions[slot, node] = function_set.mutate_function(function, rate, rng)
            for link in range(link_count):
                is_dangling = self.links[slot, node * link_count + link] >= node_count
                if is_dangling or uniform(rng) < rate:
                    self.sample_link(slot, node, link, rng)

    def mutate_shape(self, slot: int, rate: float, rng: RngState) -> None:
        """Change each of the node count, T and W by one, with probability `rate`."""
        shape = self.simulator.shapes[slot]
        node_count = shape.node_count
        min_node_count = self.simulator.get_first_hidden_node()
        max_node_count = self.simulator.get_max_node_count()
        shape.node_count = _mutate_integer(node_count, min_node_count, max_node_count, rate, rng)
        if shape.node_count > node_count:
            self.sample_node(slot, node_count, rng)
        shape.cycle_count = _mutate_integer(shape.cycle_count, 1, self.config.max_cycles, rate, rng)
        max_window_size = min(shape.cycle_count, self.config.max_window)
        shape.window_size = _mutate_integer(shape.window_size, 1, max_window_size, rate, rng)

    def insert(self, slot: int) -> None:
        wire_gates(self.simulator, slot, self.functions[slot], self.links[slot])

    def copy(self, child: int, parent: int) -> None:
        self.simulator.shapes[child] = self.simulator.shapes[parent]
        copy_into(self.simulator.states[child], self.simulator.states[parent])
        copy_into(self.functions[child], self.functions[parent])
        copy_into(self.links[child], self.links[parent])
        self.mutation_rates[child] = self.mutation_rates[parent]

    def equals(self, first: int, second: int) -> bool:
        first_shape = self.simulator.shapes[first]
        second_shape = self.simulator.shapes[second]
        node_count = first_shape.node_count
        link_count = node_count * self.config.max_links
        return (
            node_count == second_shape.node_count
            and first_shape.cycle_count == second_shape.cycle_count
            and first_shape.window_size == second_shape.window_size
            and same(self.functions[first, :node_count], self.functions[second, :node_count])
            and same(self.links[first, :link_count], self.links[second, :link_count])
        )

    def merge_offspring(self, subsumer: int, child: int) -> None:
        """Keep the offspring's mutation rate, so that the rate adapts when no gene changes."""
        self.mutation_rates[subsumer] = self.mutation_rates[child]

    def check(self, slots: IntArray) -> None:
        simulator = self.simulator
        max_function = simulator.function_set.count_functions() - 1
        require_within(self.links, UNUSED_LINK, simulator.get_max_node_count() - 1, "link source")
        require_within(self.functions, 0, max_function, "node function")
        require_within(simulator.gates["function"], 0, max_function, "gate function")
        require_within(self.mutation_rates, 0, 1, "mutation rate")

    def get_equations(self, slot: int) -> Equations:
        """Return the function and operands of each node that affects the outputs. Not compiled."""
        return decode_equations(self.simulator, slot)

    def describe(self, slot: int) -> str:
        statements = [
            f"{name} = {function}({', '.join(operands)})"
            for name, (function, operands) in self.get_equations(slot).items()
        ]
        return "; ".join([*statements, f"T = {self.simulator.shapes[slot].cycle_count}"])

    def compute_statistics(self, slots: IntArray) -> dict[str, Array]:
        """Return the quantities that Preen and Bull plot, for each of `slots`. Not compiled."""
        shapes = self.simulator.shapes[slots]
        node_counts = shapes["node_count"]
        link_nodes = np.arange(self.links.shape[1]) // self.config.max_links
        is_used = (self.links[slots] != UNUSED_LINK) & (link_nodes < node_counts[:, None])
        link_counts = is_used.sum(axis=1) + self.simulator.input_count
        return {
            "mutation_rate": self.mutation_rates[slots],
            "nodes": node_counts,
            "connectivity": link_counts / node_counts,
            "cycles": shapes["cycle_count"],
        }


@kernel
def _mutate_integer(value: int, minimum: int, maximum: int, rate: float, rng: RngState) -> int:
    """Add 1 or -1 to `value` with probability `rate`, and clip it to [minimum, maximum]."""
    change = 2 * below(rng, 2) - 1 if uniform(rng) < rate else 0
    return min(max(value + change, minimum), maximum)
