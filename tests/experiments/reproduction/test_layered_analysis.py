import pandas as pd
import pytest
from support.experiments import find_claim

from xcskit.experiments.reproduction import layered_analysis
from xcskit.experiments.reproduction.layered_analysis import analyze_results
from xcskit.layered.curricula import LARGE_SIZES, PAPER

SETTINGS = ["paper's setting", "paper's setting, GA off", "aids", "aids, GA off"]
SEED_COUNT = 10
FIGURE_10 = "Figure 10: multiplexer, variant 1, in 10 of 10 seeds"


def make_formula(layer_name, seed):
    if layer_name == "multiplexer":
        return "multiplexer(bits) = value_at(bits, address_of(bits))"
    if layer_name == "even_parity" and seed < 3:
        return "even_parity(bits) =\n  first\n  second"
    return f"{layer_name}(bits) = usual"


def iter_run_rows(seed):
    """Yield the rows of a run that agrees with every claim."""
    for layer in PAPER:
        formula = make_formula(layer.name, seed)
        costs = {"instances": 100 * seed, "evaluations": 7, "seconds": 0.1}
        text = {"formula": formula, "tree": f"tree of {formula}"}
        yield {"kind": "curve", "layer": layer.name, "instances": 10, "accuracy": 1.0}
        yield {"kind": "function", "layer": layer.name, "rules": 1, "conditions": 0} | costs | text
    for name, sizes in LARGE_SIZES.items():
        yield {"kind": "size", "layer": name, "bits": sizes[0], "inputs": 200, "errors": 0}


@pytest.fixture
def table():
    return pd.DataFrame(
        {"setting": setting, "seed": seed} | row
        for setting in SETTINGS
        for seed in range(SEED_COUNT)
        for row in iter_run_rows(seed)
    )


@pytest.fixture(autouse=True)
def stub_plots(monkeypatch):
    """Make each figure the set of the layers that it would show."""
    monkeypatch.setattr(layered_analysis, "plot_curves", lambda rows, *_, **__: set(rows["layer"]))


def get_table(result, title_prefix):
    (table,) = [table for title, table in result.tables.items() if title.startswith(title_prefix)]
    return table


def test_results_like_the_published_ones_agree_with_every_claim(table):
    assert [claim.agrees for claim in analyze_results(table).claims] == [True] * 11


@pytest.mark.parametrize(
    ("condition", "column", "value", "published"),
    [
        ("layer == 'carry_one' and seed == 0", "errors", 1, "carry_one is 100%"),
        ("seed == 0", "rules", 2, "compacts to one rule"),
        ("layer == 'majority_on' and seed == 0", "conditions", 1, "specify no bit"),
        ("layer == 'multiplexer' and seed < 5", "formula", "other", "at the learned address"),
        ("layer == 'even_parity'", "formula", "same", "several solutions"),
        ("layer == 'even_parity' and seed > 7", "formula", "third", "several solutions"),
        ("layer == 'carry_one' and seed == 0", "formula", "ceiling(x)", "uses ceiling"),
        ("layer == 'carry_one' and seed == 0", "formula", "2 * x", "uses multiplication"),
    ],
)
def test_deviation_contradicts_only_its_claim(table, condition, column, value, published):
    table.loc[table.eval(condition), column] = value
    claims = analyze_results(table).claims
    assert [claim for claim in claims if not claim.agrees] == [find_claim(claims, published)]


def test_only_the_papers_setting_decides_a_verdict(table):
    table.loc[table["setting"] == "aids", "errors"] = 1
    claim = find_claim(analyze_results(table).claims, "carry_one is 100%")
    assert claim.agrees
    assert claim.aided == "no error, up to 100,000 bits, in 0 of 10 seeds"


def test_seed_that_learned_nothing_counts_as_a_failure(table):
    claims = analyze_results(table.query("seed > 0 or kind == 'curve'")).claims
    assert claims[0].measured.startswith("all 15 in 9 of 10 seeds; median 15. GA off")
    assert [claim.agrees for claim in claims[:5]] == [False] * 5


def test_completeness_is_compared_with_the_control(table):
    claim = analyze_results(table[table["setting"] != "paper's setting, GA off"]).claims[0]
    assert claim.measured == (
        "all 15 in 10 of 10 seeds, in a median of 1.5 s. GA off: all 15 in 0 of 10 seeds; median 0"
    )


def test_variants_are_not_tested_with_few_seeds(table):
    claims = analyze_results(table.query("seed < 9")).claims
    assert find_claim(claims, "several solutions").agrees is None


def test_cost_table_has_medians_in_the_order_of_the_curricula(table):
    costs = get_table(analyze_results(table[::-1]), "Cost of each layer")
    expected = {"learned": 10, "instances": 450, "evaluations": 7, "most_rules": 1}
    assert costs["layer"].unique().tolist() == [layer.name for layer in PAPER]
    assert costs.iloc[0, 2:].to_dict() == expected


def test_table_4_sums_over_seeds(table):
    first_row = get_table(analyze_results(table), "Table 4").iloc[0].to_dict()
    labels = {"setting": "paper's setting", "layer": "multiplexer", "bits": 1034}
    assert first_row == labels | {"seeds": 10, "inputs": 2000, "errors": 0}


def test_table_5_lists_variants_on_one_line_by_frequency(table):
    variants = get_table(analyze_results(table), "Table 5").query("layer == 'even_parity'")
    assert variants[["formula", "seeds"]].to_numpy().tolist() == [
        ["even_parity(bits) = usual", 7],
        ["even_parity(bits) = first; second", 3],
    ]


def test_formulas_are_the_trees_of_the_final_layers(table):
    formulas = analyze_results(table).formulas
    figure_numbers = [title.split(":")[0][-2:] for title in formulas]
    assert figure_numbers == ["10", "11", "12", "13", "13"]
    assert formulas[FIGURE_10] == f"tree of {make_formula('multiplexer', 0)}"


def test_figures_show_every_layer(table):
    figures = analyze_results(table).figures
    assert set().union(*figures.values()) == {layer.name for layer in PAPER}
