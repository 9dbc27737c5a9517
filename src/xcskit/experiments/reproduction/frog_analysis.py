"""The fuzzy DGP paper's figure 1, and its claims about the frog problem."""

from typing import NamedTuple

import pandas as pd

from xcskit.experiments.reproduction.frog_runs import (
    BASELINE_SYSTEM,
    DEFAULT_SYSTEM,
    DEFAULT_SYSTEM_WITHOUT_GA,
    FULL_TRIAL_COUNT,
    PAPER_SYSTEM,
    PAPER_SYSTEM_WITHOUT_GA,
)
from xcskit.experiments.reproduction.result import Claim, ExperimentResult, format_true_count
from xcskit.exporters.plots import plot_curves

_MEASURES = [
    "performance",
    "error",
    "macro_classifiers",
    "mutation_rate",
    "nodes",
    "connectivity",
    "cycles",
]
# The published performance, and the numbers of trials within which the two systems exceed it.
_TARGET_PERFORMANCE = 0.99
_DGP_TRIAL_COUNT = 4000
_BASELINE_TRIAL_COUNT = 30_000


class _PublishedValue(NamedTuple):
    """A claim about the mean over seeds of one measure."""

    description: str
    measure: str
    accepted_range: tuple[float, float]
    trial_count: int | None = FULL_TRIAL_COUNT  # None for the maximum over all checkpoints
    is_fitted: bool = False


_PUBLISHED_VALUES = (
    _PublishedValue(
        "Macro-classifiers peak near 1,400", "macro_classifiers", (1190, 1610), trial_count=None
    ),
    _PublishedValue(
        "Macro-classifiers converge to about 150",
        "macro_classifiers",
        (112.5, 187.5),
        is_fitted=True,
    ),
    _PublishedValue(
        "The mutation rate falls to 2% in 15,000 trials",
        "mutation_rate",
        (0, 0.03),
        trial_count=15_000,
    ),
    _PublishedValue("The mutation rate converges to about 1.2%", "mutation_rate", (0, 0.02)),
    _PublishedValue("Networks grow from 3 nodes to 3.5", "nodes", (3.2, 4)),
    _PublishedValue("Connectivity stays near 2.1", "connectivity", (1.9, 2.3), is_fitted=True),
    _PublishedValue("The cycle count T rises from 28.5 to 31.5", "cycles", (28.5, 34.5)),
)


class _PerformanceSummary(NamedTuple):
    text: str
    exceeds_target: bool


def analyze_results(table: pd.DataFrame) -> ExperimentResult:
    """Analyze `table`, which has the rows of all of `frog_runs.make_runs`."""
    is_full_length = table["trials"].max() == FULL_TRIAL_COUNT
    long_table = table.melt(["system", "seed", "trials"], _MEASURES, "measure").dropna()
    figure = plot_curves(long_table, "trials", "value", panel="measure", line="system", log_x=True)
    means = table.groupby(["system", "trials"], sort=False)[_MEASURES].mean()
    return ExperimentResult(
        claims=[
            _evaluate_dgp_performance(table),
            _evaluate_baseline_performance(table, is_full_length),
            *(_evaluate_value(value, means, is_full_length) for value in _PUBLISHED_VALUES),
        ],
        figures={"Figure 1: the frog problem": figure},
        tables={"Means over seeds": means.round(4).reset_index()},
    )


def _evaluate_dgp_performance(table: pd.DataFrame) -> Claim:
    paper = _summarize_performance(table, PAPER_SYSTEM, _DGP_TRIAL_COUNT)
    paper_control = _summarize_performance(table, PAPER_SYSTEM_WITHOUT_GA, _DGP_TRIAL_COUNT)
    default = _summarize_performance(table, DEFAULT_SYSTEM, _DGP_TRIAL_COUNT)
    default_control = _summarize_performance(table, DEFAULT_SYSTEM_WITHOUT_GA, _DGP_TRIAL_COUNT)
    return Claim(
        f"fDGP-XCSF exceeds {_TARGET_PERFORMANCE:.0%} within {_DGP_TRIAL_COUNT:,} trials",
        f"{paper.text}, with epsilon_0 fitted. GA off: {paper_control.text}",
        paper.exceeds_target,
        aided=f"{default.text}. GA off: {default_control.text}",
    )


def _evaluate_baseline_performance(table: pd.DataFrame, is_full_length: bool) -> Claim:
    baseline = _summarize_performance(table, BASELINE_SYSTEM, _BASELINE_TRIAL_COUNT)
    return Claim(
        f"XCSFCA exceeds {_TARGET_PERFORMANCE:.0%} within {_BASELINE_TRIAL_COUNT:,} trials",
        baseline.text,
        baseline.exceeds_target if is_full_length else None,
    )


def _summarize_performance(
    table: pd.DataFrame, system: str, trial_count: int
) -> _PerformanceSummary:
    """Summarize a system from `trial_count` onward, or at the end of a shorter run."""
    min_trial_count = min(trial_count, table["trials"].max())
    rows = table[(table["system"] == system) & (table["trials"] >= min_trial_count)]
    means = rows.groupby("trials")["performance"].mean()
    first_checkpoint = rows["trials"].min()
    first_performances = rows.loc[rows["trials"] == first_checkpoint, "performance"]
    passing_seeds = format_true_count(first_performances > _TARGET_PERFORMANCE)
    text = (
        f"mean {means.iloc[0]:.2%} at {first_checkpoint:,} ({passing_seeds} seeds), "
        f"then at least {means.min():.2%}"
    )
    return _PerformanceSummary(text, bool(means.min() > _TARGET_PERFORMANCE))


def _evaluate_value(published: _PublishedValue, means: pd.DataFrame, is_full_length: bool) -> Claim:
    """Test a published value against `means`, which is indexed by system and trial count."""
    low, high = published.accepted_range
    value = _measure_value(published, means, PAPER_SYSTEM)
    return Claim(
        published.description,
        f"{value:.4g} (to agree, it must be from {low:g} to {high:g})",
        low <= value <= high if is_full_length else None,
        aided=f"{_measure_value(published, means, DEFAULT_SYSTEM):.4g}",
        fitted=published.is_fitted,
    )


def _measure_value(published: _PublishedValue, means: pd.DataFrame, system: str) -> float:
    """Return a system's counterpart of a published value. A short run gives its last value."""
    curve = means[published.measure].xs(system)
    if published.trial_count is None:
        return float(curve.max())
    return float(curve.loc[: published.trial_count].iloc[-1])
