import copy

import msgspec
import numpy as np
import pandas as pd
import pytest

import xcskit as xk
from xcskit.serialization.xcsf import dump_model, restore_model

FRAME = pd.DataFrame(np.random.default_rng(0).random((20, 2)), columns=["a", "b"])


@pytest.fixture(scope="module")
def model():
    return xk.Approximator(max_trials=60, random_state=0).fit(FRAME, FRAME["a"])


def copy_through_json(model, **changes):
    stored = msgspec.structs.replace(dump_model(model), **changes)
    return restore_model(model.model_type, msgspec.Raw(msgspec.json.encode(stored)))


def test_feature_names_are_restored(model):
    assert copy_through_json(model).feature_names_in_.tolist() == ["a", "b"]


def test_fitted_components_are_saved_even_if_the_parameters_changed(model):
    changed = copy.copy(model).set_params(condition=xk.Ellipsoid())
    assert np.array_equal(copy_through_json(changed).predict(FRAME), model.predict(FRAME))


@pytest.mark.parametrize(
    ("ranges", "message"),
    [([(0, 1)] * 2, "each of the 2 inputs and for each target; got 2"), ([(0, 0)] * 3, "> 0")],
)
def test_invalid_ranges_are_rejected(model, ranges, message):
    with pytest.raises(ValueError, match=message):
        copy_through_json(model, ranges=ranges)
