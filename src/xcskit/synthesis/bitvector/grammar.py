"""The grammar of a bit-vector search, and the compilation of its productions for the kernels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeGuard

import numpy as np

from xcskit._utils.typing import IntArray
from xcskit.dsl.ast import (
    Call,
    Input,
    Tree,
    is_call,
    list_subtrees,
    rewrite_tree,
    uses_input_values,
)
from xcskit.dsl.function import inline_functions
from xcskit.dsl.primitives.base import Primitive
from xcskit.dsl.types import Type
from xcskit.exceptions import InputError
from xcskit.synthesis.bitvector import kernels

START = 0  # the start symbol
MAX_HOLES = 3  # per compiled production, and so per instruction
_FIRST_HOLE_INDEX = 100  # above the index of any function argument
_FIRST_HOLE_OPERAND = -1
_SECOND_HOLE_OPERAND = -2
_COMPOUND_CONDITION_COST = 3
_OPCODES_BY_SMT_NAME = {
    "bvnot": kernels.NOT,
    "bvneg": kernels.NEG,
    "bvand": kernels.AND,
    "bvor": kernels.OR,
    "bvxor": kernels.XOR,
    "bvadd": kernels.ADD,
    "bvsub": kernels.SUB,
    "bvmul": kernels.MUL,
    "bvshl": kernels.SHL,
    "bvlshr": kernels.LSHR,
    "bvashr": kernels.ASHR,
    "bvudiv": kernels.UDIV,
    "bvurem": kernels.UREM,
    "=": kernels.EQUAL,
    "bvult": kernels.ULT,
    "ite": kernels.ITE,
    "not": kernels.LOGICAL_NOT,
    "and": kernels.AND,
    "or": kernels.OR,
}
_COMMUTATIVE_OPCODES = (
    kernels.AND,
    kernels.OR,
    kernels.XOR,
    kernels.ADD,
    kernels.MUL,
    kernels.EQUAL,
)
_INVERTIBLE_UNARY_OPCODES = (kernels.NOT, kernels.NEG)
_INVERTIBLE_BINARY_OPCODES = (kernels.XOR, kernels.ADD, kernels.SUB, kernels.MUL)


def make_hole(index: int, hole_type: Type = Type.BITS) -> Input:
    """Return the placeholder for the subterm at `index` in a production's template."""
    return Input(hole_type, _FIRST_HOLE_INDEX + index, "_")


def is_hole(tree: Tree) -> TypeGuard[Input]:
    """Return whether `tree` is a result of `make_hole`."""
    return isinstance(tree, Input) and tree.index >= _FIRST_HOLE_INDEX


def fill_holes(template: Tree, subterms: Sequence[Tree]) -> Tree:
    """Return `template` with each hole replaced by the element of `subterms` at its index."""

    def fill_node(node: Tree) -> Tree:
        return subterms[node.index - _FIRST_HOLE_INDEX] if is_hole(node) else node

    return rewrite_tree(template, fill_node)


class Production(NamedTuple):
    """The rule that `symbol` derives `template`, with a program of `hole_symbols[i]` in hole i.

    `cost` is the size that the production adds to a program.
    """

    symbol: int
    hole_symbols: tuple[int, ...]
    template: Tree
    cost: int = 1


class CompiledProduction(NamedTuple):
    production: Production
    code: IntArray  # shape (instruction_count, kernels.INSTRUCTION_LENGTH)

    @property
    def is_commutative(self) -> bool:
        symbols = self.production.hole_symbols
        is_symmetric = len(symbols) == 2 and symbols[0] == symbols[1]
        return is_symmetric and len(self.code) == 1 and self.code[0, 0] in _COMMUTATIVE_OPCODES


class Inverse(NamedTuple):
    """A way to undo a production of the start symbol."""

    production_index: int  # in `Grammar.term_productions`
    opcode: int  # for `kernels.apply_inverse`
    unknown_hole: int  # the hole that it solves for


class Grammar:
    """Productions that are compiled to instructions on rows of words.

    A conditional, whose branches are both the start symbol, is not enumerated as a term. Its
    condition is enumerated under a separate symbol, for decision trees. Other productions with more
    than three holes are ignored.

    Attributes:
        term_productions: The productions other than conditionals.
        condition_productions: Productions of `condition_symbol`. The code computes the condition.
            The template is the conditional, with two further holes for its branches.
        condition_symbol: A symbol that no production of the grammar uses.
        fixed_trees: The content of each of the first rows of a program table. None represents the
            masks, the widths, or an intermediate result.

    Raises:
        InputError: If a production has an operation that is not on words of one width.
    """

    def __init__(self, productions: Sequence[Production]) -> None:
        self.fixed_trees: list[Tree | None] = [None, None]
        self.condition_symbol = 1 + max(production.symbol for production in productions)
        self.term_productions: list[CompiledProduction] = []
        self.condition_productions: list[CompiledProduction] = []
        for production in productions:
            if (condition := _get_condition(production)) is not None:
                compiled = self._compile_conditions(production, condition, productions)
                self.condition_productions += compiled
            elif len(production.hole_symbols) <= MAX_HOLES:
                code = self._compile_template(inline_functions(production.template))
                self.term_productions.append(CompiledProduction(production, code))

    def iter_inverses(self) -> Iterator[Inverse]:
        """Yield the inverses of the single-instruction productions over the start symbol."""
        for index, (production, code) in enumerate(self.term_productions):
            is_over_start = production.symbol == START and set(production.hole_symbols) == {START}
            if len(code) > 1 or not is_over_start:
                continue
            opcode, _, left, right, _ = code[0].tolist()
            has_unknown_left = left == _FIRST_HOLE_OPERAND and right != _FIRST_HOLE_OPERAND
            if opcode in _INVERTIBLE_UNARY_OPCODES or (
                opcode in _INVERTIBLE_BINARY_OPCODES and has_unknown_left
            ):
                yield Inverse(index, opcode, unknown_hole=0)
            if opcode == kernels.SUB and has_unknown_left and right == _SECOND_HOLE_OPERAND:
                yield Inverse(index, kernels.REVERSED_SUB, unknown_hole=1)

    def iter_bitwise_productions(self) -> Iterator[tuple[Production, int]]:
        """Yield each production that is the AND or OR of two start symbols, with its opcode."""
        for production, code in self.term_productions:
            is_over_start = production.symbol == START and production.hole_symbols == (START, START)
            if is_over_start and len(code) == 1 and code[0, 0] in (kernels.AND, kernels.OR):
                yield production, int(code[0, 0])

    def _compile_conditions(
        self, conditional: Production, condition: Tree, productions: Sequence[Production]
    ) -> Iterator[CompiledProduction]:
        """Yield the production of `condition`, and its compounds with a constant, as in `x & 1`."""
        symbols = conditional.hole_symbols[:-2]
        production = Production(self.condition_symbol, symbols, conditional.template)
        yield CompiledProduction(production, self._compile_template(condition))
        if len(symbols) != 1:
            return
        constants = list(filter(_is_constant, productions))
        for inner in productions:
            if inner.symbol != symbols[0] or len(inner.hole_symbols) != 2:
                continue
            for constant in constants:
                if constant.symbol != inner.hole_symbols[1]:
                    continue
                operand = fill_holes(inner.template, [make_hole(0), constant.template])
                template = fill_holes(conditional.template, [operand, make_hole(1), make_hole(2)])
                production = Production(
                    self.condition_symbol,
                    inner.hole_symbols[:1],
                    template,
                    _COMPOUND_CONDITION_COST,
                )
                code = self._compile_template(fill_holes(condition, [inline_functions(operand)]))
                yield CompiledProduction(production, code)

    def _compile_template(self, template: Tree) -> IntArray:
        """Return the instructions of `template`, and allocate the fixed rows that they use."""
        instructions: list[list[int]] = []

        def compile_operand(tree: Tree) -> int:
            if is_hole(tree):
                return _FIRST_HOLE_OPERAND - (tree.index - _FIRST_HOLE_INDEX)
            if not (isinstance(tree, Call) and any(map(is_hole, list_subtrees(tree)))):
                if tree not in self.fixed_trees:
                    self.fixed_trees.append(tree)
                return self.fixed_trees.index(tree)
            operands = list(map(compile_operand, tree.arguments))
            if is_call(tree, "to_int"):  # a word is stored as its integer value already
                return operands[0]
            smt_name = tree.callee.smt if isinstance(tree.callee, Primitive) else ""
            if smt_name not in _OPCODES_BY_SMT_NAME:
                raise InputError(
                    f"the grammar uses {tree.callee.name}, which is not an operation on bit "
                    "vectors of one width"
                )
            destination = len(self.fixed_trees)
            self.fixed_trees.append(None)
            padded_operands = (operands * MAX_HOLES)[:MAX_HOLES]
            instructions.append([_OPCODES_BY_SMT_NAME[smt_name], destination, *padded_operands])
            return destination

        source = compile_operand(template)
        if instructions:
            # The last instruction writes the new program's row, and needs no intermediate one.
            instructions[-1][1] = kernels.RESULT
            self.fixed_trees.pop()
        else:
            instructions.append([kernels.COPY, kernels.RESULT, source, source, source])
        return np.array(instructions, np.int64)


def _is_constant(production: Production) -> bool:
    return not production.hole_symbols and not uses_input_values(production.template)


def _get_condition(production: Production) -> Tree | None:
    """Return the condition of an if-then-else whose last two holes are its branches, or None."""
    body = inline_functions(production.template)
    hole_count = len(production.hole_symbols)
    if not (is_call(body, "choose_bits") and 2 <= hole_count <= MAX_HOLES + 2):
        return None
    condition, *branches = body.arguments
    branch_holes = [make_hole(hole_count - 2), make_hole(hole_count - 1)]
    is_over_start = {production.symbol, *production.hole_symbols[-2:]} == {START}
    is_independent = set(branch_holes).isdisjoint(list_subtrees(condition))
    return condition if branches == branch_holes and is_over_start and is_independent else None
