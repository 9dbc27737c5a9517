"""Converting a batch of observations to rows, with its columns matched to the inputs by name."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from xcskit._utils.typing import FloatArray
from xcskit.exceptions import InputError
from xcskit.rl.spaces import SpaceSpec
lazy from xcskit.rules.decision_list import find_input_columns
lazy from xcskit.schema.dataframe import get_column_names, get_columns, is_frame


def convert_observations(
    observations: object, spec: SpaceSpec, input_names: tuple[str, ...]
) -> FloatArray:
    """Validate a batch of observations, and return it with shape (row_count, spec.size).

    Args:
        observations: An array, a list of observations, a data frame, or a vector environment's
            batch: a tuple or a mapping with an array for each component of the space.
        spec: The observation space.
        input_names: The name of each element of an observation.

    Raises:
        InputError: If a column is missing, or an observation does not fit `spec`.
    """
    if isinstance(observations, np.ndarray):
        return spec.to_rows(observations)
    if _is_batched_by_component(observations, spec):
        observations = _split_batch(observations)
    if isinstance(observations, list | tuple):
        if spec.names or any(map(_has_labels, observations)):
            observations = [spec.to_row(value, input_names=input_names) for value in observations]
    elif is_frame(observations):
        labels = get_column_names(observations)
        indices = find_input_columns(labels, input_names, spec.names)
        columns = get_columns(observations)
        observations = np.column_stack([columns[index] for index in indices])
    return spec.to_rows(observations)


def _has_labels(observation: object) -> bool:
    """Return whether `observation` is a mapping, a pandas Series or a named tuple."""
    return hasattr(observation, "keys") or hasattr(observation, "_fields")


def _is_batched_by_component(observations: object, spec: SpaceSpec) -> bool:
    """Distinguish the batch of a vector environment from a sequence of observations."""
    if isinstance(observations, Mapping):
        return True
    if not (isinstance(observations, tuple) and spec.is_tuple):
        return False
    # An observation is a tuple, and so is the batch of a component that is itself a Tuple.
    has_only_tuple_components = all(name.partition(".")[2].startswith("x") for name in spec.names)
    return has_only_tuple_components or not all(type(value) is tuple for value in observations)


def _split_batch(batch: object) -> list[object]:
    """Return the observations of a `batch` that has an array for each component."""
    lengths = [len(list(array)) if np.iterable(array) else None for array in _iter_arrays(batch)]
    row_count = lengths[0] if lengths else None
    if row_count is None or set(lengths) != {row_count}:
        raise InputError(
            "a mapping or a tuple in `observations` must have an array for each component, all of "
            f"one length; got the lengths {lengths}. act() takes a single observation"
        )
    return _transpose_batch(batch)


def _iter_arrays(batch: Any) -> Iterator[Any]:
    if isinstance(batch, Mapping | tuple):
        for component in batch.values() if isinstance(batch, Mapping) else batch:
            yield from _iter_arrays(component)
    else:
        yield batch


def _transpose_batch(batch: Any) -> list[object]:
    if isinstance(batch, Mapping):
        return [dict(zip(batch, row)) for row in zip(*map(_transpose_batch, batch.values()))]
    if isinstance(batch, tuple):
        return list(zip(*map(_transpose_batch, batch)))
    return list(batch)
