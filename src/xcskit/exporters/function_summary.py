"""Text reports of learned functions: their formulas, dependencies and validation results."""

import itertools
import textwrap
from collections.abc import Sequence

from xcskit.dsl.ast import quote_name
from xcskit.dsl.clauses import format_rules
from xcskit.dsl.function import Function
from xcskit.dsl.library import Toolbox
from xcskit.dsl.types import Type

_INDENT = "    "
_MAX_RANGE_COUNT = 6


def explain_function(function: Function) -> str:
    """Return the full report of `function`.

    It has the definition and its dependencies, the formula in primitives alone, the alternative
    formulas, the domain, the validation result and any warnings.
    """
    lines = [repr(function), *_format_expansion(function)]
    if function.rivals:
        lines.append("  rivals, which fit the examples too; a call fails where one disagrees")
        lines += [_INDENT + format_rules(rules) for rules in function.rivals]
    if function.domain:
        lines.append("  domain; a call fails for an input that the examples do not cover")
        lines += [_INDENT + exclusion.reason for exclusion in function.domain]
    lines.append(f"  {_format_validation(function)}")
    lines += [f"  Note: {warning}." for warning in function.metadata.warnings]
    return "\n".join(lines)


def summarize_function(function: Function, is_reused: bool = False) -> str:
    """Return the definition of `function`, the cost of learning it, and its validation result.

    If `is_reused`, the function comes from an earlier run, and its cost is omitted.
    """
    lines = [function.definition]
    # A validated dependency is a layer, with its own summary. The search generated the others.
    for dependency in function.builds_on:
        if not dependency.metadata.checked_count:
            lines.append(textwrap.indent(repr(dependency), _INDENT))
    metadata = function.metadata
    cost = f"{metadata.instance_count:,} instances, {metadata.seconds:.2f} s"
    lines.append(f"{_INDENT}{'kept' if is_reused else cost}; {_format_validation(function)}")
    return "\n".join(lines)


def format_dependencies(toolbox: Toolbox) -> str:
    """Return a line for each function in `toolbox` that calls others, with their names."""
    lines = []
    for name, function in toolbox.items():
        if function.builds_on:
            callee_names = ", ".join(quote_name(callee.name) for callee in function.builds_on)
            lines.append(f"{quote_name(name)} builds on {callee_names}")
    return "\n".join(lines)


def _format_expansion(function: Function) -> list[str]:
    """Return the lines of the inlined definition, or none if it would add nothing."""
    if any(dependency.metadata.is_predefined for dependency in function.builds_on):
        return []
    try:
        definition = function.expanded().definition
    except ValueError as error:
        definition = f"(not shown: {error})"
    if definition == function.definition:
        return []
    return ["  expanded to axioms", textwrap.indent(definition, _INDENT)]


def _format_validation(function: Function) -> str:
    """Return a text such as "passed 400 unseen inputs of 1-12 bits"."""
    metadata = function.metadata
    inputs = f"inputs{_format_checked_lengths(function)}"
    if metadata.is_exhaustive:
        return f"correct on all {metadata.checked_count:,} {inputs}, none of them unseen"
    if not metadata.checked_count:
        return f"fits its {metadata.instance_count:,} examples, of which none was held out"
    text = f"passed {metadata.checked_count:,} unseen {inputs}"
    if metadata.error_count:
        text += f", except {metadata.error_count:,} attributed to label noise"
    return text


def _format_checked_lengths(function: Function) -> str:
    """Return a suffix such as " of 1-12 bits", or "" if no lengths were recorded."""
    if not function.metadata.checked_lengths:
        return ""
    ranges = _format_ranges(function.metadata.checked_lengths)
    if Type.BITS in function.arguments:
        return f" of {ranges} bits"
    if Type.REALS in function.arguments:
        return f" of {ranges} numbers"
    return f" ({ranges})"


def _format_ranges(values: Sequence[int]) -> str:
    """Format increasing `values` as "1-12, 20", or as one range if they have many gaps."""
    # Along a run of consecutive integers, the value minus its index is constant.
    groups = itertools.groupby(enumerate(values), key=lambda entry: entry[1] - entry[0])
    runs = [[value for _, value in group] for _, group in groups]
    if len(runs) > _MAX_RANGE_COUNT:
        runs = [list(values)]
    separator = " to " if values[0] < 0 else "-"
    texts = [f"{run[0]}{separator}{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ", ".join(texts)
