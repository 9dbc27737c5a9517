"""The terminals of enumeration: the base set, and generated sets that split a bit string."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xcskit.dsl.ast import Bit, Call, Constant, Input, Tree, format_tree, make_call
from xcskit.dsl.types import Pair, Type
from xcskit.synthesis.complexity import compute_tree_complexity
from xcskit.synthesis.length_expressions import enumerate_length_expressions, evaluate_at_widths
from xcskit.synthesis.problem import SynthesisProblem

type SizedTerminals = Sequence[tuple[Tree, int]]  # each tree with the size that it counts as

_UNLIMITED_SIZE = 99
_UNLIKELY_SPLIT_SIZE = 6  # the largest program that is tried with an unlikely split
_LIKELY_SPLIT_COUNT = 6  # the split points after this many cost one more
_MAX_BIT_TERMINALS = 64  # from each end, shared among the bit-string arguments
_NEAR_END_BITS = 8  # a bit further from its end, or past the middle, counts as larger
_LIST_AGGREGATES = ("count", "total", "largest", "smallest")


class TerminalSet(NamedTuple):
    """Generated terminals that are tried together, each counting as one node.

    Attributes:
        cost: The size that using the set adds to a program, once.
        terminals: Each tree, with the name of the helper function that it becomes, or "".
        max_size: The size of the largest program that is tried with the set.
    """

    cost: int
    terminals: dict[Tree, str]
    max_size: int = _UNLIMITED_SIZE


def make_base_terminals(problem: SynthesisProblem) -> SizedTerminals:
    """Return the terminals of every enumeration. An unlikely one counts as a larger size."""
    parameters = problem.signature.parameters
    widths = problem.widths
    terminals: list[tuple[Tree, int]] = [(parameter, 1) for parameter in parameters]
    terminals += [(Constant.from_value(value), 1) for value in (0, 1, 2)]
    for string in problem.bit_string_parameters:
        terminals.append((make_call("length", string), 1))
        terminals += _iter_bit_terminals(problem, string)
    has_strings = problem.bit_string_parameters or problem.signature.result is Type.BITS
    if has_strings and problem.has_primitives("wrapping_add"):
        terminals += [(Constant.from_value(digit), 1) for digit in "10"]
    if len(widths) == 1:  # the 3 in `% 3` is far more likely than the root of a length of 12
        terminals.append((Constant.from_value(math.isqrt(widths[0])), 1))
    terminals.append((Constant.from_value(3), 2))
    terminals += [(Constant.from_value(value), 3 if widths else 2) for value in range(4, 11)]
    for parameter in parameters:
        if parameter.result is Type.REALS and problem.has_primitives("item"):
            terminals += _make_list_terminals(parameter)
    terminals += [(fragment, 1) for fragment in problem.toolbox.fragments(parameters)]
    return terminals


def _iter_bit_terminals(problem: SynthesisProblem, string: Input) -> Iterator[tuple[Tree, int]]:
    """Yield the single bits of `string`, indexed from each end."""
    is_only_argument = len(problem.signature.parameters) == 1
    length = make_call("length", string)
    min_length = min(inputs[string.index][1] for inputs in problem.inputs)
    max_offsets = _MAX_BIT_TERMINALS // len(problem.bit_string_parameters)
    for offset in range(min(min_length, max_offsets)):
        size = 2 if offset <= 1 else 3
        if offset >= min(min_length / 2, _NEAR_END_BITS):
            size += 1
        if is_only_argument:
            yield Bit(offset, format_tree(string)), size
        else:
            yield make_call("value_at", string, offset), size
        yield make_call("value_at", string, make_call("subtract", length, offset + 1)), size


def _make_list_terminals(numbers: Input) -> SizedTerminals:
    """Return the aggregates, the last element and the first eight elements of a list."""
    last_index = make_call("subtract", make_call("count", numbers), 1)
    terminals = [(make_call(name, numbers), 2) for name in _LIST_AGGREGATES]
    terminals += [(make_call("item", numbers, index), 2) for index in (0, last_index, 1)]
    terminals += [(make_call("item", numbers, index), 3) for index in range(2, 8)]
    return terminals


def generate_terminal_sets(problem: SynthesisProblem) -> list[TerminalSet]:
    """Return the empty set, and then sets for the bit strings as they are, reversed and inverted.

    Each transform gives the transformed strings with their integer values and, if there is only one
    string, its splits.
    """
    terminal_sets = [TerminalSet(0, {})]
    strings = problem.bit_string_parameters
    if not strings:
        return terminal_sets
    transforms = [name for name in ("reverse", "invert") if problem.has_primitives(name)]
    for transform_cost, transform in enumerate([None, *transforms]):
        views: Sequence[Tree] = strings
        view_terminals: dict[Tree, str] = {}
        if transform is not None:
            views = [make_call(transform, string) for string in strings]
            view_terminals = dict.fromkeys(views, "")
        if transform is not None or len(strings) > 1:
            integers: dict[Tree, str] = {make_call("to_int", view): "" for view in views}
            terminal_sets.append(TerminalSet(transform_cost + 1, view_terminals | integers))
        if len(strings) > 1:
            continue
        for split in _iter_splits(problem, views[0]):
            max_size = _UNLIKELY_SPLIT_SIZE if transform == "invert" else split.max_size
            terminals = view_terminals | split.terminals
            terminal_sets.append(TerminalSet(split.cost + transform_cost, terminals, max_size))
    return terminal_sets


def _iter_splits(problem: SynthesisProblem, string: Tree) -> Iterator[TerminalSet]:
    """Yield the splits of `string` in two: at each split point, and into even and odd bits."""
    for rank, split_point in enumerate(_list_split_points(problem)):
        parts = {make_call(name, string, split_point): f"{name}_part" for name in ("head", "tail")}
        cost = max(compute_tree_complexity(split_point) - 2, 1)
        if rank >= _LIKELY_SPLIT_COUNT:
            cost += 1
        # Two halves are likely to be operands, which need larger formulas.
        is_midpoint = evaluate_at_widths(split_point, problem, [64]) == ((32, 1),)
        max_size = _UNLIMITED_SIZE if is_midpoint else _UNLIKELY_SPLIT_SIZE
        yield TerminalSet(cost, {split_point: "width"} | _add_integer_values(parts), max_size)
    if problem.has_primitives("strided") and min(problem.widths) > 1:
        parts = {
            make_call("strided", string, 0, 2): "even_bits",
            make_call("strided", string, 1, 2): "odd_bits",
        }
        yield TerminalSet(2, _add_integer_values(parts))


def _list_split_points(problem: SynthesisProblem) -> list[Tree]:
    """Return the length expressions that are a nontrivial index at every width, without repeats."""
    widths = problem.widths
    split_points: dict[tuple[Pair, ...], Tree] = {}
    for expression in enumerate_length_expressions(problem):
        values = evaluate_at_widths(expression, problem, widths)
        indices = [
            numerator
            for (numerator, denominator), width in zip(values, widths)
            if denominator == 1 and 0 <= numerator <= width
        ]
        if len(indices) == len(widths) and max(indices) > 1 and indices != widths:
            split_points.setdefault(values, expression)
    return list(split_points.values())


def _add_integer_values(parts: dict[Call, str]) -> dict[Tree, str]:
    """Return each named part, followed by its unnamed integer value."""
    terminals: dict[Tree, str] = {}
    for part, name in parts.items():
        terminals[part] = name
        terminals[make_call("to_int", part)] = ""
    return terminals
