"""Reads the observation and the action mask of a policy. Invalid input is a ValueError.

`Agent.act` calls these functions, and an exported Python policy contains a copy of this file's
code. So it may import only the standard library.
"""

import functools
import re
import reprlib
from collections.abc import Sequence
from typing import Any

_DEFAULT_NAME = re.compile(r"state|x\d+(_\d+)?(\.x\d+(_\d+)?)*")
_ELEMENT_SUFFIX = re.compile(r"(_\d+|\..*)?", re.DOTALL)  # follows a key in an input's name
_MASKS_BY_BINARY_ENTRY = {0: [True, False], 1: [False, True], 2: [True, True]}


def is_positional(labels: Sequence[str], names: Sequence[str]) -> bool:
    """Return whether values with `labels` are matched to the inputs `names` by position.

    They are if no label is a name, and either the labels or the names are defaults.
    """
    if not set(labels).isdisjoint(names):
        return False
    has_default_labels = all(label.isdecimal() for label in labels)
    return has_default_labels or all(map(_DEFAULT_NAME.fullmatch, names))


def flatten_observation(value: Any, names: tuple[str, ...], keys: tuple[str, ...]) -> list[float]:
    """Return the numbers of an observation, in the order of the inputs.

    Args:
        value: A number, an array, a pandas Series, a named tuple, or nested sequences and mappings.
        names: The name of each input.
        keys: The name of each input in a Dict or a Tuple space, or empty. A mapping may have
            either set of names.
    """
    if not {*names, *keys}.isdisjoint(getattr(value, "_fields", ())):  # a named tuple
        value = value._asdict()
    if _is_sequence(value) and _contains_mapping(value):  # a Tuple space that contains a Dict
        value = {f"x{index}": element for index, element in enumerate(value)}
    if not hasattr(value, "keys"):
        return _flatten_numbers(value)
    elements = {str(label): element for label, element in value.items()}
    for candidate_names in (keys, names):
        if indices_by_label := _group_inputs(tuple(elements), candidate_names):
            return _flatten_mapping(elements, indices_by_label, candidate_names)
    if hasattr(value, "tolist") and is_positional(list(elements), names):  # a pandas Series
        return _flatten_numbers(value)
    raise ValueError(
        f"an observation must have a key for each of the inputs {reprlib.repr(list(names))}, and "
        f"no other; got {reprlib.repr(list(elements))}"
    )


def split_action_mask(action_mask: Any, value_counts: Sequence[int]) -> list[list[bool]]:
    """Return, for each element of an action, whether each of its values is allowed.

    An element for which the mask allows no value is unrestricted.

    Args:
        action_mask: One entry per value of each element, nested or concatenated. If there are
            several elements and all are binary, it may instead be Gymnasium's MultiBinary mask,
            whose entries are 0 or 1 for a fixed element and 2 for a free one.
        value_counts: The number of values of each element.
    """
    rows = _list_mask_rows(action_mask)
    entries = [entry for row in rows for entry in row]
    is_multi_binary = len(entries) == len(value_counts) > 1 and set(value_counts) == {2}
    if is_multi_binary and set(entries) <= set(_MASKS_BY_BINARY_ENTRY):
        return [_MASKS_BY_BINARY_ENTRY[int(entry)] for entry in entries]
    if len(entries) != sum(value_counts):
        raise ValueError(f"`action_mask` must have {sum(value_counts)} entries; got {len(entries)}")
    row_lengths = list(map(len, rows))
    if len(rows) == len(value_counts) and row_lengths != list(value_counts):
        raise ValueError(
            f"the arrays of `action_mask` must have the lengths {list(value_counts)}; "
            f"got {row_lengths}"
        )
    masks = []
    start = 0
    for count in value_counts:
        mask = list(map(bool, entries[start : start + count]))
        masks.append(mask if any(mask) else [True] * count)
        start += count
    return masks


def _is_sequence(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _contains_mapping(value: Any) -> bool:
    return any(map(_contains_mapping, value)) if _is_sequence(value) else hasattr(value, "keys")


def _flatten_numbers(value: Any) -> list[float]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if _is_sequence(value):
        return [number for element in value for number in _flatten_numbers(element)]
    try:
        return [float(value)]
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"observations, actions and masks must be numeric; got {reprlib.repr(value)}"
        ) from error


def _list_mask_rows(mask: Any) -> list[list[float]]:
    """Return the innermost sequences of a nested `mask`."""
    mask = mask.tolist() if hasattr(mask, "tolist") else mask
    first_entry = mask[0] if _is_sequence(mask) and mask else None
    if _is_sequence(first_entry) or getattr(first_entry, "shape", None):
        return [row for element in mask for row in _list_mask_rows(element)]
    return [_flatten_numbers(mask)]


@functools.lru_cache
def _group_inputs(labels: tuple[str, ...], names: tuple[str, ...]) -> dict[str, list[int]]:
    """Return the indices of the `names` that each label supplies, or {} if any is unmatched.

    The label "a" supplies the input "a", the elements "a_0" and "a_1", or the nested key "a.b".
    """
    indices_by_label: dict[str, list[int]] = {label: [] for label in labels}
    for index, name in enumerate(names):
        prefixes = [
            label
            for label in labels
            if name.startswith(label) and _ELEMENT_SUFFIX.fullmatch(name, len(label))
        ]
        if not prefixes:
            return {}
        indices_by_label[max(prefixes, key=len)].append(index)
    return indices_by_label if all(indices_by_label.values()) else {}


def _flatten_mapping(
    elements: dict[str, Any], indices_by_label: dict[str, list[int]], names: tuple[str, ...]
) -> list[float]:
    row = [0.0] * len(names)
    for label, indices in indices_by_label.items():
        nested_names = tuple(names[index].removeprefix(f"{label}.") for index in indices)
        numbers = flatten_observation(elements[label], nested_names, ())
        if len(numbers) != len(indices):
            raise ValueError(
                f"the value of the key {label!r} must have size {len(indices)}; "
                f"got size {len(numbers)}"
            )
        for index, number in zip(indices, numbers):
            row[index] = number
    return row
