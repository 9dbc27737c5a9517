"""Builders of examples, problems and search states for the tests of program synthesis."""

import random

from xcskit.dsl.ast import Input
from xcskit.dsl.clauses import make_unconditional_rule
from xcskit.dsl.examples import parse_examples
from xcskit.dsl.function import Function
from xcskit.dsl.library import Toolbox
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME, SYNTHESIS_PRIMITIVES
from xcskit.dsl.types import Type, has_value
from xcskit.synthesis.budget import StepBudget
from xcskit.synthesis.problem import SynthesisProblem
from xcskit.synthesis.state import SearchState
from xcskit.synthesis.validation.domain import attach_domain

BITS = Input(Type.BITS, 0, "bits")
N = Input(Type.INT, 0, "n")
X = Input(Type.REAL, 0, "x")


def list_all_strings(*widths):
    return [f"{value:0{width}b}" for width in widths for value in range(2**width)]


def sample_strings(widths, count, seed=0):
    """Return `count` random bit strings, each of a width chosen from `widths`."""
    rng = random.Random(seed)
    return [f"{rng.getrandbits(width):0{width}b}" for width in rng.choices(widths, k=count)]


def sample_words(width, count):
    """Return `count` random bit strings of one `width`, which also seeds them."""
    rng = random.Random(width)
    return [f"{rng.getrandbits(width):0{width}b}" for _ in range(count)]


def list_edge_words(width):
    """Return all zeros, all ones, and each string with a single 1."""
    return ["0" * width, "1" * width, *(f"{1 << shift:0{width}b}" for shift in range(width))]


def label_inputs(function, inputs):
    return [(value, function(value)) for value in inputs]


def is_label_flipped(key, rate):
    """Return True for a fraction `rate` of all keys, deterministically."""
    return random.Random(key).random() < rate


def get_primitives(*names):
    return [PRIMITIVES_BY_NAME[name] for name in names]


def make_state(pairs, primitives=SYNTHESIS_PRIMITIVES, *, functions=(), budget=None, **fields):
    """Return a search state for (input, output) `pairs`. `fields` are those of its problem."""
    examples, signature = parse_examples(pairs)
    inputs = [example.x for example in examples]
    fields.setdefault("max_megabytes", 10)
    problem = SynthesisProblem("f", signature, inputs, Toolbox(functions), primitives, **fields)
    return SearchState(problem, budget or StepBudget(), examples)


def make_problem(pairs, primitives=SYNTHESIS_PRIMITIVES, **options):
    return make_state(pairs, primitives, **options).problem


def make_function(tree, parameters=(BITS,), name="f"):
    return Function(name, tuple(parameters), tree.result, make_unconditional_rule(tree))


def format_rules(rules):
    return "; ".join(map(str, rules))


def count_leading_zeros(bits):
    return len(bits) - len(bits.lstrip("0"))


def compute_crc8(bits, polynomial=0x07, register=0):
    for bit in bits:
        feedback = polynomial if register >> 7 != int(bit) else 0
        register = (register << 1 & 0xFF) ^ feedback
    return f"{register:08b}"


def restrict_formula(tree, inputs, parameters=(BITS,)):
    """Return the function of `tree`, with the domain that the user's `inputs` cover."""
    examples, _ = parse_examples([(value, 0) for value in inputs])
    return attach_domain(make_function(tree, parameters), [example.x for example in examples])


def is_defined(function, *arguments):
    return has_value(function.evaluate(function.inputs(arguments, {})))
