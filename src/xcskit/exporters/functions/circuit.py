"""Translates trees to a netlist by inlining calls, unrolling loops and folding constants."""

from collections.abc import Sequence
from dataclasses import replace

from xcskit.dsl.ast import Bit, Constant, Input, Tree, fold_tree
from xcskit.dsl.clauses import Clause, Rules
from xcskit.dsl.function import Function
from xcskit.dsl.primitives.base import Callee, Primitive
from xcskit.dsl.primitives.bitvector import build_concatenate
from xcskit.dsl.primitives.higher_order import Loop
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.primitives.verilog_signals import (
    FALSE_CONDITION,
    UNDEFINED_NUMBER,
    UNDEFINED_STRING,
    Netlist,
    Signal,
    UnsupportedCircuitError,
    make_constant,
    make_list_signal,
    merge_conditions,
)
from xcskit.dsl.types import LISTS, Pair, Type, has_value

_TRUE = Constant.from_value(True)


def build_call(netlist: Netlist, callee: Callee, arguments: Sequence[Signal]) -> Signal:
    """Add a call to `netlist`.

    Args:
        netlist: The netlist to extend.
        callee: A primitive, a learned function or a loop.
        arguments: The signal of each argument.

    Returns:
        The signal of the result, which is defined only where all the arguments are.

    Raises:
        UnsupportedCircuitError: If the call cannot be a circuit of fixed structure.
    """
    arguments = [
        _convert_to_integer(argument) if value_type is Type.INT else argument
        for argument, value_type in zip(arguments, callee.arguments)
    ]
    conditions = merge_conditions(arguments)
    if FALSE_CONDITION in conditions:
        return _make_undefined(callee.result)
    operands = [replace(argument, conditions=frozenset()) for argument in arguments]
    if isinstance(callee, Function):
        result = _build_function(netlist, callee, operands)
    elif isinstance(callee, Loop):
        result = _build_loop(netlist, callee, operands)
    else:
        assert isinstance(callee, Primitive)
        result = _build_primitive(netlist, callee, operands)
    return result.restrict_to(conditions)


def build_domain_conditions(
    netlist: Netlist, function: Function, inputs: Sequence[Signal]
) -> frozenset[str]:
    """Return the conditions under which `inputs` are in the domain of `function`."""
    conditions = set()
    for exclusion in function.domain:
        # Like a rule, an exclusion applies only where its condition is defined and true.
        match = _build_rule(netlist, Clause((exclusion.condition,), _TRUE), inputs)
        if not match.conditions:
            conditions.add(FALSE_CONDITION)
        elif not match.is_undefined:
            conditions.add(f"{netlist.add_boolean(match.format_conditions())} == 0")
    return frozenset(conditions)


def _build_primitive(netlist: Netlist, primitive: Primitive, operands: Sequence[Signal]) -> Signal:
    if not primitive.is_built_in:
        raise UnsupportedCircuitError(f"{primitive.name} is a user-defined primitive")
    if primitive.result not in LISTS and all(operand.is_constant for operand in operands):
        return _make_literal(primitive.run(*map(_get_constant_pair, operands)), primitive.result)
    if primitive.verilog is None:
        raise UnsupportedCircuitError(
            f"{primitive.name} gives a real number that depends on the input"
        )
    return primitive.verilog(netlist, *operands)


def _build_function(netlist: Netlist, function: Function, inputs: Sequence[Signal]) -> Signal:
    """Inline a learned function. The result is defined only where its alternatives agree."""
    string = inputs[function.width_index]
    if function.widths and string.constant_length not in function.widths:
        return _make_undefined(function.result)
    result = _build_rules(netlist, function.rules, inputs, function.result)
    if result.is_undefined:
        return result
    for rules in function.rivals:
        alternative = _build_rules(netlist, rules, inputs, function.result)
        if alternative == result:
            continue
        if alternative.is_undefined or _has_unchecked_length(function, string):
            raise UnsupportedCircuitError(
                f"the examples leave {function.name!r} ambiguous at that width"
            )
        equality = PRIMITIVES_BY_NAME["equal" if result.length is None else "same"]
        is_equal = build_call(netlist, equality, [result, alternative])
        agreement = netlist.add_boolean(f"{is_equal} && ({alternative.format_conditions()})")
        result = result.restrict_to(frozenset([f"{agreement} != 0"]))
    return result


def _has_unchecked_length(function: Function, string: Signal) -> bool:
    if string.length is None:
        return False
    return string.constant_length not in function.metadata.checked_lengths


def _build_rules(
    netlist: Netlist, rules: Rules, inputs: Sequence[Signal], result_type: Type
) -> Signal:
    """Build a priority multiplexer, which selects the first rule that has a value."""
    result = _make_undefined(result_type)
    for rule in reversed(rules):
        value = _build_rule(netlist, rule, inputs)
        if not value.conditions or result.is_undefined:
            result = value
        elif not value.is_undefined:
            result = _build_fallback(netlist, value, result)
    return result


def _build_rule(netlist: Netlist, rule: Clause, inputs: Sequence[Signal]) -> Signal:
    """Build the rule's action, which is defined only where the rule's conditions are true."""
    value = _build_tree(netlist, rule.action, inputs)
    for tree in rule.conditions:
        condition = _build_tree(netlist, tree, inputs)
        value = value.restrict_to(condition.conditions)
        if not condition.is_constant:
            value = value.restrict_to(frozenset([f"{condition} != 0"]))
        elif condition.constant_value == 0:
            value = value.restrict_to(frozenset([FALSE_CONDITION]))
    return value


def _build_fallback(netlist: Netlist, value: Signal, fallback: Signal) -> Signal:
    """Select `value` where it is defined, and otherwise `fallback`."""
    is_defined = netlist.add_boolean(value.format_conditions())
    conditions = []
    if fallback.conditions:  # otherwise the result is always defined
        is_either_defined = netlist.add_boolean(f"{is_defined} || ({fallback.format_conditions()})")
        conditions.append(f"{is_either_defined} != 0")
    return netlist.add_multiplexer(is_defined, value, fallback).restrict_to(frozenset(conditions))


def _build_tree(netlist: Netlist, tree: Tree, inputs: Sequence[Signal]) -> Signal:
    def visit_node(node: Tree, arguments: list[Signal]) -> Signal:
        match node:
            case Input(index=index):
                return inputs[index]
            case Constant(pair=pair, result=value_type):
                return _make_literal(pair, value_type)
            case Bit(index=index):
                value_at = PRIMITIVES_BY_NAME["value_at"]
                return build_call(netlist, value_at, [inputs[0], make_constant(index)])
        return build_call(netlist, node.callee, arguments)

    return fold_tree(tree, visit_node)


def _build_loop(netlist: Netlist, loop: Loop, operands: Sequence[Signal]) -> Signal:
    """Unroll a loop, with a copy of its step function for each element."""
    *state, sequence = operands
    results = []
    for element in _list_elements(netlist, loop, sequence):
        result = build_call(netlist, loop.step, [*state, element])
        results.append(result)
        if state:
            state[0] = result
    if loop.name == "fold":
        return state[0]
    if loop.is_concatenating:
        return _build_concatenation(netlist, results).restrict_to(merge_conditions(results))
    return make_list_signal(results)


def _list_elements(netlist: Netlist, loop: Loop, sequence: Signal) -> Sequence[Signal]:
    if sequence.items is not None:
        return sequence.items
    length = None if loop.has_boolean_elements else make_constant(1)
    return [replace(netlist.add_bit(bit), length=length) for bit in sequence.list_string_bits()]


def _build_concatenation(netlist: Netlist, values: Sequence[Signal]) -> Signal:
    """Concatenate Booleans or bit strings, as a balanced tree."""
    if not values:
        return _make_literal((0, 0), Type.BITS)
    if len(values) == 1:
        return replace(values[0], length=values[0].length or make_constant(1))
    middle = len(values) // 2
    prefix = _build_concatenation(netlist, values[:middle])
    suffix = _build_concatenation(netlist, values[middle:])
    return build_concatenate(netlist, prefix, suffix)


def _make_undefined(value_type: Type) -> Signal:
    if value_type in LISTS:
        return make_list_signal([UNDEFINED_NUMBER])
    return UNDEFINED_STRING if value_type is Type.BITS else UNDEFINED_NUMBER


def _make_literal(pair: Pair, value_type: Type) -> Signal:
    if not has_value(pair):
        return _make_undefined(value_type)
    if value_type is Type.BITS:
        return replace(make_constant(pair[0]), length=make_constant(pair[1]))
    return replace(make_constant(pair[0]), denominator=pair[1])


def _get_constant_pair(signal: Signal) -> Pair:
    second = signal.denominator if signal.length is None else signal.constant_length
    return signal.constant_value, second


def _convert_to_integer(x: Signal) -> Signal:
    """Return `x` with denominator 1. It is undefined if it is a constant that is no integer."""
    if x.denominator == 1:
        return x
    if not x.is_constant:
        raise UnsupportedCircuitError("a fraction that depends on the input is used as an integer")
    quotient, remainder = divmod(x.constant_value, x.denominator)
    return UNDEFINED_NUMBER if remainder else make_constant(quotient).restrict_to(x.conditions)
