"""The layered-learning paper's figures 6 to 8 and 10 to 13, its tables 4 and 5, and its claims.

A number in parentheses after a claim is a section of the paper.
"""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from xcskit.experiments.reproduction.layered_runs import (
    AIDED_SETTING,
    AIDED_SETTING_WITHOUT_GA,
    FINAL_LAYER_FIGURES,
    PAPER_SETTING,
    PAPER_SETTING_WITHOUT_GA,
)
from xcskit.experiments.reproduction.result import Claim, ExperimentResult, format_true_count
from xcskit.exporters.plots import plot_curves
from xcskit.layered.curricula import CURRICULA, LARGE_SIZES, PAPER

_LAYERS_BY_FIGURE = {
    "Figure 6: the multiplexer's layers": CURRICULA["multiplexer"],
    "Figure 7: carry-one's layers": CURRICULA["carry_one"],
    "Figure 8: even parity and majority-on": [*CURRICULA["even_parity"], PAPER[-1]],
}
_MAX_DRAWN_VARIANTS = 2  # of each final layer
_MIN_SINGLE_RULE_FRACTION = 0.9  # which counts as the paper's "generally"
_MIN_SEEDS_FOR_VARIANTS = 10  # with fewer, the distribution of solutions is not tested


class _Observations(NamedTuple):
    """The rows of one or more settings."""

    functions: pd.DataFrame
    sizes: pd.DataFrame
    seeds: list[int]  # includes those that learned nothing, and so have no such rows

    def select_setting(self, setting: str) -> _Observations:
        functions = self.functions[self.functions["setting"] == setting]
        sizes = self.sizes[self.sizes["setting"] == setting]
        return _Observations(functions, sizes, self.seeds)


def analyze_results(table: pd.DataFrame) -> ExperimentResult:
    """Analyze `table`, which has the rows of all of `layered_runs.make_runs`."""
    curves = _select_rows(table, "curve")
    functions = _select_rows(table, "function")
    sizes = _select_rows(table, "size").astype({"bits": int})
    seeds = table["seed"].unique().tolist()
    variants = _count_variants(functions)
    costs_title = "Cost of each layer (medians over the seeds that learned it)"
    variants_title = (
        "Table 5 and figures 10 to 13: every variant of the final rules, with the paper's settings"
    )
    return ExperimentResult(
        claims=_evaluate_claims(_Observations(functions, sizes, seeds)),
        figures=_plot_figures(curves),
        tables={
            costs_title: _tabulate_costs(functions),
            "Table 4: large problems, without training": _tabulate_large_sizes(sizes),
            variants_title: _tabulate_variants(variants),
        },
        formulas=_select_trees(variants, len(seeds)),
    )


def _select_rows(table: pd.DataFrame, row_type: str) -> pd.DataFrame:
    """Return the rows whose "kind" is `row_type`, without the columns of the other kinds."""
    return table[table["kind"] == row_type].dropna(axis=1, how="all")


def _plot_figures(curves: pd.DataFrame) -> dict[str, Figure]:
    figures = {}
    for title, layers in _LAYERS_BY_FIGURE.items():
        rows = curves[curves["layer"].isin([layer.name for layer in layers])]
        figures[title] = plot_curves(
            rows, "instances", "accuracy", panel="layer", line="setting", log_x=True
        )
    return figures


def _tabulate_costs(functions: pd.DataFrame) -> pd.DataFrame:
    """Summarize the search cost of each layer and setting, in the paper's order of layers."""
    costs = functions.groupby(["layer", "setting"], sort=False).agg(
        learned=("seed", "size"),
        instances=("instances", "median"),
        evaluations=("evaluations", "median"),
        most_rules=("rules", "max"),
    )
    learned_names = set(functions["layer"])
    layer_order = [layer.name for layer in PAPER if layer.name in learned_names]
    return costs.astype(int).loc[layer_order].reset_index()


def _tabulate_large_sizes(sizes: pd.DataFrame) -> pd.DataFrame:
    groups = sizes.groupby(["setting", "layer", "bits"], sort=False)
    totals = groups.agg(seeds=("seed", "size"), inputs=("inputs", "sum"), errors=("errors", "sum"))
    return totals.astype(int).reset_index()


def _count_variants(functions: pd.DataFrame) -> pd.DataFrame:
    """Count the seeds that gave each formula of each final layer, with the most frequent first."""
    is_final = functions["layer"].isin(FINAL_LAYER_FIGURES)
    rows = functions[is_final & (functions["setting"] == PAPER_SETTING)]
    groups = rows.groupby(["layer", "formula"])
    variants = groups.agg(seeds=("seed", "size"), tree=("tree", "first")).reset_index()
    return variants.sort_values(["layer", "seeds"], ascending=[True, False], kind="stable")


def _tabulate_variants(variants: pd.DataFrame) -> pd.DataFrame:
    """Return the variants without their trees, and with each formula's rules on one line."""
    joined_formulas = variants["formula"].str.replace(r"\s*\n\s*", "; ", regex=True)
    return variants.drop(columns="tree").assign(formula=joined_formulas.str.replace("=;", "="))


def _select_trees(variants: pd.DataFrame, seed_count: int) -> dict[str, str]:
    """Return the trees of the most frequent variants of each final layer, by figure title."""
    trees = {}
    for layer_name, figure_number in FINAL_LAYER_FIGURES.items():
        rows = variants[variants["layer"] == layer_name].head(_MAX_DRAWN_VARIANTS)
        for rank, (count, tree) in enumerate(zip(rows["seeds"], rows["tree"]), start=1):
            subject = f"{layer_name}, variant {rank}, in {count} of {seed_count} seeds"
            trees[f"Figure {figure_number}: {subject}"] = str(tree)
    return trees


def _evaluate_claims(observations: _Observations) -> list[Claim]:
    """Test each claim with the paper's settings, and add the measurement with the heuristics."""
    paper_claims = _iter_setting_claims(observations.select_setting(PAPER_SETTING))
    aided_claims = _iter_setting_claims(observations.select_setting(AIDED_SETTING))
    other_claims = [
        claim._replace(aided=aided_claim.measured)
        for claim, aided_claim in zip(paper_claims, aided_claims)
    ]
    return [_compare_completeness(observations), *other_claims]


def _compare_completeness(observations: _Observations) -> Claim:
    """Test that every layer is learned, with the runs without the GA as controls."""
    paper = _evaluate_completeness(observations.select_setting(PAPER_SETTING))
    paper_control = _evaluate_completeness(observations.select_setting(PAPER_SETTING_WITHOUT_GA))
    aided = _evaluate_completeness(observations.select_setting(AIDED_SETTING))
    aided_control = _evaluate_completeness(observations.select_setting(AIDED_SETTING_WITHOUT_GA))
    return paper._replace(
        measured=f"{paper.measured}. GA off: {paper_control.measured}",
        aided=f"{aided.measured}. GA off: {aided_control.measured}",
    )


def _evaluate_completeness(observations: _Observations) -> Claim:
    runs = observations.functions.groupby("seed")
    layer_counts = runs.size().reindex(observations.seeds, fill_value=0)
    is_complete = layer_counts == len(PAPER)
    measured = f"all {len(PAPER)} in {format_true_count(is_complete)} seeds"
    if is_complete.all():
        measured += f", in a median of {runs['seconds'].sum().median():.1f} s"
    else:
        measured += f"; median {layer_counts.median():g}"
    return Claim("Every subproblem is learned (5.2)", measured, bool(is_complete.all()))


def _iter_setting_claims(observations: _Observations) -> Iterator[Claim]:
    """Test every claim other than completeness on the rows of one setting."""
    functions = observations.functions
    for layer_name in LARGE_SIZES:
        yield _evaluate_generalization(observations, layer_name)
    yield _evaluate_compactness(functions)
    yield _evaluate_generality(functions)
    yield _evaluate_multiplexer_formula(functions)
    yield _evaluate_parity_variants(functions, len(observations.seeds))
    yield _evaluate_unused_operation(functions, "ceiling", symbol="ceiling")
    yield _evaluate_unused_operation(functions, "multiplication", symbol="*")


def _evaluate_generalization(observations: _Observations, layer_name: str) -> Claim:
    first_size, second_size, max_size = LARGE_SIZES[layer_name]  # the paper has the first two
    rows = observations.sizes[observations.sizes["layer"] == layer_name]
    error_counts = rows.groupby("seed")["errors"].sum()
    is_correct = (error_counts == 0).reindex(observations.seeds, fill_value=False)
    return Claim(
        f"{layer_name} is 100% accurate at {first_size:,} and {second_size:,} bits (Table 4)",
        f"no error, up to {max_size:,} bits, in {format_true_count(is_correct)} seeds",
        bool(is_correct.all()),
    )


def _evaluate_compactness(functions: pd.DataFrame) -> Claim:
    has_one_rule = functions["rules"] == 1
    return Claim(
        "A layer generally compacts to one rule (5.2)",
        f"one rule in {format_true_count(has_one_rule)} functions",
        bool(has_one_rule.mean() > _MIN_SINGLE_RULE_FRACTION),
    )


def _evaluate_generality(functions: pd.DataFrame) -> Claim:
    final_functions = functions[functions["layer"].isin(FINAL_LAYER_FIGURES)]
    is_unconditional = final_functions["conditions"] == 0
    return Claim(
        "Final rules specify no bit (5.3)",
        f"no condition in {format_true_count(is_unconditional)} functions",
        bool(is_unconditional.all()),
    )


def _evaluate_multiplexer_formula(functions: pd.DataFrame) -> Claim:
    formulas = _select_formulas(functions, "multiplexer")
    is_published_formula = formulas.str.endswith("value_at(bits, address_of(bits))")
    return Claim(
        "The multiplexer's rule is the bit at the learned address (Table 5)",
        f"that rule in {format_true_count(is_published_formula)} seeds",
        bool(is_published_formula.mean() > 0.5),
    )


def _evaluate_parity_variants(functions: pd.DataFrame, seed_count: int) -> Claim:
    variant_counts = _select_formulas(functions, "even_parity").value_counts()
    max_count = max(variant_counts, default=0)
    agrees = len(variant_counts) > 1 and max_count > seed_count / 2
    return Claim(
        "Even parity has several solutions, one of them in most runs (5.3)",
        f"{len(variant_counts)}, the most frequent in {max_count} of {seed_count} seeds",
        agrees if seed_count >= _MIN_SEEDS_FOR_VARIANTS else None,
    )


def _evaluate_unused_operation(functions: pd.DataFrame, operation: str, symbol: str) -> Claim:
    uses_operation = functions["formula"].str.contains(symbol, regex=False)
    return Claim(
        f"No solution uses {operation} (6)",
        f"used in {format_true_count(uses_operation)} functions",
        not uses_operation.any(),
    )


def _select_formulas(functions: pd.DataFrame, layer_name: str) -> pd.Series[str]:
    return functions.loc[functions["layer"] == layer_name, "formula"].astype(str)
