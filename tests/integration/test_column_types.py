"""An estimator infers one type per column from any container, and applies it to later data."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import xcskit as xk
from xcskit.exceptions import InputError

ROW_COUNT = 120
NOISE = np.random.default_rng(0).random(ROW_COUNT)
IS_FIRST_HALF = np.arange(ROW_COUNT) < ROW_COUNT // 2
TIMESTAMPS = pd.Series(pd.date_range("2023-05-13", periods=ROW_COUNT, freq="6h"))
TIMES = [datetime.time(6 + index // 30, 2 * (index % 30)) for index in range(ROW_COUNT)]
DIGITS = ["1", "2", "3"] * 20
GENOTYPES = ["BB", "Bb", "bb"] * 20
BOOLEAN_PAIRS = [[True, False], [1, 0], [1.0, 0.0], ["yes", "no"], ["TRUE", "false"], ["1", "0"]]
NON_STRING_LABELS = [[2019, 2020], [0, 1], pd.MultiIndex.from_tuples([("a", "low"), ("a", "high")])]


def make_classifier(**params):
    return xk.XCSClassifier(random_state=0, max_trials=500, **params)


def fit_column(cells, labels):
    return make_classifier().fit(pd.DataFrame({"c": cells}), labels)


def predict_column(model, cells):
    return model.predict(pd.DataFrame({"c": cells})).tolist()


def save_and_load(model, directory):
    xk.save(model, directory / "model.json")
    return xk.load(directory / "model.json")


@pytest.mark.parametrize("training_pair", BOOLEAN_PAIRS, ids=str)
def test_all_boolean_notations_give_the_same_predictions(training_pair):
    model = fit_column(training_pair * 30, ["on", "off"] * 30)
    for pair in BOOLEAN_PAIRS:
        assert predict_column(model, pair) == ["on", "off"]


@pytest.mark.parametrize(
    ("training_cells", "cell"),
    [
        ([True, False], 2),
        (["yes", "no"], "maybe"),
        (["red", "green"], 1),
        ([1.5, 7.5], "2024-01-01"),
        ([1.5, 7.5], pd.Timestamp("2024-01-01")),
        (["2024-01-01", "2024-06-01"], 45_000),
        (["2024-01-01", "2024-06-01"], "2024-01-01 10:00+02:00"),
        (["08:00", "20:00"], "noon"),
        (pd.Categorical(["1.1", "1.10"]), 1.1),
    ],
)
def test_predict_names_a_cell_of_another_type(training_cells, cell):
    model = fit_column(pd.Series(training_cells).repeat(30), np.repeat(["a", "b"], 30))
    with pytest.raises(InputError, match="column 'c', data row 1: "):
        predict_column(model, [cell])


@pytest.mark.parametrize("cells", [[7030, 501], [7030.0, 501.0]])
def test_number_matches_a_code_with_leading_zeros(cells):
    model = fit_column(pd.Categorical(["00501", "07030", "94110"] * 20), list("abc") * 20)
    assert predict_column(model, cells) == ["b", "a"]


@pytest.mark.parametrize(
    "table",
    [
        pl.DataFrame({"c": pl.Series(DIGITS, dtype=pl.Categorical)}),
        pl.DataFrame({"c": pl.Series(DIGITS, dtype=pl.Enum(["1", "2", "3"]))}),
        pd.DataFrame({"c": pd.arrays.ArrowExtensionArray(pa.array(DIGITS).dictionary_encode())}),
        pd.DataFrame({"c": pd.Categorical(map(int, DIGITS))}),
    ],
)
def test_categorical_dtype_of_digits_stays_categorical(table):
    labels = ["odd", "even", "odd"] * 20
    text = str(make_classifier().partial_fit(table, labels).partial_fit(table, labels))
    assert any(condition in text for condition in ("c = 2", "c != 2", "c in {1, 3}"))


def test_case_is_significant_among_frequent_categories():
    assert predict_column(fit_column(GENOTYPES, [0, 1, 2] * 20), GENOTYPES[:3]) == [0, 1, 2]


def test_case_becomes_significant_in_a_later_batch():
    model = make_classifier().partial_fit(pd.DataFrame({"c": ["BB"] * 9}), [0] * 9, [0, 1, 2])
    model.partial_fit(pd.DataFrame({"c": GENOTYPES}), [0, 1, 2] * 20)
    assert predict_column(model, GENOTYPES[:3]) == [0, 1, 2]


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("name", ["Mach number", "cost_index", "amount_paid", "size"])
def test_measurement_with_distinct_integers_is_used(name, is_sorted):
    values = np.random.default_rng(1).choice(5000, ROW_COUNT, replace=False)
    if is_sorted:
        values.sort()
    model = make_classifier().fit(pd.DataFrame({name: values, "z": NOISE}), values > 2000)
    assert model.left_out_ == []
    assert model.rules_.used_features() == [0]


@pytest.mark.parametrize("name", ["pid", "patient", "caseNo", "visit"])
def test_identifier_is_excluded_with_a_warning(name):
    table = pd.DataFrame({name: 700 + np.arange(ROW_COUNT), "z": NOISE})
    with pytest.warns(xk.InputNote, match=f"identifiers: '{name}'"):
        model = make_classifier().fit(table, IS_FIRST_HALF)
    assert model.left_out_ == [name]
    assert 0 not in model.rules_.used_features()


@pytest.mark.parametrize("name", ["pid", "patient", "caseNo", "visit"])
def test_include_keeps_an_identifier(name):
    table = pd.DataFrame({name: 700 + np.arange(ROW_COUNT), "z": NOISE})
    model = make_classifier(include=[name]).fit(table, IS_FIRST_HALF)
    assert model.score(table, IS_FIRST_HALF) == 1


def test_identifier_is_detected_in_a_later_batch():
    table = pd.DataFrame({"z": NOISE, "name": [f"P{index}" for index in range(ROW_COUNT)]})
    labels = NOISE > 0.5
    model = make_classifier().partial_fit(table[:10], labels[:10])
    model.partial_fit(table[10:], labels[10:])
    assert model.left_out_ == ["name"]


@pytest.mark.parametrize(
    ("cells", "threshold"),
    [
        (TIMESTAMPS.dt.strftime("%d.%m.%y %H:%M"), "2023-05-27 21:00:00 "),
        (
            TIMESTAMPS.dt.strftime("%m/%d/%Y %H:%M").str.removesuffix(" 00:00"),
            "2023-05-27 21:00:00 ",
        ),
        (TIMESTAMPS.dt.strftime("%b %d, %Y %I:%M %p"), "2023-05-27 21:00:00 "),
        (TIMESTAMPS.dt.strftime("%Y-%m-%d %H:%M:%S UTC"), "2023-05-27 21:00:00+00:00"),
        (TIMESTAMPS.dt.strftime("%Y-%m-%dT%H:%M:%S-0330"), "2023-05-27 20:30:00-03:30"),
        (TIMESTAMPS.dt.tz_localize("Asia/Tokyo"), "2023-05-27 21:00:00+09:00"),
        (pd.date_range("2023-05-13", periods=ROW_COUNT, freq="2ms"), "2023-05-13 00:00:00.119 "),
        (TIMES, "07:59:00"),
        ([f"{time.hour}:{time.minute:02}" for time in TIMES], "07:59:00"),
    ],
)
def test_date_and_time_thresholds_print_exactly(cells, threshold):
    model = fit_column(cells, IS_FIRST_HALF)
    assert threshold in str(model)
    assert predict_column(model, cells) == IS_FIRST_HALF.tolist()


def test_polars_column_keeps_its_time_zone():
    table = pl.DataFrame({"c": TIMESTAMPS.to_numpy()})
    table = table.select(pl.all().dt.replace_time_zone("Asia/Tokyo"))
    assert "21:00:00+09:00" in str(make_classifier().fit(table, IS_FIRST_HALF))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*TIMESTAMPS.astype(str), "TBD"], "row 121: 'TBD'"),
        ([*TIMESTAMPS.astype(str), "2023-02-30"], "row 121: '2023-02-30'"),
        (["25/12/75", "14/03/52"], "'14/03/52'; the year could be in either century"),
        (["45:30", "1:02:10"], "'45:30'; it could start with hours or minutes"),
        ([2**53, 2**53 + 1] * 5, r"above 2\^53"),
        ([str(2**60), str(2**60 + 1), "NA"] * 5, r"above 2\^53"),
    ],
)
def test_fit_names_an_invalid_or_ambiguous_cell(cells, message):
    with pytest.raises(InputError, match=message):
        fit_column(cells, np.arange(len(cells)) % 2)


@pytest.mark.parametrize("labels", NON_STRING_LABELS)
def test_classifier_matches_non_string_labels(labels, tmp_path):
    table = pd.DataFrame(np.random.default_rng(1).random((ROW_COUNT, 2)), columns=labels)
    y = table.iloc[:, 0] > 0.5
    model = make_classifier().fit(table, y)
    reversed_table = table.iloc[:, ::-1]
    assert model.score(reversed_table, y) == 1
    assert save_and_load(model, tmp_path).score(reversed_table, y) == 1


@pytest.mark.parametrize("labels", NON_STRING_LABELS)
def test_approximator_matches_non_string_labels(labels, tmp_path):
    table = pd.DataFrame(np.random.default_rng(1).random((ROW_COUNT, 2)), columns=labels)
    model = xk.Approximator(max_trials=500, random_state=0).fit(table, table.iloc[:, 0] > 0.5)
    predictions = save_and_load(model, tmp_path).predict(table.iloc[:, ::-1])
    np.testing.assert_array_equal(predictions, model.predict(table))


def test_periods_and_nullable_classes_keep_their_types():
    months = pd.Series(pd.period_range("2001-01", periods=60, freq="M"))
    model = fit_column(months, pd.Series(np.arange(60) // 30, dtype="Int64"))
    assert repr(predict_column(model, ["2001-05", "2005-05"])) == "[0, 1]"


def test_partial_fit_matches_targets_by_label():
    X = pd.DataFrame({"x": NOISE})
    y = pd.DataFrame({"up": NOISE, "down": -NOISE})
    model = xk.XCSFRegressor(random_state=0).partial_fit(X, y).partial_fit(X, y[["down", "up"]])
    assert model.score(X, y) > 0.99


@pytest.mark.parametrize("estimator_name", ["XCSClassifier", "XCSFRegressor"])
def test_model_is_independent_of_the_column_order(estimator_name):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.random((300, 5)), columns=list("abcde")).assign(f=list("xyz") * 100)
    y = table["a"] + table["b"] * table["c"] + (table["f"] == "x") + rng.normal(0, 0.2, 300)
    if estimator_name == "XCSClassifier":
        y = y > 1
    estimator_class = getattr(xk, estimator_name)
    model = estimator_class(random_state=0).fit(table, y)
    reversed_model = estimator_class(random_state=0).fit(table.iloc[:, ::-1], y)
    assert str(reversed_model) == str(model)


@pytest.mark.parametrize("make_frame", [pa.table, pl.DataFrame])
def test_reordered_arrow_and_polars_columns_are_matched_by_name(make_frame):
    first, second = np.random.default_rng(0).normal(size=(2, 100))
    model = xk.XCSFRegressor(rules="if first > 0 then +1", random_state=0)
    model.fit(make_frame({"first": first, "second": second}), 3.0 * (first > 0))
    reordered = make_frame({"second": second, "first": first})
    np.testing.assert_allclose(model.predict(reordered), 3.0 * (first > 0), atol=0.2)
    np.testing.assert_allclose(model.rules_.predict(reordered), 3.0 * (first > 0), atol=0.2)
