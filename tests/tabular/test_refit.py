import numpy as np
import pytest
from support.tabular import make_data, make_table

from xcskit.tabular._refit import refit_coefficients

ROWS = np.arange(160)
A, B, C, NOISE = (ROWS >> bit & 1 for bit in range(4))
TABLE = make_table(a=A, b=B, c=C)
# The noise is orthogonal to the columns, so each least-squares coefficient is 1.
TARGETS = A + B + C + 4.0 * NOISE
OTHER_TERMS = "\nif b then +0.5 [80 rows]\nif c then +0.5 [80 rows]"


def refit_terms(rules, directions=None):
    rule_set = refit_coefficients(make_data(TABLE, TARGETS, rules=rules), directions or {})
    return [rule.coefficient for rule in rule_set]


def test_learned_terms_keep_their_shrunk_coefficients():
    assert refit_terms("if a then +0.5 [80 rows]" + OTHER_TERMS) == [0.5] * 3


def test_terms_with_an_intercept_and_no_supports_were_learned():
    assert refit_terms("Start: 2\nif a then +0.5\nif b then +0.5") == [0.5] * 2


def test_handwritten_terms_are_fitted_freely():
    assert refit_terms("if a then +0.5\nif b then +0.5") == [1, 1]


@pytest.mark.parametrize(
    "term",
    [
        "if a then +0.5",
        "if a then +0.5 [31 rows]",
        "if a then +0 [80 rows]",
        "if a then +2 [80 rows]",
        "if a then -9 [80 rows]",
    ],
    ids=["added", "edited condition", "zero", "too large", "wrong sign"],
)
def test_only_a_new_or_contradicted_term_is_fitted_freely(term):
    assert refit_terms(term + OTHER_TERMS) == [1, 0.5, 0.5]


def test_learned_term_obeys_a_new_constraint():
    assert refit_terms("if a then +0.5 [80 rows]" + OTHER_TERMS, {0: -1}) == [0, 0.5, 0.5]
