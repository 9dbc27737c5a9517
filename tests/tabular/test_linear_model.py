import numpy as np
import pytest
from support.tabular import make_data, make_table

from xcskit.tabular._linear_model import LinearModel, iter_design_chunks

X = np.append(np.arange(11.0), np.nan)
TABLE = make_table(x=X, town=["a", "b", "c"] * 4)
RULES = """\
if town != c then +1; shape of x: +2 at 1, +5 at 4, -1 at 9, +7 if missing
shape of town: +3 for {a}, -2 for {b}"""
DATA = make_data(TABLE, np.arange(12.0), rules=RULES)


def test_extracted_coefficients_reproduce_the_terms():
    model = LinearModel.from_rule_set(DATA.template, {})
    ((_, design),) = iter_design_chunks(model, DATA.loss, DATA.columns)
    expected = DATA.template.scores(DATA.columns, 12)[:, 0]
    assert model.extract_coefficients() @ design == pytest.approx(expected)


def test_each_coefficient_has_its_term_and_required_sign():
    model = LinearModel.from_rule_set(DATA.template, {0: 1})
    assert model.term_indices.tolist() == [-1, 0, 0, 0, 0, 1, 1, 1]
    assert model.signs.tolist() == [0, 0, 1, 1, 0, 0, 0, 0]
