"""Iterative deepening over program size, with minimum description length for noisy labels."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from xcskit.dsl.function import Function
from xcskit.synthesis.budget import BudgetExhausted, StepBudget
from xcskit.synthesis.schedule import Candidate, iter_candidates_of_size
from xcskit.synthesis.search_space import SAMPLE_SIZE, SearchSpace
from xcskit.synthesis.state import SearchState

MAX_PROGRAM_SIZE = 30
_BITS_PER_NODE = 5  # in a description length
# With noise, a better candidate may be slightly larger than the first. The search continues for
# about half a second and two more sizes, and so to a size between 5 and 7.
_LOOKAHEAD_STEPS = 60_000_000
_LOOKAHEAD_SIZES = 2
_MIN_LOOKAHEAD_SIZE = 5
_MAX_LOOKAHEAD_SIZE = 7
# The auxiliary search for approximate solutions.
_APPROXIMATION_NOISE = 0.2
_APPROXIMATION_EXAMPLES = 400
_APPROXIMATION_STEPS = 120_000_000
_APPROXIMATION_SIZE = 7
_MAX_APPROXIMATIONS = 200
_APPROXIMATION_TIME_FRACTION = 0.1  # of the timeout, which the auxiliary search may exceed it by


class Search:
    """A resumable search for the functions that are consistent with the examples of `state`.

    Args:
        state: The examples, caches and budget.
        on_size: Called with each program size when the search reaches it.
    """

    def __init__(self, state: SearchState, on_size: Callable[[int], object] | None = None) -> None:
        self._state = state
        self._on_size = on_size
        self._space = SearchSpace(state)
        self._size = 0
        self._pending_candidates: Iterator[Candidate] = iter(())  # the rest of the current size

    @property
    def size(self) -> int:
        """The program size that the search has reached."""
        return self._size

    def iter_candidates(self, max_size: int = MAX_PROGRAM_SIZE) -> Iterator[Candidate]:
        """Yield candidates in order of size, until `max_size` is complete.

        A later call continues after the last candidate that was yielded. With noise, only the best
        among candidates of similar size is yielded.

        Raises:
            BudgetExhausted: If the budget runs out.
        """
        if self._state.problem.noise:
            while self._size < max_size:
                yield from self._iter_best_candidate(max_size)
            return
        while True:
            if (candidate := next(self._pending_candidates, None)) is not None:
                yield candidate
            elif self._size < max_size:
                self._pending_candidates = self._start_next_size()
            else:
                return

    def _start_next_size(self) -> Iterator[Candidate]:
        self._size += 1
        if self._on_size is not None:
            self._on_size(self._size)
        return iter_candidates_of_size(self._space, self._size)

    def _iter_best_candidate(self, max_size: int) -> Iterator[Candidate]:
        """Yield the candidate of minimum description length among the next few, if there is one.

        It is yielded even if the budget runs out during the lookahead.
        """
        description_lengths: dict[Candidate, float] = {}
        try:
            with contextlib.ExitStack() as lookahead:
                while self._size < max_size:
                    for candidate in self._start_next_size():
                        description_lengths[candidate] = self._compute_description_length(candidate)
                        if len(description_lengths) == 1:
                            budget = self._state.budget
                            lookahead.enter_context(budget.limit_steps(_LOOKAHEAD_STEPS))
                            max_size = min(max_size, _get_lookahead_size(self._size))
        except BudgetExhausted:
            yield from sorted(description_lengths, key=description_lengths.__getitem__)[:1]
            raise
        yield from sorted(description_lengths, key=description_lengths.__getitem__)[:1]

    def _compute_description_length(self, candidate: Candidate) -> float:
        """Return the bits that encode the formula and the examples that it gets wrong."""
        noise = self._state.problem.noise
        error_count = len(self._state.find_errors(candidate.function.rules))
        return _BITS_PER_NODE * candidate.size + error_count * math.log2((1 - noise) / noise)


def _get_lookahead_size(first_size: int) -> int:
    """Return the last size to search, once there is a noisy candidate at `first_size`."""
    lookahead_size = max(first_size + _LOOKAHEAD_SIZES, _MIN_LOOKAHEAD_SIZE)
    return min(lookahead_size, max(first_size, _MAX_LOOKAHEAD_SIZE))


def find_approximate_solutions(state: SearchState, max_seconds: float = math.inf) -> list[Function]:
    """Return the functions that were tried last, for the report of a failed search.

    If the search assumed no noise, a short auxiliary search that tolerates wrong labels adds to
    them first. It does not charge the budget of `state`, and ends when the time of that budget is
    a tenth over `max_seconds`.
    """
    problem = state.problem
    if not problem.noise and len(state.examples) > SAMPLE_SIZE:
        remaining_seconds = max(max_seconds - state.budget.elapsed_seconds, 0)
        budget = StepBudget(remaining_seconds + _APPROXIMATION_TIME_FRACTION * max_seconds)
        noisy_state = state.derive_state(
            replace(problem, noise=_APPROXIMATION_NOISE),
            budget,
            state.examples[:_APPROXIMATION_EXAMPLES],
        )
        with contextlib.suppress(BudgetExhausted), budget.limit_steps(_APPROXIMATION_STEPS):
            next(Search(noisy_state).iter_candidates(_APPROXIMATION_SIZE), None)
    return [problem.make_function(rules) for rules in state.tried_rules[-_MAX_APPROXIMATIONS:]]
