import random

from support.synthesis import X, make_function

from xcskit.dsl.ast import Input, make_call
from xcskit.dsl.examples import parse_examples
from xcskit.dsl.types import Type
from xcskit.synthesis.validation.residuals import has_systematic_residuals

Y = Input(Type.REAL, 1, "y")


def make_examples(oracle):
    rng = random.Random(0)
    inputs = [(rng.uniform(7e6, 8e6), rng.random()) for _ in range(60)]
    return parse_examples([(pair, oracle(*pair)) for pair in inputs])[0]


def test_omitted_small_term_is_systematic():
    examples = make_examples(lambda x, y: x + y)
    assert has_systematic_residuals(make_function(X, [X, Y]), examples)
    assert not has_systematic_residuals(make_function(make_call("add", X, Y), [X, Y]), examples)


def test_rounding_is_not_systematic():
    examples = make_examples(lambda x, y: round(x, 1))
    assert not has_systematic_residuals(make_function(X, [X, Y]), examples)
