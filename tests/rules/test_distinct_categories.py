import pandas as pd
import pytest
from msgspec.structs import replace

from xcskit.rules.rule_set import RuleSet
from xcskit.schema.feature import Feature


def make_rule_set(categories, term):
    feature = Feature("code", "text", categories=categories)
    return replace(RuleSet.parse("", like="cost"), features=(feature,)).adding(term)


@pytest.mark.parametrize(
    ("categories", "term", "expected"),
    [
        (("AA", "Aa", "aa"), "if code = AA then +1", [1, 0, 0]),
        (("1.1", "1.10", "2"), "if code = '1.10' then +1", [0, 1, 0]),
        (("FR", "NA", "ZA"), "if code != FR then +1", [0, 1, 1]),
    ],
)
def test_parsed_text_keeps_the_categories_apart(categories, term, expected):
    text = str(make_rule_set(categories, term))
    parsed = RuleSet.parse(text)
    assert parsed.predict(pd.DataFrame({"code": categories})).tolist() == expected
    assert str(parsed) == text


def test_ordinary_categories_need_no_line():
    text = str(make_rule_set(("oak", "elm"), "if code = oak then +1"))
    assert text.splitlines()[-1] == "  1. if code = oak then +1"
