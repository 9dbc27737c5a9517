"""A table gives the same results in every file format, through the command or through pandas."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.input_files import write_file

import xcskit as xk
from xcskit.io.csv import reader

ROW_COUNT = 80
WORDS = ["oak", "NA", "None", "a, b", 'q"', "AA", "Aa", "é", " x"]
COLUMN_GENERATORS = {
    "real": lambda rng: rng.normal(size=ROW_COUNT) * 10.0 ** rng.integers(-3, 6),
    "integer": lambda rng: rng.integers(-5, 2000, ROW_COUNT),
    "boolean": lambda rng: rng.random(ROW_COUNT) < 0.5,
    "yes_no": lambda rng: rng.choice(["Yes", "No"], ROW_COUNT),
    "word": lambda rng: rng.choice(WORDS, ROW_COUNT),
    "digits": lambda rng: rng.choice(["007", "02134", "10"], ROW_COUNT),
    "mixed": lambda rng: rng.choice(["2", "4", "more"], ROW_COUNT),
    "currency": lambda rng: [f"${amount:,.2f}" for amount in rng.random(ROW_COUNT) * 5000],
    "percentage": lambda rng: [f"{percent}%" for percent in rng.integers(100, size=ROW_COUNT)],
    "date": lambda rng: (
        pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=ROW_COUNT), "D")
    ),
    "time": lambda rng: [
        f"{minutes // 60}:{minutes % 60:02}" for minutes in rng.integers(1440, size=ROW_COUNT)
    ],
}
CLASS_LABELS = [["f", "m", "NA"], ["Mild", "None", "Severe"], ["BB", "Bb", "bb"], ["1", "2", "1.0"]]
MODEL_PATH = "t.xcskit.json"


def run_fit(command, *options, target="y", source="t.csv", seed=0):
    result = command("fit", source, "--target", target, "--seed", seed, *options)
    assert result.returncode == 0, result.stderr
    return result


def run_predict(command, model_path, source):
    result = command("predict", model_path, source)
    assert result.returncode == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False)["prediction"].tolist()


def write_labeled_table(labels):
    pd.DataFrame({"x": [0, 1, 2] * 20, "y": labels * 20}).to_csv("t.csv", index=False)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(
    names=st.lists(st.sampled_from(list(COLUMN_GENERATORS)), min_size=1, max_size=4, unique=True),
    missing_fraction=st.sampled_from([0, 0.2]),
    task=st.sampled_from(["classify", "regress"]),
    seed=st.integers(0, 999),
)
def test_command_and_pandas_give_the_same_predictions(command, names, missing_fraction, task, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({name: COLUMN_GENERATORS[name](rng) for name in names})
    table = table.astype(object).mask(rng.random(table.shape) < missing_fraction)
    y = sum(pd.factorize(column, sort=True)[0] / column.nunique() for _, column in table.items())
    if task == "classify":
        y = np.where(y > np.median(y), "up", "down")
    table.assign(y=y).to_csv("t.csv", index=False)
    table.iloc[:-1][::-1].dropna(how="all").to_csv("new.csv", index=False)

    run_fit(command, "--task", task, "--force")
    frame = pd.read_csv("t.csv")
    estimator_class = xk.XCSClassifier if task == "classify" else xk.XCSFRegressor
    xk.save(estimator_class(random_state=0).fit(frame[names], frame["y"]), "python.json")

    for model_path in (MODEL_PATH, "python.json"):
        for source in ("t.csv", "new.csv"):
            expected = xk.load(model_path).predict(pd.read_csv(source)).tolist()
            assert run_predict(command, model_path, source) == pytest.approx(expected)


@pytest.mark.parametrize("has_header", [True, False])
def test_model_with_default_labels_reads_a_file_with_or_without_a_header(command, has_header):
    table = pd.DataFrame(np.random.default_rng(0).integers(3, size=(60, 3)))
    xk.save(xk.XCSClassifier(random_state=0).fit(table, table[1] > 0), MODEL_PATH)
    table[:5].to_csv("t.csv", index=False, header=has_header)
    assert run_predict(command, MODEL_PATH, "t.csv") == (table[1][:5] > 0).tolist()


def test_missing_value_in_a_single_column_gets_a_prediction(command):
    table = pd.DataFrame({"x": np.random.default_rng(0).integers(3, size=60)})
    xk.save(xk.XCSFRegressor(random_state=0).fit(table, table["x"]), MODEL_PATH)
    pd.DataFrame({"x": [2, None, 0]}).to_csv("t.csv", index=False)
    assert len(run_predict(command, MODEL_PATH, "t.csv")) == 3


def test_file_with_no_header_has_numbered_columns(command):
    sizes = np.random.default_rng(0).random((40, 2)).round(2)
    labels = np.where(sizes[:, 1] > 0.5, "tall", "short")
    pd.DataFrame(sizes).assign(label=labels).to_csv("t.data", index=False, header=False)
    assert "column2" in run_fit(command, target=3, source="t.data").stdout
    assert run_predict(command, MODEL_PATH, "t.data") == labels.tolist()
    assert xk.load(MODEL_PATH).score(pd.read_csv("t.data", header=None), labels) == 1


def test_file_with_no_header_may_omit_the_target(command):
    table = pd.DataFrame(np.random.default_rng(0).random((60, 4)).round(2))
    table[0] = table[1] > 0.5
    table.to_csv("t.csv", index=False, header=False)
    table[[1, 2, 3]].to_csv("new.csv", index=False, header=False)
    run_fit(command, target=1)
    xk.save(xk.XCSClassifier(random_state=0).fit(table[[1, 2, 3]], table[0]), "python.json")
    for model_path in (MODEL_PATH, "python.json"):
        for source in ("t.csv", "new.csv"):
            assert run_predict(command, model_path, source) == table[0].tolist()


@pytest.mark.parametrize(
    ("labels", "classes", "warning"),
    [
        (["f", "m", "NA"], ["f", "m"], "Left out 20 rows with no target"),
        (["1", "2", "1.0"], ["1", "2"], "other spellings of a class: '1.0'"),
    ],
)
def test_missing_and_variant_labels_are_reported(command, labels, classes, warning):
    write_labeled_table(labels)
    assert warning in run_fit(command).stderr
    assert xk.load(MODEL_PATH).classes_.tolist() == classes


@pytest.mark.parametrize("labels", [["Mild", "None", "Severe"], ["BB", "Bb", "bb"]])
def test_distinct_labels_are_all_classes_with_no_warning(command, labels):
    write_labeled_table(labels)
    (column_type_summary,) = run_fit(command).stderr.splitlines()
    assert "'x'" in column_type_summary
    assert xk.load(MODEL_PATH).classes_.tolist() == labels


@pytest.mark.parametrize("labels", CLASS_LABELS)
def test_categorical_target_keeps_every_label(command, labels):
    write_labeled_table(labels)
    run_fit(command, "--categorical", "y")
    assert xk.load(MODEL_PATH).classes_.tolist() == sorted(labels)


def test_one_target_gives_one_dimensional_predictions(command):
    table = pd.DataFrame({"x": np.arange(50) / 7, "y": np.arange(50) / 3})
    table.to_csv("t.csv", index=False)
    run_fit(command)
    assert xk.load(MODEL_PATH).predict(table).shape == (50,)


@pytest.fixture
def month_first_path(command, tmp_path):
    """A file whose last row alone shows its date order, beside a model of day-first dates."""
    days = pd.Series(pd.date_range("2024-01-01", periods=200))
    table = pd.DataFrame({"day": days.dt.strftime("%d/%m/%Y"), "y": days > "2024-03-10"})
    table.to_csv("t.csv", index=False)
    run_fit(command)
    return write_file(tmp_path, "day\n" + "01/06/2024\n" * 300 + "01/25/2024\n")


def test_date_order_of_a_file_overrides_that_of_training(command, month_first_path):
    assert run_predict(command, MODEL_PATH, month_first_path) == [False] * 301


def test_date_order_must_not_change_between_chunks(command, month_first_path, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_SIZE", 500)
    result = command("predict", MODEL_PATH, month_first_path)
    assert result.returncode == 2
    assert "the format of column 'day' changes" in result.stderr


def test_duplicate_rows_do_not_inflate_the_holdout_accuracy(command):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((100, 4))).add_prefix("x")
    table["y"] = rng.choice(["a", "b"], 100)
    pd.concat([table] * 8, ignore_index=True).to_csv("t.csv")
    outputs = [run_fit(command, seed=seed).stdout for seed in range(4)]
    accuracies = [float(re.search(r"accuracy (\d\.\d+)", output)[1]) for output in outputs]
    assert np.mean(accuracies) < 0.65


@pytest.mark.parametrize(
    "text",
    ["id,a,k,\n1,90,5,\n2,10,95,\n3,80,7,\n", "k,a\n5,90.125\n95,4.375\n7,80\n"],
    ids=["trailing separator", "decimal point"],
)
def test_model_of_a_decimal_comma_file_reads_another_dialect(command, tmp_path, text):
    rows = "".join(f"{a},5;{a % 7};{a > 50}\n" for a in range(100))
    write_file(tmp_path, "a;k;y\n" + rows, "t.csv")
    run_fit(command)
    assert run_predict(command, MODEL_PATH, write_file(tmp_path, text)) == [True, False, True]


def test_predict_rejects_other_column_names_and_a_repeated_argument(cli, tmp_path):
    rows = "".join(f"{a},{b},{a - b}\n" for a in range(20) for b in range(9))
    write_file(tmp_path, f"price,rebate,net\n{rows}", "sales.csv")
    assert cli("discover", "sales.csv", "-o", "model", "--seed", 0).returncode == 0

    result = cli("predict", "model", "-", stdin="a,b\n7,2\n")
    assert result.returncode == 2
    assert "the inputs are 'price', 'rebate'; got the columns 'a', 'b'" in result.stderr

    result = cli("predict", "model", "-", "--column", "a", "--column", "A", stdin="a,b\n7,2\n")
    assert result.returncode == 2
    assert "--column names 'a' more than once" in result.stderr


@pytest.fixture
def weather_files(command):
    """One table in several formats, in the command's working directory."""
    table = pd.DataFrame({"°C": np.arange(40) + 0.125, "sky": ["é", "NA"] * 20})
    table["day"] = pd.date_range("2024-01-01", periods=40)[::-1]
    table["y"] = ["cold" if index < 20 or index % 2 else "hot" for index in range(40)]
    table.to_csv("utf8.csv", index=False)
    table.to_csv("cp1252.csv", index=False, encoding="cp1252")
    table.to_csv("utf16.txt", index=False, encoding="utf-16", sep="\t")
    table.to_parquet("table.parquet")
    with pd.ExcelWriter("book.xlsx") as workbook:
        pd.DataFrame({"About": ["Weather"]}).to_excel(workbook, sheet_name="Cover", index=False)
        table.to_excel(workbook, sheet_name="Data", index=False, startrow=2, startcol=1)


def fit_and_predict(command, source, *options):
    """Return the standard output of `fit`, and then of `predict`, for one file."""
    rules = run_fit(command, *options, "-o", MODEL_PATH, "--force", source=source).stdout
    return rules + command("predict", MODEL_PATH, source, *options).stdout


@pytest.mark.usefixtures("weather_files")
@pytest.mark.parametrize(
    "arguments",
    [
        ["cp1252.csv", "--encoding", "cp1252"],
        ["utf16.txt", "--encoding", "utf-16"],
        ["table.parquet"],
        ["book.xlsx"],
        ["book.xlsx", "--sheet", 2],
    ],
)
def test_every_format_gives_the_same_rules_and_predictions(command, arguments):
    expected = fit_and_predict(command, "utf8.csv")
    assert expected.count("cold\n") == 30
    assert fit_and_predict(command, *arguments) == expected


@pytest.mark.usefixtures("weather_files")
@pytest.mark.parametrize("source", ["cp1252.csv", "utf16.txt"])
def test_fit_suggests_the_encoding_option(command, source):
    assert "--encoding" in command("fit", source, "--target", "y").stderr


@pytest.mark.usefixtures("weather_files")
def test_predict_suggests_a_close_sheet_name(command):
    run_fit(command, "-o", MODEL_PATH, source="utf8.csv")
    result = command("predict", MODEL_PATH, "book.xlsx", "--sheet", "Dat")
    assert "did you mean 'Data'" in result.stderr
