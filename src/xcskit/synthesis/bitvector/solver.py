"""The bit-vector solver: counterexample-guided search for one term, and decision trees of terms."""

from collections.abc import Iterator

import numpy as np

from xcskit.dsl.ast import Tree
from xcskit.synthesis.bitvector.bidirectional import search_terms
from xcskit.synthesis.bitvector.decision_tree import DecisionTreeLearner
from xcskit.synthesis.bitvector.grammar import START
from xcskit.synthesis.bitvector.kernels import MAX_WIDTH
from xcskit.synthesis.bitvector.problem import BitVectorProblem
from xcskit.synthesis.bitvector.program_bank import BitVectorBank
from xcskit.synthesis.budget import StepBudget

_MAX_RESTARTS = 12
# The search restarts with more columns after this many counterexamples or this many terms.
_COUNTEREXAMPLES_PER_RESTART = 4
_TERMS_PER_RESTART = 30
# The enumeration that supplies the best candidate after a failure.
_APPROXIMATION_COLUMNS = 64
_APPROXIMATION_CAPACITY = 20_000
_APPROXIMATION_SIZE = 12
# The limits of an enumeration of all distinct values.
_MAX_CLOSURE_SIZE = 40
_MAX_CLOSURE_EVALUATIONS = 1_000_000  # of one size


class BitVectorSolver:
    """Solves one problem. Counterexamples and terms are reused by later calls.

    Args:
        problem: The grammar and the examples.
        budget: The budget to charge.
        column_count: The initial number of examples on which terms are compared.
        max_leaves: The limit on the leaves of a decision tree.
    """

    def __init__(
        self,
        problem: BitVectorProblem,
        budget: StepBudget,
        column_count: int = 8,
        max_leaves: int = 1000,
    ) -> None:
        self._problem = problem
        self._budget = budget
        self._columns = list(range(min(column_count, len(problem.examples))))
        self._tree_learner = DecisionTreeLearner(problem, budget, max_leaves)

    def iter_terms(self, max_evaluations: int) -> Iterator[Tree]:
        """Yield terms that fit every example, computing about `max_evaluations` rows per restart.

        A term that fits only the current columns adds a counterexample to them.
        """
        for _ in range(_MAX_RESTARTS):
            counterexamples: list[int] = []
            terms = search_terms(self._problem, self._columns, max_evaluations, self._budget)
            for term_index, term in enumerate(terms):
                error_index = self._problem.find_first_error(term)
                if error_index is None:
                    yield term
                elif error_index not in self._columns and error_index not in counterexamples:
                    counterexamples.append(error_index)
                if len(counterexamples) == _COUNTEREXAMPLES_PER_RESTART or (
                    counterexamples and term_index >= _TERMS_PER_RESTART
                ):
                    break
            if not counterexamples:
                return
            self._columns += counterexamples

    def find_decision_tree(self, capacity: int, max_evaluations: int) -> Tree | None:
        """Return a decision tree of terms, or None if none is found or the grammar has no `ite`.

        `capacity` and `max_evaluations` are those of `DecisionTreeLearner.learn_tree`.
        """
        if not self._problem.grammar.condition_productions:
            return None
        return self._tree_learner.learn_tree(capacity, max_evaluations)


def find_closest_term(problem: BitVectorProblem) -> Tree | None:
    """Return the small term with the fewest wrong outputs, and then the fewest wrong bits.

    It returns None if the grammar derives no small term. The work is bounded, and is not charged.
    """
    fixed_rows = problem.fixed_rows[:, :_APPROXIMATION_COLUMNS]
    bank = BitVectorBank(problem.grammar, fixed_rows, _APPROXIMATION_CAPACITY, StepBudget())
    while not bank.is_full and bank.max_size < _APPROXIMATION_SIZE:
        bank.enumerate_next_size()
    rows = bank.list_programs(START)
    if not len(rows):
        return None
    wrong_bits = bank.table.values[rows] ^ problem.outputs[:_APPROXIMATION_COLUMNS]
    error_counts = (wrong_bits != 0).sum(axis=1)
    losses = MAX_WIDTH * error_counts + np.bitwise_count(wrong_bits).mean(axis=1)
    return bank.build_tree(rows[losses.argmin()])


def is_infeasible(problem: BitVectorProblem) -> bool:
    """Return whether an enumeration of all the grammar's distinct values has no solution.

    It returns False if they are too many to enumerate, or if the grammar has a conditional. The
    work is bounded, and is not charged.
    """
    grammar = problem.grammar
    if grammar.condition_productions:
        return False
    fixed_rows = problem.fixed_rows[:, :_APPROXIMATION_COLUMNS]
    bank = BitVectorBank(grammar, fixed_rows, _APPROXIMATION_CAPACITY, StepBudget())
    productions = [compiled.production for compiled in grammar.term_productions]
    max_arity = max((len(production.hole_symbols) for production in productions), default=0)
    largest_size = 0  # of a stored program
    # Past this size, every production has been applied to every combination of stored programs.
    while bank.max_size <= max_arity * largest_size:
        if (
            bank.max_size == _MAX_CLOSURE_SIZE
            or bank.count_next_evaluations() > _MAX_CLOSURE_EVALUATIONS
        ):
            return False
        row_count = bank.row_count
        bank.enumerate_next_size()
        if bank.is_full:
            return False
        if bank.row_count > row_count:
            largest_size = bank.max_size
    values = bank.table.values[bank.list_programs(START)]
    return not (values == problem.outputs[:_APPROXIMATION_COLUMNS]).all(axis=1).any()
