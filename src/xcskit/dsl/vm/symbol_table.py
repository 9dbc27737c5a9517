"""The symbols that one search may use, and the encoding of trees as prefix lists of integers.

A node has its opcode in the low byte, and an operand in the higher bits. An opcode below INPUT is
that of a built-in primitive.
"""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from xcskit.dsl.ast import (
    Bit,
    Call,
    Constant,
    Input,
    Tree,
    count_nodes,
    format_tree,
    iter_callees,
    list_input_bits,
    list_subtrees,
)
from xcskit.dsl.function import Function
from xcskit.dsl.library import Toolbox
from xcskit.dsl.parameters import SINGLE_BIT_STRING, Parameters
from xcskit.dsl.primitives.base import Callee
from xcskit.dsl.primitives.boolean import GATES
from xcskit.dsl.primitives.registry import OPCODES, PRIMITIVES_BY_NAME
from xcskit.dsl.types import Type
from xcskit.exceptions import InputError

# Saved agents store these opcodes, so their values must not change.
INPUT = 200  # the argument at the operand's index
CONSTANT = 201  # the operand itself, as an integer
BIT = 202  # the bit of the first argument at the operand's index
FRAGMENT = 203  # the value of `fragments[operand]`
FUNCTION = 204  # a call of `compiled_functions[operand]`
PYTHON_CALL = 205  # a call that only Python can run
GUARD = 206  # its first argument if its second is true, or else UNDEFINED
OTHERWISE = 207  # its first argument if that is defined, or else its second
RETURN = 208  # the end of a program, function or fragment
LITERAL = 209  # `literals[operand]`

OPCODE_BITS = 8
OPERAND_STRIDE = 1 << OPCODE_BITS
MAX_NODES = 32  # in an evolving fragment
MAX_CONDITION_BITS = 6  # input bits in a condition's fragment, so that its truth table is one word

_MAX_REUSED_CONDITION_NODES = 30
_INLINE_CONSTANTS = range(1 << 22)  # the integers that a CONSTANT node can hold


@dataclass(frozen=True)
class SymbolTable:
    """The symbols from which a search builds trees.

    Attributes:
        callees: The primitives and learned functions that may be inner nodes.
        toolbox: The learned functions that `callees` and `fragments` may call.
        parameters: The inputs of a tree.
        result: The type of a tree's value.
        fragments: Learned trees that may be leaves.
        is_boolean_circuit: Whether the trees are gates over single input bits. A learned function
            of one bit string is then called with a Boolean argument per bit.
    """

    callees: tuple[Callee, ...]
    toolbox: Toolbox
    parameters: Parameters
    result: Type
    fragments: tuple[Tree, ...] = ()
    is_boolean_circuit: bool = False

    @classmethod
    def from_gates(
        cls, toolbox: Toolbox | None, input_count: int, call_functions: bool
    ) -> SymbolTable:
        """Return the table of Boolean gates over single input bits.

        Args:
            toolbox: Learned functions, whose conditions become leaves. A condition that occurs
                in several rules is listed as often.
            input_count: Number of input bits.
            call_functions: Whether the toolbox's Boolean functions of a few bits are callees too.
        """
        toolbox = toolbox or Toolbox()
        rules = [rule for function in toolbox.values() for rule in function.rules]
        conditions = [condition for rule in rules for condition in rule.conditions]
        fragments = tuple(tree for tree in conditions if _is_reusable(tree, input_count))
        callees: list[Callee] = list(GATES)
        if call_functions:
            callees += [function for function in toolbox.values() if _is_usable_as_gate(function)]
        return cls(
            callees=tuple(callees),
            toolbox=toolbox,
            parameters=SINGLE_BIT_STRING,
            result=Type.BOOL,
            fragments=fragments,
            is_boolean_circuit=True,
        )

    @property
    def argument_types(self) -> tuple[Type, ...]:
        return tuple(parameter.result for parameter in self.parameters)

    @functools.cached_property
    def compiled_functions(self) -> list[Function]:
        """The toolbox's functions that the compiled interpreter can run."""
        return [function for function in self.toolbox.values() if function.compiled]

    @functools.cached_property
    def literals(self) -> list[Constant]:
        """The distinct constants in `fragments` and `compiled_functions`."""
        nodes = (node for tree in self._learned_trees for node in list_subtrees(tree))
        return list(dict.fromkeys(node for node in nodes if isinstance(node, Constant)))

    @functools.cached_property
    def _learned_trees(self) -> list[Tree]:
        function_trees = (tree for function in self.compiled_functions for tree in function.trees)
        return [*self.fragments, *function_trees]

    @functools.cached_property
    def _nodes_by_callee(self) -> dict[Callee, int]:
        nodes: dict[Callee, int] = dict(OPCODES.items())
        for index, function in enumerate(self.compiled_functions):
            nodes[function] = _make_node(FUNCTION, index)
        inner_callees = (callee for tree in self._learned_trees for callee in iter_callees(tree))
        distinct_callees = dict.fromkeys([*self.callees, *inner_callees])
        python_callees = [callee for callee in distinct_callees if callee not in nodes]
        for index, callee in enumerate(python_callees):
            nodes[callee] = _make_node(PYTHON_CALL, index)
        return nodes

    @functools.cached_property
    def _callees_by_node(self) -> dict[int, Callee]:
        return {node: callee for callee, node in self._nodes_by_callee.items()}

    def encode_callee(self, callee: Callee) -> tuple[list[int], tuple[Type, ...]]:
        """Return the nodes that call `callee`, and the types of the arguments that follow them."""
        nodes = [self._nodes_by_callee[callee]]
        if not (self.is_boolean_circuit and isinstance(callee, Function)):
            return nodes, callee.arguments
        # Its bit string is packed from Booleans: append(append(bit(p), q), r).
        nodes += [OPCODES[PRIMITIVES_BY_NAME["append"]]] * (callee.width - 1)
        nodes.append(OPCODES[PRIMITIVES_BY_NAME["bit"]])
        return nodes, (Type.BOOL,) * callee.width

    def encode(self, tree: Tree) -> list[int]:
        """Return the nodes of `tree`, in prefix order."""
        return [self._encode_node(node) for node in list_subtrees(tree)]

    def _encode_node(self, node: Tree) -> int:
        match node:
            case Input(index=index):
                return _make_node(INPUT, index)
            case Constant(pair=(value, _), result=Type.INT) if value in _INLINE_CONSTANTS:
                return _make_node(CONSTANT, value)
            case Constant():
                return _make_node(LITERAL, self.literals.index(node))
            case Bit(index=index):
                return _make_node(BIT, index)
        return self._nodes_by_callee[node.callee]

    def decode(self, nodes: Iterable[int]) -> Tree:
        """Return the tree at the start of the prefix list `nodes`. Later nodes are ignored.

        Raises:
            InputError: If the list ends early or has an unknown node, as in a damaged model file.
        """
        try:
            return self._decode_subtree(map(int, nodes))
        except LookupError, RecursionError, StopIteration:
            raise InputError(
                "a code fragment is malformed: its nodes are incomplete, unknown or nested too deep"
            ) from None

    def _decode_subtree(self, nodes: Iterator[int]) -> Tree:
        node = next(nodes)
        operand, opcode = divmod(node, OPERAND_STRIDE)
        if opcode == INPUT:
            return self.parameters[operand]
        if opcode == CONSTANT:
            return Constant.from_value(operand)
        if opcode == LITERAL:
            return self.literals[operand]
        if opcode == BIT:
            return Bit(operand, format_tree(self.parameters[0]))
        if opcode == FRAGMENT:
            return self.fragments[operand]
        callee = self._callees_by_node[node]
        arguments = [self._decode_subtree(nodes) for _ in callee.arguments]
        return Call(callee, tuple(arguments))


def _make_node(opcode: int, operand: int) -> int:
    return opcode + OPERAND_STRIDE * operand


def _is_reusable(condition: Tree, input_count: int) -> bool:
    """Return whether a learned condition is small, and reads only a few bits of the input."""
    bit_indices = list_input_bits(condition)
    return (
        0 < len(bit_indices) <= MAX_CONDITION_BITS
        and max(bit_indices) < input_count
        and count_nodes(condition) <= _MAX_REUSED_CONDITION_NODES
        and not any(isinstance(node, Input) for node in list_subtrees(condition))
    )


def _is_usable_as_gate(function: Function) -> bool:
    return (
        function.result is Type.BOOL
        and function.arguments == (Type.BITS,)
        and 0 < function.width <= MAX_CONDITION_BITS
    )
