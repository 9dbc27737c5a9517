"""A user's function as a source of labeled examples."""

import contextlib
import inspect
import itertools
import numbers
import typing
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from xcskit.dsl.primitives.base import TYPES_BY_ANNOTATION, get_parameters, resolve_type_alias
from xcskit.dsl.types import Type, Value, format_value_briefly
from xcskit.exceptions import InputError
from xcskit.synthesis.validation import input_sampling

type RawExample = tuple[Any, Any]  # a user's (input, output) pair, before it is parsed

_MAX_LENGTH_COUNT = 10_000
# What an oracle raises for an integer outside its domain, such as an index or a radicand.
_DOMAIN_ERRORS = (ArithmeticError, IndexError, RecursionError, ValueError)
# Annotations are strings in a module that postpones their evaluation.
_TYPES_BY_ANNOTATION_TEXT = {
    annotation.__name__: argument_type
    for annotation, argument_type in TYPES_BY_ANNOTATION.items()
    if isinstance(annotation, type)
} | {"list": Type.REALS, "list[float]": Type.REALS}


@dataclass(frozen=True)
class Oracle:
    """A function that labels inputs, with the names and types of its arguments.

    Attributes:
        function: Returns the output for positional arguments.
        names: The names of the arguments, or empty for the default names.
        argument_types: The types of the arguments.
        takes_lengths: Whether its only argument is each length itself.
    """

    function: Callable[..., Any]
    names: tuple[str, ...]
    argument_types: tuple[Type, ...]
    takes_lengths: bool = False

    @classmethod
    def from_function(cls, function: Callable[..., object], takes_lengths: bool = False) -> Self:
        """Read the required parameters of `function`. One with no annotation is a bit string.

        Raises:
            InputError: If `function` is not callable, or has an unsupported annotation.
        """
        if not callable(function):
            raise InputError(f"`oracle` must be a function; got {format_value_briefly(function)}")
        if takes_lengths:
            return cls(function, (), (Type.INT,), takes_lengths=True)
        parameters = _list_required_parameters(function)
        argument_types = tuple(map(_get_argument_type, parameters)) or (Type.BITS,)
        has_default_names = inspect.isbuiltin(function) or argument_types == (Type.BITS,)
        names = () if has_default_names else tuple(parameter.name for parameter in parameters)
        return cls(function, names, argument_types)

    @property
    def needs_lengths(self) -> bool:
        return self.takes_lengths or input_sampling.has_sized_argument(self.argument_types)

    def accepts_any_number(self, lengths: Sequence[int]) -> bool:
        """Return whether it takes numbers or lists of them, whose size `lengths` does not limit."""
        argument_types = set(self.argument_types) - {Type.BOOL}
        if Type.REALS in argument_types:  # an integer beside a list is an index
            return argument_types <= {Type.REAL, Type.REALS}
        return bool(argument_types) and argument_types <= {Type.INT, Type.REAL} and not lengths

    def select_output(self, key: Hashable) -> Oracle:
        """Return the oracle of the output at `key`, for a function that returns a tuple or dict."""
        function = self.function
        return replace(self, function=lambda *arguments: function(*arguments)[key])

    def sample_inputs(
        self, lengths: Sequence[int], count: int, rng: np.random.Generator
    ) -> Iterator[tuple[Value, ...]]:
        """Return about `count` inputs at `lengths`, drawn by `input_sampling.sample_inputs`."""
        if self.takes_lengths:
            return ((length,) for length in lengths)
        return input_sampling.sample_inputs(self.argument_types, lengths, count, rng)

    def query_outputs(self, input_rows: Iterable[tuple[Value, ...]]) -> list[RawExample]:
        """Return an (input, output) pair for each of `input_rows`.

        If the function takes an integer, an input for which it raises a domain error is dropped.
        """
        ignored_errors = _DOMAIN_ERRORS if Type.INT in self.argument_types else ()
        examples = []
        for inputs in input_rows:
            with contextlib.suppress(*ignored_errors):
                examples.append((inputs, self.function(*copy_lists(inputs))))
        return examples


def copy_lists(inputs: Iterable[object]) -> list[object]:
    """Return `inputs` with a copy of each list, since an oracle may mutate its arguments."""
    return [list(value) if type(value) is list else value for value in inputs]


def _list_required_parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    """Return the positional parameters that have no default, or else the first one."""
    try:
        parameters = get_parameters(function)
    except ValueError:  # some built-in functions have no signature
        return []
    positional = [
        parameter for parameter in parameters if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
    ]
    required = [parameter for parameter in positional if parameter.default is parameter.empty]
    return required or positional[:1]


def _get_argument_type(parameter: inspect.Parameter) -> Type:
    annotation = resolve_type_alias(parameter.annotation)
    if annotation is parameter.empty or annotation is Any:
        return Type.BITS
    if annotation is list or typing.get_origin(annotation) in (list, Sequence):
        return Type.REALS
    types = _TYPES_BY_ANNOTATION_TEXT if isinstance(annotation, str) else TYPES_BY_ANNOTATION
    if annotation not in types:
        raise InputError(
            f"the oracle's parameter {parameter.name!r} must be annotated as str, int, float, bool "
            f"or list[float]; got {format_value_briefly(annotation)}"
        )
    return types[annotation]


def validate_lengths(lengths: object, name: str, max_length: int) -> tuple[int, ...]:
    """Return a user's `lengths`, one integer or an iterable, as a tuple without repeats.

    An infinite iterator is not read to its end.

    Raises:
        InputError: If there are more than 10,000, or one is not an integer in [0, max_length].
            The message starts with `name`.
    """
    iterable: Iterable[Any] = lengths if isinstance(lengths, Iterable) else [lengths]
    values = list(itertools.islice(iterable, _MAX_LENGTH_COUNT + 1))
    requirement = f"{name} takes up to {_MAX_LENGTH_COUNT:,} integers from 0 to {max_length:,}"
    if len(values) > _MAX_LENGTH_COUNT:
        raise InputError(f"{requirement}; got more than {_MAX_LENGTH_COUNT:,} values")
    for value in values:
        if not (isinstance(value, numbers.Integral) and 0 <= int(value) <= max_length):
            raise InputError(f"{requirement}; got {format_value_briefly(value)}")
    return tuple(dict.fromkeys(map(int, values)))
