"""Loops: map, fold and scan of a function over bits, blocks or numbers."""

import contextvars
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from xcskit.dsl.primitives.base import Callee
from xcskit.dsl.types import (
    LIMIT_EXCEEDED,
    LISTS,
    NUMBERS,
    VALUE_BIT_LIMIT,
    Bits,
    Pair,
    Type,
    make_list,
)
from xcskit.exceptions import InputError

type LoopName = Literal["map", "fold", "scan"]
LOOP_NAMES: tuple[LoopName, ...] = ("map", "fold", "scan")

MAX_OPERATIONS = 50_000_000  # in the loops of one call, including nested loops
# The current limit. A search lowers it, since it runs many loops that it then rejects.
OPERATION_LIMIT = contextvars.ContextVar("operation_limit", default=MAX_OPERATIONS)
# The product of the lengths of the loops that are running.
_enclosing_iterations = contextvars.ContextVar("enclosing_iterations", default=1)

# The types as which a step function may take the elements of each type of sequence.
_ELEMENT_TYPES = {
    Type.BITS: (*NUMBERS, Type.BITS),
    Type.BLOCKS: (Type.BITS,),
    Type.REALS: (Type.INT, Type.REAL),
}
_PAIRS_BY_DIGIT = {"0": (0, 1), "1": (1, 1)}  # a Boolean and a string of one bit are the same pair


@dataclass(frozen=True)
class Loop:
    """A callee that applies the function `step` to each element of a sequence.

    - `map(step, sequence)` gives `step(element)` for each element.
    - `fold(step, state, sequence)` updates `state = step(state, element)`, and gives the last one.
    - `scan(step, state, sequence)` gives the state after each element.

    The results of a map or scan are concatenated if they are Booleans or bit strings, and form a
    list if they are numbers. An element of a bit string is a Boolean, or a string of one bit if
    `step` takes strings.

    Raises:
        InputError: If the types of `step` do not fit the loop `name` and `sequence_type`.
    """

    name: LoopName
    step: Callee
    sequence_type: Type

    def __post_init__(self) -> None:
        if not self.is_well_typed(self.name, self.step, self.sequence_type):
            raise InputError(
                f"{self.name} over {self.sequence_type} cannot apply {self.step.name!r}, whose "
                f"type is ({', '.join(self.step.arguments)}) -> {self.step.result}"
            )

    @staticmethod
    def is_well_typed(name: LoopName, step: Callee, sequence_type: Type) -> bool:
        """Return whether the loop `name` can apply `step` to the type `sequence_type`."""
        *state_types, element_type = step.arguments
        expected_state_count = 0 if name == "map" else 1
        return (
            len(state_types) == expected_state_count
            and element_type in _ELEMENT_TYPES.get(sequence_type, ())
            and step.result not in LISTS
            and all(step.result.is_assignable_to(state_type) for state_type in state_types)
        )

    @property
    def arguments(self) -> tuple[Type, ...]:
        return (*self.step.arguments[:-1], self.sequence_type)

    @property
    def result(self) -> Type:
        if self.name == "fold":
            return self.step.arguments[0]
        return Type.BITS if self.step.result in (Type.BOOL, Type.BITS) else Type.REALS

    @property
    def cost(self) -> int:
        return self.step.cost

    @property
    def has_boolean_elements(self) -> bool:
        """Whether `step` takes the bits of a string as Booleans."""
        return self.sequence_type is Type.BITS and self.step.arguments[-1] is not Type.BITS

    @property
    def is_concatenating(self) -> bool:
        """Whether the results of `step` are concatenated into a bit string."""
        return self.name != "fold" and self.result is Type.BITS

    def run(self, *values: Pair) -> Pair:
        """Run the loop on `values`: the initial state, which a map lacks, and the sequence."""
        *state, sequence = values
        iteration_count = _enclosing_iterations.get() * max(sequence[1], 1)
        if iteration_count * self.cost > OPERATION_LIMIT.get():
            return 0, LIMIT_EXCEEDED
        run_step = self.step.run
        max_bits = VALUE_BIT_LIMIT.get()
        is_fold = self.name == "fold"
        results = []
        with _enclosing_iterations.set(iteration_count):
            for element in self._list_elements(sequence):
                value = run_step(*state, element)
                if value[1] < 0:  # an error code
                    return value
                if (abs(value[0]) | value[1]).bit_length() > max_bits:
                    return 0, LIMIT_EXCEEDED
                if state:
                    state[0] = value
                if not is_fold:
                    results.append(value)
        if is_fold:
            return state[0]
        return make_list(results) if self.result is Type.REALS else _concatenate_strings(results)

    def _list_elements(self, sequence: Pair) -> Sequence[Pair]:
        if self.sequence_type is Type.BITS:
            return [_PAIRS_BY_DIGIT[digit] for digit in str(Bits(*sequence))]
        return sequence[0]


def _concatenate_strings(strings: Sequence[Pair]) -> Pair:
    total_length = sum(length for _, length in strings)
    if total_length > VALUE_BIT_LIMIT.get():
        return 0, LIMIT_EXCEEDED
    text = "".join(str(Bits(*string)) for string in strings)
    return int(text or "0", 2), total_length
