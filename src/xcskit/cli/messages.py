"""Printing the library's errors and warnings in terms of the command line's options."""

import re
import sys
from collections.abc import Collection

# The library's parameters whose option has another name.
_OPTIONS_BY_PARAMETER = {
    "aids=False": ("--no-aids",),
    "input": ("--column",),
    "monotonic_cst": ("--rising", "--falling"),
    "output": ("--target",),
    "primitives=xk.ARITHMETIC": ("--arithmetic",),
    "random_state": ("--seed",),
    "sample_weight": ("--weight",),
}
_QUOTED_PARAMETER = re.compile(r"`(\w+)(?:=([^`]+))?`")


def replace_parameters(message: str, option_names: Collection[str]) -> str:
    """Replace each `parameter` or `parameter=value` in a message with the command's option.

    A parameter stays as it is unless its option is among `option_names`.

    >>> replace_parameters("set `max_rules` or `noise=0.1`", ["--max-rules", "--noise"])
    'set --max-rules or --noise 0.1'
    """

    def format_option(match: re.Match[str]) -> str:
        parameter, value = match.groups()
        if f"{parameter}={value}" in _OPTIONS_BY_PARAMETER:
            parameter = f"{parameter}={value}"
            value = None
        options = _OPTIONS_BY_PARAMETER.get(parameter, ("--" + parameter.replace("_", "-"),))
        if options[0] not in option_names:
            return match[0]
        text = " or ".join(options)
        return text if value in (None, "True") else f"{text} {value}"

    return _QUOTED_PARAMETER.sub(format_option, message)


def print_message(message: object, option_names: Collection[str]) -> None:
    """Print an error or a warning as one line on standard error."""
    line = " ".join(str(message).splitlines())
    print("xcskit:", replace_parameters(line, option_names), file=sys.stderr)
