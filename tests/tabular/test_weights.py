import numpy as np
import pytest

from xcskit.exceptions import InputError
from xcskit.tabular._weights import compute_class_weights, read_sample_weight

CLASSES = np.array(["a", "b", "c"])
TARGETS = np.array([0, 0, 1])
WEIGHTS = np.array([1.0, 2.0, 9.0])


def test_scalar_sample_weight_applies_to_every_row():
    assert read_sample_weight(2, 3).tolist() == [2, 2, 2]


@pytest.mark.parametrize("sample_weight", ["age", ["a", "b", "c"], {"a": 1}, -1])
def test_invalid_sample_weight_is_named(sample_weight):
    with pytest.raises(InputError, match="`sample_weight` must be"):
        read_sample_weight(sample_weight, 3)


def test_balanced_equalizes_the_total_sample_weights():
    class_weights = compute_class_weights("balanced", CLASSES, TARGETS, WEIGHTS)
    assert np.bincount(TARGETS, WEIGHTS * class_weights[TARGETS]) == pytest.approx([6, 6])


def test_dict_may_name_a_class_that_has_no_row():
    assert compute_class_weights({"a": 2, "c": 3}, CLASSES, TARGETS, WEIGHTS).tolist() == [2, 1, 3]


@pytest.mark.parametrize("class_weight", [{"a": -1}, {"a": np.nan}, {"a": "2"}, {"a": 0, "b": 0}])
def test_invalid_class_weight_is_named(class_weight):
    with pytest.raises(InputError, match="`class_weight` must be"):
        compute_class_weights(class_weight, CLASSES, TARGETS, WEIGHTS)
