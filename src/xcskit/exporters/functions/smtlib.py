"""Exports a learned function as a definition in SMT-LIB's theory of fixed-size bit vectors."""

from collections.abc import Sequence
from typing import NamedTuple

from xcskit.dsl.ast import Bit, Constant, Input, Tree, fold_tree, make_evaluator, uses_input_values
from xcskit.dsl.clauses import Rules
from xcskit.dsl.function import Function
from xcskit.dsl.primitives.base import Callee, Primitive
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.types import LISTS, MAX_BITS, Pair, Type, has_value
from xcskit.exceptions import InputError
from xcskit.exporters.functions.smtlib_symbols import format_symbol, make_symbols
from xcskit.io.s_expression import format_bit_vector

_SUPPORTED_TYPES = (Type.BITS, Type.BOOL)
_NUMBER_COMPARISONS = {"greater": "bvugt", "at_least": "bvuge", "equal": "="}


class _Term(NamedTuple):
    """A translated expression. A number that is not a constant is an unsigned bit vector.

    Attributes:
        text: Its SMT-LIB text, which is empty for a numeric constant.
        width: The width of a bit vector, or 0 for a Boolean or a numeric constant.
        constant: Its value, if that depends only on the width of the inputs.
    """

    text: str
    width: int = 0
    constant: Pair | None = None

    @property
    def sort(self) -> str:
        return f"(_ BitVec {self.width})" if self.width else "Bool"


class _UnsupportedTermError(Exception):
    """An expression has no equivalent in the theory of bit vectors. The message says why."""


def export_smtlib(function: Function, bits: int | None) -> str:
    """Return the `define-fun` command for `function`.

    Learned functions that it calls are inlined. The solution of a SyGuS task is written as the
    task's grammar derives it. If the domain excludes some inputs of that width, a second command
    defines the predicate `<name>_valid`.

    Args:
        function: A function whose arguments and result are bit strings or Booleans.
        bits: The width of each bit-string argument. The default is `function.width`.

    Raises:
        InputError: If there is no valid width, or `function` cannot be expressed at that width.
    """
    if not set(function.arguments).issubset(_SUPPORTED_TYPES):
        raise InputError(
            "a function exported to SMT-LIB may take only bit strings and Booleans; "
            f"{function.name!r} takes ({', '.join(function.arguments)})"
        )
    width = bits or function.width
    if not 0 < width <= MAX_BITS:
        raise InputError(
            f"SMT-LIB needs the inputs' width: `bits` must be from 1 to {MAX_BITS:,}; "
            f"got {'no value' if bits is None else bits}"
        )
    inputs = _make_input_terms(function, width)
    try:
        if function.result not in _SUPPORTED_TYPES:
            raise _UnsupportedTermError(f"its result has the type {function.result}")
        body = _translate_function(function, inputs)
        exclusions = _translate_domain(function, inputs)
    except _UnsupportedTermError as error:
        raise InputError(
            f"{function.name!r} cannot be expressed in SMT-LIB's bit vectors: {error}"
        ) from None
    name, predicate_name = make_symbols([function.name, f"{function.name}_valid"])
    parameters = " ".join(f"({term.text} {term.sort})" for term in inputs)
    text = function.metadata.sygus_term or body.text
    definitions = f"(define-fun {name} ({parameters}) {body.sort} {text})\n"
    if exclusions:
        is_excluded = _format_application("or", ["false", *exclusions])
        definitions += f"(define-fun {predicate_name} ({parameters}) Bool (not {is_excluded}))\n"
    return definitions


def _make_input_terms(function: Function, width: int) -> list[_Term]:
    symbols = make_symbols([parameter.name for parameter in function.parameters])
    return [
        _Term(symbol, width if value_type is Type.BITS else 0)
        for symbol, value_type in zip(symbols, function.arguments)
    ]


def _format_application(operator: str, operands: Sequence[str]) -> str:
    return f"({operator} {' '.join(operands)})"


def _translate_domain(function: Function, inputs: Sequence[_Term]) -> list[str]:
    """Return a term for each exclusion that depends on more than the width of `inputs`."""
    zero_inputs = tuple((0, term.width or 1) for term in inputs)
    terms = []
    for condition, reason in function.domain:
        if uses_input_values(condition):
            terms.append(_translate_tree(condition, inputs).text)
        elif make_evaluator(condition)(zero_inputs) == (1, 1):
            raise _UnsupportedTermError(f"it is undefined at that width: {reason}")
    return terms


def _translate_function(function: Function, inputs: Sequence[_Term]) -> _Term:
    """Return the body of `function` for the terms `inputs`."""
    width = inputs[function.width_index].width
    if function.widths and width not in function.widths:
        widths = ", ".join(map(str, function.widths))
        raise _UnsupportedTermError(f"it is defined for the widths {widths}; got {width}")
    if function.rivals:
        distinct_bodies = {
            _translate_rules(alternative.expanded().rules, inputs)
            for alternative in function.readings
        }
        if len(distinct_bodies) > 1:
            raise _UnsupportedTermError("the examples leave it ambiguous at that width")
    return _translate_rules(function.rules, inputs)


def _translate_rules(rules: Rules, inputs: Sequence[_Term]) -> _Term:
    """Return nested `ite` terms, with the last rule as the default."""
    if rules[-1].conditions:
        raise _UnsupportedTermError("its last rule has a condition, so some inputs may match none")
    result = _translate_tree(rules[-1].action, inputs)
    for rule in reversed(rules[:-1]):
        conditions = [_translate_tree(tree, inputs).text for tree in rule.conditions] or ["true"]
        value = _translate_tree(rule.action, inputs)
        if value.width != result.width:
            raise _UnsupportedTermError(
                f"its rules give different widths, {value.width} and {result.width}"
            )
        test = conditions[0] if len(conditions) == 1 else _format_application("and", conditions)
        result = _Term(_format_application("ite", [test, value.text, result.text]), value.width)
    return result


def _translate_tree(tree: Tree, inputs: Sequence[_Term]) -> _Term:
    def visit_node(node: Tree, arguments: list[_Term]) -> _Term:
        match node:
            case Input(index=index):
                return inputs[index]
            case Constant(pair=pair, result=value_type):
                return _make_constant(pair, value_type)
            case Bit(index=index):
                index_term = _make_constant((index, 1), Type.INT)
                return _translate_call(PRIMITIVES_BY_NAME["value_at"], [inputs[0], index_term])
        return _translate_call(node.callee, arguments)

    return fold_tree(tree, visit_node)


def _make_constant(pair: Pair, value_type: Type) -> _Term:
    _check_constant(pair, value_type)
    if value_type is Type.BITS:
        value, width = pair
        return _Term(format_bit_vector(value, width), width, pair)
    if value_type is Type.BOOL:
        return _Term("true" if pair[0] else "false", constant=pair)
    return _Term("", constant=pair)


def _check_constant(pair: Pair, value_type: Type) -> None:
    if not has_value(pair):
        raise _UnsupportedTermError("a subexpression is undefined at that width")
    if value_type is Type.BITS and pair[1] == 0:
        raise _UnsupportedTermError("a subexpression is an empty bit string at that width")


def _translate_call(callee: Callee, arguments: Sequence[_Term]) -> _Term:
    if isinstance(callee, Function):
        body = _translate_function(callee, arguments)
        if not callee.metadata.is_predefined:
            return body
        operands = [argument.text for argument in arguments]
        return _Term(_format_application(format_symbol(callee.name), operands), body.width)
    if not (isinstance(callee, Primitive) and callee.is_built_in) or callee.result in LISTS:
        raise _UnsupportedTermError(f"there is no operator for {callee.name}")
    return _translate_primitive(callee, arguments)


def _translate_primitive(primitive: Primitive, arguments: Sequence[_Term]) -> _Term:
    name = primitive.name
    word = arguments[0]
    if name == "length":
        return _make_constant((word.width, 1), Type.INT)
    if name == "to_int":
        return word if word.constant is None else word._replace(constant=(word.constant[0], 1))
    constants = [argument.constant for argument in arguments]
    # An SMT-LIB operator is not folded, since the task's grammar may lack the resulting constant.
    if None not in constants and not primitive.smt:
        return _make_constant(primitive.run(*constants), primitive.result)
    match name, constants:
        case "head" | "tail" | "value_at", [_, tuple() as offset]:
            _check_constant(primitive.run((0, word.width), offset), primitive.result)
            return _translate_extraction(name, word, offset[0])
        case "rotate_left" | "rotate_right", [_, (shift, 1)]:
            return _Term(f"((_ {name} {shift % word.width}) {word.text})", word.width)
    return _translate_operator(primitive, arguments)


def _translate_extraction(name: str, word: _Term, offset: int) -> _Term:
    """Translate `head`, `tail` or `value_at`, whose second argument is the constant `offset`."""
    if name == "value_at":
        return _Term(f"(= {_extract_bits(word, offset, 1)} #b1)")
    start = 0 if name == "head" else word.width - offset
    return _Term(_extract_bits(word, start, offset), offset)


def _extract_bits(word: _Term, start: int, bit_count: int) -> str:
    """`start` counts from the most significant bit, but SMT-LIB counts from the least."""
    high_index = word.width - 1 - start
    return f"((_ extract {high_index} {high_index - bit_count + 1}) {word.text})"


def _translate_operator(primitive: Primitive, arguments: Sequence[_Term]) -> _Term:
    """Apply the primitive's SMT-LIB operator, after extending its operands to one width."""
    name = primitive.name
    operator = primitive.smt or _NUMBER_COMPARISONS.get(name)
    if not operator:
        raise _UnsupportedTermError(f"there is no operator for {name}")
    widths = [argument.width for argument in arguments]
    if name == "concatenate":
        operands = [argument.text for argument in arguments]
        return _Term(_format_application(operator, operands), sum(widths))
    if name in ("same", "choose_bits") and widths[-2] != widths[-1]:
        raise _UnsupportedTermError(
            f"it compares or selects bit strings of different widths, {widths[-2]} and {widths[-1]}"
        )
    width = widths[0] if name.startswith("shift") else max(widths)
    operands = [
        argument.text if value_type is Type.BOOL else _extend_to_width(argument, width)
        for argument, value_type in zip(arguments, primitive.arguments)
    ]
    result_width = width if primitive.result is Type.BITS else 0
    return _Term(_format_application(operator, operands), result_width)


def _extend_to_width(term: _Term, width: int) -> str:
    """Return the text of `term` as a bit vector of `width`, with leading zeros."""
    if term.constant is not None and term.width != width:
        value, denominator = term.constant
        is_fraction = term.width == 0 and denominator != 1
        if is_fraction or not 0 <= value < 2**width:
            raise _UnsupportedTermError(f"a constant is not an unsigned integer of {width} bits")
        return _make_constant((value, width), Type.BITS).text
    if not 0 < term.width <= width:
        raise _UnsupportedTermError(
            f"a Boolean, or a bit vector of more than {width} bits, is used as a number"
        )
    padding = width - term.width
    return f"((_ zero_extend {padding}) {term.text})" if padding else term.text
