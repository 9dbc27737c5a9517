"""Upgrades the scikit-learn estimators of format 2."""

from xcskit.serialization.migrations.format2.lcs import migrate_system
from xcskit.serialization.migrations.format2.rules import migrate_rule_set
from xcskit.serialization.migrations.json_objects import JsonObject, rename_keys

_ESTIMATOR_KEYS = {
    "settings": "params",
    "flat": "is_target_1d",
    "trials": "trial_count",
    "monotonic": "monotonic_cst",
    "screened": "screening_summary",
    "textual": "has_string_labels",
}
_RESERVOIR_KEYS = {"seen": "seen_row_count", "texts": "text_columns"}
_RESERVOIR_ARRAY_KEYS = {"tickets": "priorities"}
_APPROXIMATOR_KEYS = {
    "inputs": "feature_count",
    "names": "feature_names",
    "flat": "is_target_1d",
    "labels": "column_labels",
}


def migrate_rule_ensemble(estimator: JsonObject) -> None:
    """Rename the keys of an XCSClassifier or an XCSFRegressor."""
    rename_keys(estimator, _ESTIMATOR_KEYS)
    migrate_rule_set(estimator["rules"])
    if reservoir := estimator["rows"]:
        rename_keys(reservoir, _RESERVOIR_KEYS)
        rename_keys(reservoir["arrays"], _RESERVOIR_ARRAY_KEYS)


def migrate_approximator(approximator: JsonObject) -> None:
    """Rename the keys of an Approximator."""
    rename_keys(approximator, _APPROXIMATOR_KEYS)
    migrate_system(approximator["system"], approximator["arrays"])
