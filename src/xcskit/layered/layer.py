"""`Layer`: one subproblem of a curriculum, defined by an oracle or by examples."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from xcskit.dsl.types import MAX_BITS, Type, format_value_briefly
from xcskit.exceptions import InputError
from xcskit.synthesis.noise import check_noise
from xcskit.synthesis.validation.evidence import OracleEvidence, merge_examples
from xcskit.synthesis.validation.holdout import MAX_TRAINING_BITS, HoldoutValidator
from xcskit.synthesis.validation.oracle import Oracle, RawExample, validate_lengths

# Approximate numbers of oracle queries.
_TRAINING_QUERY_COUNT = 1600
_REAL_TRAINING_QUERY_COUNT = 6000  # with a real argument, to locate its thresholds more precisely
_CHECK_QUERY_COUNT = 240
_EXTRA_QUERY_COUNTS = (12_000, 50_000)  # asked in turn, while an output is too rare for the test


@dataclass(frozen=True)
class Layer:
    """A function to learn, from an `oracle` that is queried at `lengths`, or from `examples`.

    Args:
        name: The name of the learned function.
        oracle: Returns a bool, a number or a bit string. Its parameters name the arguments. An
            argument is a bit string such as "0110", unless it is annotated as bool, int, float or
            list[float].
        lengths: The lengths of the bit strings and lists with which the oracle is queried. All
            arguments of one query have the same length.
        check_lengths: Lengths at which the function is tested, but never trained.
        examples: (input, output) pairs. An input of several arguments is a tuple or a dict.
        check_examples: Pairs on which the function is tested, but never trained.
        noise: The maximum fraction of wrong labels.
        input_type: With "int", the oracle's argument is each length itself.
        columns: The names of a table's input columns, by which `xcskit predict` finds them.
        output_column: The name of that table's output column, which `xcskit predict` ignores.
        hexadecimal: The indices of the arguments that the table has in hexadecimal; -1 is the
            output.
        hexadecimal_widths: The number of bits to which `xcskit predict` pads each argument that it
            reads as hexadecimal.

    Raises:
        InputError: If an argument is invalid, or unless exactly one of `oracle` and `examples` is
            passed.
    """

    name: str
    oracle: Callable[..., object] | None = None
    lengths: Iterable[int] = ()
    _: KW_ONLY
    check_lengths: Iterable[int] = ()
    examples: Iterable[RawExample] | None = None
    check_examples: Iterable[RawExample] = ()
    noise: float = 0.0
    input_type: Literal["bits", "int"] = "bits"
    columns: tuple[str, ...] = ()
    output_column: str = ""
    hexadecimal: tuple[int, ...] = ()
    hexadecimal_widths: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        self._check_options()
        # An iterator can be consumed only once, so each is stored as a tuple.
        self._store_lengths("lengths", MAX_TRAINING_BITS)
        self._store_lengths("check_lengths", MAX_BITS)
        self._store_examples("examples")
        self._store_examples("check_examples")
        self._check_oracle_lengths()

    def exam(
        self, rng: np.random.Generator, large_examples: Sequence[RawExample] = ()
    ) -> HoldoutValidator:
        """Collect the layer's examples, and split them into training and test sets.

        Args:
            rng: Samples the oracle's inputs, and shuffles the examples.
            large_examples: Further examples of the oracle to learn from.

        Raises:
            InputError: If an example or an output of the oracle is invalid.
        """
        oracle = self._make_oracle()
        has_real_argument = oracle is not None and Type.REAL in oracle.argument_types
        query_count = _REAL_TRAINING_QUERY_COUNT if has_real_argument else _TRAINING_QUERY_COUNT
        examples = [*(self.examples or ()), *self.ask(self.lengths, query_count, rng)]
        checks = list(self.check_examples)
        if self.check_lengths:
            checks += self.ask(self.check_lengths, _CHECK_QUERY_COUNT, rng)
        if large_examples:
            examples = merge_examples(examples, large_examples)
        validator = self._make_validator(examples, checks, rng)
        for extra_count in _EXTRA_QUERY_COUNTS:
            if oracle is None or oracle.takes_lengths or not validator.lacks_evidence:
                break
            examples += self.ask(self.lengths, extra_count, rng)
            validator = self._make_validator(examples, checks, rng)
        return validator

    def collect_evidence(
        self, validator: HoldoutValidator, rng: np.random.Generator
    ) -> OracleEvidence:
        """Query the oracle beyond the examples of `validator`, on inputs that `rng` samples."""
        return OracleEvidence.from_oracle(self._make_oracle(), list(self.lengths), validator, rng)

    def ask(self, lengths: Iterable[int], count: int, rng: np.random.Generator) -> list[RawExample]:
        """Query the oracle on about `count` inputs, which `rng` samples at `lengths`.

        Returns:
            The (input, output) pairs, or an empty list if the layer has no oracle.
        """
        oracle = self._make_oracle()
        if oracle is None:
            return []
        return oracle.query_outputs(oracle.sample_inputs(list(lengths), count, rng))

    def _make_validator(
        self, examples: list[RawExample], checks: list[RawExample], rng: np.random.Generator
    ) -> HoldoutValidator:
        oracle = self._make_oracle()
        names = oracle.names if oracle else ()
        try:
            return HoldoutValidator.from_examples(examples, checks, rng, self.noise, names)
        except InputError as error:
            raise self._make_error(str(error)) from None

    def _make_oracle(self) -> Oracle | None:
        if self.oracle is None:
            return None
        return Oracle.from_function(self.oracle, takes_lengths=self.input_type == "int")

    def _make_error(self, message: str) -> InputError:
        return InputError(f"layer {self.name!r}: {message}")

    def _check_options(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise InputError(
                "a layer's `name` must be a non-empty string; "
                f"got {format_value_briefly(self.name)}"
            )
        if (self.oracle is None) == (self.examples is None):
            received = "neither" if self.oracle is None else "both"
            raise self._make_error(f"either `oracle` or `examples` is required; got {received}")
        if self.input_type not in ("bits", "int"):
            raise self._make_error(
                f"`input_type` must be 'bits' or 'int'; got {format_value_briefly(self.input_type)}"
            )
        check_noise(self.noise)

    def _store_lengths(self, field_name: str, max_length: int) -> None:
        """Replace a field by a validated tuple of distinct lengths."""
        subject = f"layer {self.name!r}: `{field_name}`"
        lengths = validate_lengths(getattr(self, field_name), subject, max_length)
        object.__setattr__(self, field_name, lengths)

    def _store_examples(self, field_name: str) -> None:
        """Replace a field that is not None by a tuple of its pairs."""
        examples = getattr(self, field_name)
        if examples is None:
            return
        try:
            pairs = iter(examples.items() if isinstance(examples, dict) else examples)
        except TypeError:
            raise self._make_error(
                f"`{field_name}` must be (input, output) pairs or a dict; "
                f"got {format_value_briefly(examples)}"
            ) from None
        object.__setattr__(self, field_name, tuple(pairs))

    def _check_oracle_lengths(self) -> None:
        """Require `lengths` if the oracle needs them, and reject them if there is no oracle."""
        oracle = self._make_oracle()
        if oracle is None and (self.lengths or self.check_lengths):
            raise self._make_error(
                "`lengths` and `check_lengths` require an `oracle`; got `examples` instead"
            )
        if oracle is not None and oracle.needs_lengths and not self.lengths:
            raise self._make_error("its oracle requires `lengths`, such as range(1, 13); got none")
