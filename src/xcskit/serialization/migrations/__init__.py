"""Upgrading the model files of earlier formats. An upgraded model predicts as it did.

Each `formatN` upgrades format N to format N + 1. It works on decoded JSON, so that it does not
depend on today's classes.
"""

import msgspec

from xcskit._utils.model_types import ModelType
from xcskit.exceptions import ModelFileError
from xcskit.serialization.migrations import format1, format2

_MIGRATIONS = (format1.MIGRATIONS, format2.MIGRATIONS)
FORMAT_VERSION = len(_MIGRATIONS) + 1


def migrate_model(model_type: ModelType, raw_model: msgspec.Raw, version: int) -> msgspec.Raw:
    """Return the JSON of a model of format `version` in the current format.

    Raises:
        ModelFileError: If the JSON lacks the structure of that format.
    """
    if version == FORMAT_VERSION:
        return raw_model
    model = msgspec.json.decode(raw_model)
    try:
        for migrations in _MIGRATIONS[version - 1 :]:
            migrations[model_type](model)
    except (LookupError, TypeError, AttributeError) as error:
        raise ModelFileError(
            f"a field of format {version} is missing or has the wrong type ({error!r})"
        ) from None
    return msgspec.Raw(msgspec.json.encode(model))
