"""Actions that are computed by a typed code fragment, as in XCSCFA and XCSCF*."""

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from xcskit._jit import component
from xcskit._jit.arrays import same
from xcskit._jit.random import below, sample_geometric
from xcskit._utils.typing import Array, FloatArray, IntArray, RngState
from xcskit._utils.validation import require_within
from xcskit.dsl.ast import Tree, format_tree
from xcskit.dsl.vm.interpreter import Interpreter
from xcskit.dsl.vm.symbol_table import MAX_NODES, SymbolTable
from xcskit.exceptions import InputError
from xcskit.lcs.component_config import Part
from xcskit.lcs.config import Probability, Task
from xcskit.lcs.gp.operators import (
    DEPTH,
    EXPECTED_TYPE,
    NO_NODE,
    NODE,
    FragmentGrammar,
    append_nodes,
    find_subtree_end,
    make_fragment_array,
    sample_compatible_node,
)
from xcskit.lcs.protocols import Action


class FragmentAction(Part, frozen=True):
    """A typed expression tree that computes the action from the input.

    In layered learning its nodes are the layer's primitives and toolbox. In an agent they are
    Boolean gates.

    Attributes:
        depth: The maximum depth of a tree.
        mutation_rate: mu, the probability for each node of triggering a subtree mutation. An
            offspring has at most one.
        small_constants: Whether constants are sampled log-uniformly, so that 2 stays likely at any
            input length. The paper samples them uniformly.
        root_leaf_rate: The probability that a new tree is a single leaf. The paper has 0, which
            cannot express an action such as "the first bit".
    """

    role = "action"
    depth: Annotated[int, Meta(ge=1, le=6)] = 2
    mutation_rate: Probability = 0.04
    small_constants: bool = True
    root_leaf_rate: Probability = 0.05

    def build(self, task: Task, capacity: int) -> FragmentActions:
        symbol_table = task.symbol_table or _make_gate_symbol_table(task)
        return FragmentActions(
            mutation_rate=self.mutation_rate,
            grammar=FragmentGrammar.from_symbol_table(
                symbol_table, self.depth, self.root_leaf_rate, self.small_constants
            ),
            interpreter=Interpreter.from_symbol_table(symbol_table, task.inputs),
            fragments=make_fragment_array(capacity),
            sizes=np.zeros(capacity, np.int64),
            buffers=make_fragment_array(2),
            possible_outputs=np.array(task.possible_outputs, np.int64).reshape(-1, 2),
        )


def _make_gate_symbol_table(task: Task) -> SymbolTable:
    """Return the Boolean symbols of an agent's fragments, or raise InputError."""
    if not task.binary or task.action_count != 2:
        input_type = "binary" if task.binary else "real-valued"
        raise InputError(
            "FragmentAction requires binary inputs and 2 discrete actions, but the task has "
            f"{input_type} inputs and {task.describe_actions()}; use Discrete or LinearAction"
        )
    return SymbolTable.from_gates(task.toolbox, task.inputs, False)


@component(Action, scratch="grammar interpreter buffers possible_outputs")
class FragmentActions(NamedTuple):
    """One fragment per slot, with subtree mutation and subtree crossover.

    Attributes:
        fragments: Shape (capacity, 3, MAX_NODES) in the layout of `gp.operators`.
        sizes: The number of nodes in each fragment.
        buffers: Temporary storage for two fragments.
        possible_outputs: Shape (output_count, 2). Unless it is empty, a fragment whose value is
            not listed advocates no action.
    """

    mutation_rate: float
    grammar: FragmentGrammar
    interpreter: Interpreter
    fragments: IntArray
    sizes: IntArray
    buffers: IntArray
    possible_outputs: IntArray

    def compute(self, slot: int, x: FloatArray, action: Array) -> bool:
        value = self.interpreter.run_program(self.fragments[slot, NODE, : self.sizes[slot]], x)
        for index in range(len(action)):  # a discrete action is the first element of the pair
            action[index] = value[index]
        is_defined = value[1] >= 0
        is_valid = is_defined and len(self.possible_outputs) == 0
        for output in self.possible_outputs:
            is_valid |= (output[0] == value[0]) & (output[1] == value[1])
        return is_valid

    def cover(self, slot: int, x: FloatArray, requested_action: int, rng: RngState) -> None:
        """Grow a random tree. The caller repeats this until it yields `requested_action`."""
        self.sizes[slot] = self.grammar.grow_subtree(
            self.fragments[slot], 0, self.grammar.result_type, 0, MAX_NODES, x, rng
        )

    def mutate(self, slot: int, x: FloatArray, rng: RngState) -> None:
        """Replace a random subtree with a new one of the same type."""
        fragment = self.fragments[slot]
        size = self.sizes[slot]
        if sample_geometric(rng, self.mutation_rate) >= size:
            return
        start = below(rng, size)
        end = find_subtree_end(fragment, size, start)
        suffix = self.buffers[0]
        suffix_size = append_nodes(suffix, 0, fragment, end, size)
        expected_type = fragment[EXPECTED_TYPE, start]
        depth = fragment[DEPTH, start]
        max_size = MAX_NODES - start - suffix_size
        new_end = self.grammar.grow_subtree(fragment, start, expected_type, depth, max_size, x, rng)
        self.sizes[slot] = append_nodes(fragment, new_end, suffix, 0, suffix_size)

    def crossover(self, first: int, second: int, rng: RngState) -> bool:
        """Swap two random subtrees that have the same depth and expected type."""
        fragment_1 = self.buffers[0]
        fragment_2 = self.buffers[1]
        size_1 = append_nodes(fragment_1, 0, self.fragments[first], 0, self.sizes[first])
        size_2 = append_nodes(fragment_2, 0, self.fragments[second], 0, self.sizes[second])
        start_1 = below(rng, size_1)
        depth = fragment_1[DEPTH, start_1]
        expected_type = fragment_1[EXPECTED_TYPE, start_1]
        start_2 = sample_compatible_node(fragment_2, size_2, depth, expected_type, rng)
        if start_2 == NO_NODE:
            return False
        end_1 = find_subtree_end(fragment_1, size_1, start_1)
        end_2 = find_subtree_end(fragment_2, size_2, start_2)
        growth = (end_2 - start_2) - (end_1 - start_1)
        if max(size_1 + growth, size_2 - growth) > MAX_NODES:
            return False
        size = append_nodes(self.fragments[first], start_1, fragment_2, start_2, end_2)
        self.sizes[first] = append_nodes(self.fragments[first], size, fragment_1, end_1, size_1)
        size = append_nodes(self.fragments[second], start_2, fragment_1, start_1, end_1)
        self.sizes[second] = append_nodes(self.fragments[second], size, fragment_2, end_2, size_2)
        return True

    def copy(self, child: int, parent: int) -> None:
        size = self.sizes[parent]
        self.sizes[child] = append_nodes(self.fragments[child], 0, self.fragments[parent], 0, size)

    def equals(self, first: int, second: int) -> bool:
        size = self.sizes[first]
        if size != self.sizes[second]:
            return False
        return same(self.fragments[first, NODE, :size], self.fragments[second, NODE, :size])

    def get_tree(self, slot: int) -> Tree:
        """Return the fragment of `slot` as a syntax tree. Not compiled."""
        symbol_table = self.interpreter.symbol_table.value
        return symbol_table.decode(self.fragments[slot, NODE, : self.sizes[slot]])

    def describe(self, slot: int) -> str:
        return format_tree(self.get_tree(slot))

    def check(self, slots: IntArray) -> None:
        """Only agents are saved, so every fragment must be a Boolean expression."""
        require_within(self.sizes[slots], 1, MAX_NODES, "fragment size")
        for slot in slots:
            self.grammar.validate_boolean_fragment(self.fragments[slot, :, : self.sizes[slot]])
