"""Editing decoded JSON in place."""

from collections.abc import Callable, Mapping
from typing import Any

type JsonObject = dict[str, Any]
type Migration = Callable[[JsonObject], None]


def rename_keys(json_object: JsonObject, new_keys: Mapping[str, str]) -> None:
    """Rename in place each key of `json_object` that is in `new_keys`, keeping their order."""
    renamed = {new_keys.get(key, key): value for key, value in json_object.items()}
    json_object.clear()
    json_object.update(renamed)
