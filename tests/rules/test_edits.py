import math

from msgspec.structs import replace

from xcskit.rules.edits import clear_joint_statistics
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Rule

TEXT = """\
1 term for late. Add up those that apply, for the log-odds of yes against no. \
They are right on every row.
Start: -1
  1. if age <= 30 then +2  [40 rows; held-out effect +29.4% +/- 5.1%]"""
MEASURED_RULE = Rule(support=40, accuracy=0.5, influence=0.25, holdout_effect=(1.0, 0.5))


def make_measured_regressor():
    return replace(RuleSet.parse("", like="cost"), rules=(MEASURED_RULE, MEASURED_RULE))


def format_with_checksum():
    return str(replace(RuleSet.parse(TEXT), has_checksum=True))


def test_text_without_a_checksum_keeps_its_statistics():
    assert str(RuleSet.parse(TEXT)) == TEXT


def test_comments_and_line_endings_are_not_edits():
    text = format_with_checksum()
    saved_text = f"# reviewed\n{text}\n\nSaved in late.json\n".replace("\n", "\r\n")
    assert str(RuleSet.parse(saved_text)) == text


def test_terms_without_their_header_keep_no_statistics():
    rule_set = RuleSet.parse("if age <= 3 then +2  [40 rows]", like=RuleSet.parse(TEXT))
    assert rule_set[0].support == 0


def test_edited_text_keeps_no_statistics():
    rule_set = RuleSet.parse(format_with_checksum().replace("<= 30", "<= 3"))
    assert str(rule_set).splitlines()[-1] == "  1. if age <= 3 then +2"
    assert "right on every row" not in str(rule_set)
    assert math.isnan(rule_set.to_frame().loc[1, "accuracy"])


def test_dropping_clears_the_statistics_that_depend_on_other_terms():
    assert make_measured_regressor().dropping(1).rules == (
        Rule(support=40, accuracy=None, influence=0.25),
    )


def test_adding_clears_every_effect_and_the_added_support():
    rule_set = make_measured_regressor().adding("if age > 3 then +1  [7 rows]")
    assert [rule.support for rule in rule_set] == [40, 40, 0]
    assert [rule.holdout_effect for rule in rule_set] == [None] * 3


def test_accuracy_of_a_class_does_not_depend_on_other_terms():
    (rule,) = clear_joint_statistics([MEASURED_RULE], is_classifier=True)
    assert rule.accuracy == 0.5
