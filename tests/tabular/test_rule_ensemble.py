"""These tests fix the terms with `rules`, so that no search runs."""

import inspect
import re

import numpy as np
import pandas as pd
import pytest

from xcskit.exceptions import InputError
from xcskit.tabular.rule_ensemble import XCSClassifier, XCSFRegressor

FRAME = pd.DataFrame({"size": np.arange(40.0) % 10})
IS_LARGE = (FRAME["size"] > 7).to_numpy()
LABELS = np.where(IS_LARGE, "large", "small")
RULES = "if size > 7 then +1"


@pytest.mark.parametrize("estimator_class", [XCSClassifier, XCSFRegressor])
def test_docstring_lists_every_parameter_in_order(estimator_class):
    arguments = inspect.getdoc(estimator_class).split("Args:")[1].split("Attributes:")[0]
    documented_names = re.findall(r"^    (\w+):", arguments, re.MULTILINE)
    assert documented_names == list(inspect.signature(estimator_class).parameters)


def test_classifier_predicts_the_original_labels():
    assert np.array_equal(XCSClassifier(rules=RULES).fit(FRAME, LABELS).predict(FRAME), LABELS)


def test_nullable_integer_labels_stay_integers():
    model = XCSClassifier(rules=RULES).fit(FRAME, pd.Series(IS_LARGE, dtype="Int64"))
    assert model.classes_.dtype.kind == "i"


@pytest.mark.parametrize(("name", "expected"), [("grade", "grade"), (3, "y"), (None, "y")])
def test_classifier_takes_the_target_name_from_a_series(name, expected):
    model = XCSClassifier(rules=RULES).fit(FRAME, pd.Series(LABELS, name=name))
    assert model.rules_.target == expected


@pytest.mark.parametrize(
    ("class_weight", "expected"), [(None, 0.2), ("balanced", 0.5), ({"large": 6}, 0.6)]
)
def test_class_weight_shifts_the_probabilities(class_weight, expected):
    model = XCSClassifier(rules="", class_weight=class_weight).fit(FRAME, LABELS)
    assert model.predict_proba(FRAME)[0, 0] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("labels", "message"),
    [([None, *LABELS[1:]], "contains NaN"), (np.linspace(0, 1, 40), "Unknown label type")],
)
def test_invalid_labels_raise_input_error(labels, message):
    with pytest.raises(InputError, match=message):
        XCSClassifier().fit(FRAME, labels)


def test_partial_fit_accepts_a_declared_class_later():
    model = XCSClassifier(rules=RULES)
    model.partial_fit(FRAME[:5], LABELS[:5], classes=["small", "large"])
    assert model.partial_fit(FRAME, LABELS).score(FRAME, LABELS) == 1


def test_partial_fit_rejects_an_undeclared_class():
    model = XCSClassifier(rules=RULES).partial_fit(FRAME, LABELS)
    with pytest.raises(InputError, match="new label 'huge'"):
        model.partial_fit(FRAME[:1], ["huge"])


def test_partial_fit_rejects_changed_classes():
    model = XCSClassifier(rules=RULES).partial_fit(FRAME, LABELS)
    with pytest.raises(InputError, match="first call, 'large', 'small'; got 'a', 'b'"):
        model.partial_fit(FRAME, LABELS, classes=["a", "b"])


@pytest.mark.parametrize(
    ("targets", "names"),
    [
        (np.zeros(40), ("y",)),
        (np.zeros((40, 1)), ("y",)),
        (np.zeros((40, 2)), ("y0", "y1")),
        (pd.Series(np.zeros(40), name="price"), ("price",)),
        (pd.DataFrame(np.zeros((40, 2)), columns=["low", "high"]), ("low", "high")),
    ],
)
def test_regressor_keeps_the_shape_and_the_names_of_its_targets(targets, names):
    model = XCSFRegressor(rules="").fit(FRAME, targets)
    assert model.predict(FRAME).shape == targets.shape
    assert model.rules_.outputs == names


def test_partial_fit_matches_target_columns_by_name():
    targets = pd.DataFrame({"low": np.zeros(40), "high": np.ones(40)})
    model = XCSFRegressor(rules="").partial_fit(FRAME, targets)
    assert model.partial_fit(FRAME, targets[["high", "low"]]).rules_.base == (0, 1)


def test_partial_fit_rejects_another_number_of_targets():
    model = XCSFRegressor(rules="").partial_fit(FRAME, np.zeros((40, 2)))
    with pytest.raises(InputError, match="the 2 columns of the first call; got 1"):
        model.partial_fit(FRAME, np.zeros(40))
