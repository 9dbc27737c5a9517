"""These tests fix the terms with `rules`, so that no search runs."""

import datetime

import msgspec
import numpy as np
import pandas as pd
import pytest

from xcskit.exceptions import InputError
from xcskit.serialization.tabular import dump_model, restore_model
from xcskit.tabular import XCSClassifier, XCSFRegressor

FRAME = pd.DataFrame({"size": np.arange(12.0) % 6, "town": ["Ely", "Rye", None] * 4})
IS_LARGE = (FRAME["size"] > 2).to_numpy()
RULES = "if size > 2 then +1\nif town = Ely then +1"


def encode_model(model):
    return msgspec.json.decode(msgspec.json.encode(dump_model(model)))


def decode_model(model, stored):
    return restore_model(model.model_type, msgspec.Raw(msgspec.json.encode(stored)))


def copy_through_json(model):
    return decode_model(model, encode_model(model))


def test_parameters_are_restored():
    params = {
        "rules": RULES,
        "max_rules": np.int64(3),
        "class_weight": {False: 1, True: 2.5},
        "include": ["size"],
        "forbid": ["town"],
        "monotonic_cst": {"size": 1},
        "random_state": 7,
    }
    model = XCSClassifier(**params).fit(FRAME, IS_LARGE)
    assert copy_through_json(model).get_params() == model.get_params()


def test_parameters_that_are_not_data_become_none():
    model = XCSFRegressor(rules=RULES, verbose=print, random_state=np.random.default_rng(0))
    restored = copy_through_json(model.fit(FRAME, 1.0 * IS_LARGE))
    assert restored.verbose is None
    assert restored.random_state is None


@pytest.mark.parametrize("classes", [[False, True], [3, 7], ["1", "2"]], ids=str)
def test_class_labels_keep_their_type(classes):
    model = XCSClassifier(rules=RULES).fit(FRAME, np.array(classes)[IS_LARGE.astype(int)])
    assert repr(copy_through_json(model).classes_.tolist()) == repr(classes)


def test_class_labels_of_another_type_are_rejected():
    model = XCSClassifier(rules=RULES).fit(FRAME, IS_LARGE)
    model.classes_ = np.array([datetime.date(2024, 1, day) for day in (1, 2)])
    with pytest.raises(InputError, match="strings, numbers or Booleans; got date"):
        dump_model(model)


@pytest.mark.parametrize("shape", [(12,), (12, 1)])
def test_predictions_keep_their_shape(shape):
    model = XCSFRegressor(rules=RULES).fit(FRAME, 1.0 * IS_LARGE.reshape(shape))
    assert copy_through_json(model).predict(FRAME).shape == shape


@pytest.mark.parametrize(("labels", "expected"), [(["a", "b"], True), ([5, 6], False)])
def test_only_string_labels_become_feature_names(labels, expected):
    model = XCSFRegressor(rules="").fit(FRAME.set_axis(labels, axis=1), 1.0 * IS_LARGE)
    assert hasattr(copy_through_json(model), "feature_names_in_") == expected


@pytest.mark.parametrize("estimator_class", [XCSClassifier, XCSFRegressor])
def test_partial_fit_resumes_with_the_stored_rows(estimator_class):
    model = estimator_class(rules=RULES, random_state=0).partial_fit(FRAME, 1 * IS_LARGE)
    restored = copy_through_json(model)
    new_targets = np.arange(12) % 2
    expected = model.partial_fit(FRAME, new_targets).rules_
    assert restored.partial_fit(FRAME, new_targets).rules_ == expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda stored: stored["classes"].pop(), "each of the 2 outputs; got 1"),
        (lambda stored: stored["rows"]["arrays"].pop("0"), "'0' of rows is missing"),
        (lambda stored: stored["rows"]["text_columns"]["1"].pop(), r"\(12,\); got \(11,\)"),
        (lambda stored: stored["rows"]["arrays"]["targets"].update(dtype="<f8"), "be integers"),
        (
            lambda stored: stored["rows"]["arrays"]["targets"].update(
                data=np.full(12, 2, "<i8").tobytes()
            ),
            r"must be in \[0, 1\]; got 2",
        ),
    ],
    ids=["classes", "missing column", "short column", "target dtype", "target range"],
)
def test_damaged_model_is_rejected(damage, message):
    model = XCSClassifier(rules=RULES).partial_fit(FRAME, IS_LARGE)
    stored = encode_model(model)
    damage(stored)
    with pytest.raises(InputError, match=message):
        decode_model(model, stored)
