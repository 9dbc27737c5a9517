import pandas as pd
import pytest
from support.experiments import find_claim

from xcskit.experiments.reproduction import frog_analysis
from xcskit.experiments.reproduction.frog_analysis import analyze_results

SYSTEMS = ["paper's setting", "paper's setting, GA off", "default", "default, GA off", "XCSFCA"]
PUBLISHED_CURVES = pd.DataFrame(
    {
        "trials": [250, 4000, 15_000, 30_000, 50_000],
        "performance": [0.5, 0.995, 0.992, 0.999, 0.999],
        "error": 0.01,
        "macro_classifiers": [900, 1400, 500, 200, 150],
        "mutation_rate": [0.5, 0.1, 0.02, 0.015, 0.012],
        "nodes": 3.5,
        "connectivity": 2.1,
        "cycles": 31.5,
    }
)


@pytest.fixture
def table():
    runs = [
        PUBLISHED_CURVES.assign(system=system, seed=seed) for system in SYSTEMS for seed in (0, 1)
    ]
    return pd.concat(runs, ignore_index=True)


@pytest.fixture(autouse=True)
def stub_plots(monkeypatch):
    """Make each figure the table that it would show."""
    monkeypatch.setattr(frog_analysis, "plot_curves", lambda rows, *_, **__: rows)


def test_published_curves_agree_with_every_claim(table):
    assert [claim.agrees for claim in analyze_results(table).claims] == [True] * 9


def test_tuned_values_are_marked_as_fitted(table):
    assert [claim.published for claim in analyze_results(table).claims if claim.fitted] == [
        "Macro-classifiers converge to about 150",
        "Connectivity stays near 2.1",
    ]


@pytest.mark.parametrize(
    ("system", "trial_count", "column", "value", "published"),
    [
        ("paper's setting", 15_000, "performance", 0.98, "fDGP-XCSF exceeds"),
        ("XCSFCA", 30_000, "performance", 0.98, "XCSFCA exceeds"),
        ("paper's setting", 250, "macro_classifiers", 1700, "peak near"),
        ("paper's setting", 50_000, "macro_classifiers", 100, "converge to about 150"),
        ("paper's setting", 15_000, "mutation_rate", 0.04, "falls to 2%"),
        ("paper's setting", 50_000, "mutation_rate", 0.025, "about 1.2%"),
        ("paper's setting", 50_000, "nodes", 3.0, "Networks grow"),
        ("paper's setting", 50_000, "connectivity", 2.4, "Connectivity"),
        ("paper's setting", 50_000, "cycles", 28.0, "cycle count"),
    ],
)
def test_deviation_contradicts_only_its_claim(table, system, trial_count, column, value, published):
    table.loc[(table["system"] == system) & (table["trials"] == trial_count), column] = value
    claims = analyze_results(table).claims
    assert [claim for claim in claims if not claim.agrees] == [find_claim(claims, published)]


def test_short_study_tests_only_the_early_performance(table):
    claims = analyze_results(table.query("trials <= 4000")).claims
    assert [claim.agrees for claim in claims] == [True] + [None] * 8


def test_performance_summary_counts_the_seeds_above_the_target(table):
    table.loc[table.eval("seed == 0 and trials == 30_000"), "performance"] = 0.989
    claim = find_claim(analyze_results(table).claims, "XCSFCA exceeds")
    assert claim.measured == "mean 99.40% at 30,000 (1 of 2 seeds), then at least 99.40%"


def test_default_system_is_reported_as_aided(table):
    table.loc[table["system"] == "default", "nodes"] = 9.2
    claim = find_claim(analyze_results(table).claims, "Networks grow")
    assert claim.measured == "3.5 (to agree, it must be from 3.2 to 4)"
    assert claim.aided == "9.2"


def test_figure_omits_the_measures_that_a_system_lacks(table):
    table.loc[table["system"] == "XCSFCA", "nodes"] = None
    (rows,) = analyze_results(table).figures.values()
    assert set(rows.loc[rows["measure"] == "nodes", "system"]) == set(SYSTEMS[:-1])


def test_table_has_the_means_over_seeds(table):
    table["error"] = table["seed"] / 3
    assert set(analyze_results(table).tables["Means over seeds"]["error"]) == {0.1667}
