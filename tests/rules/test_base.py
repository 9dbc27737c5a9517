import numpy as np
import pytest
from msgspec.structs import replace

from xcskit.exceptions import InputError
from xcskit.rules.additive import AdditiveModel
from xcskit.rules.base import RuleModel
from xcskit.rules.data import RuleSetData
from xcskit.rules.decision_list import DecisionList
from xcskit.rules.dispatch import make_rule_model
from xcskit.rules.terms import LinearFunction, Predicate, Rule, ShapeFunction
from xcskit.schema.feature import Feature

DATA = RuleSetData(
    features=(Feature("x", "number"), Feature("town", "text")),
    outputs=("y",),
    is_classifier=False,
    base=(1.0,),
    rules=(Rule(shapes=(ShapeFunction(0, (0.0, 8.0), (0.0, 8.0)),), support=5),),
    limits=((2.0, 4.0),),
)
COLUMNS = {0: np.arange(5.0)}


def make_model(**fields) -> RuleModel:
    return make_rule_model(replace(DATA, **fields))


@pytest.mark.parametrize(
    ("first_match", "expected"), [(False, AdditiveModel), (True, DecisionList)]
)
def test_first_match_selects_the_implementation(first_match, expected):
    assert type(make_model(first_match=first_match)) is expected


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"outputs": ()}, "at least one output"),
        ({"base": (0.0, 0.0)}, "`base` must have one entry per output; got 2 for 1"),
        ({"limits": ((0.0, 1.0),) * 2}, "`limits` .* got 2 for 1"),
        ({"rules": (Rule(), Rule(output=1))}, "output index of rule 2 must be less than 1; got 1"),
        ({"rules": (Rule(action=(LinearFunction(),)),)}, "must have length 0; got 1"),
        ({"first_match": True}, "must have length 1; got 0"),
        ({"rules": (Rule((Predicate(2),)),)}, "feature indices .* less than 2; got 2"),
        (
            {"rules": (Rule(shapes=(ShapeFunction(1, (1.0,), (0.0,)),)),)},
            "column 'town' in rule 1 must have category groups",
        ),
        (
            {"rules": (Rule(shapes=(ShapeFunction(0, (1.0,), (), (("a",),)),)),)},
            "column 'x' in rule 1 must have knots",
        ),
    ],
)
def test_validate_fields_describes_an_inconsistency(fields, message):
    with pytest.raises(InputError, match=message):
        make_model(**fields).validate_fields()


def test_compute_scores_clips_to_the_limits():
    assert make_model().compute_scores(COLUMNS, 5).tolist() == [[2], [2], [3], [4], [4]]


def test_compute_scores_can_skip_clipping():
    scores = make_model().compute_scores(COLUMNS, 5, should_clip=False)
    assert scores.ravel().tolist() == [1, 2, 3, 4, 5]


def test_compute_scores_covers_every_chunk(monkeypatch):
    monkeypatch.setattr("xcskit.rules.data.CHUNK_ROW_COUNT", 2)
    assert make_model(limits=()).compute_scores(COLUMNS, 5).ravel().tolist() == [1, 2, 3, 4, 5]


def test_compute_scores_accepts_zero_rows():
    assert make_model().compute_scores({0: np.zeros(0)}, 0).shape == (0, 1)


def test_format_text_numbers_the_rules_and_appends_their_statistics():
    last_line = make_model().format_text().splitlines()[-1]
    assert last_line == "  1. shape of x: +0 at 0, +8 at 8  [5 rows]"
