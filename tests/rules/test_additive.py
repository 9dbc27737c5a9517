import math

import numpy as np
import pytest
from msgspec.structs import replace
from support.rule_sets import make_additive_rules, make_patient_table

from xcskit._utils.model_types import ModelType
from xcskit.exceptions import InputError
from xcskit.rules.additive import AdditiveModel, compute_softmax
from xcskit.rules.rule_set import RuleSet


def parse_term(name, text):
    """Parse one term in the context of the sample rule set `name`."""
    (rule,) = RuleSet.parse(text, make_additive_rules(name))
    return rule


def test_compute_softmax_does_not_overflow():
    probabilities = compute_softmax(np.array([[1000.0, 1000.0 + math.log(3)]]))
    assert probabilities[0] == pytest.approx([0.25, 0.75])


def test_scores_are_the_intercepts_plus_the_matching_terms():
    table = make_patient_table()
    rule_set = make_additive_rules("multiclass_classifier")
    columns = rule_set.read([column for _, column in table.items()])
    expected = [[0.5, 2 * (row.age > 60), 2 * (row.smoker == "yes")] for row in table.itertuples()]
    assert AdditiveModel(rule_set).compute_scores(columns, len(table)).tolist() == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [("regressor", ModelType.REGRESSOR), ("binary_classifier", ModelType.CLASSIFIER)],
)
def test_learner_type(name, expected):
    assert AdditiveModel(make_additive_rules(name)).learner_type is expected


def test_header_says_that_there_are_no_terms():
    assert AdditiveModel(RuleSet.parse("", like="y")).format_header() == [
        "0 terms for y. Add up those that apply. "
        "No term was found that predicts it better than chance.",
        "Start: 0",
    ]


def test_header_omits_an_unknown_base_rate():
    rule_set = replace(make_additive_rules("binary_classifier"), base_rate=None)
    assert AdditiveModel(rule_set).format_header()[0].endswith("log-odds of yes against no.")


def test_binary_header_sets_the_target_classes_and_base_rate():
    rule_set = make_additive_rules("binary_classifier")
    assert rule_set.target == "ill"
    assert rule_set.outputs == ("no", "yes")
    assert rule_set.base_rate == 0.281


@pytest.mark.parametrize(
    ("name", "text", "output_index", "coefficient"),
    [
        ("regressor", "if smoker", 0, 0),
        ("regressor", "if smoker then +1; +2", 0, 3),
        ("multiple_targets", "days: -2", 1, -2),
        ("binary_classifier", "if smoker then +2", 1, 2),
        ("binary_classifier", "if smoker then yes", 1, 1),
        ("binary_classifier", "if smoker then no: +2", 1, -2),
        ("multiclass_classifier", "if smoker then -1: +3", 2, 3),
        ("multiclass_classifier", "if smoker then 'very high'", 1, 1),
    ],
)
def test_effect_sets_the_output_and_the_coefficient(name, text, output_index, coefficient):
    rule = parse_term(name, text)
    assert rule.output == output_index
    assert rule.coefficient == coefficient


def test_numeric_class_alone_is_a_name_and_not_a_coefficient():
    header = "1 term for y. Add up those that apply; the highest total wins.\nStart: 0 0; 1 0; 2 0"
    (rule,) = RuleSet.parse(f"{header}\nif x > 1 then 2")
    assert rule.output == 2
    assert rule.coefficient == 1


def test_shape_for_the_first_of_two_classes_is_negated():
    rule = parse_term("binary_classifier", "no: shape of age: +1 at 0, -2 at 1")
    assert rule.shapes[0].coefficients == (-1, 2)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("regressor", "if smoker or treated then +1", "for 'or', write two terms"),
        ("binary_classifier", "if smoker then maybe", "one of 'no', 'yes'; got 'maybe'"),
        ("multiple_targets", "if smoker then +1", "expected the name of a target"),
    ],
)
def test_invalid_effect_is_rejected(name, text, message):
    with pytest.raises(InputError, match=message):
        parse_term(name, text)


def test_frame_of_a_classifier():
    frame = AdditiveModel(make_additive_rules("binary_classifier")).to_frame()
    assert frame.to_csv(lineterminator="\n").splitlines() == [
        "rule,condition,class,vote,support,accuracy,shape,held_out_effect,standard_error",
        "1,age > 60,yes,2.0,40,0.0,,0.294,0.051",
        "2,smoker,yes,-0.5,0,,,,",
    ]


def test_frame_of_a_regressor_has_its_target_and_error_columns():
    frame = AdditiveModel(make_additive_rules("multiple_targets")).to_frame()
    assert frame["target"].tolist() == ["cost", "days"]
    assert frame["mean_error"].isna().all()
    assert frame["shape"].tolist() == ["", "shape of dose: -2 at 0, +2 at 5"]


def test_frame_has_slopes_only_for_shapes_with_one_segment():
    slopes = AdditiveModel(make_additive_rules("regressor")).to_frame()["slopes"]
    assert slopes[slopes.map(bool)].to_dict() == {6: {"age": 4 / 60}}
