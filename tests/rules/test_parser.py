import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rule_sets import (
    ADDITIVE_TEXTS,
    CONTINUOUS_POLICY_TEXT,
    DISCRETE_POLICY_TEXT,
    make_additive_rules,
)

from xcskit.exceptions import InputError
from xcskit.rules.parser import MAX_TEXT_LENGTH, parse_rule_set
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Rule

# Every token is surrounded by spaces, so that an edit can replace any one of them.
EDITABLE_TEXT = (
    "2 terms for y. Add up those that apply, for the log-odds of a (base rate 3%) against b.\n"
    "Start: -1\n"
    "1. if 1 < x <= 2 and ( c in { p , 'q' } or missing ) and not f then +1 [ 5 rows ]\n"
    "2. if d > 2024-01-01 then shape of z : +1 at 0 , -1 at 2 , +3 if missing"
)
INVALID_WORDS = ["", "1e999", "'\\N'", "*", "-", "25:61", "9999-99-99"]


@pytest.mark.parametrize("name", ADDITIVE_TEXTS)
def test_additive_text_prints_as_it_was_parsed(name):
    assert str(make_additive_rules(name)) == ADDITIVE_TEXTS[name]


@pytest.mark.parametrize(
    "text", [DISCRETE_POLICY_TEXT, CONTINUOUS_POLICY_TEXT], ids=["discrete", "continuous"]
)
def test_decision_list_text_prints_as_it_was_parsed(text):
    assert str(RuleSet.parse(text)) == text


@given(st.data())
def test_edited_text_round_trips_or_raises_input_error(data):
    words = EDITABLE_TEXT.split(" ")
    replacements = st.sampled_from([*words, *INVALID_WORDS])
    for _ in range(data.draw(st.integers(0, 3))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(replacements)
    text = " ".join(words)
    try:
        rule_set = RuleSet.parse(text)
    except InputError:
        assert text != EDITABLE_TEXT
    else:
        assert str(RuleSet.parse(str(rule_set))) == str(rule_set)


def test_start_line_sets_intercepts_and_limits():
    data = parse_rule_set(ADDITIVE_TEXTS["multiple_targets"], None)
    assert data.outputs == ("cost", "days")
    assert data.base == (10, 3)
    assert data.limits == ((0, 11), (2, 9))


def test_start_line_of_a_binary_classifier_sets_the_second_intercept():
    assert parse_rule_set(ADDITIVE_TEXTS["binary_classifier"], None).base == (0, -1)


def test_intercepts_are_zero_without_a_start_line():
    assert parse_rule_set("0 terms for a, b.", None).base == (0, 0)


def test_template_supplies_all_but_the_rules():
    template = make_additive_rules("regressor")
    data = parse_rule_set("+3", template)
    assert data.features == template.features
    assert data.base == template.base
    assert data.limits == template.limits
    assert data.rules == (Rule(coefficient=3.0),)


def test_comments_and_command_output_are_ignored():
    text = "Held-out R2 0.9\n\n1 term for y.\n  # a comment\n+3\nSaved in model.json"
    assert parse_rule_set(text, None).rules == (Rule(coefficient=3.0),)


@pytest.mark.parametrize("text", ["", "if x > 1 then +2"])
def test_text_without_a_template_requires_a_header(text):
    with pytest.raises(InputError, match="must start with a header"):
        parse_rule_set(text, None)


def test_error_quotes_the_line_and_its_number():
    with pytest.raises(InputError) as error:
        parse_rule_set("1 term for y.\n\n  Start: 1 2", None)
    assert str(error.value) == (
        "line 3 of the rules, 'Start: 1 2': expected the end of the line; got '2'"
    )


def test_text_past_the_length_limit_is_rejected():
    with pytest.raises(InputError, match="at most 2,000,000 characters; got 2,000,001"):
        parse_rule_set(" " * (MAX_TEXT_LENGTH + 1), None)
