"""`discover`: the simplest formula for labeled examples, an oracle or a SyGuS task."""

import math
import os
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from xcskit._utils.typing import RandomState
from xcskit._utils.validation import make_generator, require_type
from xcskit.dsl.function import Function
from xcskit.dsl.library import Toolbox
from xcskit.dsl.primitives.axioms import AXIOMS
from xcskit.dsl.primitives.base import Primitive, validate_primitives
from xcskit.dsl.primitives.registry import SYNTHESIS_PRIMITIVES
from xcskit.dsl.types import Type, format_value_briefly
from xcskit.exceptions import InputError, LearningFailed
from xcskit.synthesis.budget import StepBudget
from xcskit.synthesis.noise import check_noise
from xcskit.synthesis.problem import SynthesisProblem
from xcskit.synthesis.run import SynthesisRun
from xcskit.synthesis.validation.evidence import OracleEvidence, merge_examples
from xcskit.synthesis.validation.holdout import MAX_TRAINING_BITS, HoldoutValidator
from xcskit.synthesis.validation.oracle import Oracle, RawExample, validate_lengths
lazy from xcskit.synthesis.sygus.solver import solve_task

_DEFAULT_NAME = "formula"
_DEFAULT_LENGTHS = (6, 8, 12, 16)
_QUERY_COUNT = 2400
_REAL_QUERY_COUNT = 6000  # more inputs locate a real threshold more precisely


class _ProgressReporter:
    """Reports the current program size at every budget charge, as one size can take a long time."""

    def __init__(self, on_progress: Callable[[int], object] | None) -> None:
        self._on_progress = on_progress
        self._size = 0

    def set_size(self, size: int) -> None:
        self._size = size

    def report_size(self, _step_count: int) -> None:
        if self._on_progress:
            self._on_progress(self._size)


@dataclass(frozen=True)
class _OutputSynthesizer:
    """Synthesizes the function of one output. All of its runs charge one budget."""

    name: str
    toolbox: Toolbox
    primitives: Sequence[Primitive]
    noise: float
    max_megabytes: float
    oracle: Oracle | None
    lengths: Sequence[int]
    budget: StepBudget
    rng: np.random.Generator
    on_size: Callable[[int], object]

    def fit_examples(self, examples: Sequence[RawExample]) -> Function:
        """Return a validated function for `examples`, with its domain.

        An oracle's small examples are fitted first, which is easier, and its large ones too if the
        formula does not extrapolate. If only the small ones have a formula, they are its domain.

        Raises:
            LearningFailed: If no formula passes validation.
        """
        validator = self._make_validator(examples)
        evidence = OracleEvidence.from_oracle(self.oracle, self.lengths, validator, self.rng)
        all_examples = merge_examples(examples, evidence.large_examples)
        try:
            function = self._find_function(validator)
        except LearningFailed:
            if self.budget.is_timed_out or not evidence.large_examples:
                raise
            return self._fit_all_examples(all_examples, evidence)
        if evidence.describe_counterexample(function) is None:
            return evidence.restrict_function(function, validator)
        try:
            return self._fit_all_examples(all_examples, evidence)
        except LearningFailed, ValueError:  # large inputs may even have outputs of another type
            restricted = evidence.restrict_function(function, validator)
            if evidence.describe_counterexample(restricted) is not None:
                raise
            return restricted

    def _fit_all_examples(
        self, examples: Sequence[RawExample], evidence: OracleEvidence
    ) -> Function:
        validator = self._make_validator(examples)
        return evidence.restrict_function(self._find_function(validator), validator)

    def _make_validator(self, examples: Sequence[RawExample]) -> HoldoutValidator:
        parameter_names = self.oracle.names if self.oracle else ()
        return HoldoutValidator.from_examples(examples, [], self.rng, self.noise, parameter_names)

    def _find_function(self, validator: HoldoutValidator) -> Function:
        problem = SynthesisProblem(
            name=self.name,
            signature=validator.signature,
            inputs=[example.x for example in validator.all_examples],
            toolbox=self.toolbox,
            primitives=self.primitives,
            noise=self.noise,
            max_megabytes=self.max_megabytes,
        )
        run = SynthesisRun(problem, validator, self.budget, self.rng, self.oracle, self.lengths)
        return run.find_function(self.on_size)


def discover(
    examples: Iterable[RawExample] | Mapping[Any, Any] | str | os.PathLike[str] | None = None,
    *,
    oracle: Callable[..., object] | None = None,
    lengths: Iterable[int] | None = None,
    noise: float = 0.0,
    name: str | None = None,
    toolbox: Toolbox | None = None,
    primitives: Iterable[Primitive] | None = None,
    max_seconds: float = 60.0,
    max_megabytes: float = 1000.0,
    random_state: RandomState = None,
    on_progress: Callable[[int], object] | None = None,
) -> Any:
    """Synthesize the simplest formula that fits labeled examples, with its helper functions.

    This is supervised program synthesis, not XCSCF*. It issues a UserWarning if the examples leave
    the output ambiguous for other inputs.

    Args:
        examples: (input, output) pairs, or the path of a SyGuS task. Multiple arguments are a
            tuple or a dict by name, and so are multiple outputs.
        oracle: A function to query instead of `examples`, as in a `Layer`. One that takes only
            numbers or lists is queried on small values, and then on magnitudes up to 2 ** 32 for as
            long as it returns quickly.
        lengths: The lengths of the bit strings and lists that are passed to `oracle`. The default
            is 6, 8, 12 and 16.
        noise: The maximum fraction of wrong labels, in [0, 0.5).
        name: The name of the function. The default is "formula", or the name in a SyGuS task.
        toolbox: Learned functions that the formula may call.
        primitives: The primitives that it may call besides the axioms. The default is all built-in
            primitives.
        max_seconds: The timeout for each output, excluding compilation.
        max_megabytes: The memory limit for stored programs.
        random_state: A seed. The same seed gives the same result, unless the search times out.
        on_progress: Called repeatedly with the program size that is being searched.

    Returns:
        A `Function`, or for multiple outputs, a `Toolbox` with one function per output.

    Raises:
        InputError: If an argument, an example or the SyGuS task is invalid.
        LearningFailed: If no formula passes validation.

    >>> discover(oracle=lambda a, b: max(a, b), name="larger", random_state=0)("0110", "0011")
    '0110'
    """
    _check_limits(max_seconds, max_megabytes)
    _check_example_source(examples, oracle, lengths)
    check_noise(noise)
    require_type("toolbox", toolbox, Toolbox | None, "a Toolbox or None")
    progress = _ProgressReporter(on_progress)
    if isinstance(examples, str | os.PathLike):
        if noise or toolbox:
            raise InputError(
                "a SyGuS task defines its grammar and has exact labels, so it accepts neither "
                "`toolbox` nor `noise`"
            )
        budget = StepBudget(max_seconds, progress.report_size)
        return solve_task(examples, name, budget, max_megabytes)

    rng = make_generator(random_state)
    toolbox = toolbox or Toolbox()
    if primitives is None:
        primitives = [*SYNTHESIS_PRIMITIVES, *toolbox.primitives()]
    all_primitives = validate_primitives([*AXIOMS, *primitives])
    full_oracle = None if oracle is None else Oracle.from_function(oracle)
    lengths = validate_lengths(() if lengths is None else lengths, "`lengths`", MAX_TRAINING_BITS)
    pairs: Sequence[RawExample]
    if full_oracle is None:
        pairs = _list_pairs(examples)
    else:
        if not lengths and full_oracle.needs_lengths:
            lengths = _DEFAULT_LENGTHS
        pairs = _query_initial_examples(full_oracle, lengths, rng)

    output_keys = _get_output_keys(pairs, name or _DEFAULT_NAME)
    functions = []
    for function_name, key in output_keys.items():
        if function_name in toolbox:
            raise InputError(
                f"`toolbox` already has a function named {function_name!r}; choose another `name`"
            )
        output_oracle = full_oracle
        output_pairs = pairs
        if key is not None:
            output_oracle = full_oracle and full_oracle.select_output(key)
            output_pairs = [(inputs, outputs[key]) for inputs, outputs in pairs]
        synthesizer = _OutputSynthesizer(
            name=function_name,
            toolbox=toolbox,
            primitives=all_primitives,
            noise=noise,
            max_megabytes=max_megabytes,
            oracle=output_oracle,
            lengths=lengths,
            budget=StepBudget(max_seconds, progress.report_size),
            rng=rng,
            on_size=progress.set_size,
        )
        function = synthesizer.fit_examples(output_pairs)
        functions.append(function)
        toolbox = toolbox.with_function(function)
        for message in function.metadata.warnings:
            warnings.warn(message, stacklevel=2)
    return functions[0] if None in output_keys.values() else Toolbox(functions)


def _check_limits(max_seconds: float, max_megabytes: float) -> None:
    for parameter, value in (("max_seconds", max_seconds), ("max_megabytes", max_megabytes)):
        require_type(parameter, value, Real, "a number")
        if not value > 0:  # also rejects NaN
            raise InputError(f"`{parameter}` must be greater than 0; got {value!r}")
    if math.isinf(max_megabytes):
        raise InputError(f"`max_megabytes` must be finite; got {max_megabytes!r}")


def _check_example_source(examples: object, oracle: object, lengths: object) -> None:
    if (examples is None) == (oracle is None):
        received = "neither" if examples is None else "both"
        raise InputError(f"exactly one of `examples` and `oracle` is required; got {received}")
    if oracle is None and lengths is not None:
        raise InputError(
            f"`lengths` requires `oracle`; got {format_value_briefly(lengths)} with `examples`"
        )


def _list_pairs(examples: Iterable[RawExample] | Mapping[Any, Any] | None) -> list[RawExample]:
    """Return the (input, output) pairs of a mapping or an iterable."""
    if isinstance(examples, Mapping):
        return list(examples.items())
    if not isinstance(examples, Iterable) or hasattr(examples, "shape"):
        raise InputError(
            "`examples` must be (input, output) pairs or a mapping, such as zip(inputs, outputs); "
            f"got {type(examples).__name__}"
        )
    return list(examples)


def _query_initial_examples(
    oracle: Oracle, lengths: Sequence[int], rng: np.random.Generator
) -> list[RawExample]:
    query_count = _REAL_QUERY_COUNT if Type.REAL in oracle.argument_types else _QUERY_COUNT
    return oracle.query_outputs(oracle.sample_inputs(lengths, query_count, rng))


def _is_pair(value: object) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2


def _get_output_keys(pairs: Sequence[RawExample], name: str) -> dict[str, Hashable | None]:
    """Map each function's name to its key or index in the outputs, or to None for a single output.

    Raises:
        InputError: If the examples have multiple outputs, but not all the same ones.
    """
    outputs = [pair[1] for pair in pairs if _is_pair(pair)]
    if not outputs or not isinstance(outputs[0], tuple | Mapping):
        return {name: None}
    first = outputs[0]
    if len(outputs) < len(pairs):
        invalid_element = next(pair for pair in pairs if not _is_pair(pair))
        raise InputError(
            "every element of `examples` must be an (input, output) pair; "
            f"got {format_value_briefly(invalid_element)}"
        )
    if not first:
        raise InputError(f"an example must have at least one output; got {first!r}")
    keys = list(first) if isinstance(first, Mapping) else list(range(len(first)))
    for output in outputs:
        has_same_shape = type(output) is type(first) and len(output) == len(first)
        if not (has_same_shape and (type(output) is tuple or set(output) == set(keys))):
            raise InputError(
                "every example must have the same outputs, as a tuple or a dict; got "
                f"{format_value_briefly(first)} and {format_value_briefly(output)}"
            )
    if isinstance(first, Mapping):
        return {str(key): key for key in keys}
    return {f"{name}{index + 1}": index for index in keys}
