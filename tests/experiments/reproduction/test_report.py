import pandas as pd
import pytest
from support.experiments import install_stub_experiments

from xcskit.exceptions import InputError
from xcskit.experiments.reproduction.report import reproduce


@pytest.fixture(autouse=True)
def stub_experiments(monkeypatch):
    install_stub_experiments(monkeypatch)


def test_reproduce_writes_the_report_and_its_files(tmp_path):
    reproduce("frog", tmp_path, seeds=1, jobs=1)
    expected = {"runs", "frog.csv", "figure-frog.png", "table-frog.csv", "report.html"}
    assert {path.name for path in tmp_path.iterdir()} == expected


def test_tidy_table_omits_the_experiment_and_the_tree(tmp_path):
    reproduce("frog", tmp_path, seeds=3, jobs=1)
    table = pd.read_csv(tmp_path / "frog.csv")
    assert table.columns.tolist() == ["seed", "square", "run_seconds"]
    assert table["square"].tolist() == [0, 1, 4]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (None, ["layers", "scaling", "frog"]),
        ("all", ["layers", "scaling", "frog"]),
        ("table4", ["layers"]),
        ("figure13", ["layers"]),
        ("figure9", ["scaling"]),
        ("figure1", ["frog"]),
    ],
)
def test_name_or_alias_selects_experiments(tmp_path, name, expected):
    claims = reproduce(name, tmp_path, seeds=1, jobs=1)
    assert [claim.published.split()[0] for claim in claims[::2]] == expected


def test_each_analysis_receives_only_the_rows_of_its_experiment(tmp_path):
    claims = reproduce(None, tmp_path, seeds=2, jobs=1)
    assert [claim.measured for claim in claims[1::2]] == ["2 rows"] * 3


@pytest.mark.parametrize(("quick", "expected"), [(False, "30 rows"), (True, "3 rows")])
def test_default_seed_count_depends_on_quick(tmp_path, quick, expected):
    assert reproduce("frog", tmp_path, quick=quick, jobs=1)[1].measured == expected


def test_on_start_receives_the_pending_runs_and_their_time_on_all_cores(tmp_path):
    reproduce("frog", tmp_path, seeds=1, jobs=1)
    calls = []
    reproduce("frog", tmp_path, seeds=4, jobs=2, on_start=lambda *values: calls.append(values))
    assert calls == [(3, 90)]


@pytest.mark.parametrize("file_name", ["report.html", "figure-2.png", "table-1.csv", "frog.csv"])
def test_unrelated_file_is_not_overwritten(tmp_path, file_name):
    (tmp_path / file_name).write_text("user data")
    with pytest.raises(InputError, match=f"{file_name} has another origin"):
        reproduce("frog", tmp_path)
    assert (tmp_path / file_name).read_text() == "user data"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"experiment": "frogs"}, "no experiment 'frogs'; did you mean 'frog'"),
        ({"seeds": -1}, "`seeds` must be a positive integer; got -1"),
    ],
)
def test_reproduce_names_an_invalid_argument(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        reproduce(folder=tmp_path, **arguments)
