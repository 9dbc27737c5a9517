"""Serialization of a `System` and of a learner's arrays."""

import math
import reprlib
from collections.abc import Mapping
from typing import Annotated, Literal, cast

import msgspec
import numpy as np

from xcskit._utils.typing import Array
from xcskit.exceptions import InputError
from xcskit.lcs.component_config import Part
from xcskit.lcs.config import Settings
from xcskit.lcs.registry import find_part_type
from xcskit.lcs.system import MAX_LEARNER_BYTES, System
from xcskit.serialization.protocols import MissingDependencyError

type _Dtype = Literal["|b1", "|i1", "|u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8", "<f4", "<f8"]
type _Role = Literal["condition", "action", "network", "prediction", "policy", "screen"]


class StoredArray(msgspec.Struct, forbid_unknown_fields=True):
    """An array in little-endian C order.

    If it has several dimensions, `data` omits the trailing rows that are all zeros, such as the
    slots that were never used.
    """

    dtype: _Dtype
    shape: list[Annotated[int, msgspec.Meta(ge=0)]]
    data: bytes


class _StoredPart(msgspec.Struct, forbid_unknown_fields=True):
    class_name: str
    settings: dict[str, object]


class StoredSystem(msgspec.Struct, forbid_unknown_fields=True):
    """The class name and settings of each part, and the engine's settings."""

    parts: dict[_Role, _StoredPart]
    settings: Settings


def dump_arrays(arrays: Mapping[str, Array]) -> dict[str, StoredArray]:
    """Return the stored form of each of `arrays`, under the same key."""
    return {key: _dump_array(array) for key, array in arrays.items()}


def _dump_array(array: Array) -> StoredArray:
    dtype = cast(_Dtype, array.dtype.newbyteorder("<").str)
    stored_rows = array
    if array.ndim > 1:
        nonzero_rows = np.flatnonzero(array.any(axis=tuple(range(1, array.ndim))))
        stored_rows = array[: nonzero_rows.max(initial=-1) + 1]
    return StoredArray(dtype, list(array.shape), stored_rows.astype(dtype, copy=False).tobytes())


def restore_arrays(stored: Mapping[str, StoredArray]) -> dict[str, Array]:
    """Return the arrays that `dump_arrays` stored. They may be read-only.

    Raises:
        InputError: If an array's data does not agree with its shape, or it is too large.
    """
    return {key: _restore_array(key, stored_array) for key, stored_array in stored.items()}


def _restore_array(key: str, stored: StoredArray) -> Array:
    item_size = np.dtype(stored.dtype).itemsize
    byte_count = math.prod(stored.shape) * item_size
    stored_byte_count = len(stored.data)
    is_complete = stored_byte_count == byte_count
    can_be_padded = (
        len(stored.shape) > 1
        and stored_byte_count % item_size == 0
        and stored_byte_count < byte_count <= MAX_LEARNER_BYTES
    )
    if not is_complete and not can_be_padded:
        raise InputError(
            f"array {key!r} has {stored_byte_count:,} bytes of data, which is invalid for shape "
            f"{reprlib.repr(stored.shape)} and dtype {stored.dtype}"
        )
    values = np.frombuffer(stored.data, stored.dtype)
    if is_complete:
        return values.reshape(stored.shape)
    padded_values = np.zeros(math.prod(stored.shape), stored.dtype)
    padded_values[: len(values)] = values
    return padded_values.reshape(stored.shape)


def dump_system(system: System) -> StoredSystem:
    """Return the stored form of `system`."""
    parts = {
        cast(_Role, role): _StoredPart(type(part).__name__, msgspec.to_builtins(part))
        for role, part in system.parts().items()
    }
    return StoredSystem(parts, system.settings)


def restore_system(stored: StoredSystem, arrays: Mapping[str, Array]) -> System:
    """Return the system that `dump_system` stored.

    Args:
        stored: The stored system.
        arrays: The arrays of its learner. They bound `population_size`, so that a small damaged
            file cannot cause a large allocation.

    Raises:
        MissingDependencyError: If the class of a user-defined part has not been imported.
        ValueError: If a setting is invalid.
    """
    population_size = stored.settings.population_size
    capacity = len(arrays.get("population.votes", ()))
    if population_size > capacity:
        raise InputError(
            f"population_size is {population_size:,}, but the population has {capacity:,} slots"
        )
    parts: dict[str, Part] = {
        role: _restore_part(role, stored_part) for role, stored_part in stored.parts.items()
    }
    return System(settings=stored.settings, **parts)


def _restore_part(role: str, stored: _StoredPart) -> Part:
    part_type = find_part_type(stored.class_name)
    if part_type is None:
        raise MissingDependencyError(
            f"requires the user-defined {role} class {reprlib.repr(stored.class_name)}; "
            "import it before loading"
        )
    return msgspec.convert(stored.settings, part_type)
