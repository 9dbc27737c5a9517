"""Expression trees (the paper's code fragments): their nodes, traversal, evaluation and text.

Every traversal is written with `fold_tree`, a bottom-up fold.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, Self, TypeGuard

from xcskit.dsl.primitives.base import Callee, Primitive
from xcskit.dsl.primitives.higher_order import Loop
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.types import (
    LIMIT_EXCEEDED,
    LISTS,
    NO_VALUE,
    VALUE_BIT_LIMIT,
    Bits,
    Inputs,
    Pair,
    Type,
    infer_type,
    to_pair,
)

type Evaluator = Callable[[Inputs], Pair]

_MAX_BINARY_LITERAL_BITS = 16  # a longer constant prints in hexadecimal if its length allows


@dataclass(frozen=True)
class Input:
    """The function's argument at `index`. A single bit string is the paper's `attlst`."""

    result: Type
    index: int = 0
    name: str = "bits"


@dataclass(frozen=True)
class Constant:
    """A Boolean, number or bit string literal."""

    pair: Pair
    result: Type

    @classmethod
    def from_value(cls, value: object) -> Self:
        """Return the constant for a built-in `value`. A float such as 2.0 has the type INT."""
        first, second = to_pair(value)
        value_type = infer_type(value)
        if value_type is Type.REAL and second == 1:
            value_type = Type.INT
        return cls((first, second), value_type)

    def __str__(self) -> str:
        if self.result is Type.BITS:
            bits = Bits(*self.pair)
            if bits.length > _MAX_BINARY_LITERAL_BITS and bits.length % 4 == 0:
                return f"#x{bits.value:0{bits.length // 4}x}"
            return f"'{bits}'"
        numerator, denominator = self.pair
        if denominator == 1:
            return str(bool(numerator) if self.result is Type.BOOL else numerator)
        decimal = Decimal(numerator) / denominator
        is_exact = decimal.as_integer_ratio() == self.pair
        return str(decimal) if is_exact else f"({numerator} / {denominator})"


@dataclass(frozen=True)
class Bit:
    """The bit at `index` of the first argument, which prints as `input_name`.

    These are the paper's D0, D1 and so on.
    """

    index: int
    input_name: str = "bits"
    result = Type.BOOL


@dataclass(frozen=True)
class Call:
    """The application of a primitive, a learned function or a loop."""

    callee: Callee
    arguments: tuple[Tree, ...]

    @property
    def result(self) -> Type:
        return self.callee.result


type Tree = Input | Constant | Bit | Call


class ExpressionText(NamedTuple):
    """The text of an expression, and whether it needs parentheses as an operator's operand."""

    text: str
    needs_parentheses: bool = False

    def as_operand(self) -> str:
        return f"({self.text})" if self.needs_parentheses else self.text


def make_call(name: str, *arguments: Tree | int | str) -> Call:
    """Return a call of the built-in primitive `name`. An int or str argument becomes a constant."""
    subtrees = [
        Constant.from_value(argument) if isinstance(argument, int | str) else argument
        for argument in arguments
    ]
    return Call(PRIMITIVES_BY_NAME[name], tuple(subtrees))


def is_call(node: Tree, *names: str) -> TypeGuard[Call]:
    """Return whether `node` calls one of the built-in primitives `names`.

    A user's function or primitive of the same name does not match.
    """
    return isinstance(node, Call) and any(node.callee is PRIMITIVES_BY_NAME[name] for name in names)


def fold_tree[T](tree: Tree, visit: Callable[[Tree, list[T]], T]) -> T:
    """Reduce `tree` from its leaves up.

    Args:
        tree: The root node.
        visit: Called with each node and a new list of the results for that node's arguments.

    Returns:
        The result of `visit` for the root.
    """
    arguments = tree.arguments if isinstance(tree, Call) else ()
    return visit(tree, [fold_tree(argument, visit) for argument in arguments])


def list_subtrees(tree: Tree) -> list[Tree]:
    """Return `tree` and all its subtrees, in prefix order."""

    def visit_node(node: Tree, child_lists: list[list[Tree]]) -> list[Tree]:
        return [node, *(subtree for subtrees in child_lists for subtree in subtrees)]

    return fold_tree(tree, visit_node)


def rewrite_tree(tree: Tree, transform: Callable[[Tree], Tree]) -> Tree:
    """Return `tree` with `transform` applied to each node, after that node's arguments."""

    def visit_node(node: Tree, arguments: list[Tree]) -> Tree:
        if isinstance(node, Call):
            node = Call(node.callee, tuple(arguments))
        return transform(node)

    return fold_tree(tree, visit_node)


def substitute_inputs(tree: Tree, arguments: tuple[Tree, ...]) -> Tree:
    """Return `tree` with each input replaced by the element of `arguments` at its index."""

    def replace_node(node: Tree) -> Tree:
        match node:
            case Input(index=index):
                return arguments[index]
            case Bit(index=index):
                bit_string = arguments[0]
                if isinstance(bit_string, Input) and bit_string.index == 0:
                    return Bit(index, format_tree(bit_string))
                return make_call("value_at", bit_string, index)
        return node

    return rewrite_tree(tree, replace_node)


def count_nodes(tree: Tree) -> int:
    """Return the size of `tree`. The bodies of the functions that it calls are not counted."""
    return fold_tree(tree, lambda node, child_counts: 1 + sum(child_counts))


def iter_callees(tree: Tree) -> Iterator[Callee]:
    """Yield the callee of each call in `tree`, in prefix order."""
    return (node.callee for node in list_subtrees(tree) if isinstance(node, Call))


def uses_input_values(tree: Tree) -> bool:
    """Return whether `tree` depends on more than the lengths of its inputs."""

    def visit_node(node: Tree, child_results: list[bool]) -> bool:
        if not isinstance(node, Call):
            return not isinstance(node, Constant)
        is_input_length = is_call(node, "length") and isinstance(node.arguments[0], Input)
        return any(child_results) and not is_input_length

    return fold_tree(tree, visit_node)


def list_input_bits(tree: Tree) -> list[int]:
    """Return the distinct indices of the `Bit` nodes in `tree`, in increasing order."""
    return sorted({node.index for node in list_subtrees(tree) if isinstance(node, Bit)})


def make_evaluator(tree: Tree) -> Evaluator:
    """Return a closure that maps inputs to the exact value of `tree`, or to an error code."""
    return fold_tree(tree, _make_node_evaluator)


def _make_node_evaluator(node: Tree, argument_evaluators: list[Evaluator]) -> Evaluator:
    match node:
        case Input(index=index):
            return lambda inputs: inputs[index]
        case Constant(pair=pair):
            return lambda inputs: pair
        case Bit(index=index):
            return _make_bit_evaluator(index)
    return _make_call_evaluator(node, argument_evaluators)


def _make_bit_evaluator(index: int) -> Evaluator:
    def evaluate_bit(inputs: Inputs) -> Pair:
        value, length = inputs[0]
        if index >= length:
            return NO_VALUE
        return (value >> (length - 1 - index)) & 1, 1

    return evaluate_bit


def _make_call_evaluator(call: Call, argument_evaluators: list[Evaluator]) -> Evaluator:
    run_callee = call.callee.run
    is_scalar = call.result not in LISTS

    def evaluate_call(inputs: Inputs) -> Pair:
        arguments = [evaluate(inputs) for evaluate in argument_evaluators]
        for argument in arguments:
            if argument[1] < 0:  # an error code
                return argument
        result = run_callee(*arguments)
        if is_scalar and (abs(result[0]) | abs(result[1])).bit_length() > VALUE_BIT_LIMIT.get():
            return 0, LIMIT_EXCEEDED
        return result

    return evaluate_call


def format_tree(tree: Tree, is_operand: bool = False) -> str:
    """Return the text of `tree`. If `is_operand`, it is in parentheses where it needs them."""
    expression = fold_tree(tree, _format_node)
    return expression.as_operand() if is_operand else expression.text


def _format_node(node: Tree, arguments: list[ExpressionText]) -> ExpressionText:
    match node:
        case Input(name=name):
            return ExpressionText(quote_name(name))
        case Constant(pair=pair):
            return ExpressionText(str(node), needs_parentheses=pair[0] < 0)
        case Bit(index=index, input_name=input_name):
            return ExpressionText(f"{input_name}[{index}]")
    callee = node.callee
    if isinstance(callee, Primitive) and callee.template:
        text = callee.template.format(*(argument.as_operand() for argument in arguments))
        # The complement binds more tightly than any other operator.
        return ExpressionText(text, needs_parentheses=not callee.template.startswith("~"))
    argument_texts = [argument.text for argument in arguments]
    if isinstance(callee, Loop):
        argument_texts.insert(0, quote_name(callee.step.name))
    return ExpressionText(f"{quote_name(callee.name)}({', '.join(argument_texts)})")


def quote_name(name: str) -> str:
    """Return `name` as it prints in a formula: in quotes, unless it is an identifier."""
    return name if name.isidentifier() else repr(name)
