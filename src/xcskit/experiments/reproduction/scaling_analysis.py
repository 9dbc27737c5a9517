"""The layered-learning paper's figure 9, and its claims about XCSCF* and the earlier systems.

A number in parentheses after a claim is a section of the paper.
"""

import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import wilcoxon

from xcskit.experiments.reproduction.result import Claim, ExperimentResult, format_true_count
from xcskit.experiments.reproduction.scaling_runs import (
    AIDED_SYSTEM,
    FULL_BIT_COUNT,
    TEST_INPUT_COUNT,
)
from xcskit.exporters.plots import plot_curves

# Whether each system solves the longest multiplexer, according to the paper.
_PUBLISHED_OUTCOMES = {"XCSCF*": True, "XCSCFC": True, "XCS": False, "XCSCFA": False}
_CHANCE_ACCURACY = 0.5  # assigned to a run that stopped before the longest problem
_SIGNIFICANCE_LEVEL = 0.05
_MIN_WILCOXON_PAIRS = 6  # with fewer, no two-sided p-value is below the significance level


def analyze_results(table: pd.DataFrame) -> ExperimentResult:
    """Analyze `table`, which has the rows of all of `scaling_runs.make_runs`."""
    bit_count = int(table["bits"].max())
    final_rows = table.groupby(["system", "problem", "seed"], sort=False).tail(1)
    outcomes_title = f"Solved runs (no error on {TEST_INPUT_COUNT:,} new inputs)"
    return ExperimentResult(
        claims=_evaluate_claims(final_rows, bit_count),
        figures=_plot_figures(table, bit_count),
        tables={outcomes_title: _tabulate_outcomes(final_rows)},
    )


def _plot_figures(table: pd.DataFrame, bit_count: int) -> dict[str, Figure]:
    longest_rows = table[table["bits"] == bit_count]
    reuse_rows = table[table["system"].isin(["XCSCFC", "XCSCF2"])]
    return {
        f"Figure 9: the {bit_count}-bit multiplexer": plot_curves(
            longest_rows, "instances", "accuracy", panel="problem", line="system", log_x=True
        ),
        "XCSCFC with reuse, and XCSCF2": plot_curves(
            reuse_rows, "instances", "accuracy", panel="problem", line="system"
        ),
    }


def _tabulate_outcomes(final_rows: pd.DataFrame) -> pd.DataFrame:
    """Summarize the last row of each run on each problem, over seeds."""
    rows = final_rows.assign(is_solved=final_rows["accuracy"] == 1)
    outcomes = rows.groupby(["system", "problem"], sort=False).agg(
        seeds=("seed", "size"),
        solved=("is_solved", "sum"),
        median_instances=("instances", "median"),
        lowest_accuracy=("accuracy", "min"),
    )
    return outcomes.astype({"median_instances": int}).reset_index()


def _evaluate_claims(final_rows: pd.DataFrame, bit_count: int) -> list[Claim]:
    """Test the claims on the final accuracies. Only the paper's problem size gives verdicts."""
    longest_rows = final_rows[final_rows["bits"] == bit_count]
    accuracies = longest_rows.pivot(index="seed", columns="system", values="accuracy")
    accuracies = accuracies.reindex(
        index=final_rows["seed"].unique(), columns=[*_PUBLISHED_OUTCOMES, AIDED_SYSTEM]
    )
    accuracies = accuracies.fillna(_CHANCE_ACCURACY)
    claims = [
        *(_evaluate_outcome(accuracies, system, bit_count) for system in _PUBLISHED_OUTCOMES),
        _evaluate_equivalence(accuracies["XCSCF*"] - accuracies["XCSCFC"]),
        _evaluate_function_reuse(final_rows.loc[final_rows["system"] == "XCSCF2", "accuracy"]),
    ]
    if bit_count == FULL_BIT_COUNT:
        return claims
    return [claim._replace(agrees=None) for claim in claims]


def _evaluate_outcome(accuracies: pd.DataFrame, system: str, bit_count: int) -> Claim:
    """Test that `system` succeeds or fails in every seed, given `accuracies` by seed and system."""
    should_solve = _PUBLISHED_OUTCOMES[system]
    is_solved = accuracies[system] == 1
    verb = "solves" if should_solve else "fails on"
    aided = ""
    if system == "XCSCF*":
        aided = f"no error in {format_true_count(accuracies[AIDED_SYSTEM] == 1)} seeds"
    return Claim(
        f"{system} {verb} the {FULL_BIT_COUNT}-bit multiplexer (5.2)",
        f"at {bit_count} bits: {_format_accuracies(accuracies[system])}",
        bool((is_solved == should_solve).all()),
        aided,
    )


def _evaluate_equivalence(differences: pd.Series[float]) -> Claim:
    """Test that the paired `differences` in accuracy are not significant."""
    if differences.any():
        p_value = float(wilcoxon(differences).pvalue)
        remark = ""
    else:  # the test is undefined
        p_value = 1.0
        remark = ": no pair differs"
    return Claim(
        "XCSCF* and XCSCFC do not differ once converged (figure 9, Wilcoxon signed-rank test)",
        f"p = {p_value:.3g} over {len(differences)} seeds{remark}",
        p_value >= _SIGNIFICANCE_LEVEL if len(differences) >= _MIN_WILCOXON_PAIRS else None,
    )


def _evaluate_function_reuse(accuracies: pd.Series[float]) -> Claim:
    return Claim(
        "XCSCF2 reuses rule sets as functions (2.1); tested on the 18-bit hidden multiplexer",
        _format_accuracies(accuracies),
        bool((accuracies == 1).all()),
    )


def _format_accuracies(accuracies: pd.Series[float]) -> str:
    solved_seeds = format_true_count(accuracies == 1)
    return f"no error in {solved_seeds} seeds, mean accuracy {accuracies.mean():.2%}"
