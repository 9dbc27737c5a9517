"""The report of a failed search: its best candidate, and the likely cause."""

import math

from xcskit.dsl.ast import Constant
from xcskit.dsl.clauses import format_rules_briefly, make_unconditional_rule
from xcskit.dsl.function import Function
from xcskit.dsl.types import Type
from xcskit.exceptions import LearningFailed
from xcskit.synthesis.search import find_approximate_solutions
from xcskit.synthesis.state import SearchState
from xcskit.synthesis.validation.holdout import HoldoutValidator

_MAX_SUSPECT_LABELS = 3  # this few errors are more likely wrong labels than a wrong formula
_MIN_REAL_ACCURACY = 0.5  # below it, real outputs were probably rounded or measured
_MIN_NOISY_ACCURACY = 0.55  # above it, the errors may be label noise
_MAX_SUGGESTED_NOISE = 0.49
_SEARCH_HINT = "increase `max_seconds`, or pass a `toolbox` with functions that it can call"


def find_best_candidate(state: SearchState, validator: HoldoutValidator) -> Function:
    """Return the most accurate approximate solution, or else the most frequent output."""
    problem = state.problem
    frequencies = validator.output_frequencies
    majority_output = Constant(
        max(frequencies, key=frequencies.__getitem__), problem.signature.result
    )
    baseline = problem.make_function(make_unconditional_rule(majority_output))
    approximations = find_approximate_solutions(state, state.budget.max_seconds)
    return validator.select_best_candidate([baseline, *approximations])


def make_failure(
    state: SearchState, validator: HoldoutValidator, size: int, best: Function
) -> LearningFailed:
    """Return the exception for a search that reached `size`, with its `best` candidate."""
    problem = state.problem
    accuracy = validator.compute_accuracy(best, validator.unseen_examples)
    reason = validator.data_error
    if not reason:
        hint = format_hint(validator, best, accuracy, state.budget.max_seconds)
        reason = f"no program of fewer than {size} nodes fits the examples. {hint}"
    message = (
        f"no formula found for {problem.name!r}: {reason}. The best candidate, "
        f"{format_rules_briefly(best.rules)}, is correct on {accuracy:.1%} of "
        f"{len(validator.unseen_examples):,} held-out examples."
    )
    return LearningFailed(message, problem.toolbox, accuracy, best)


def format_hint(
    validator: HoldoutValidator, best_candidate: Function, accuracy: float, max_seconds: float
) -> str:
    """Return the likely cause of a failure, and what to try.

    Args:
        validator: The examples.
        best_candidate: The most accurate function that was tried.
        accuracy: Its accuracy on the unseen examples.
        max_seconds: The timeout of the search.
    """
    errors = validator.find_errors(best_candidate, validator.all_examples, _MAX_SUSPECT_LABELS + 1)
    if validator.signature.result is Type.REAL and accuracy < _MIN_REAL_ACCURACY:
        return (
            "Real outputs must match to six digits. If these were rounded or measured, fit a "
            "regression model instead, with XCSFRegressor or `xcskit fit`"
        )
    baseline_accuracy = max(validator.output_frequencies.values())
    # The upper bound of the standard error of a proportion.
    standard_error = math.sqrt(0.25 / max(len(validator.unseen_examples), 1))
    if accuracy < baseline_accuracy + 2 * standard_error and len(errors) > _MAX_SUSPECT_LABELS:
        return (
            "No candidate is more accurate than the most frequent output. The labels may be "
            f"random, or the function too large to find in {max_seconds:g} s: {_SEARCH_HINT}. "
            "If a simple rule has a few exceptions, set `noise` to their fraction"
        )
    if 0 < len(errors) <= _MAX_SUSPECT_LABELS and not validator.noise:
        inputs = "; ".join(validator.signature.format_inputs(example.x) for example in errors)
        return f"Check the labels of the inputs {inputs}: a formula fits all other examples"
    if accuracy > _MIN_NOISY_ACCURACY:
        # 110% of the error rate, rounded up to a multiple of 0.01.
        noise = min(max(math.ceil(110 * (1 - accuracy)), 1) / 100, _MAX_SUGGESTED_NOISE)
        return f"If the labels are noisy, set `noise={noise:g}`; otherwise {_SEARCH_HINT}"
    return (
        "A formula fits some of the examples, so the function may be piecewise: increase "
        "`max_seconds`, or split the examples by case"
    )
