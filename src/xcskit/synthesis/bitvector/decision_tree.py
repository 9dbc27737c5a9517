"""Terms that jointly cover the examples, unified by a decision tree.

This is the divide-and-conquer algorithm of EUSolver (Alur, Radhakrishna and Udupa, 2017). A set of
examples is a bitset, with one word per block of 64 examples.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from xcskit._utils.typing import Bitset, BoolArray, FloatArray, IntArray
from xcskit.dsl.ast import Tree, count_nodes
from xcskit.synthesis.bitvector.bidirectional import search_terms
from xcskit.synthesis.bitvector.grammar import START
from xcskit.synthesis.bitvector.problem import BitVectorProblem
from xcskit.synthesis.bitvector.program_bank import BitVectorBank
from xcskit.synthesis.budget import STEPS_PER_PYTHON_OPERATION, StepBudget

_BLOCK_SIZE = 64  # examples
_MAX_SIZE = 30
_MAX_EVALUATIONS_PER_PROGRAM = 12  # a size is skipped if it has more, relative to the capacity
_STEPS_PER_TREE_EVALUATION = 10 * STEPS_PER_PYTHON_OPERATION
_MAX_TERMS_PER_EXAMPLE = 6
_MAX_EXTRA_TERMS_PER_LEAF = 4
# The terms that score a split: a greedy cover, and those that are correct most often.
_MAX_COVERING_TERMS = 24
_ACCURATE_TERM_COUNT = 6
_NODE_PENALTY = 0.15  # per node of a condition or a term, in examples
_IMPURITY_PENALTY = 2  # for a branch that needs a further condition, in examples


class DecisionTreeLearner:
    """Learns decision trees for one problem, and reuses its extra terms in later attempts.

    Args:
        problem: The examples, and a grammar with a conditional.
        budget: The budget to charge.
        max_leaves: The number of leaves after which no further split is made.
    """

    def __init__(self, problem: BitVectorProblem, budget: StepBudget, max_leaves: int) -> None:
        self._problem = problem
        self._budget = budget
        self._max_leaves = max_leaves
        self._all_examples = _pack_bits(np.ones(len(problem.examples), bool))
        # Terms that were synthesized for single examples, with the examples that each covers.
        self._extra_terms: dict[Tree, Bitset] = {}

    def learn_tree(self, capacity: int, max_evaluations: int) -> Tree | None:
        """Return a decision tree that fits all examples, or None if none is found.

        Args:
            capacity: The number of programs to enumerate as conditions and terms.
            max_evaluations: The search limit for each example that none of those terms covers.
        """
        bank = self._enumerate_programs(capacity)
        term_rows = bank.list_programs(START)
        condition_rows = bank.list_programs(self._problem.grammar.condition_symbol)
        term_sets, condition_sets = self._evaluate_programs(bank, term_rows, condition_rows)
        is_useful = term_sets.any(axis=1)
        term_sets = term_sets[is_useful]
        term_rows = term_rows[is_useful]
        covered = np.bitwise_or.reduce(term_sets, axis=0)
        if not (len(condition_rows) and self._cover_remaining_examples(covered, max_evaluations)):
            return None
        builder = _TreeBuilder(
            bank,
            terms=[*term_rows.tolist(), *self._extra_terms],
            term_sets=np.vstack([term_sets, *self._extra_terms.values()]),
            condition_rows=condition_rows,
            condition_sets=condition_sets,
            max_leaves=self._max_leaves,
            budget=self._budget,
        )
        return builder.build_tree(self._all_examples)

    def _enumerate_programs(self, capacity: int) -> BitVectorBank:
        """Enumerate terms and conditions on up to 64 evenly spaced examples."""
        problem = self._problem
        example_count = len(problem.examples)
        columns = np.linspace(0, example_count - 1, min(example_count, _BLOCK_SIZE)).astype(int)
        fixed_rows = problem.fixed_rows[:, columns]
        bank = BitVectorBank(
            problem.grammar, fixed_rows, capacity, self._budget, include_conditions=True
        )
        while (
            not bank.is_full
            and bank.count_next_evaluations() < _MAX_EVALUATIONS_PER_PROGRAM * capacity
            and bank.max_size < _MAX_SIZE
        ):
            bank.enumerate_next_size()
        return bank

    def _evaluate_programs(
        self, bank: BitVectorBank, term_rows: IntArray, condition_rows: IntArray
    ) -> tuple[Bitset, Bitset]:
        """Return the examples that each term covers, and those that satisfy each condition."""
        problem = self._problem
        term_blocks = []
        condition_blocks = []
        for start in range(0, len(problem.examples), _BLOCK_SIZE):
            block = slice(start, start + _BLOCK_SIZE)
            values = bank.evaluate_programs(problem.fixed_rows[:, block])
            term_blocks.append(_pack_bits(values == problem.outputs[block])[term_rows])
            condition_blocks.append(_pack_bits(values[condition_rows] != 0))
        return np.hstack(term_blocks), np.hstack(condition_blocks)

    def _cover_remaining_examples(self, covered: Bitset, max_evaluations: int) -> bool:
        """Synthesize a term for each example outside `covered`, and return whether all have one."""
        for term_set in self._extra_terms.values():
            covered = covered | term_set
        max_extra_terms = _MAX_EXTRA_TERMS_PER_LEAF * self._max_leaves
        while (covered != self._all_examples).any():
            index = self._select_example(self._all_examples & ~covered)
            updated = covered | self._add_extra_terms(index, max_evaluations)
            if (updated == covered).all() or len(self._extra_terms) > max_extra_terms:
                return False
            covered = updated
        return True

    def _select_example(self, examples: Bitset) -> int:
        """Return the example with the most output bit transitions, which make chance fits rare."""
        indices = np.flatnonzero(np.unpackbits(examples.view(np.uint8), bitorder="little"))
        outputs = self._problem.outputs[indices]
        transition_counts = np.bitwise_count(outputs ^ (outputs >> np.uint64(1)))
        return int(indices[transition_counts.argmax()])

    def _add_extra_terms(self, example_index: int, max_evaluations: int) -> Bitset:
        """Synthesize terms for one example until one covers another too. Return all they cover."""
        problem = self._problem
        covered = np.zeros_like(self._all_examples)
        terms = search_terms(problem, [example_index], max_evaluations, self._budget)
        for term in itertools.islice(terms, _MAX_TERMS_PER_EXAMPLE):
            self._budget.charge_steps(_STEPS_PER_TREE_EVALUATION * len(problem.examples))
            term_set = _pack_bits(problem.compute_correct_mask(term))
            self._extra_terms[term] = term_set
            covered |= term_set
            if _count_bits(term_set) > 1:
                break
        return covered


class _TreeBuilder:
    """Greedy top-down induction of one tree, as in ID3.

    A term is a row of `bank` or a tree. `term_sets` and `condition_sets` hold the examples that
    each term covers and that satisfy each condition.
    """

    def __init__(
        self,
        bank: BitVectorBank,
        terms: Sequence[int | Tree],
        term_sets: Bitset,
        condition_rows: IntArray,
        condition_sets: Bitset,
        max_leaves: int,
        budget: StepBudget,
    ) -> None:
        sizes = bank.get_program_sizes()
        row_sizes = sizes.tolist()
        self._bank = bank
        self._terms = terms
        self._term_sets = term_sets
        self._term_sizes = np.array(
            [row_sizes[term] if isinstance(term, int) else count_nodes(term) for term in terms]
        )
        self._condition_rows = condition_rows
        self._condition_sets = condition_sets
        self._condition_sizes = sizes[condition_rows]
        self._max_leaves = max_leaves
        self._budget = budget
        self._leaf_count = 0

    def build_tree(self, examples: Bitset) -> Tree | None:
        """Return a tree that fits `examples`, or None if they cannot be split within the limit."""
        correct_counts = _count_bits(self._term_sets & examples)
        is_exact = correct_counts == _count_bits(examples)
        if is_exact.any():
            self._leaf_count += 1
            term = self._terms[int(np.where(is_exact, self._term_sizes, np.inf).argmin())]
            return self._bank.build_tree(term) if isinstance(term, int) else term
        if self._leaf_count >= self._max_leaves - 1:
            return None
        if (index := self._select_condition(examples, correct_counts)) is None:
            return None
        if (then_branch := self.build_tree(examples & self._condition_sets[index])) is None:
            return None
        if (else_branch := self.build_tree(examples & ~self._condition_sets[index])) is None:
            return None
        return self._bank.build_tree(self._condition_rows[index], then_branch, else_branch)

    def _select_condition(self, examples: Bitset, correct_counts: IntArray) -> int | None:
        """Return the index of the best condition that splits `examples`, or None if none does."""
        example_count = int(_count_bits(examples))
        true_counts = _count_bits(self._condition_sets & examples)
        indices = np.flatnonzero((true_counts > 0) & (true_counts < example_count))
        if not len(indices):
            return None
        condition_sets = self._condition_sets[indices]
        true_counts = true_counts[indices]
        terms = self._select_terms(examples, correct_counts)
        self._budget.charge_steps(condition_sets.size * len(terms))
        # The examples that each term covers in each branch, shape (term_count, condition_count).
        correct_if_true = np.array(
            [_count_bits(condition_sets & (self._term_sets[term] & examples)) for term in terms]
        )
        correct_if_false = correct_counts[terms, None] - correct_if_true
        costs = _compute_impurity(true_counts, correct_if_true.max(axis=0))
        costs += _compute_impurity(example_count - true_counts, correct_if_false.max(axis=0))
        return int(indices[(costs + _NODE_PENALTY * self._condition_sizes[indices]).argmin()])

    def _select_terms(self, examples: Bitset, correct_counts: IntArray) -> list[int]:
        """Return a greedy cover of `examples`, and the terms that cover the most of them."""
        penalties = _NODE_PENALTY * self._term_sizes
        covering_terms: list[int] = []
        uncovered = examples
        while uncovered.any() and len(covering_terms) < _MAX_COVERING_TERMS:
            new_counts = _count_bits(self._term_sets & uncovered)
            scores = np.where(new_counts, new_counts + correct_counts / 8 - penalties, -np.inf)
            term = int(scores.argmax())
            covering_terms.append(term)
            uncovered = uncovered & ~self._term_sets[term]
        ranking = np.argsort(penalties - correct_counts, kind="stable")
        return list(dict.fromkeys([*covering_terms, *ranking[:_ACCURATE_TERM_COUNT].tolist()]))


def _compute_impurity(example_counts: IntArray, best_counts: IntArray) -> FloatArray:
    """Return the cost of branches whose best term covers `best_counts` of `example_counts`."""
    entropy = example_counts * np.log2(example_counts / np.maximum(best_counts, 1))
    return entropy + _IMPURITY_PENALTY * (best_counts < example_counts)


def _pack_bits(mask: BoolArray) -> Bitset:
    """Pack the last axis of `mask` into 64-bit words."""
    packed_bytes = np.packbits(mask, axis=-1, bitorder="little")
    word_count = math.ceil(mask.shape[-1] / _BLOCK_SIZE)
    padded_bytes = np.zeros((*mask.shape[:-1], 8 * word_count), np.uint8)
    padded_bytes[..., : packed_bytes.shape[-1]] = packed_bytes
    return padded_bytes.view("<u8")


def _count_bits(bitsets: Bitset) -> IntArray:
    return np.bitwise_count(bitsets).sum(axis=-1, dtype=np.int64)
