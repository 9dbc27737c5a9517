"""Recovery of labels from rewards, so that program synthesis has examples to fit.

The learner observes only rewards. But it may retry an input, and a rewarded trial reveals that
input's label. Its guesses come from a weighted vote of small programs, in which a program gains
weight whenever its value is rewarded.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from xcskit._utils.typing import FloatArray, IntArray
from xcskit.dsl.examples import Example
from xcskit.dsl.function import Function
from xcskit.dsl.primitives.base import Callee
from xcskit.dsl.types import Inputs, Pair, Type, has_value
from xcskit.synthesis.enumerative.enumerator import Enumerator
from xcskit.synthesis.enumerative.terminals import make_base_terminals
from xcskit.synthesis.noise import compute_max_errors
from xcskit.synthesis.state import SearchState
from xcskit.synthesis.strategies.loops import iter_generated_loops, make_library_loops

_MIN_APPROXIMATE_INTEGER = 1000
_OFFSET_DENOMINATOR = 2**20
_BATCH_SIZE = 24  # inputs that share one enumeration, and one set of weights
_MAX_PROGRAMS = 6000  # in that enumeration
_MAX_PROGRAM_SIZE = 4  # of a program that votes
_LOOP_SIZE = 3  # the size that a generated loop counts as. Only cheaper sets of loops are used
_WEIGHT_FACTOR = 4  # each node divides a program's weight by this; each reward multiplies it
_MAX_GUESSES = 40  # per input, among the programs' values
_UNLIMITED_GUESS_INPUTS = 3  # in a cold start, every program's value is tried on this many inputs

# The fallback guesses, for an input on which no program's value is rewarded.
_MAX_ENUMERATED_BITS = 8  # of a bit string all of whose values are tried
_MAX_REPEATED_LABELS = 256
_SMALL_INTEGERS = range(-8, 256)
_BOOLEANS = ((1, 1), (0, 1))


class LabelProber:
    """Finds the labels of inputs by trial and error, and adds them to a synthesis search.

    Every method that runs a trial charges the search's budget, and so may raise `BudgetExhausted`.

    Args:
        state: The search, which receives an example for each recovered label.
        steps_per_trial: The charge for one trial.
    """

    def __init__(self, state: SearchState, steps_per_trial: int) -> None:
        self._state = state
        self._signature = state.problem.signature
        self._steps_per_trial = steps_per_trial
        self._trial_count = 0
        self._labels: dict[Inputs, Pair] = {}
        self._unrewarded_guesses: dict[Inputs, set[Pair]] = defaultdict(set)

    @property
    def trial_count(self) -> int:
        return self._trial_count

    @property
    def labels(self) -> Mapping[Inputs, Pair]:
        """The rewarded output of each input that has one."""
        return self._labels

    def try_output(self, example: Example, guess: Pair) -> bool:
        """Return whether `guess` is rewarded on `example`. A cached reward costs no trial.

        Only this method and `_refine_label` read `example.y`, to compute a reward.
        """
        inputs = example.x
        if inputs in self._labels:
            return self._signature.matches_output(guess, self._labels[inputs])
        if not has_value(guess) or guess in self._unrewarded_guesses[inputs]:
            return False
        self._trial_count += 1
        self._state.budget.charge_steps(self._steps_per_trial)
        is_rewarded = self._signature.matches_output(guess, example.y)
        if is_rewarded:
            label = self._refine_label(example, guess)
            self._labels[inputs] = label
            self._state.add_examples([Example(inputs, label)])
        else:
            self._unrewarded_guesses[inputs].add(guess)
        return is_rewarded

    def probe_labels(self, examples: Sequence[Example], *, is_thorough: bool) -> None:
        """Search for the labels of `examples`. Some may remain unknown.

        Args:
            examples: The inputs to label. Those that already have a label are skipped.
            is_thorough: Whether to fall back on frequent labels and small values.
        """
        unlabeled = [example for example in examples if example.x not in self._labels]
        if self._signature.result is Type.BOOL:
            for example in unlabeled:
                self._try_until_rewarded(example, _BOOLEANS)
            return
        for start in range(0, len(unlabeled), _BATCH_SIZE):
            batch = unlabeled[start : start + _BATCH_SIZE]
            self._probe_batch(batch, is_thorough=is_thorough, is_first_batch=start == 0)

    def verify_function(self, function: Function, examples: Sequence[Example]) -> bool:
        """Return whether `function` misses no more rewards on `examples` than the noise explains.

        The examples are tried from last to first. The one that refutes `function` joins the
        search: with its label if probing finds that, or else as an unlabeled input.
        """
        max_errors = compute_max_errors(len(examples), self._state.problem.noise)
        error_count = 0
        for example in reversed(examples):
            if self.try_output(example, function.evaluate(example.x)):
                continue
            error_count += 1
            if error_count > max_errors:
                self.probe_labels([example], is_thorough=True)
                if example.x not in self._labels:
                    self._state.add_unlabeled_input(example.x)
                return False
        return True

    def _refine_label(self, example: Example, guess: Pair) -> Pair:
        """Return the label for a rewarded `guess`.

        A whole label must be matched exactly, but a large whole guess is also rewarded for a real
        output near it. A second trial, with a fraction, distinguishes the two.
        """
        is_large_integer = guess[1] == 1 and abs(guess[0]) >= _MIN_APPROXIMATE_INTEGER
        if self._signature.result is not Type.REAL or not is_large_integer:
            return guess
        self._trial_count += 1
        fraction = (guess[0] * _OFFSET_DENOMINATOR + 1, _OFFSET_DENOMINATOR)
        return fraction if self._signature.matches_output(fraction, example.y) else guess

    def _try_until_rewarded(self, example: Example, guesses: Iterable[Pair]) -> int | None:
        """Return the index of the first of the `guesses` that is rewarded, or None."""
        for index, guess in enumerate(guesses):
            if self.try_output(example, guess):
                return index
        return None

    def _probe_batch(
        self, batch: Sequence[Example], *, is_thorough: bool, is_first_batch: bool
    ) -> None:
        """Try the values of small programs on each input, in descending order of total weight."""
        enumerator = self._make_enumerator([example.x for example in batch])
        # With few labels and no bit string to take them from, larger programs must vote too.
        is_cold_start = (
            is_thorough
            and len(self._labels) < _BATCH_SIZE
            and not self._state.problem.bit_string_parameters
        )
        max_size = _MAX_PROGRAM_SIZE + 1 if is_cold_start else _MAX_PROGRAM_SIZE
        programs = enumerator.list_output_programs(max_size)
        values = enumerator.read_compact_values(programs)
        weights = (1 / _WEIGHT_FACTOR) ** enumerator.get_program_sizes()[programs]

        for input_index, example in enumerate(batch):
            representatives, ranks = _rank_values(values[:, input_index], weights)
            if not (is_cold_start and is_first_batch and input_index < _UNLIMITED_GUESS_INPUTS):
                representatives = representatives[:_MAX_GUESSES]
            guesses = (enumerator.get_value(programs[row], input_index) for row in representatives)
            rewarded_rank = self._try_until_rewarded(example, guesses)
            if rewarded_rank is not None:
                weights[ranks == rewarded_rank] *= _compute_weight_gain(rewarded_rank)
            elif is_thorough:
                self._try_until_rewarded(example, self._iter_fallback_guesses(example.x))

    def _make_enumerator(self, input_rows: Sequence[Inputs]) -> Enumerator:
        """Return an enumerator of programs that are distinguished by their values on the inputs."""
        problem = self._state.problem
        terminals = [*make_base_terminals(problem), *make_library_loops(self._state)]
        for loops in iter_generated_loops(problem):
            if loops.cost < _LOOP_SIZE:
                terminals += [(loop, _LOOP_SIZE) for loop in loops.terminals]
        callees: list[Callee] = [*problem.primitives, *problem.toolbox.values()]
        return Enumerator(
            self._state,
            terminals,
            callees,
            sample=[],
            unlabeled_inputs=input_rows,
            max_programs=_MAX_PROGRAMS,
        )

    def _iter_fallback_guesses(self, inputs: Inputs) -> Iterator[Pair]:
        """Yield the labels of other inputs by frequency, then small integers or short strings."""
        label_counts = Counter(self._labels.values())
        yield from (label for label, _ in label_counts.most_common(_MAX_REPEATED_LABELS))
        if self._signature.result is not Type.BITS:
            yield from ((value, 1) for value in _SMALL_INTEGERS)
            return
        output_lengths = list({length for _, length in label_counts})
        if len(output_lengths) != 1:
            input_length = self._signature.get_input_length(inputs)
            output_lengths = [input_length, input_length + 1, _MAX_ENUMERATED_BITS]
        for length in dict.fromkeys(output_lengths):
            if length <= _MAX_ENUMERATED_BITS:
                yield from ((value, length) for value in range(2**length))


def _rank_values(values: IntArray, weights: FloatArray) -> tuple[IntArray, IntArray]:
    """Rank the programs' distinct values on one input by the total weight of their programs.

    Args:
        values: Shape (program_count, 2). The compact value of each program.
        weights: Shape (program_count,).

    Returns:
        The first program that has each distinct value, in descending order of total weight; and
        the rank of each program's value in that order, shape (program_count,).
    """
    _, first_programs, value_indices = np.unique(
        values, return_index=True, return_inverse=True, axis=0
    )
    value_indices = value_indices.ravel()
    order = np.argsort(-np.bincount(value_indices, weights), kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return first_programs[order], ranks[value_indices]


def _compute_weight_gain(rank: int) -> int:
    """Return the factor for the weights of the programs whose value, at `rank`, was rewarded."""
    if rank < _MAX_GUESSES:
        return _WEIGHT_FACTOR
    # Guesses are limited on later inputs, so these programs must move to the first rank at once.
    return _WEIGHT_FACTOR**_MAX_PROGRAM_SIZE * rank
