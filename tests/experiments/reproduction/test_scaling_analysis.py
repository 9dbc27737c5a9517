import pandas as pd
import pytest
from support.experiments import find_claim

from xcskit.experiments.reproduction import scaling_analysis
from xcskit.experiments.reproduction.scaling_analysis import analyze_results

# The system, the problem's length and the final accuracy, as published.
PUBLISHED_RUNS = [
    ("XCSCF*", 135, 1.0),
    ("XCSCF* with the aids", 135, 1.0),
    ("XCSCFC", 70, 1.0),
    ("XCSCFC", 135, 1.0),
    ("XCS", 135, 0.5),
    ("XCSCFA", 135, 0.6),
    ("XCSCF2", 18, 1.0),
]


@pytest.fixture
def table():
    rows = [
        (system, seed, f"{bit_count}-bit", bit_count, instance_count, accuracy)
        for system, bit_count, final_accuracy in PUBLISHED_RUNS
        for seed in range(6)
        for instance_count, accuracy in [(10, 0.4), (20, final_accuracy)]
    ]
    columns = ["system", "seed", "problem", "bits", "instances", "accuracy"]
    return pd.DataFrame(rows, columns=columns)


@pytest.fixture(autouse=True)
def stub_plots(monkeypatch):
    """Make each figure the set of the problem lengths that it would show."""
    monkeypatch.setattr(scaling_analysis, "plot_curves", lambda rows, *_, **__: set(rows["bits"]))


def test_published_results_agree_with_every_claim(table):
    assert [claim.agrees for claim in analyze_results(table).claims] == [True] * 6


@pytest.mark.parametrize(
    ("system", "accuracy", "published"),
    [
        ("XCSCF*", 0.99, "XCSCF* solves"),
        ("XCSCFC", 0.99, "XCSCFC solves"),
        ("XCS", 1.0, "XCS fails"),
        ("XCSCFA", 1.0, "XCSCFA fails"),
        ("XCSCF2", 0.99, "XCSCF2 reuses"),
    ],
)
def test_one_deviating_seed_contradicts_only_its_claim(table, system, accuracy, published):
    table.loc[(table["system"] == system) & (table["seed"] == 0), "accuracy"] = accuracy
    claims = analyze_results(table).claims
    assert [claim for claim in claims if not claim.agrees] == [find_claim(claims, published)]


def test_run_that_stopped_before_the_longest_problem_has_chance_accuracy(table):
    claims = analyze_results(table.query("system != 'XCSCFC' or bits < 135 or seed < 3")).claims
    expected = "at 135 bits: no error in 3 of 6 seeds, mean accuracy 75.00%"
    assert find_claim(claims, "XCSCFC solves").measured == expected


def test_wilcoxon_test_detects_a_consistent_difference(table):
    table.loc[table["system"] == "XCSCFC", "accuracy"] = 0.9 + table["seed"] / 100
    claim = find_claim(analyze_results(table).claims, "Wilcoxon")
    assert claim.measured == "p = 0.0312 over 6 seeds"  # 2 / 2**6
    assert claim.agrees is False


def test_wilcoxon_test_needs_six_seeds(table):
    claim = find_claim(analyze_results(table.query("seed < 5")).claims, "Wilcoxon")
    assert claim.measured == "p = 1 over 5 seeds: no pair differs"
    assert claim.agrees is None


def test_shorter_problem_tests_no_claim(table):
    table["bits"] = table["bits"].clip(upper=100)
    assert [claim.agrees for claim in analyze_results(table).claims] == [None] * 6


def test_only_the_layered_system_has_an_aided_result(table):
    aided_results = [claim.aided for claim in analyze_results(table).claims]
    assert aided_results == ["no error in 6 of 6 seeds"] + [""] * 5


def test_table_summarizes_the_last_row_of_each_run(table):
    (outcomes,) = analyze_results(table).tables.values()
    expected = {"seeds": 6, "solved": 0, "median_instances": 20, "lowest_accuracy": 0.6}
    assert outcomes.set_index(["system", "problem"]).loc["XCSCFA", "135-bit"].to_dict() == expected


def test_figure_9_shows_only_the_longest_problem(table):
    assert list(analyze_results(table).figures.values()) == [{135}, {18, 70, 135}]
