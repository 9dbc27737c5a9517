"""Upgrades the toolboxes of format 2."""

from xcskit.serialization.migrations.json_objects import JsonObject, rename_keys

_FUNCTION_KEYS = {"evidence": "metadata"}
_METADATA_KEYS = {
    "instances": "instance_count",
    "evaluations": "evaluation_count",
    "checked": "checked_count",
    "doubts": "warnings",
    "columns": "input_columns",
    "output": "output_column",
    "hexadecimal": "hexadecimal_indices",
    "errors": "error_count",
    "exhaustive": "is_exhaustive",
    "given": "is_predefined",
}


def migrate_toolbox(toolbox: JsonObject) -> None:
    """Rename in place the keys of each function in `toolbox`, and those of its metadata."""
    for function in toolbox["functions"]:
        rename_keys(function, _FUNCTION_KEYS)
        rename_keys(function["metadata"], _METADATA_KEYS)
