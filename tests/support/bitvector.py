"""Builders of bit-vector grammars, problems and SyGuS tasks."""

import random

import pytest

from xcskit.dsl.ast import Constant, Input, make_call
from xcskit.dsl.examples import Example
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.types import Type
from xcskit.synthesis.bitvector.grammar import START, Grammar, Production, make_hole
from xcskit.synthesis.bitvector.problem import BitVectorProblem

# Uncompiled kernels rely on wraparound, about which NumPy warns.
IGNORE_OVERFLOW = pytest.mark.filterwarnings("ignore:overflow encountered:RuntimeWarning")

X = Input(Type.BITS, 0, "x")
Y = Input(Type.BITS, 1, "y")
TASK_GRAMMAR = "x #x00 #x01 (bvnot S) (halve S) (bvand S S) (bvadd S S) (pick S S S)"


def make_word(value, width=8):
    return Constant((value, width), Type.BITS)


def make_production(name):
    """Return the production that applies a primitive to the start symbol."""
    arity = len(PRIMITIVES_BY_NAME[name].arguments)
    return Production(START, (START,) * arity, make_call(name, *map(make_hole, range(arity))))


def make_conditional():
    """Return the production of `if hole_0 == 1 then hole_1 else hole_2` on 8-bit words."""
    condition = make_call("same", make_hole(0), make_word(1))
    template = make_call("choose_bits", condition, make_hole(1), make_hole(2))
    return Production(START, (START,) * 3, template)


def make_grammar(*primitive_names, terminals=(X, Y), has_conditional=False):
    productions = [Production(START, (), terminal) for terminal in terminals]
    productions += map(make_production, primitive_names)
    if has_conditional:
        productions.append(make_conditional())
    return Grammar(productions)


def make_word_problem(grammar, function, example_count=8, width=8, operands=None):
    """Return a problem whose outputs are `function(x, y)`, on `operands` or on random words."""
    rng = random.Random(0)
    if operands is None:
        operands = [(rng.getrandbits(width), rng.getrandbits(width)) for _ in range(example_count)]
    examples = [
        Example(((x, width), (y, width)), (function(x, y) % 2**width, width)) for x, y in operands
    ]
    return BitVectorProblem(grammar, examples, [width] * len(examples))


def compute_task_output(x):
    return (x + x) & 0xFF if x & 1 else ~(x >> 1) & 0xFF


def format_task(version=2, grammar=TASK_GRAMMAR, function=compute_task_output):
    """Return the text of a SyGuS task with 40 examples of `function` on 8-bit words."""
    word = "(_ BitVec 8)" if version == 2 else "(BitVec 8)"
    declarations = f"((S {word}))" if version == 2 else ""
    inputs = random.Random(0).sample(range(256), 40)
    lines = [
        "(set-logic BV) ; a comment",
        f"(define-fun halve ((x {word})) {word} (bvlshr x #x01))",
        f"(define-fun pick ((x {word}) (y {word}) (z {word})) {word} (ite (= x #x01) y z))",
        f"(synth-fun f ((x {word})) {word} {declarations}",
        f"  ((S {word} ({grammar}))))",
        *(f"(constraint (= (f #x{x:02x}) #b{function(x):08b}))" for x in inputs),
        "(check-synth)",
    ]
    return "\n".join(lines)
