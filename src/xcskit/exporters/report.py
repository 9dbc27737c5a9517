"""An HTML report on an additive rule model: holdout metrics, calibration, and a plot per term."""

import html
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from xcskit._utils.text import format_count
from xcskit._utils.typing import FloatArray, IntArray
from xcskit.exporters.holdout import HoldoutResult
from xcskit.exporters.html import render_image_tag, render_page, render_png
from xcskit.exporters.term_plots import compute_max_magnitude, plot_term
from xcskit.rules.additive import AdditiveModel
from xcskit.rules.formatter import format_statistics
from xcskit.rules.rule_set import RuleSet

MAX_PLOTTED_TERMS = 100  # later terms are listed without a plot

_CALIBRATION_BIN_COUNT = 10
_HOLDOUT_EFFECT_NOTE = (
    "A held-out effect is estimated on rows that were not used to select the term. It is the mean "
    "outcome where a rule matches, or a shape is above its mean, minus the mean outcome "
    "elsewhere, adjusted for the other terms. Its standard error follows."
)


def render_report(rules: RuleSet, holdout: HoldoutResult | None = None) -> str:
    """Return the HTML page for the additive model `rules`, with the results in `holdout`."""
    model = AdditiveModel(rules)
    header = "<br>".join(map(html.escape, model.format_header()))
    body = [
        f"<p>{header}</p>",
        "<h2>On held-out rows</h2>",
        *_render_holdout_section(rules, holdout),
        "<h2>The terms</h2>",
        f"<p>{_HOLDOUT_EFFECT_NOTE}</p><table>",
        *_iter_term_rows(rules),
        "</table>",
    ]
    subject = rules.target if rules.is_classifier else ", ".join(rules.outputs)
    return render_page(f"Rules for {subject}", body)


def plot_calibration(rule_set: RuleSet, holdout: HoldoutResult) -> Figure:
    """Plot the mean outcome against the mean prediction, in ten bins of equal weight.

    It uses the second of two classes, all of more classes, or the first numeric target.
    """
    if rule_set.signed:
        output_slice = slice(1, 2)
    elif rule_set.is_classifier:
        output_slice = slice(None)
    else:
        output_slice = slice(1)
    predicted = holdout.predicted[:, output_slice].ravel()
    actual = holdout.actual[:, output_slice].ravel()
    row_count = len(holdout.actual)
    rows = np.arange(row_count).repeat(len(predicted) // row_count)
    weights = np.ones(len(rows)) if holdout.weights is None else holdout.weights[rows]
    subject_ids = rows if holdout.subject_ids is None else holdout.subject_ids[rows]
    order = np.argsort(predicted, kind="stable")
    quantiles = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
    bin_codes = (quantiles * _CALIBRATION_BIN_COUNT).astype(int)
    bins = [order[bin_codes == code] for code in np.unique(bin_codes)]
    predicted_means = [np.average(predicted[indices], weights=weights[indices]) for indices in bins]
    actual_means, standard_errors = np.transpose(
        [
            _compute_mean_and_error(actual[indices], weights[indices], subject_ids[indices])
            for indices in bins
        ]
    )

    figure = Figure(figsize=(4, 3.4), layout="constrained")
    axes = figure.add_subplot(title="Calibration", xlabel="predicted", ylabel="observed")
    axes.axline((predicted_means[0], predicted_means[0]), slope=1, color="0.6", linewidth=0.8)
    axes.errorbar(predicted_means, actual_means, standard_errors, fmt="o", markersize=4)
    return figure


def _render_holdout_section(rule_set: RuleSet, holdout: HoldoutResult | None) -> list[str]:
    if holdout is None:
        return [
            "<p>No rows were held out for evaluation. <code>xcskit fit --report</code> adds "
            "held-out metrics.</p>"
        ]
    row_count = format_count(len(holdout.actual), "held-out row")
    fold_count = format_count(holdout.fold_count, "fold")
    metric_rows = "".join(
        f"<tr><th>{name}</th><td>{value:.3f}</td></tr>" for name, value in holdout.scores.items()
    )
    calibration_png = render_png(plot_calibration(rule_set, holdout))
    return [
        f"<p>An estimator with the same parameters was evaluated on {row_count}, in {fold_count}. "
        "The terms below were fitted on all rows.</p>",
        f"<table>{metric_rows}</table>",
        render_image_tag(calibration_png, "Observed against predicted, in ten quantile bins"),
    ]


def _iter_term_rows(rule_set: RuleSet) -> Iterator[str]:
    """Yield a table row for each term, with its text and its plot."""
    model = AdditiveModel(rule_set)
    axis_limit = max(map(compute_max_magnitude, rule_set), default=0.0) or 1.0
    for rule_number, rule in enumerate(rule_set, 1):
        text = html.escape(model.format_rule(rule, rule_number))
        statistics = html.escape(format_statistics(rule, rule_set.is_classifier))
        image_tag = ""
        if rule_number <= MAX_PLOTTED_TERMS:
            png = render_png(plot_term(rule_set, rule, axis_limit))
            image_tag = render_image_tag(png, f"Term {rule_number}")
        yield (
            f'<tr><td>{text}<br><span class="statistics">{statistics}</span></td>'
            f'<td class="term">{image_tag}</td></tr>'
        )


def _compute_mean_and_error(
    values: FloatArray, weights: FloatArray, subject_ids: IntArray
) -> tuple[float, float]:
    """Return the weighted mean of `values`, and its cluster-robust standard error."""
    mean = np.average(values, weights=weights)
    influences = np.bincount(subject_ids, weights / weights.sum() * (values - mean))
    return float(mean), float(np.linalg.norm(influences))
