"""Meet-in-the-middle search for a single term that fits a few examples.

Forward enumeration builds programs from the terminals. Backward search undoes invertible operations
on the outputs, and looks up each resulting goal among those programs.
"""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from xcskit._utils.typing import IntArray
from xcskit.dsl.ast import Tree, count_nodes
from xcskit.synthesis.bitvector import kernels
from xcskit.synthesis.bitvector.grammar import START, Grammar, Production, fill_holes
from xcskit.synthesis.bitvector.kernels import WordArray, WordTable
from xcskit.synthesis.bitvector.problem import BitVectorProblem
from xcskit.synthesis.bitvector.program_bank import (
    STEPS_PER_EVALUATION,
    BitVectorBank,
    RowRange,
    count_combinations,
    iter_batches,
)
from xcskit.synthesis.budget import StepBudget

_MAX_SIZE = 40
_WORD_BYTES = 8
_ROW_OVERHEAD_BYTES = 60  # its back-pointer and its slots in the hash table
_EVALUATIONS_PER_PROGRAM = 4  # most evaluations give a duplicate, which is not stored
_EVALUATIONS_PER_GOAL = 3
_MAX_FORWARD_ONLY_EVALUATIONS = 300  # after a size with no more than this, nothing runs backward
_SCANS_PER_EVALUATION = 12  # the rows that are scanned in the time of one evaluation
_MAX_TERMS_PER_BATCH = 8
_MAX_BITWISE_OPERANDS = 4  # of a chain of AND or OR
_MAX_SUPERSETS = 2000  # the programs from which those operands are selected
_MAX_PAIR_SEARCH_ROWS = 100
_ROOT_GOAL = 1  # the outputs. Row 0 is the null index.
_ALL_ONES = 2**kernels.MAX_WIDTH - 1


def search_terms(
    problem: BitVectorProblem, columns: Sequence[int], max_evaluations: int, budget: StepBudget
) -> Iterator[Tree]:
    """Yield terms that fit the examples at the indices `columns`, roughly the smallest first.

    The search computes about `max_evaluations` rows, and charges them to `budget`.
    """
    grammar = problem.grammar
    outputs = problem.outputs[columns]
    # Programs and goals each get half of the memory.
    row_bytes = _WORD_BYTES * len(outputs) + _ROW_OVERHEAD_BYTES
    affordable_rows = problem.max_megabytes * 1e6 / 2 / row_bytes
    capacity = int(min(max_evaluations // _EVALUATIONS_PER_PROGRAM, affordable_rows))
    bank = BitVectorBank(grammar, problem.fixed_rows[:, columns], capacity, budget)
    max_forward_evaluations = max(max_evaluations // 2, _EVALUATIONS_PER_PROGRAM * capacity)
    is_last_size = False
    while not is_last_size:
        forward_evaluations = bank.count_next_evaluations()
        bank.enumerate_next_size()
        is_last_size = (
            bank.is_full
            or bank.max_size == _MAX_SIZE
            or bank.count_next_evaluations() > max_forward_evaluations
        )
        if (row := _find_new_solution(bank, outputs)) is not None:
            yield bank.build_tree(row)
        if is_last_size or forward_evaluations > _MAX_FORWARD_ONLY_EVALUATIONS:
            backward_evaluations = max_evaluations // 2 if is_last_size else 2 * forward_evaluations
            goal_capacity = min(backward_evaluations // _EVALUATIONS_PER_GOAL, capacity)
            backward_search = _BackwardSearch(bank, grammar, outputs, goal_capacity, budget)
            yield from backward_search.iter_terms(backward_evaluations)
            del backward_search  # frees its goals before the bank grows


def _find_new_solution(bank: BitVectorBank, outputs: WordArray) -> int | None:
    """Return the row of a program of the latest size that equals `outputs`, or None."""
    start, stop = bank.row_ranges.get((START, bank.max_size), (0, 0))
    rows = start + np.flatnonzero(bank.table.first_column[start:stop] == outputs[0])
    solutions = rows[(bank.table.values[rows] == outputs).all(axis=1)]
    return int(solutions[0]) if len(solutions) else None


class _BackwardSearch:
    """The goals that a subterm could meet, in order of the size of the surrounding term."""

    def __init__(
        self,
        bank: BitVectorBank,
        grammar: Grammar,
        outputs: WordArray,
        capacity: int,
        budget: StepBudget,
    ) -> None:
        self._bank = bank
        self._grammar = grammar
        self._budget = budget
        self._inverses = list(grammar.iter_inverses())
        initial_rows = np.stack([np.zeros_like(outputs), outputs])
        self._goals = WordTable.from_initial_rows(initial_rows, capacity + len(initial_rows))
        self._goals.back_pointers[_ROOT_GOAL, kernels.DETERMINED_BITS] = kernels.MAX_WIDTH
        self._goal_ranges: list[RowRange] = [(_ROOT_GOAL, _ROOT_GOAL + 1)]  # by size

    def iter_terms(self, max_evaluations: int) -> Iterator[Tree]:
        """Yield complete terms, until about `max_evaluations` goals have been computed."""
        remaining_evaluations = max_evaluations
        remaining_scans = max_evaluations * _SCANS_PER_EVALUATION // self._bank.row_count + 1
        while remaining_evaluations > 0 and len(self._goal_ranges) < _MAX_SIZE:
            for goal in range(*self._goal_ranges[-1])[:remaining_scans]:
                yield from self._iter_bitwise_terms(goal)
                remaining_scans -= 1
            start = int(self._goals.header.row_count)
            expansions = list(self._iter_expansions(len(self._goal_ranges)))
            level_evaluations = sum(count_combinations(ranges) for _, ranges in expansions)
            for inverse_index, ranges in expansions:
                for batch in iter_batches(ranges, self._budget):
                    if remaining_evaluations > 0:
                        # New goals are stored only if evaluations will remain to expand them.
                        should_store = 2 * level_evaluations < remaining_evaluations
                        yield from self._expand_goals(inverse_index, batch, should_store)
                        remaining_evaluations -= count_combinations(batch.tolist())
            self._goal_ranges.append((start, int(self._goals.header.row_count)))

    def _iter_expansions(self, size: int) -> Iterator[tuple[int, list[RowRange]]]:
        """Yield each inverse that gives goals of `size`, with its ranges of goals and operands."""
        for inverse_index, inverse in enumerate(self._inverses):
            production, code = self._grammar.term_productions[inverse.production_index]
            hole_count = len(production.hole_symbols)
            for goal_size in range(size - production.cost + 1):
                goal_range = self._goal_ranges[goal_size]
                operand_size = size - production.cost - goal_size
                if hole_count == 2 and (START, operand_size) in self._bank.row_ranges:
                    yield inverse_index, [goal_range, self._bank.row_ranges[START, operand_size]]
                elif hole_count == 1 and operand_size == 0:
                    # The second operand is a fixed row, or unused if the operator is unary.
                    operand = max(int(code[0, 3]), 0)
                    yield inverse_index, [goal_range, (operand, operand + 1)]

    def _expand_goals(self, inverse_index: int, ranges: IntArray, should_store: bool) -> list[Tree]:
        """Apply an inverse to a batch of goals, and return the smallest terms that it completes."""
        goals = self._goals
        opcode = self._inverses[inverse_index].opcode
        kernels.expand_goals(self._bank.table, goals, inverse_index, opcode, ranges, should_store)
        matches = goals.matches[: goals.header.match_count].tolist()
        goals.header.match_count = 0
        terms = []
        for _, goal, operand, program in matches:
            subterm = self._wrap_subterm(self._bank.build_tree(program), inverse_index, operand)
            terms.append(self._complete_term(subterm, goal))
        return sorted(terms, key=count_nodes)[:_MAX_TERMS_PER_BATCH]

    def _wrap_subterm(self, subterm: Tree, inverse_index: int, operand: int) -> Tree:
        """Apply the production that an inverse undid to `subterm` and the program `operand`."""
        inverse = self._inverses[inverse_index]
        production = self._grammar.term_productions[inverse.production_index].production
        arguments = [self._bank.build_tree(operand)] if len(production.hole_symbols) == 2 else []
        arguments.insert(inverse.unknown_hole, subterm)
        return fill_holes(production.template, arguments)

    def _complete_term(self, subterm: Tree, goal: int) -> Tree:
        """Return the term for the outputs, from a `subterm` that equals `goal`."""
        while goal != _ROOT_GOAL:
            inverse_index, goal, operand, _ = self._goals.back_pointers[goal].tolist()
            subterm = self._wrap_subterm(subterm, inverse_index, operand)
        return subterm

    def _iter_bitwise_terms(self, goal: int) -> Iterator[Tree]:
        """Yield terms in which `goal` is an AND or an OR of programs, which have no inverse."""
        for production, opcode in self._grammar.iter_bitwise_productions():
            if operands := self._find_bitwise_operands(goal, opcode):
                trees = map(self._bank.build_tree, operands)
                subterm = functools.reduce(functools.partial(_join_trees, production), trees)
                yield self._complete_term(subterm, goal)

    def _find_bitwise_operands(self, goal: int, opcode: int) -> list[int]:
        """Return a few programs whose AND or OR equals `goal`, or none.

        Each operand of an AND has every 1 of the goal, and each operand of an OR has every 0.
        """
        bank = self._bank
        target = self._goals.values[goal]
        determined_bits = int(self._goals.back_pointers[goal, kernels.DETERMINED_BITS])
        complement = np.uint64(_ALL_ONES if opcode == kernels.OR else 0)
        self._budget.charge_steps(STEPS_PER_EVALUATION * bank.row_count // _SCANS_PER_EVALUATION)
        buffer = np.zeros(_MAX_SUPERSETS, int)
        count = kernels.find_supersets(
            bank.table, target, determined_bits, complement, bank.row_count, buffer
        )
        rows = buffer[:count]
        rows = rows[rows >= bank.fixed_row_count]
        compared_bits = bank.table.values[kernels.MASK_ROW] & np.uint64(2**determined_bits - 1)
        excess_bits = (bank.table.values[rows] ^ target) & compared_bits
        if len(rows) < 2 or np.bitwise_and.reduce(excess_bits).any():
            return []
        is_start = [bank.get_symbol(row) == START for row in rows]
        return rows[is_start][select_disjoint_rows(excess_bits[is_start])].tolist()


def _join_trees(production: Production, left: Tree, right: Tree) -> Tree:
    return fill_holes(production.template, [left, right])


def select_disjoint_rows(rows: WordArray) -> list[int]:
    """Return the indices of up to four `rows` whose AND is zero, or none.

    They are the earliest disjoint pair if there is one, and are otherwise selected greedily.
    """
    for index, row in enumerate(rows[:_MAX_PAIR_SEARCH_ROWS]):
        disjoint_indices = np.flatnonzero(~(rows & row).any(axis=1))
        if len(disjoint_indices):
            return [index, int(disjoint_indices[0])]
    selected: list[int] = []
    common_bits = ~np.zeros(rows.shape[1], np.uint64)
    while common_bits.any() and len(rows) and len(selected) < _MAX_BITWISE_OPERANDS:
        index = int(np.bitwise_count(rows & common_bits).sum(axis=1).argmin())
        selected.append(index)
        common_bits &= rows[index]
    return [] if common_bits.any() else selected
