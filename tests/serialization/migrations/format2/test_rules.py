import msgspec

from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import LinearFunction, Predicate, Rule, ShapeFunction
from xcskit.serialization.migrations.format2.rules import migrate_rule_set


def decode_format2(rule, **fields):
    stored = {
        "features": [{"name": "x", "kind": "number"}, {"name": "town", "kind": "text"}],
        "outputs": ["y"],
        "classifies": False,
        "base": [0.0],
        "rules": [rule],
        **fields,
    }
    migrate_rule_set(stored)
    return msgspec.convert(stored, RuleSet)


def test_rule_set_keys_are_renamed():
    rule_set = decode_format2({}, named=True, exact=True)
    assert rule_set.has_feature_names
    assert rule_set.is_exact


def test_term_keys_are_renamed():
    stored_rule = {
        "tests": [
            {"feature": 0, "above": 1.0, "up_to": 2.0, "missing": True},
            {"feature": 1, "categories": ["Ely"], "excluded": True},
        ],
        "vote": 3.0,
        "shapes": [{"feature": 1, "heights": [4.0], "levels": [["Rye"]], "missing": 5.0}],
        "held_out": [6.0, 7.0],
    }
    assert decode_format2(stored_rule)[0] == Rule(
        predicates=(
            Predicate(0, lower_bound=1.0, upper_bound=2.0, matches_missing=True),
            Predicate(1, categories=("Ely",), is_negated=True),
        ),
        coefficient=3.0,
        shapes=(ShapeFunction(1, (4.0,), category_groups=(("Rye",),), missing_coefficient=5.0),),
        holdout_effect=(6.0, 7.0),
    )


def test_action_keys_are_renamed():
    rule_set = decode_format2({"action": [{"offset": 2.0}]}, first_match=True)
    assert rule_set[0].action == (LinearFunction(intercept=2.0),)
