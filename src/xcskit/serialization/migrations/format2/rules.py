"""Upgrades the rule sets of format 2."""

from xcskit.serialization.migrations.format2.schema import migrate_feature
from xcskit.serialization.migrations.json_objects import JsonObject, rename_keys

_RULE_SET_KEYS = {"classifies": "is_classifier", "named": "has_feature_names", "exact": "is_exact"}
_RULE_KEYS = {"tests": "predicates", "vote": "coefficient", "held_out": "holdout_effect"}
_PREDICATE_KEYS = {
    "above": "lower_bound",
    "up_to": "upper_bound",
    "excluded": "is_negated",
    "missing": "matches_missing",
}
_SHAPE_KEYS = {
    "heights": "coefficients",
    "levels": "category_groups",
    "missing": "missing_coefficient",
}
_LINEAR_FUNCTION_KEYS = {"offset": "intercept"}


def migrate_rule_set(rule_set: JsonObject) -> None:
    """Rename the keys of a rule set, of its features and of its rules."""
    rename_keys(rule_set, _RULE_SET_KEYS)
    for feature in rule_set["features"]:
        migrate_feature(feature)
    for rule in rule_set["rules"]:
        rename_keys(rule, _RULE_KEYS)
        for predicate in rule.get("predicates", ()):
            rename_keys(predicate, _PREDICATE_KEYS)
        for shape in rule.get("shapes", ()):
            rename_keys(shape, _SHAPE_KEYS)
        for linear_function in rule.get("action", ()):
            rename_keys(linear_function, _LINEAR_FUNCTION_KEYS)
