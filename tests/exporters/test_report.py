import numpy as np
import pytest
from support.rule_sets import make_additive_rules

from xcskit.exporters import report
from xcskit.exporters.holdout import HoldoutResult
from xcskit.rules.rule_set import RuleSet


@pytest.fixture(autouse=True)
def _skip_rasterization(monkeypatch):
    monkeypatch.setattr(report, "render_png", lambda figure: b"")


def test_report_has_the_header_and_each_term_with_its_statistics():
    page = report.render_report(make_additive_rules("binary_classifier"))
    assert "<h1>Rules for ill</h1>" in page
    assert "against no.<br>Start: -1</p>" in page
    assert "1. if age &gt; 60 then +2<br>" in page
    assert ">40 rows; held-out effect +29.4% +/- 5.1%</span>" in page
    assert "No rows were held out" in page


def test_report_escapes_names():
    assert "<i>" not in report.render_report(RuleSet.parse("if '<i>' = '<i>' then +1", like="<i>"))


def test_report_lists_terms_past_the_limit_without_a_plot(monkeypatch):
    monkeypatch.setattr(report, "MAX_PLOTTED_TERMS", 1)
    page = report.render_report(make_additive_rules("multiple_targets"))
    assert page.count("<tr>") == 2
    assert page.count("<img") == 1


def test_report_has_the_holdout_metrics_and_the_calibration_plot():
    targets = np.arange(3.0)[:, None]
    holdout = HoldoutResult({"R2": 0.98765}, targets, targets, 2)
    page = report.render_report(RuleSet.parse("", like="y"), holdout)
    assert "3 held-out rows, in 2 folds" in page
    assert "<tr><th>R2</th><td>0.988</td></tr>" in page
    assert page.count("<img") == 1


@pytest.mark.parametrize(
    ("name", "output_count", "expected"),
    [
        ("binary_classifier", 2, [[1, 11], [3, 13]]),
        ("multiple_targets", 2, [[0, 10], [2, 12]]),
        ("multiclass_classifier", 3, [[value, value + 10] for value in range(6)]),
    ],
)
def test_calibration_uses_the_relevant_outputs(name, output_count, expected):
    predicted = np.arange(2.0 * output_count).reshape(2, output_count)
    holdout = HoldoutResult({}, predicted, predicted + 10, 1)
    (axes,) = report.plot_calibration(make_additive_rules(name), holdout).axes
    assert axes.containers[0].lines[0].get_xydata().tolist() == expected


def test_calibration_averages_ten_quantile_bins():
    predicted = np.arange(20.0)[::-1, None]
    holdout = HoldoutResult({}, predicted, predicted, 1)
    (axes,) = report.plot_calibration(RuleSet.parse("", like="y"), holdout).axes
    assert list(axes.containers[0].lines[0].get_xdata()) == np.arange(0.5, 20, 2).tolist()


def test_calibration_is_weighted():
    actual = (np.arange(40.0) % 2)[:, None]
    holdout = HoldoutResult({}, np.arange(40.0)[:, None], actual, 1, 1 + 2 * actual[:, 0])
    (axes,) = report.plot_calibration(RuleSet.parse("", like="y"), holdout).axes
    assert list(axes.containers[0].lines[0].get_ydata()) == [0.75] * 10
