"""Random generation and splicing of typed code fragments.

Generation follows Algorithm 1 of Alvarez, Nguyen, Browne and Zhang (2020, arXiv:2006.01415).

A fragment is an array of shape (3, MAX_NODES) with a column for each node, in prefix order. Its
rows are the encoded node (NODE), the type category that the node's parent expects (EXPECTED_TYPE),
and the node's depth (DEPTH).
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import component, kernel
from xcskit._jit.random import below, uniform
from xcskit._utils.typing import FloatArray, IntArray, RngState
from xcskit.dsl.primitives.base import Callee
from xcskit.dsl.types import TYPE_CATEGORIES, Type
from xcskit.dsl.vm.symbol_table import (
    BIT,
    CONSTANT,
    FRAGMENT,
    INPUT,
    MAX_NODES,
    OPERAND_STRIDE,
    SymbolTable,
)
from xcskit.exceptions import InputError

NODE = 0
EXPECTED_TYPE = 1
DEPTH = 2
_ROW_COUNT = 3

NO_NODE = -1

_CATEGORY_TYPES = (Type.BOOL, Type.REAL, Type.BITS)  # indexed as in TYPE_CATEGORIES; no lists
_LEAF_RATE = 0.5  # below the root
_LEARNED_LEAF_RATE = 0.5


def make_fragment_array(*shape: int) -> IntArray:
    """Allocate an array of empty fragments, of shape (*shape, 3, MAX_NODES)."""
    return np.zeros((*shape, _ROW_COUNT, MAX_NODES), np.int32)


def make_ragged_table(rows: Sequence[Sequence[int]]) -> IntArray:
    """Pack `rows` of different lengths into a matrix whose first column holds their lengths.

    >>> make_ragged_table([[7, 8], []]).tolist()
    [[2, 7, 8], [0, 0, 0]]
    """
    max_length = max(map(len, rows), default=0)
    table = np.zeros((len(rows), 1 + max_length), np.int32)
    for index, row in enumerate(rows):
        table[index, : 1 + len(row)] = [len(row), *row]
    return table


@component()
class FragmentGrammar(NamedTuple):
    """The productions of each type category. Every table is from `make_ragged_table`.

    Attributes:
        result_type: The type category of a complete fragment.
        max_depth: The depth at which only leaves are generated. The root has depth 0.
        root_leaf_rate: The probability that the root is a leaf.
        small_constants: Whether constants are sampled log-uniformly instead of uniformly.
        callee_nodes: For each callee, the nodes that encode a call.
        callee_argument_types: For each callee, the type category of each argument.
        callees: For each type category, the indices of the callees that return it.
        base_leaves: For each type category, the terminals of the paper's Table 3.
        learned_leaves: For each type category, the reusable fragments of earlier layers.
        stack: Buffer for the type category and depth of each subtree that is yet to be grown.
    """

    result_type: int
    max_depth: int
    root_leaf_rate: float
    small_constants: bool
    callee_nodes: IntArray
    callee_argument_types: IntArray
    callees: IntArray
    base_leaves: IntArray
    learned_leaves: IntArray
    stack: IntArray

    @classmethod
    def from_symbol_table(
        cls,
        symbol_table: SymbolTable,
        max_depth: int,
        root_leaf_rate: float,
        small_constants: bool = True,
    ) -> Self:
        """Build the tables for the symbols in `symbol_table`.

        The other arguments are stored as the attributes of the same names.

        Raises:
            InputError: If no fragment can have the result type.
        """
        base_leaves = _group_by_category(_get_base_leaf_types(symbol_table))
        callees = _list_usable_callees(symbol_table, base_leaves)
        callee_indices = _group_by_category(
            {index: callee.result for index, callee in enumerate(callees)}
        )
        learned_leaf_types = {
            FRAGMENT + OPERAND_STRIDE * index: fragment.result
            for index, fragment in enumerate(symbol_table.fragments)
        }
        if not symbol_table.callees:  # every fragment is then a learned leaf
            base_leaves = [list(learned_leaf_types)] * len(_CATEGORY_TYPES)

        result_type = TYPE_CATEGORIES[symbol_table.result]
        if not callee_indices[result_type] and not base_leaves[result_type]:
            argument_types = ", ".join(str(leaf.result) for leaf in symbol_table.parameters)
            raise InputError(
                f"no primitive computes a result of type {symbol_table.result} from arguments of "
                f"type {argument_types}; add one to `primitives`"
            )
        encodings = [symbol_table.encode_callee(callee) for callee in callees]
        argument_categories = [
            [TYPE_CATEGORIES[argument] for argument in arguments] for _, arguments in encodings
        ]
        return cls(
            result_type=result_type,
            max_depth=max_depth,
            root_leaf_rate=root_leaf_rate,
            small_constants=small_constants,
            callee_nodes=make_ragged_table([nodes for nodes, _ in encodings]),
            callee_argument_types=make_ragged_table(argument_categories),
            callees=make_ragged_table(callee_indices),
            base_leaves=make_ragged_table(base_leaves),
            learned_leaves=make_ragged_table(_group_by_category(learned_leaf_types)),
            stack=np.zeros((MAX_NODES, 2), np.int32),
        )

    def grow_subtree(
        self,
        fragment: IntArray,
        start: int,
        expected_type: int,
        depth: int,
        max_size: int,
        x: FloatArray,
        rng: RngState,
    ) -> int:
        """Write a random subtree by the grow method, and return the index after its last node.

        Args:
            fragment: The fragment to write to.
            start: The index of the subtree's root.
            expected_type: The type category of that root.
            depth: The depth of that root.
            max_size: The maximum number of nodes in the subtree.
            x: The observation, whose length bounds the constants and bit positions.
            rng: The random state.
        """
        stack = self.stack
        stack[0, 0] = expected_type
        stack[0, 1] = depth
        stack_size = 1
        end = start
        max_call_size = (self.callee_nodes.shape[1] - 1) + (self.callee_argument_types.shape[1] - 1)
        while stack_size:
            stack_size -= 1
            expected_type = stack[stack_size, 0]
            depth = stack[stack_size, 1]
            fragment[EXPECTED_TYPE, end] = expected_type
            fragment[DEPTH, end] = depth

            has_capacity = end - start + stack_size + max_call_size <= max_size
            can_call = depth < self.max_depth and has_capacity
            leaf_rate = _LEAF_RATE if depth else self.root_leaf_rate
            is_leaf = not can_call or uniform(rng) < leaf_rate
            leaf_count = self.base_leaves[expected_type, 0]
            callee_count = self.callees[expected_type, 0]
            if leaf_count and (is_leaf or not callee_count):
                can_reuse = depth <= self.max_depth
                fragment[NODE, end] = self.sample_leaf(expected_type, can_reuse, x, rng)
                end += 1
                continue

            callee = _sample_entry(self.callees[expected_type], rng)
            node_count = self.callee_nodes[callee, 0]
            for index in range(node_count):
                fragment[NODE, end] = self.callee_nodes[callee, 1 + index]
                end += 1
            # A call of several nodes packs its arguments into a bit string for a learned function.
            # A depth past the maximum restricts those arguments to input bits.
            argument_depth = self.max_depth + 1 if node_count > 1 else depth + 1
            for argument in range(self.callee_argument_types[callee, 0], 0, -1):
                stack[stack_size, 0] = self.callee_argument_types[callee, argument]
                stack[stack_size, 1] = argument_depth
                stack_size += 1
        return end

    def sample_leaf(self, expected_type: int, can_reuse: bool, x: FloatArray, rng: RngState) -> int:
        """Return a random encoded leaf, which may be a learned fragment if `can_reuse`.

        Args:
            expected_type: The type category of the leaf.
            can_reuse: Whether learned fragments are candidates.
            x: The observation. Its length bounds bit indices and constants.
            rng: The random state.
        """
        learned_leaves = self.learned_leaves[expected_type]
        if can_reuse and learned_leaves[0] and uniform(rng) < _LEARNED_LEAF_RATE:
            return _sample_entry(learned_leaves, rng)
        node = _sample_entry(self.base_leaves[expected_type], rng)
        if node == BIT:
            operand = below(rng, len(x))
        elif node != CONSTANT:
            operand = 0
        elif self.small_constants:
            operand = int((max(len(x), 2) + 1.0) ** uniform(rng))
        else:
            operand = 1 + below(rng, len(x))
        return node + OPERAND_STRIDE * operand

    def validate_boolean_fragment(self, fragment: IntArray) -> None:
        """Raise InputError unless the columns of `fragment` are one Boolean tree. Not compiled."""
        expected_depths = [0]
        for index, (node, expected_type, depth) in enumerate(fragment.T.tolist()):
            if not expected_depths:
                raise InputError(
                    f"a fragment has nodes after the end of its tree, at index {index}"
                )
            expected_depth = expected_depths.pop()
            if (expected_type, depth) != (self.result_type, expected_depth):
                raise InputError(
                    f"node {index} of a fragment must have type category {self.result_type} and "
                    f"depth {expected_depth}; got {expected_type} and {depth}"
                )
            expected_depths += [depth + 1] * _get_boolean_arity(self, node)
        if expected_depths:
            raise InputError("a fragment ends before the last argument of its tree")


def _get_boolean_arity(grammar: FragmentGrammar, node: int) -> int:
    """Return the arity of a gate or a Boolean leaf, or raise InputError for any other node."""
    leaf_count, *learned_leaves = grammar.learned_leaves[TYPE_CATEGORIES[Type.BOOL]].tolist()
    is_input_bit = node > 0 and node % OPERAND_STRIDE == BIT
    if is_input_bit or node in learned_leaves[:leaf_count]:
        return 0
    gate_nodes = grammar.callee_nodes[:, 1].tolist()
    if node not in gate_nodes:
        raise InputError(f"a fragment's node must be a gate or a Boolean leaf; got opcode {node}")
    return int(grammar.callee_argument_types[gate_nodes.index(node), 0])


def _get_base_leaf_types(symbol_table: SymbolTable) -> dict[int, Type]:
    """Return the type of each terminal: the arguments, constants, and bits of a lone bit string."""
    parameters = symbol_table.parameters
    leaf_types = {INPUT + OPERAND_STRIDE * leaf.index: leaf.result for leaf in parameters}
    leaf_types[CONSTANT] = Type.INT
    if [leaf.result for leaf in parameters] == [Type.BITS]:
        leaf_types[BIT] = Type.BOOL
    return leaf_types


def _group_by_category(types: Mapping[int, Type]) -> list[list[int]]:
    """Return for each type category the keys whose type is assignable to it."""
    return [
        [key for key, value_type in types.items() if value_type.is_assignable_to(category_type)]
        for category_type in _CATEGORY_TYPES
    ]


def _list_usable_callees(symbol_table: SymbolTable, base_leaves: list[list[int]]) -> list[Callee]:
    """Return the callees whose every argument can be a leaf, so that growth always terminates."""
    leaf_categories = {category for category, leaves in enumerate(base_leaves) if leaves}
    return [
        callee
        for callee in symbol_table.callees
        if all(TYPE_CATEGORIES[argument] in leaf_categories for argument in callee.arguments)
    ]


@kernel
def _sample_entry(ragged_row: IntArray, rng: RngState) -> int:
    return int(ragged_row[1 + below(rng, ragged_row[0])])


@kernel
def sample_compatible_node(
    fragment: IntArray, size: int, depth: int, expected_type: int, rng: RngState
) -> int:
    """Return the index of a random node with this `depth` and `expected_type`, or NO_NODE.

    Only the first `size` nodes of `fragment` are candidates.
    """
    selected_index = NO_NODE
    candidate_count = 0
    for index in range(size):
        if fragment[DEPTH, index] == depth and fragment[EXPECTED_TYPE, index] == expected_type:
            candidate_count += 1
            if below(rng, candidate_count) == 0:  # reservoir sampling
                selected_index = index
    return selected_index


@kernel
def find_subtree_end(fragment: IntArray, size: int, start: int) -> int:
    """Return the index after the subtree at `start`, in a `fragment` of `size` nodes."""
    end = start + 1
    while end < size and fragment[DEPTH, end] > fragment[DEPTH, start]:
        end += 1
    return end


@kernel
def append_nodes(target: IntArray, size: int, source: IntArray, start: int, end: int) -> int:
    """Copy nodes [start, end) of `source` to `target` at index `size`, and return its new size."""
    for offset in range(end - start):
        for row in range(_ROW_COUNT):
            target[row, size + offset] = source[row, start + offset]
    return size + end - start
