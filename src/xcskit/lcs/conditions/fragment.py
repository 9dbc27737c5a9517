"""Conditions that are conjunctions of Boolean code fragments, as in XCSCFC and XCSCF2."""

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from xcskit._jit import component
from xcskit._jit.arrays import copy_into
from xcskit._jit.bitset import set_bit
from xcskit._jit.random import below, uniform
from xcskit._utils.typing import Array, Bitset, FloatArray, IntArray, RngState
from xcskit._utils.validation import require_within
from xcskit.dsl.ast import Tree, format_tree
from xcskit.dsl.vm.symbol_table import MAX_CONDITION_BITS, SymbolTable
from xcskit.exceptions import InputError
from xcskit.lcs.component_config import Part
from xcskit.lcs.conditions.ternary import Ternary, TernaryConditions
from xcskit.lcs.config import Probability, Task
from xcskit.lcs.gp.truth_table import (
    MAX_CONDITION_NODES,
    ConditionFragmentSampler,
    TruthTable,
    evaluate_truth_table,
    get_variable_mask,
    sample_true_fragment,
)
from xcskit.lcs.protocols import Condition

_MAX_INPUT_COUNT = 65_535  # a truth table stores the positions of its inputs as uint16


class FragmentCondition(Part, frozen=True):
    """A conjunction of code fragments: trees of depth 2 over AND, OR, NAND, NOR and NOT.

    If the agent has a toolbox, half of the leaves are conditions from its functions.

    Attributes:
        call_functions: Whether the toolbox's functions may be inner nodes too, as in XCSCF2.
        covered_fragments: The number of fragments that covering samples for a new condition.
        max_fragments: The maximum number of fragments in a condition.
        leaf_rate: The probability that a new fragment is a single leaf: an input bit, or a
            condition from the toolbox.
        mutation_rate: The probability that an offspring loses a fragment, and also the
            probability that it gains one.
    """

    role = "condition"
    call_functions: bool = False
    covered_fragments: Annotated[int, Meta(ge=1, le=64)] = 6
    max_fragments: Annotated[int, Meta(ge=1, le=64)] = 12
    leaf_rate: Probability = 0.7
    mutation_rate: Probability = 0.2

    def build(self, task: Task, capacity: int) -> FragmentConditions:
        if not task.binary:
            raise InputError(
                "FragmentCondition requires binary inputs, but the inputs are real-valued; "
                "use Interval conditions"
            )
        if task.inputs > _MAX_INPUT_COUNT:
            raise InputError(
                f"FragmentCondition supports at most {_MAX_INPUT_COUNT:,} inputs; "
                f"got {task.inputs:,}"
            )
        symbol_table = SymbolTable.from_gates(task.toolbox, task.inputs, self.call_functions)
        fragment_capacity = capacity * self.max_fragments
        return FragmentConditions(
            config=self.record(),
            sampler=ConditionFragmentSampler.from_symbol_table(
                symbol_table, task.inputs, self.leaf_rate
            ),
            prefilter=Ternary().build(task, capacity),
            fragment_counts=np.zeros(capacity, np.int64),
            truth_tables=TruthTable.make_array(fragment_capacity),
            nodes=np.zeros((fragment_capacity, MAX_CONDITION_NODES), np.int32),
        )


@component(Condition, scratch="config sampler")
class FragmentConditions(NamedTuple):
    """Each fragment is interpreted once, to make its truth table. Matching looks up the tables.

    A slot's fragments occupy consecutive rows of `truth_tables` and `nodes`, and a `fragment`
    argument is the index of such a row.

    Attributes:
        prefilter: For each slot, the input bits that its fragments imply, as a ternary condition.
        fragment_counts: The number of fragments in each slot.
        truth_tables: The `TruthTable` of each fragment.
        nodes: Each fragment in prefix order.
    """

    config: FragmentCondition
    sampler: ConditionFragmentSampler
    prefilter: TernaryConditions
    fragment_counts: IntArray
    truth_tables: Array
    nodes: IntArray

    def get_start(self, slot: int) -> int:
        """Return the index of the first fragment of `slot`."""
        return int(slot) * self.config.max_fragments

    def get_end(self, slot: int) -> int:
        """Return the index after the last fragment of `slot`."""
        return self.get_start(slot) + self.fragment_counts[slot]

    def match(self, x: FloatArray, alive: Bitset, slots: IntArray) -> int:
        match_count = 0
        for index in range(self.prefilter.match(x, alive, slots)):
            slots[match_count] = slots[index]
            match_count += self.matches(slots[index], x)
        return match_count

    def matches(self, slot: int, x: FloatArray) -> bool:
        for fragment in range(self.get_start(slot), self.get_end(slot)):
            if not evaluate_truth_table(self.truth_tables[fragment], x):
                return False
        return True

    def insert(self, slot: int) -> None:
        prefilter = self.prefilter
        prefilter.clear_slot(slot)
        for table in self.truth_tables[self.get_start(slot) : self.get_end(slot)]:
            for variable in range(MAX_CONDITION_BITS):
                implies_one = not table.outputs & ~get_variable_mask(variable)
                implies_zero = not table.outputs & get_variable_mask(variable)
                if implies_one or implies_zero:
                    position = int(table.positions[variable])
                    set_bit(prefilter.specified_masks[slot], position, True)
                    set_bit(prefilter.one_masks[slot], position, implies_one)
        prefilter.insert(slot)

    def cover(self, slot: int, x: FloatArray, rng: RngState) -> None:
        self.fragment_counts[slot] = 0
        for _ in range(self.config.covered_fragments):
            self.add_random_fragment(slot, x, rng)

    def mutate(self, slot: int, x: FloatArray, rng: RngState) -> None:
        fragment_count = self.fragment_counts[slot]
        if fragment_count and uniform(rng) < self.config.mutation_rate:
            self.remove_fragment(slot, self.get_start(slot) + below(rng, fragment_count))
        if uniform(rng) < self.config.mutation_rate:
            self.add_random_fragment(slot, x, rng)

    def crossover(self, first: int, second: int, rng: RngState) -> bool:
        """Move each fragment that only one offspring has to the other, with probability 0.5."""
        # The counts are read first, so that no fragment is moved and then considered again.
        transfers = (
            (first, second, self.fragment_counts[first]),
            (second, first, self.fragment_counts[second]),
        )
        for source, target, fragment_count in transfers:
            start = self.get_start(source)
            for fragment in range(start + fragment_count - 1, start - 1, -1):
                has_capacity = self.fragment_counts[target] < self.config.max_fragments
                if has_capacity and below(rng, 2) and not self.contains_fragment(target, fragment):
                    self.copy_fragment(self.get_end(target), fragment)
                    self.fragment_counts[target] += 1
                    self.remove_fragment(source, fragment)
        return True

    def copy(self, child: int, parent: int) -> None:
        self.fragment_counts[child] = self.fragment_counts[parent]
        for offset in range(self.fragment_counts[parent]):
            self.copy_fragment(self.get_start(child) + offset, self.get_start(parent) + offset)

    def equals(self, first: int, second: int) -> bool:
        has_same_count = bool(self.fragment_counts[first] == self.fragment_counts[second])
        return has_same_count and self.subsumes(first, second)

    def subsumes(self, general: int, specific: int) -> bool:
        """Test whether the fragments of `general` are a subset of those of `specific`."""
        for fragment in range(self.get_start(general), self.get_end(general)):
            if not self.contains_fragment(specific, fragment):
                return False
        return True

    def add_random_fragment(self, slot: int, x: FloatArray, rng: RngState) -> None:
        """Add a fragment that is true on `x`, unless the slot is full or has an equivalent one."""
        if self.fragment_counts[slot] < self.config.max_fragments:
            fragment = self.get_end(slot)
            table = self.truth_tables[fragment]
            is_sampled = sample_true_fragment(self.sampler, table, self.nodes[fragment], x, rng)
            self.fragment_counts[slot] += is_sampled and not self.contains_fragment(slot, fragment)

    def contains_fragment(self, slot: int, fragment: int) -> bool:
        """Return whether `slot` has a fragment with the same truth table as `fragment`."""
        digest = self.truth_tables[fragment].digest
        for table in self.truth_tables[self.get_start(slot) : self.get_end(slot)]:
            if table.digest == digest:
                return True
        return False

    def copy_fragment(self, target: int, source: int) -> None:
        self.truth_tables[target] = self.truth_tables[source]
        copy_into(self.nodes[target], self.nodes[source])

    def remove_fragment(self, slot: int, fragment: int) -> None:
        """Overwrite `fragment` with the last fragment of `slot`."""
        self.fragment_counts[slot] -= 1
        self.copy_fragment(fragment, self.get_end(slot))

    def get_trees(self, slot: int) -> tuple[Tree, ...]:
        """Return the fragments of `slot` as syntax trees. Not compiled."""
        symbol_table = self.sampler.interpreter.symbol_table.value
        fragments = self.nodes[self.get_start(slot) : self.get_end(slot)]
        return tuple(symbol_table.decode(nodes) for nodes in fragments)

    def describe(self, slot: int) -> str:
        return " and ".join(f"({format_tree(tree)})" for tree in self.get_trees(slot)) or "always"

    def check(self, slots: IntArray) -> None:
        input_count = len(self.prefilter.mismatch_index)
        require_within(self.fragment_counts, 0, self.config.max_fragments, "fragment count")
        require_within(self.truth_tables["positions"], 0, input_count - 1, "fragment input")
