"""Serialization of `Approximator`."""

from typing import Annotated

import msgspec
import numpy as np
from sklearn.utils.validation import check_is_fitted

from xcskit._utils.model_types import ModelType
from xcskit._utils.validation import require_condition
from xcskit.lcs.engine.state import get_saved_arrays
from xcskit.serialization.lcs import (
    StoredArray,
    StoredSystem,
    dump_arrays,
    dump_system,
    restore_arrays,
    restore_system,
)
from xcskit.tabular.xcsf import Approximator


class _StoredApproximator(msgspec.Struct, forbid_unknown_fields=True):
    system: StoredSystem
    max_trials: int | None
    feature_count: Annotated[int, msgspec.Meta(ge=1)]
    feature_names: list[str]  # empty unless the labels were strings
    ranges: list[tuple[float, Annotated[float, msgspec.Meta(gt=0)]]]  # each minimum and width
    is_target_1d: bool
    arrays: dict[str, StoredArray]
    column_labels: list[str] = msgspec.field(default_factory=list)  # of any type, as strings
    random_state: Annotated[int, msgspec.Meta(ge=0)] | None = None  # None for a generator


def dump_model(model: Approximator) -> _StoredApproximator:
    """Return the stored form of a fitted approximator."""
    check_is_fitted(model, "learner_")
    seed = model.random_state
    return _StoredApproximator(
        system=dump_system(model.system_),
        max_trials=model.max_trials,
        feature_count=model.n_features_in_,
        feature_names=list(getattr(model, "feature_names_in_", [])),
        ranges=model.ranges_.T.tolist(),
        is_target_1d=model._is_target_1d,
        arrays=dump_arrays(get_saved_arrays(model.learner_)),
        column_labels=model._column_labels,
        random_state=int(seed) if isinstance(seed, int | np.integer) else None,
    )


def get_primitives(model: object) -> tuple[()]:
    """Implement `ModelCodec.get_primitives`. An approximator calls none."""
    return ()


def restore_model(model_type: ModelType, raw: msgspec.Raw, **_: object) -> Approximator:
    """Decode and validate an approximator. Raise ValueError if `raw` is invalid."""
    stored = msgspec.json.decode(raw, type=_StoredApproximator)
    require_condition(
        len(stored.ranges) > stored.feature_count,
        f"ranges must have an entry for each of the {stored.feature_count} inputs and for each "
        f"target; got {len(stored.ranges)}",
    )
    arrays = restore_arrays(stored.arrays)
    system = restore_system(stored.system, arrays)
    model = Approximator(
        system.condition,
        system.prediction,
        settings=system.settings,
        max_trials=stored.max_trials,
        random_state=stored.random_state,
    )
    state: dict[str, object] = {
        "system_": system,
        "learner_": arrays,
        "ranges_": np.array(stored.ranges).T,
        "n_features_in_": stored.feature_count,
        "_column_labels": stored.column_labels,
        "_is_target_1d": stored.is_target_1d,
    }
    if stored.feature_names:
        state["feature_names_in_"] = np.array(stored.feature_names, object)
    model.__setstate__(state)
    return model
