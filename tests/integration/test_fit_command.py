"""`xcskit fit`, with the commands that use its model file."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcskit.cli.fit_file import ColumnRoles, fit_file
from xcskit.cli.predict_file import iter_predictions
from xcskit.exporters.csv import write_csv

ORCHARD_PATH = Path(__file__).parents[2] / "examples" / "orchard.csv"
FIT_ORCHARD = ("fit", ORCHARD_PATH, "--target", "use", "--seed", 0, "-o", "model.json")
FIT_FORMULAS = ("fit", "table.csv.gz", "--target", "label", "--seed", 0)
FIT_TWO_CLASSES = ("fit", "data.csv", "--target", "y", "--seed", 0)
AMBIGUOUS_ROWS = [("6.370", "high"), ("409", "low"), ("2.700", "high"), ("12", "low")] * 10


@pytest.fixture
def formula_frame(tmp_path):
    """A compressed European CSV file whose names and labels look like spreadsheet formulas."""
    rng = np.random.default_rng(0)
    sizes = np.sort(rng.random(200)).round(2)
    groups = rng.choice(["a", "b"], 200)
    labels = np.where((sizes > 0.5) & (groups == "a"), "=yes", "no")
    frame = pd.DataFrame({"case": range(200), "=size": sizes, 'kind\n"x"': groups, "Label": labels})
    frame.to_csv(tmp_path / "table.csv.gz", sep=";", decimal=",", index=False)
    return frame


def test_fit_reports_its_score_and_identifiers_and_plots(cli, formula_frame, tmp_path):
    result = cli(*FIT_FORMULAS, "--plot", "rules.png")
    assert "Held-out accuracy 1.000, " in result.stdout
    assert "Excluded as identifiers: 'case'" in result.stderr
    assert (tmp_path / "rules.png").exists()


def test_show_quotes_a_column_name(command, formula_frame):
    command(*FIT_FORMULAS)
    assert "'=size' > 0.515" in command("show", "table.xcskit.json").stdout


def test_predict_reads_reordered_columns_from_standard_input(cli, command, formula_frame):
    command(*FIT_FORMULAS)
    reordered = formula_frame.iloc[:, [2, 1]].to_csv(index=False, sep="\t")
    predictions = cli("predict", "table.xcskit.json", "-", stdin=reordered).stdout.split()
    assert predictions == ["prediction", *formula_frame["Label"].str.replace("=", "'=")]


def test_csv_export_has_no_formulas(command, formula_frame):
    command(*FIT_FORMULAS)
    exported = command("export", "table.xcskit.json", "--to", "csv").stdout
    rows = list(csv.reader(io.StringIO(exported)))
    assert len(rows) > 3
    assert not any(cell.startswith("=") for row in rows for cell in row)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "table.csv.gz", "--target", "Lable"], "did you mean 'Label'"),
        (["predict", "table.xcskit.json", "-"], "no column"),
    ],
    ids=["fit", "predict"],
)
def test_unknown_column_is_a_usage_error(cli, command, formula_frame, arguments, message):
    command(*FIT_FORMULAS)
    result = cli(*arguments, stdin="other\n1\n")
    assert result.returncode == 2
    assert result.stdout == ""
    assert message in result.stderr


def test_several_numeric_targets_are_regressed(cli, command, tmp_path):
    x = np.random.default_rng(0).random(100)
    pd.DataFrame({"x": x, "up": 3 * x, "down": 1 - x}).to_csv(tmp_path / "line.csv")
    result = command("fit", "line.csv", "--seed", 0, "--target", "up", "--target", "down")
    assert "Held-out R2 1.000" in result.stdout
    assert cli("predict", "line.xcskit.json", "-", stdin="x\n0.5").stdout.startswith("up,down\n1.")


def test_codes_stay_distinct_and_predictions_keep_their_ids(command, tmp_path):
    frame = pd.DataFrame(
        {
            "id": [f"r{row}" for row in range(60)],
            "zip": ["02139", "10001", "01002"] * 20,
            "y": ["1.1", "1.10", "Yes"] * 20,
        }
    )
    frame.loc[2, "y"] = "YES"
    frame.to_csv(tmp_path / "codes.csv", index=False)
    fitted = command("fit", "codes.csv", "--target", "y", "--categorical", "zip", "--seed", 0)
    assert "other spellings of a class: 'YES'" in fitted.stderr
    assert "zip = " in fitted.stdout
    result = command("predict", "codes.xcskit.json", "codes.csv", "--keep", "id", "--probabilities")
    predictions = pd.read_csv(io.StringIO(result.stdout), dtype={"prediction": str})
    assert predictions.iloc[:2, :2].to_numpy().tolist() == [["r0", "1.1"], ["r1", "1.10"]]
    assert predictions["1.10"][1] > 0.9


def test_ambiguous_decimal_separator_is_rejected(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("a;y\n" + "".join(f"{value};{label}\n" for value, label in AMBIGUOUS_ROWS))
    with pytest.raises(ValueError, match=r"6\.370'; the dot could separate thousands"):
        fit_file(path, ColumnRoles(["y"]))


@pytest.mark.parametrize(
    ("text", "expected"), [("a;b\n25.000;1\n", "high"), ("a,b\n25.000,0.5\n", "low")]
)
def test_decimal_separator_is_inferred_from_other_columns(tmp_path, text, expected):
    rows = "".join(f"{value};0,5;{label}\n" for value, label in AMBIGUOUS_ROWS)
    (tmp_path / "table.csv").write_text(f"a;b;y\n{rows}")
    (tmp_path / "new.csv").write_text(text)
    model = fit_file(tmp_path / "table.csv", ColumnRoles(["y"]), random_state=0).model
    assert next(iter_predictions(model, tmp_path / "new.csv"))["prediction"].tolist() == [expected]


@pytest.fixture
def two_class_files(command, tmp_path):
    """The content of a table, a model and an unrelated JSON file, by path."""
    (tmp_path / "data.csv").write_text("x,y\n" + "0,a\n1,b\n" * 9)
    (tmp_path / "notes").write_text('{"name": "xcskit"}')
    command(*FIT_TWO_CLASSES, "-o", "model")
    return {
        tmp_path / name: (tmp_path / name).read_bytes() for name in ("data.csv", "notes", "model")
    }


@pytest.mark.parametrize(
    "arguments",
    [
        ("export", "model", "--to", "csv", "-o", "data.csv"),
        ("export", "model", "--to", "dot", "-o", "model"),
        ("discover", "data.csv", "-o", "model"),
        (*FIT_TWO_CLASSES, "-o", "notes"),
        (*FIT_TWO_CLASSES, "-o", "both.png", "--plot", "both.png"),
    ],
)
def test_no_command_replaces_a_file_of_another_type(command, two_class_files, arguments):
    assert command(*arguments).returncode == 2
    assert {path: path.read_bytes() for path in two_class_files} == two_class_files


def test_export_may_replace_its_earlier_output(command, two_class_files):
    for _ in range(2):
        assert command("export", "model", "--to", "csv", "-o", "out").returncode == 0


@given(st.lists(st.text('a=+@"\r\n,; ', min_size=1), min_size=1))
def test_written_text_stays_one_cell_and_is_no_formula(cells):
    stream = io.StringIO()
    write_csv(stream, [cells])
    (parsed_cells,) = csv.reader(io.StringIO(stream.getvalue(), newline=""))
    assert [cell.removeprefix("'") for cell in parsed_cells] == cells
    cells_with_operands = [cell for cell in parsed_cells if cell.strip("+")]
    assert not any(cell.startswith(tuple("=+@\r")) for cell in cells_with_operands)


def test_options_reach_the_estimator_and_the_report(command, tmp_path):
    options = ("--folds", 3, "--forbid", "sugar", "--max-tests", 2, "--report", "report.html")
    output = command(*FIT_ORCHARD, *options).stdout
    assert re.match(r"Held-out accuracy .*, AUC .*, log-loss .*, on 300 rows in 3 folds", output)
    assert "sugar" not in output
    assert "log-loss" in (tmp_path / "report.html").read_text()


def test_edited_terms_are_refitted(command, tmp_path):
    command(*FIT_ORCHARD, "--folds", 0, "--forbid", "sugar", "--max-tests", 2)
    terms = command("show", "model.json").stdout + "if sugar <= 11 then compost: +1"
    (tmp_path / "terms.txt").write_text(terms)
    assert "if sugar <= 11 then compost: +" in command(*FIT_ORCHARD, "--rules", "terms.txt").stdout
