"""Exports a decision list as standalone Python or C, which validate their input as `act` does."""

import inspect
from collections.abc import Iterator
from typing import override

from xcskit.exporters.identifiers import make_identifiers
from xcskit.exporters.rules.base import ExpressionWriter
from xcskit.exporters.rules.c import CWriter
from xcskit.exporters.rules.python import PythonWriter
from xcskit.rules import policy_runtime
from xcskit.rules.decision_list import has_discrete_actions
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Rule

_PYTHON_MODULE = '''\
"""Learned with xcskit."""

import math

INPUTS = {input_names!a}
_INPUT_KEYS = {input_keys!a}
_INPUT_RANGES = {input_ranges}


def act(observation, action_mask=None):
    """Return the action of the first rule that matches and that `action_mask` allows.

    The observation is in the environment's format, or is a mapping with the keys INPUTS.
    An invalid observation or mask raises ValueError.
    """
    x = _read_observation(observation)
{body}


def _read_observation(observation):
    x = flatten_observation(observation, INPUTS, _INPUT_KEYS)
    if len(x) != len(INPUTS):
        raise ValueError(f"observation must have {{len(INPUTS)}} values; got {{len(x)}}")
    for name, value in zip(INPUTS, x):
        if not math.isfinite(value):
            raise ValueError(f"input {{name!r}} must be finite; got {{value}}")
    for name, value, (low, high) in zip(INPUTS, x, _INPUT_RANGES):
        if not (low <= value <= high and value.is_integer()):
            requirement = f"an integer in {{low}}..{{high}}"
            raise ValueError(f"input {{name!r}} must be {{requirement}}; got {{value}}")
    return x


{runtime}'''

_UNDECLARED_ACTIONS_MESSAGE = (
    "action_mask requires rules that declare their actions, as in 'Actions: action in 0..2'"
)

_C_FILE = """\
/* Learned with xcskit. Link with -lm. Action masks are not supported. x holds {input_names}.
   xk_act returns 0. If an input is not finite, or is outside its discrete range, it sets every
   action to NAN and returns -1. */
#include <math.h>

int xk_act(const double x[{array_length}], double action[{output_count}]) {{
    int is_valid = 1;
    for (int n = 0; n < {input_count}; n++) is_valid = is_valid && isfinite(x[n]);
{range_checks}\
    if (!is_valid) {{
        for (int n = 0; n < {output_count}; n++) action[n] = NAN;
        return -1;
    }}
{body}
}}
"""
_C_RANGE_CHECK = "    is_valid = is_valid && {low} <= {x} && {x} <= {high} && {x} == floor({x});\n"


class _PythonPolicyWriter(PythonWriter):
    CAN_BE_MISSING = False


class _CPolicyWriter(CWriter):
    CAN_BE_MISSING = False

    @override
    def format_feature(self, feature_index: int) -> str:
        return f"x[{feature_index}]"


def export_decision_list_python(rule_set: RuleSet) -> str:
    """Return a module that defines `INPUTS` and `act(observation, action_mask=None)`."""
    writer = _PythonPolicyWriter(rule_set)
    iter_lines = _iter_discrete_lines if has_discrete_actions(rule_set) else _iter_continuous_lines
    _, _, runtime = inspect.getsource(policy_runtime).split('"""', 2)  # omits its docstring
    return _PYTHON_MODULE.format(
        input_names=tuple(feature.name for feature in rule_set.features),
        input_keys=rule_set.input_keys,
        input_ranges=rule_set.input_ranges,
        body="\n".join(f"    {line}" for line in iter_lines(writer)),
        runtime=runtime.lstrip(),
    )


def export_decision_list_c(rule_set: RuleSet) -> str:
    """Return a file that defines `xk_act(x, action)`."""
    writer = _CPolicyWriter(rule_set)
    lines = []
    for rule in rule_set:
        action = _format_action(writer, rule, "fmin", "fmax", "rint")
        assignments = " ".join(f"action[{index}] = {value};" for index, value in enumerate(action))
        if not rule.predicates:  # only a mask can reach a later rule
            lines.append(f"    {assignments} return 0;")
            break
        lines.append(f"    if ({writer.format_condition(rule)}) {{ {assignments} return 0; }}")
    range_checks = (
        _C_RANGE_CHECK.format(x=writer.format_feature(index), low=float(low), high=float(high))
        for index, (low, high) in enumerate(rule_set.input_ranges)
    )
    identifiers = make_identifiers(feature.name for feature in rule_set.features)
    return _C_FILE.format(
        input_names=", ".join(identifiers.values()),
        input_count=len(rule_set.features),
        array_length=max(len(rule_set.features), 1),  # standard C has no empty arrays
        output_count=len(rule_set.outputs),
        range_checks="".join(range_checks),
        body="\n".join(lines),
    )


def _iter_continuous_lines(writer: PythonWriter) -> Iterator[str]:
    """Yield the Python statements that select a continuous action."""
    for rule in writer.rule_set:
        action = _format_action(writer, rule, "min", "max", "round")
        statement = f"return [{', '.join(action)}]"
        if rule.predicates:
            yield f"if {writer.format_condition(rule)}:"
            yield f"    {statement}"
        else:
            yield statement


def _iter_discrete_lines(writer: PythonWriter) -> Iterator[str]:
    """Yield the Python statements that select a discrete action, subject to the mask."""
    rule_set = writer.rule_set
    is_scalar = len(rule_set.outputs) == 1
    lowest_actions = [low for low, _ in rule_set.action_ranges]
    if rule_set.action_ranges:
        value_counts = [high - low + 1 for low, high in rule_set.action_ranges]
        split_call = f"split_action_mask(action_mask, {value_counts})"
        yield f"masks = None if action_mask is None else {split_call}"
    else:
        yield "if action_mask is not None:"
        yield f"    raise ValueError({_UNDECLARED_ACTIONS_MESSAGE!r})"
    for rule in rule_set:
        action = [int(function.intercept) for function in rule.action]
        tests = [writer.format_condition(rule)] if rule.predicates else []
        if lowest_actions:
            is_allowed = " and ".join(
                f"masks[{index}][{value - low}]"
                for index, (value, low) in enumerate(zip(action, lowest_actions))
            )
            tests.append(f"(masks is None or {is_allowed})")
        yield f"if {writer.format_conjunction(tests)}:"
        yield f"    return {action[0] if is_scalar else action}"
    if lowest_actions:
        yield "# The mask allows the action of no matching rule, so take the first allowed action."
        first_allowed = f"[low + mask.index(True) for low, mask in zip({lowest_actions}, masks)]"
        yield f"return {first_allowed}[0]" if is_scalar else f"return {first_allowed}"


def _format_action(
    writer: ExpressionWriter, rule: Rule, min_function: str, max_function: str, round_function: str
) -> list[str]:
    """Return the expression for each component of a rule's action, clipped and rounded."""
    rule_set = writer.rule_set
    expressions = list(map(writer.format_linear_function, rule.action))
    for index, (minimum, maximum) in enumerate(rule_set.limits):
        clipped = f"{min_function}({max_function}({expressions[index]}, {minimum!r}), {maximum!r})"
        expressions[index] = f"{round_function}({clipped})" if rule_set.action_ranges else clipped
    return expressions
