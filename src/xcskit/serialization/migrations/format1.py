"""Upgrades format 1 to format 2, in place."""

import base64

from xcskit._utils.model_types import ModelType
from xcskit.serialization.migrations.json_objects import JsonObject, Migration

_PARAMETER_NAMES = {"bits": "bits", "int": "n"}


def _migrate_toolbox(toolbox: JsonObject) -> None:
    """Replace each function's `argument` type with `parameters`, in place.

    A function of format 1 had one argument, whose type determined its name.
    """
    for function in toolbox["functions"]:
        argument_type = function.pop("argument")
        function["parameters"] = {_PARAMETER_NAMES[argument_type]: argument_type}


def _migrate_rule_ensemble(estimator: JsonObject) -> None:
    """Convert slopes to shape functions, and the scores of two classes to one log-odds."""
    rule_set = estimator["rules"]
    feature_ranges = [
        [feature.pop(key, 0.0) for key in ("low", "high", "mean")]
        for feature in rule_set["features"]
    ]
    is_binary = rule_set["classifies"] and len(rule_set["outputs"]) == 2
    for rule in rule_set["rules"]:
        rule["shapes"] = [
            _convert_slope(feature_index, slope, *feature_ranges[feature_index])
            for feature_index, slope in rule.pop("slopes", ())
        ]
        if is_binary and rule["output"] == 0:
            rule |= {"output": 1, "vote": -rule["vote"], "accuracy": 1 - rule["accuracy"]}
    if is_binary:
        rule_set["base"] = [0.0, rule_set["base"][1] - rule_set["base"][0]]
    for feature in rule_set["features"]:
        _migrate_feature(feature)
    rule_set["first_label"] = 1


def _migrate_feature(feature: JsonObject) -> None:
    """Format 1 read 50% as 50, the year 68 as 2068, and dates with or without a time zone."""
    decimal_separator = "," if feature.pop("decimal_comma", False) else ""
    feature["notation"] = {"mark": decimal_separator, "percent": 1.0, "zero_or_one": True}
    datetime_format = feature.pop("date_format", "ISO8601")
    date_format = datetime_format.split(" %H")[0].split(" %I")[0]
    feature["calendar"] = {"format": date_format, "zone": None, "last_short_year": 2068}


def _convert_slope(
    feature_index: int, slope: float, minimum: float, maximum: float, mean: float
) -> JsonObject:
    """Return the shape function that is equivalent to a linear term of format 1.

    Such a term clipped its feature to [minimum, maximum], and imputed `mean` if it was missing.
    """
    knots = sorted({minimum, maximum})
    knot_values = [slope * knot for knot in knots]
    return {
        "feature": feature_index,
        "knots": knots,
        "heights": knot_values,
        "missing": slope * mean,
    }


def _add_fitness_update_counts(arrays: JsonObject) -> None:
    """Deletion used a classifier's experience as the count of its fitness updates."""
    if "population.stats.experience" in arrays:
        arrays["population.stats.judged"] = arrays["population.stats.experience"]


def _migrate_approximator(approximator: JsonObject) -> None:
    _add_fitness_update_counts(approximator["arrays"])


def _migrate_agent(agent: JsonObject) -> None:
    """Format 1 squashed exactly the unbounded observations, and counted only exploring steps."""
    space = agent["observations"]
    is_squashed = bytes(None in bounds for bounds in zip(space["low"], space["high"]))
    agent["arrays"]["codec"]["squashed"] = {
        "dtype": "|b1",
        "shape": [len(is_squashed)],
        "data": base64.b64encode(is_squashed).decode(),
    }
    for arrays in agent["arrays"].values():
        _add_fitness_update_counts(arrays)
    _migrate_toolbox(agent["toolbox"])
    agent |= {"exploring_steps": agent["steps"], "env_arguments": [], "env_fingerprint": ""}


MIGRATIONS: dict[ModelType, Migration] = {
    ModelType.TOOLBOX: _migrate_toolbox,
    ModelType.FUNCTION: _migrate_toolbox,
    ModelType.LCS_AGENT: _migrate_agent,
    ModelType.CLASSIFIER: _migrate_rule_ensemble,
    ModelType.REGRESSOR: _migrate_rule_ensemble,
    ModelType.APPROXIMATOR: _migrate_approximator,
}
