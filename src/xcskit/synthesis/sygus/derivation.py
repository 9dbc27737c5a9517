"""Writes a term as the task's grammar derives it, with that grammar's names and operand counts.

A tree has lost that spelling: it holds the value of a named constant, and only binary operators.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from xcskit.dsl.ast import Call, Constant, Tree
from xcskit.dsl.types import Type
from xcskit.io.s_expression import Expression, format_bit_vector
from xcskit.synthesis.bitvector.grammar import START, Production, is_hole

type Source = str | tuple[Source, ...] | None  # an expression, with None for each hole


class SourceProduction(NamedTuple):
    """A production, with its expression in the task."""

    production: Production
    source: Source


def mark_holes(expression: Expression, nonterminal_names: Collection[Expression]) -> Source:
    """Return `expression` with None for each operand that is one of `nonterminal_names`."""
    if isinstance(expression, str):
        return None if expression in nonterminal_names else expression
    operator, *operands = expression
    return (operator, *(mark_holes(operand, nonterminal_names) for operand in operands))


def derive_expression(
    tree: Tree, productions: Sequence[SourceProduction], constant_symbols: Collection[int]
) -> Expression:
    """Return the expression by which the start symbol derives `tree`.

    Args:
        tree: A term of the grammar.
        productions: The productions, other than those of `(Constant sort)` for bit vectors.
        constant_symbols: The symbols that derive any bit-vector constant.
    """
    expressions: dict[tuple[int, int], Expression] = {}

    def derive_term(term: Tree, symbol: int, ancestors: frozenset[int]) -> Expression | None:
        """`ancestors` are the symbols that are already deriving `term`, which must not recur."""
        if (symbol, id(term)) in expressions:
            return expressions[symbol, id(term)]
        if symbol in ancestors:
            return None
        if symbol in constant_symbols and isinstance(term, Constant) and term.result is Type.BITS:
            return format_bit_vector(*term.pair)
        for production, source in productions:
            if production.symbol != symbol:
                continue
            subterms = _match_template(production.template, term)
            if subterms is None:
                continue
            inherited = ancestors | {symbol} if source is None else frozenset()
            operands = []
            for subterm, hole_symbol in zip(subterms, production.hole_symbols, strict=True):
                if (operand := derive_term(subterm, hole_symbol, inherited)) is None:
                    break
                operands.append(operand)
            else:
                expressions[symbol, id(term)] = _fill_source(source, iter(operands))
                return expressions[symbol, id(term)]
        return None

    expression = derive_term(tree, START, frozenset())
    assert expression is not None, "the search builds only terms of the grammar"
    return expression


def _match_template(template: Tree, term: Tree) -> list[Tree] | None:
    """Return the subterms of `term` in the holes of `template`, or None if it does not match."""
    if is_hole(template):
        return [term]
    if not (isinstance(template, Call) and isinstance(term, Call)):
        return [] if template == term else None
    if template.callee is not term.callee:
        return None
    subterms = []
    for inner_template, argument in zip(template.arguments, term.arguments):
        if (matches := _match_template(inner_template, argument)) is None:
            return None
        subterms += matches
    return subterms


def _fill_source(source: Source, operands: Iterator[Expression]) -> Expression:
    """Return `source` with the next of `operands` in each hole, from left to right."""
    if source is None:
        return next(operands)
    if isinstance(source, str):
        return source
    return tuple(_fill_source(item, operands) for item in source)
