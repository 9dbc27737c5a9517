import pytest
from support.experiments import install_stub_experiments


@pytest.fixture(autouse=True)
def stub_experiments(monkeypatch):
    install_stub_experiments(monkeypatch)


def test_reproduce_prints_each_claim_with_its_verdict(command):
    result = command("reproduce", "frog", "--quick", "-o", "out")
    assert result.stdout.splitlines() == [
        "agrees      frog is positive",
        "            sum 5",
        "            with the aids: larger",
        "not tested  frog is long",
        "            3 rows",
        "",
        "A claim is not tested if the runs were too short or the seeds too few.",
        "",
        "The report is out/report.html",
    ]


def test_reproduce_prints_a_time_estimate_on_standard_error(command):
    result = command("reproduce", "frog", "--seeds", 8, "--jobs", 2)
    assert result.stderr.startswith("8 runs pending: about 4 min")


def test_reproduce_reports_an_unknown_experiment(command):
    result = command("reproduce", "frogs")
    assert result.returncode == 2
    assert result.stderr == "xcskit: no experiment 'frogs'; did you mean 'frog'?\n"
