"""The parameters of a function, and the binding of a user's arguments to them."""

from collections.abc import Iterable, Mapping, Sequence

from xcskit._utils.text import format_count, format_names
from xcskit.dsl.ast import Input
from xcskit.dsl.types import Inputs, Type, format_value_briefly, from_pair, infer_type, to_pair
from xcskit.exceptions import InputError

type Parameters = tuple[Input, ...]

MAX_ARGUMENTS = 16
SINGLE_BIT_STRING: Parameters = (Input(Type.BITS),)

_TYPE_DESCRIPTIONS = {
    Type.BOOL: "True or False",
    Type.INT: "an integer",
    Type.REAL: "a number",
    Type.BITS: "a bit string such as '0110'",
    Type.REALS: "a list of numbers",
    Type.BLOCKS: "a list of bit strings",
}


def make_parameters(names: Iterable[str], types: Iterable[Type]) -> Parameters:
    """Return one parameter for each pair of `names` and `types`, up to the shorter's length."""
    return tuple(
        Input(value_type, index, name) for index, (name, value_type) in enumerate(zip(names, types))
    )


def bind_arguments(
    function_name: str,
    parameters: Parameters,
    positional: Sequence[object],
    keywords: Mapping[str, object],
) -> Inputs:
    """Check a user's arguments, and convert them to one pair per parameter.

    Args:
        function_name: The name of the called function, for error messages.
        parameters: The function's parameters.
        positional: The values of the first parameters.
        keywords: The values of the remaining parameters, by name.

    Raises:
        InputError: If an argument is missing, unexpected or invalid.
    """
    names = [parameter.name for parameter in parameters]
    keyword_names = names[len(positional) :]
    if len(positional) > len(names) or sorted(keywords) != sorted(keyword_names):
        received = format_count(len(positional), "positional argument")
        if keywords:
            received += f" and the keywords {format_names(keywords)}"
        raise InputError(f"{function_name} takes the arguments {', '.join(names)}; got {received}")
    values = [*positional, *(keywords[name] for name in keyword_names)]
    for parameter, value in zip(parameters, values):
        if not _is_accepted(value, parameter.result):
            raise InputError(
                f"argument {parameter.name!r} of {function_name} must be "
                f"{_TYPE_DESCRIPTIONS[parameter.result]}; got {format_value_briefly(value)}"
            )
    return tuple(map(to_pair, values))


def _is_accepted(value: object, expected_type: Type) -> bool:
    """Return whether `value` is a valid argument of `expected_type`.

    0 and 1 are accepted as Booleans, but a float is not accepted as an integer.
    """
    value_type = infer_type(value)
    if expected_type is Type.BOOL and value_type is Type.INT:
        return value in (0, 1)
    if expected_type is Type.INT and value_type is Type.REAL:
        return False
    return value_type.is_assignable_to(expected_type)


def format_arguments(inputs: Inputs, types: Sequence[Type]) -> str:
    """Format `inputs` of the corresponding `types` for a message, as a user would pass them."""
    values = (from_pair(pair, value_type) for pair, value_type in zip(inputs, types))
    return ", ".join(map(format_value_briefly, values))
