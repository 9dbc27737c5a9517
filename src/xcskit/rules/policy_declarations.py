"""The lines after a decision list's header, which declare its inputs and its actions.

Inputs: free in 0..10, job_class in 0..3     (in order, with their ranges if they are discrete)
Keys: servers, type                          (the keys of a Dict space, if they were renamed)
Actions: action in 0..1                      (if they are integers)
"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from xcskit._utils.text import format_names
from xcskit.exceptions import InputError
from xcskit.rules.data import IntegerRanges, RuleSetData
from xcskit.rules.formatter import format_name, format_number
from xcskit.rules.lexer import TokenStream
from xcskit.schema.feature import Feature

_POSITIONAL_NAME = re.compile(r"x(0|[1-9]\d{0,4})")


def make_input_features(names: Sequence[str]) -> tuple[Feature, ...]:
    """Return the features of a policy's inputs, all of which are numbers."""
    return tuple(Feature(name, "number") for name in names)


def infer_input_names(used_names: Sequence[str]) -> Sequence[str]:
    """Return the inputs of a text that declares none, given its names in order of appearance.

    >>> infer_input_names(["x2", "x0"]), infer_input_names(["b", "a"])
    (['x0', 'x1', 'x2'], ['b', 'a'])
    """
    if not all(map(_POSITIONAL_NAME.fullmatch, used_names)):
        return used_names
    max_index = max((int(name.removeprefix("x")) for name in used_names), default=-1)
    return [f"x{index}" for index in range(max_index + 1)]


def format_declarations(data: RuleSetData) -> list[str]:
    """Return the declarations of the decision list `data`, omitting those that are empty."""
    input_names = [feature.name for feature in data.features]
    entries_by_label = {
        "Inputs": _format_entries(input_names, data.input_ranges),
        "Keys": _format_entries(data.input_keys, ()),
        "Actions": _format_entries(data.outputs, data.action_ranges) if data.action_ranges else "",
    }
    return [f"{label}: {entries}" for label, entries in entries_by_label.items() if entries]


def parse_declaration(tokens: TokenStream, data: RuleSetData) -> RuleSetData | None:
    """Return `data` updated from the declaration in `tokens`, or None if they are not one."""
    if tokens.skip_phrase("inputs :"):
        names, ranges = _parse_entries(tokens)
        return replace(data, features=make_input_features(names), input_ranges=ranges)
    if tokens.skip_phrase("keys :"):
        names, _ = _parse_entries(tokens)
        return replace(data, input_keys=names)
    if not tokens.skip_phrase("actions :"):
        return None
    names, ranges = _parse_entries(tokens)
    if names != data.outputs:
        raise InputError(
            f"the actions must be those of the header, {format_names(data.outputs)}; "
            f"got {format_names(names)}"
        )
    return replace(data, action_ranges=ranges)


def _format_entries(names: Sequence[str], ranges: IntegerRanges) -> str:
    entries = list(map(format_name, names))
    for index, (low, high) in enumerate(ranges):
        entries[index] += f" in {format_number(low)}..{format_number(high)}"
    return ", ".join(entries)


def _parse_entries(tokens: TokenStream) -> tuple[tuple[str, ...], IntegerRanges]:
    """Parse "a, b" or "a in 0..3, b in -1..1"."""
    names: list[str] = []
    ranges = []
    while not names or tokens.skip_phrase(","):
        names.append(tokens.read_name())
        if tokens.skip_phrase("in"):
            low = _parse_integer(tokens)
            tokens.require_phrase(". .")
            ranges.append((low, _parse_integer(tokens)))
    if len(set(names)) < len(names):
        raise InputError(f"the names must be unique; got {format_names(names)}")
    return tuple(names), tuple(ranges)


def _parse_integer(tokens: TokenStream) -> int:
    value = tokens.read_number()
    if not value.is_integer():
        raise InputError(f"the bounds of a range must be integers; got {value}")
    return int(value)
