"""These tests fix the terms with `rules`, so that no search runs."""

import numpy as np
import pandas as pd
import pytest

from xcskit.cli.fit_file import ColumnRoles, fit_file
from xcskit.exceptions import InputError, InputNote

FRAME = pd.DataFrame(
    {
        "row_id": range(40),
        "size": np.arange(40) % 10 + 0.5,
        "zip": [10001, 20002] * 20,
        "weight": [3, 1] * 20,
        "y": ["a", "b"] * 20,
    }
)


@pytest.fixture
def fit_frame(tmp_path):
    def fit_to_file(frame=FRAME, targets=("y",), params=None, **roles):
        frame.to_csv(tmp_path / "table.csv", index=False)
        params = {"rules": "", "fold_count": 0} | (params or {})
        return fit_file(tmp_path / "table.csv", ColumnRoles(targets, **roles), **params)

    return fit_to_file


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        ({}, ["size", "zip", "weight"]),
        ({"ignore": ["2", "ZIP"]}, ["weight"]),
        ({"include": ["row_id"], "weight": "weight"}, ["row_id", "size", "zip"]),
    ],
)
def test_roles_select_the_features(fit_frame, roles, expected):
    assert fit_frame(**roles).model.feature_names_in_.tolist() == expected


def test_inferred_types_are_reported(fit_frame):
    with pytest.warns(InputNote, match="Read as numbers: 'size', 'weight'; categories: 'zip'"):
        fit_frame(categorical=["zip"], ignore=["row_id"])


def test_weights_reach_the_estimator(fit_frame):
    model = fit_frame(weight="weight").model
    assert model.rules_.base[1] == pytest.approx(np.log(1 / 3), abs=0.005)


def test_rows_without_a_target_are_dropped(fit_frame):
    frame = FRAME.assign(y=[None] * 10 + ["a", "b", "b"] * 10).drop(columns="row_id")
    with pytest.warns(InputNote, match="Left out 10 rows with no target"):
        fitted = fit_frame(frame, params={"fold_count": 2})
    assert len(fitted.holdout.actual) == 30


def test_numeric_target_gets_a_regressor(fit_frame):
    assert fit_frame(targets=["size"]).model.rules_.base == (5,)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (FRAME, {"weight": "y"}, "--weight must not be a target"),
        (FRAME.assign(weight=-2), {"weight": "weight"}, "non-negative number in every row; got -2"),
        (FRAME[:4], {}, "got 4 rows and 4 other columns"),
        (FRAME[["size", "y"]], {"ignore": ["size"]}, "got 40 rows and 0 other columns"),
        (FRAME.assign(y="a"), {}, "at least two classes; got only 'a'"),
        (FRAME[["row_id", "y"]], {}, "only identifiers"),
        (FRAME, {"targets": ["size"], "params": {"class_weight": "balanced"}}, "--balanced"),
    ],
)
def test_unusable_table_is_rejected(fit_frame, frame, options, message):
    with pytest.raises(InputError, match=message):
        fit_frame(frame, **options)
