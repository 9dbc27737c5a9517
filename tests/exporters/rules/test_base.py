import pytest
from support.rule_sets import parse_patient_rules

from xcskit.exporters.rules.base import ExpressionWriter, is_true_literal
from xcskit.rules.terms import Predicate, Rule


class PseudocodeWriter(ExpressionWriter):
    AND = "&"
    OR = "|"
    NOT = "~"
    TRUE = "true"

    def format_feature(self, feature_index):
        return self.features[feature_index].name

    def format_is_missing(self, feature_index):
        return f"{self.format_feature(feature_index)}?"

    def format_membership(self, feature_index, categories):
        return f"{self.format_feature(feature_index)} in {'/'.join(categories)}"

    def format_branches(self, branches, default):
        return "".join(f"{condition} -> {value}; " for condition, value in branches) + default


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("always", "true"),
        ("1 < age <= 2", "~ (age?) & age > 1.0 & age <= 2.0"),
        ("(age > 1 or missing)", "(age? | (age > 1.0))"),
        ("age is missing and dose is known", "age? & ~ (dose?)"),
        ("not treated", "~ (treated?) & ~ (treated > 0.5)"),
        ("town not in {Ely, York}", "~ (town?) & ~ (town in Ely/York)"),
        ("age - 2*dose > 0", "~ (age? | dose?) & 1.0 * age + -2.0 * dose > 0.0"),
    ],
)
def test_format_condition(text, expected):
    rule_set = parse_patient_rules(text)
    assert PseudocodeWriter(rule_set).format_condition(rule_set[0]) == expected


def test_predicate_with_no_categories_is_false():
    writer = PseudocodeWriter(parse_patient_rules(""))
    assert writer.format_condition(Rule((Predicate(0, categories=()),))) == "~ true"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("+0", "0.0"),
        ("+2; shape of town: +1 for {Ely}", "(town? -> 0.0; town in Ely -> 1.0; 0.0) + 2.0"),
        (
            "shape of age: +1 at -1, +2 at 3, +5 if missing",
            "(age? -> 5.0; age <= -1.0 -> 1.0; "
            "age < 3.0 -> 2.0 * (0.125 * (age - (-1.0)) + 0.5); 2.0)",
        ),
    ],
)
def test_format_contribution(text, expected):
    rule_set = parse_patient_rules(text)
    assert PseudocodeWriter(rule_set).format_contribution(rule_set[0]) == expected


def test_is_true_literal_ignores_letter_case():
    assert list(filter(is_true_literal, ["True", "YES", "no", "False"])) == ["True", "YES"]
