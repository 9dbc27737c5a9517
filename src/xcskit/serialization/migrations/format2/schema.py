"""Upgrades the column types of format 2."""

from xcskit.serialization.migrations.json_objects import JsonObject, rename_keys

_FEATURE_KEYS = {
    "kind": "value_type",
    "common": "frequent_category_count",
    "coverage": "frequent_category_fraction",
    "sort": "category_type",
    "notation": "number_format",
    "calendar": "date_format",
    "left_out": "is_identifier",
}
_NUMBER_FORMAT_KEYS = {
    "mark": "decimal_separator",
    "percent": "percent_scale",
    "largest_bare": "max_bare_value",
    "zero_or_one": "is_binary",
}
_DATE_FORMAT_KEYS = {"last_short_year": "max_two_digit_year"}


def migrate_feature(feature: JsonObject) -> None:
    """Rename the keys of a feature and of its formats."""
    rename_keys(feature, _FEATURE_KEYS)
    if feature.get("category_type") == "truths":
        feature["category_type"] = "boolean"
    rename_keys(feature.get("number_format", {}), _NUMBER_FORMAT_KEYS)
    rename_keys(feature.get("date_format", {}), _DATE_FORMAT_KEYS)
