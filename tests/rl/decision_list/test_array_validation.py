import numpy as np
import pytest

from xcskit.exceptions import InputError
from xcskit.rl.decision_list.array_validation import validate_indices, validate_layout

TEMPLATES = {"table": np.zeros((0, 2)), "counters": np.zeros(2, int)}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"extra": np.zeros(1)}, "must be 'table', 'counters'; got .*'extra'"),
        ({"table": np.zeros((5, 3))}, r"shape \(5, 2\); got float64 and \(5, 3\)"),
        ({"table": np.zeros((5, 2), np.int8)}, "dtype float64 .*; got int8"),
        ({"table": np.zeros(())}, r"got float64 and \(\)"),
        ({"table": np.zeros((5, 2)), "counters": np.zeros(3, int)}, r"'counters' .* shape \(2,\)"),
    ],
)
def test_validate_layout_names_the_mismatch(changes, message):
    with pytest.raises(InputError, match=message):
        validate_layout(TEMPLATES | changes, TEMPLATES)


@pytest.mark.parametrize("index", [-1, 3])
def test_validate_indices_reports_the_first_invalid_index(index):
    with pytest.raises(InputError, match=rf"states must be in \[0, 2\]; got {index} at index 2"):
        validate_indices(np.array([0, 2, index]), 3, "states")
