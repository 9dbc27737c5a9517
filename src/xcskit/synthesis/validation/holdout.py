"""The holdout test that distinguishes a general function from a chance fit.

Evidence is measured in bits: a function that guesses outputs by their frequencies passes a test of
n bits with probability 2 ** -n.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from xcskit.dsl.examples import Example, Signature, parse_examples
from xcskit.dsl.function import Function, FunctionMetadata
from xcskit.dsl.types import Inputs, Pair, Type, format_value_briefly, from_pair, has_value
from xcskit.exceptions import InputError
from xcskit.synthesis.noise import compute_max_errors
from xcskit.synthesis.validation.residuals import has_systematic_residuals

MAX_TRAINING_BITS = 100_000  # the length of the longest training input
_REQUIRED_EVIDENCE_BITS = 10  # after a Bonferroni correction for the number of attempts
_TARGET_EVIDENCE_BITS = 20  # up to half of the examples are held out to reach it
_NOISE_EVIDENCE_FACTOR = 40  # scales the target with the noise, as a noisy label is weaker evidence
_MAX_HOLDOUT_SIZE = 5000  # once the target is reached
_RANKING_SAMPLE_SIZE = 200  # examples on which failed candidates are compared
_MIN_ERROR_RATE = 0.01  # of a noisy function, in the likelihood ratio
_MAX_ENUMERABLE_BITS = 29


@dataclass
class HoldoutValidator:
    """A split of the examples into training and test sets, with the test of a function.

    Attributes:
        signature: The types of the examples.
        noise: The maximum fraction of wrong labels.
        training: The examples to learn from. Examples are only ever appended.
        holdout: The held-out examples. One that refutes a function moves to `training`.
        checks: Test examples that the caller supplied, which are never trained on.
        failed_checks: The checks that have refuted a function, and so are no longer evidence.
        output_frequencies: The relative frequency of each output.
        is_complete: Whether the examples include every input of their lengths.
        data_error: Why no function can pass the test, or "" if one can.
        attempt_count: The number of functions that have been tested on unseen examples.
        error_count: The errors of the last function tested with noise.
    """

    signature: Signature
    noise: float
    training: list[Example]
    holdout: list[Example]
    checks: list[Example]
    failed_checks: list[Example]
    output_frequencies: dict[Pair, float]
    is_complete: bool
    data_error: str = ""
    attempt_count: int = 0
    error_count: int = 0

    @classmethod
    def from_examples(
        cls,
        examples: Sequence[tuple[object, object]],
        checks: Sequence[tuple[object, object]],
        rng: np.random.Generator,
        noise: float = 0.0,
        parameter_names: Sequence[str] = (),
    ) -> Self:
        """Parse, deduplicate and split a user's (input, output) pairs.

        Args:
            examples: The pairs to split into training and holdout sets.
            checks: Pairs that only test. One whose input is in `examples` is treated as an example.
            rng: Shuffles the examples.
            noise: The maximum fraction of wrong labels.
            parameter_names: The names of the arguments. The default depends on their types.

        Raises:
            InputError: If a pair is malformed, or a training input is too long.
        """
        parsed, signature = parse_examples([*examples, *checks], parameter_names)
        if noise:  # an input may have two labels, and must be on only one side of the split
            distinct = list({example.x: example for example in parsed}.values())
        else:
            distinct = list(dict.fromkeys(parsed))
        trainable_inputs = {example.x for example in parsed[: len(examples)]}
        trainable = [example for example in distinct if example.x in trainable_inputs]
        _check_input_lengths(trainable, signature)
        output_counts = Counter(example.y for example in distinct)
        contradiction = _describe_contradiction(distinct, signature)
        has_usable_labels = not noise and not contradiction and len(output_counts) > 1
        validator = cls(
            signature,
            noise,
            training=[trainable[index] for index in rng.permutation(len(trainable))],
            holdout=[],
            checks=[example for example in distinct if example.x not in trainable_inputs],
            failed_checks=[],
            output_frequencies={y: count / len(distinct) for y, count in output_counts.items()},
            is_complete=has_usable_labels and _has_all_inputs(trainable, signature),
        )
        validator._split_holdout()
        validator.data_error = contradiction or validator._describe_missing_evidence()
        return validator

    @property
    def is_unverifiable(self) -> bool:
        """Whether no function can pass, so that a search can only supply a best candidate."""
        return bool(self.data_error) and not self.is_complete

    @property
    def requires_lookup_table(self) -> bool:
        """Whether no function can pass the holdout test, but one can be verified exhaustively."""
        return bool(self.data_error) and self.is_complete

    @property
    def lacks_evidence(self) -> bool:
        """Whether the unseen examples give less than the target, and other inputs exist."""
        return not self.is_complete and self.compute_evidence_bits() < _TARGET_EVIDENCE_BITS

    @property
    def unseen_examples(self) -> list[Example]:
        return self.checks + self.holdout

    @property
    def all_examples(self) -> list[Example]:
        return self.failed_checks + self.training + self.unseen_examples

    def add_training_examples(self, examples: Iterable[Example]) -> None:
        self.training += examples

    def compute_evidence_bits(self) -> float:
        """Return the evidence that a function gains by matching every unseen example."""
        frequencies = self.output_frequencies
        return -sum(math.log2(frequencies[example.y]) for example in self.unseen_examples)

    def find_errors(
        self, function: Function, examples: Sequence[Example], max_count: int
    ) -> list[Example]:
        """Return the first `max_count` of the `examples` that `function` gets wrong."""
        is_correct = self.signature.is_correct
        errors = (example for example in examples if not is_correct(function, example))
        return list(itertools.islice(errors, max_count))

    def is_consistent(self, function: Function, examples: Sequence[Example]) -> bool:
        """Return whether `function` has no more errors on `examples` than the noise explains."""
        max_errors = compute_max_errors(len(examples), self.noise)
        if len(self.find_errors(function, examples, max_errors + 1)) > max_errors:
            return False
        return bool(self.noise) or not has_systematic_residuals(function, examples)

    def compute_accuracy(self, function: Function, examples: Sequence[Example]) -> float:
        """Return the fraction of `examples` that `function` matches, or 1 if there are none."""
        error_count = len(self.find_errors(function, examples, len(examples)))
        return 1 - error_count / max(len(examples), 1)

    def select_best_candidate(self, functions: Iterable[Function]) -> Function:
        """Return the first of the `functions` that are most accurate on a training sample."""
        sample = self.training[:_RANKING_SAMPLE_SIZE]
        return max(functions, key=lambda function: self.compute_accuracy(function, sample))

    def verify_existing_function(self, function: Function) -> bool:
        """Return whether a previously learned `function` has these types and fits all examples."""
        return (
            function.arguments == self.signature.arguments
            and function.result.is_assignable_to(self.signature.result)
            and self.is_consistent(function, self.all_examples)
        )

    def validate_function(self, function: Function) -> bool:
        """Return whether `function` fits the seen examples and passes the test on the unseen ones.

        Without noise, the first example that refutes it counts as seen from then on. That sets
        `data_error` if too little evidence remains.
        """
        if self.data_error or not self.is_consistent(function, self.failed_checks + self.training):
            return False
        self.attempt_count += 1
        if self.noise:
            return self._run_likelihood_ratio_test(function)
        for unseen, seen in ((self.holdout, self.training), (self.checks, self.failed_checks)):
            if errors := self.find_errors(function, unseen, 1):
                unseen.remove(errors[0])
                seen.append(errors[0])
                self.data_error = self._describe_missing_evidence()
                return False
        return True

    def attach_validation_result(self, function: Function, metadata: FunctionMetadata) -> Function:
        """Return `function` with `metadata`, completed by the test that it has just passed."""
        metadata = replace(
            metadata,
            checked_count=len(self.unseen_examples),
            checked_lengths=self._list_lengths(self.unseen_examples),
            error_count=self.error_count,
        )
        return replace(function, metadata=metadata)

    def verify_exhaustively(
        self, function: Function, metadata: FunctionMetadata
    ) -> Function | None:
        """Check `function` on every possible input of the examples' lengths.

        Returns:
            The function, restricted to those lengths and with `metadata` completed. None if it has
            an error, or if the examples do not include every input.
        """
        examples = self.all_examples
        if not self.is_complete or self.find_errors(function, examples, 1):
            return None
        lengths = self._list_lengths(examples)
        metadata = replace(
            metadata, checked_count=len(set(examples)), checked_lengths=lengths, is_exhaustive=True
        )
        widths = lengths if Type.BITS in self.signature.arguments else ()
        return replace(function, metadata=metadata, widths=widths)

    def _split_holdout(self) -> None:
        """Hold out a quarter of the training examples, or up to half if evidence is lacking."""
        max_size = len(self.training) // 2
        default_size = min(len(self.training) // 4, _MAX_HOLDOUT_SIZE)
        target_bits = _TARGET_EVIDENCE_BITS * (1 + _NOISE_EVIDENCE_FACTOR * self.noise)
        evidence_bits = self.compute_evidence_bits()
        while len(self.holdout) < (max_size if evidence_bits < target_bits else default_size):
            example = self.training.pop()
            self.holdout.append(example)
            evidence_bits -= math.log2(self.output_frequencies[example.y])

    def _describe_missing_evidence(self) -> str:
        """Return why the unseen examples cannot rule out a chance fit, or "" if they can."""
        if len(self.output_frequencies) == 1:
            return "all examples have the same output. Add examples with another output"
        required_bits = _REQUIRED_EVIDENCE_BITS + math.log2(self.attempt_count + 1)
        if self.compute_evidence_bits() < required_bits:
            return (
                f"{len(self.all_examples)} distinct examples are too few to rule out a chance fit. "
                "Add more, with varied lengths and outputs"
            )
        return ""

    def _run_likelihood_ratio_test(self, function: Function) -> bool:
        """Compare `function` with guessing by the output frequencies, on the unseen examples."""
        training_error_rate = 1 - self.compute_accuracy(function, self.training)
        error_rate = min(max(training_error_rate, _MIN_ERROR_RATE), self.noise)
        frequencies = self.output_frequencies
        evidence_bits = 0.0
        self.error_count = 0
        for inputs, expected in self.unseen_examples:
            actual = function.evaluate(inputs)
            if not has_value(actual):
                return False
            if self.signature.matches_output(actual, expected):
                evidence_bits += math.log2((1 - error_rate) / frequencies[expected])
            else:
                evidence_bits += math.log2(error_rate / (1 - frequencies.get(actual, 0)))
                self.error_count += 1
        max_errors = compute_max_errors(len(self.unseen_examples), self.noise)
        required_bits = _REQUIRED_EVIDENCE_BITS + math.log2(self.attempt_count)
        return self.error_count <= max_errors and evidence_bits >= required_bits

    def _list_lengths(self, examples: Sequence[Example]) -> tuple[int, ...]:
        lengths = {self.signature.get_input_length(example.x) for example in examples}
        return tuple(sorted(lengths - {0}))


def _check_input_lengths(examples: Sequence[Example], signature: Signature) -> None:
    if Type.INT in signature.arguments:  # the length of a lone integer is its value
        return
    max_length = max((signature.get_input_length(example.x) for example in examples), default=0)
    if max_length > MAX_TRAINING_BITS:
        raise InputError(
            f"a training input must have at most {MAX_TRAINING_BITS:,} bits; got {max_length:,}"
        )


def _describe_contradiction(examples: Sequence[Example], signature: Signature) -> str:
    """Return a message about the first input that has two outputs, or "" if none has."""
    outputs: dict[Inputs, Pair] = {}
    for inputs, output in examples:
        first_output = outputs.setdefault(inputs, output)
        if first_output != output:
            first_text = format_value_briefly(from_pair(first_output, signature.result))
            second_text = format_value_briefly(from_pair(output, signature.result))
            return (
                f"the examples contradict each other: the input {signature.format_inputs(inputs)} "
                f"has the outputs {first_text} and {second_text}. Correct or remove one, or set "
                "`noise` to the fraction of wrong labels"
            )
    return ""


def _has_all_inputs(examples: Sequence[Example], signature: Signature) -> bool:
    """Return whether distinct `examples` have every input for each of their tuples of lengths."""
    if not set(signature.arguments) <= {Type.BITS, Type.BOOL}:
        return False
    # The second element of a value is a bit string's length, and 1 for a Boolean.
    counts = Counter(tuple(value[1] for value in example.x) for example in examples)
    return all(
        sum(lengths) <= _MAX_ENUMERABLE_BITS and count == 2 ** sum(lengths)
        for lengths, count in counts.items()
    )
