"""These tests fix the terms with --rules, so that no search runs."""

import pytest

import xcskit as xk
from xcskit.cli.commands.fit import fit
from xcskit.exceptions import InputError

MODEL_PATH = "table.xcskit.json"


@pytest.fixture
def run_fit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{row % 10}.5,{row % 3},{'ab'[row % 10 > 4]}\n" for row in range(30))
    (tmp_path / "table.csv").write_text(f"size,age,y\n{rows}")
    (tmp_path / "terms.txt").write_text("if size > 5 then +1", "utf-8-sig")
    return lambda **options: fit(
        "table.csv", ["y"], seed=0, rules=tmp_path / "terms.txt", **options
    )


@pytest.mark.parametrize(
    ("folds", "expected"),
    [
        (0, "1 term for y"),
        (1, "on 6 rows. The terms in --rules may have been selected on these rows."),
        (2, "on 30 rows in 2 folds."),
        (31, "There is no held-out score"),
    ],
)
def test_first_line_describes_the_validation(run_fit, capsys, folds, expected):
    run_fit(folds=folds)
    assert expected in capsys.readouterr().out.splitlines()[0]


def test_output_parses_as_the_saved_rules(run_fit, capsys):
    run_fit()
    parsed = xk.RuleSet.parse(capsys.readouterr().out)
    assert parsed[0].coefficient == xk.load(MODEL_PATH).rules_[0].coefficient


def test_options_become_estimator_parameters(run_fit):
    run_fit(folds=0, rising=["size"], falling=["age"], balanced=True, max_rules=4)
    model = xk.load(MODEL_PATH)
    assert model.monotonic_cst == {"size": 1, "age": -1}
    assert model.class_weight == "balanced"
    assert model.max_rules == 4


def test_column_cannot_be_both_rising_and_falling(run_fit):
    with pytest.raises(InputError, match="both --rising and --falling; got 'age'"):
        run_fit(rising=["size", "age"], falling=["age"])


def test_rules_file_must_be_utf8(run_fit, tmp_path):
    (tmp_path / "terms.txt").write_bytes(b"if \xe9")
    with pytest.raises(InputError, match=r"--rules must be a UTF-8 text file.*offset 3"):
        run_fit()
