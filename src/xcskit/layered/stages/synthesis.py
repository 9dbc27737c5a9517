"""The stage that recovers labels from rewards, and fits them by program synthesis."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import override

from xcskit.dsl.examples import Example
from xcskit.dsl.function import Function
from xcskit.dsl.types import WORD_BITS
from xcskit.layered.label_probing import LabelProber
from xcskit.layered.stages.base import Stage, StageUsage, TimeoutCheck
from xcskit.synthesis.budget import StepBudget
from xcskit.synthesis.error_patterns import EXACT_SEARCH_STEPS, has_error_pattern
from xcskit.synthesis.problem import SynthesisProblem
from xcskit.synthesis.schedule import Candidate
from xcskit.synthesis.search import Search, find_approximate_solutions
from xcskit.synthesis.state import SearchState
from xcskit.synthesis.validation.holdout import HoldoutValidator

# The conversion of synthesis steps to the units of a population's work.
_STEPS_PER_INSTANCE = 40_000  # about 0.3 ms
_STEPS_PER_TRIAL = _STEPS_PER_INSTANCE // 20
_STEPS_PER_EVALUATION = 20

# The probing that precedes the search.
_PROBE_COUNT = 96  # inputs whose labels are sought
_NOISY_PROBE_COUNT = 144
_MIN_LABELED_FRACTION = 0.9  # less the noise. Below it, probing is repeated thoroughly
_SHORT_INPUT_STRIDE = 16  # the repetition samples the shortest inputs at this interval
_UNLABELED_POOL_SIZE = 24  # inputs that, if they remain unlabeled, distinguish programs

# The estimate of accuracy.
_RECENT_CANDIDATE_COUNT = 5
_MAX_TEST_EXAMPLES = 200


class SynthesisStage(Stage):
    """Probes for labels, and searches for a program that fits them.

    Each round restarts the search, with all labels that have been recovered so far.

    Args:
        problem: The function to synthesize, and the components that it may use.
        validator: The layer's examples. Their labels reach the search only as rewards.
    """

    is_incremental = False

    def __init__(self, problem: SynthesisProblem, validator: HoldoutValidator) -> None:
        self._problem = problem
        self._validator = validator
        self._state = SearchState(problem, StepBudget(on_charge=self._count_evaluations))
        self._prober = LabelProber(self._state, _STEPS_PER_TRIAL)
        self._used_budget = 0
        self._evaluation_count = 0
        self._timeout_seconds = math.inf  # the time of the budget when the layer timed out

    @property
    @override
    def usage(self) -> StageUsage:
        return StageUsage(self._used_budget, self._prober.trial_count, self._evaluation_count)

    @override
    def run_round(self, max_budget: int, is_timed_out: TimeoutCheck) -> Iterator[Function]:
        # Steps are rounded down to instances, so the round ends at `max_budget + 1` instances.
        max_steps = (max_budget + 1) * _STEPS_PER_INSTANCE - 1
        with self._state.budget.limit_steps(max_steps, should_stop=is_timed_out):
            self._probe_initial_labels()
            distinct_labels = {example.y for example in self._state.examples}
            if len(distinct_labels) > 1:
                for candidate in Search(self._state).iter_candidates():
                    if self._prober.verify_function(candidate.function, self._validator.training):
                        if exact := self._find_exact_candidate(candidate, is_timed_out):
                            yield self._restrict_widths(exact)
                        yield self._restrict_widths(candidate)
        if is_timed_out():
            self._timeout_seconds = self._state.budget.elapsed_seconds
        self._used_budget += max_budget

    @override
    def estimate_accuracy(self) -> float:
        """Return the best held-out accuracy among the most recently tried programs."""
        sample = self._validator.holdout[:_MAX_TEST_EXAMPLES]
        recent_rules = self._state.tried_rules[-_RECENT_CANDIDATE_COUNT:]
        functions = map(self._problem.make_function, recent_rules)
        accuracies = (self._validator.compute_accuracy(function, sample) for function in functions)
        return max(accuracies, default=0.0)

    @override
    def list_best_candidates(self) -> list[Function]:
        return find_approximate_solutions(self._state, self._timeout_seconds)

    def _count_evaluations(self, step_count: int) -> None:
        self._evaluation_count += step_count // _STEPS_PER_EVALUATION

    def _find_exact_candidate(
        self, candidate: Candidate, is_timed_out: TimeoutCheck
    ) -> Candidate | None:
        """Search for a candidate with no errors, if those of `candidate` are not noise.

        It has a separate budget, so that the end of a round does not discard `candidate`.
        """
        state = self._state
        if not self._problem.noise or not has_error_pattern(candidate.function, state.examples):
            return None
        budget = StepBudget(on_charge=self._count_evaluations)
        exact_state = state.derive_state(replace(self._problem, noise=0.0), budget, state.examples)
        with budget.limit_steps(EXACT_SEARCH_STEPS, should_stop=is_timed_out):
            return next(Search(exact_state).iter_candidates(), None)
        return None

    def _probe_initial_labels(self) -> None:
        """Probe a sample of inputs. If too few labels are found, retry, and add short inputs."""
        validator = self._validator
        prober = self._prober
        probe_count = _NOISY_PROBE_COUNT if validator.noise else _PROBE_COUNT
        examples = validator.all_examples if validator.requires_lookup_table else validator.training
        pool = self._prefer_narrow_inputs(examples, probe_count)

        has_two_outputs = len(validator.output_frequencies) == 2  # so every label is cheap
        prober.probe_labels(pool if has_two_outputs else pool[:probe_count], is_thorough=False)
        min_label_count = (_MIN_LABELED_FRACTION - validator.noise) * min(probe_count, len(pool))
        if len(prober.labels) < min_label_count:
            retry_count = probe_count // 2
            short_examples = self._sample_short_inputs(examples, retry_count)
            prober.probe_labels([*pool[:retry_count], *short_examples], is_thorough=True)
        self._state.set_unlabeled_inputs(
            inputs for inputs, _ in pool[:_UNLABELED_POOL_SIZE] if inputs not in prober.labels
        )

    def _prefer_narrow_inputs(self, examples: list[Example], min_count: int) -> list[Example]:
        """Return the examples that fit a machine word, which are faster, if there are enough."""
        count_bits = self._problem.count_required_bits
        narrow_examples = [example for example in examples if count_bits(example.x) <= WORD_BITS]
        return narrow_examples if len(narrow_examples) >= min_count else examples

    def _sample_short_inputs(self, examples: Sequence[Example], max_count: int) -> list[Example]:
        """Return up to `max_count` examples with short inputs, whose labels are easier to guess."""
        get_length = self._problem.signature.get_input_length
        sorted_examples = sorted(examples, key=lambda example: get_length(example.x))
        return sorted_examples[::_SHORT_INPUT_STRIDE][:max_count]

    def _restrict_widths(self, candidate: Candidate) -> Function:
        """Return the candidate's function, limited to the training widths if it depends on them."""
        widths = tuple(self._problem.widths) if candidate.is_width_specific else ()
        return replace(candidate.function, widths=widths)
