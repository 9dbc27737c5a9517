"""A figure for one term of an additive rule model."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from xcskit.rules.formatter import format_name
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Predicate, Rule, ShapeFunction
from xcskit.schema.feature import Feature

_PANEL_WIDTH = 4.4  # inches, as are the heights
_CURVE_HEIGHT = 1.5
_AXIS_HEIGHT = 0.55
_LABEL_LINE_HEIGHT = 0.14
_CATEGORY_LABEL_WIDTH = 30  # characters
_MAX_LABEL_LINES = 3
_AXIS_LABEL_WIDTH = 50
_POSITIVE_COLOR = "C0"
_NEGATIVE_COLOR = "C1"

type _Bar = tuple[str, float]  # a label and a value


def plot_term(rule_set: RuleSet, rule: Rule, axis_limit: float) -> Figure:
    """Plot a bar for a constant term, or a panel for each of its shape functions.

    A shape is drawn only for the values of its feature that the term's predicates match.

    Args:
        rule_set: The model that contains `rule`.
        rule: The term to plot.
        axis_limit: The largest magnitude to show, so that all terms have the same scale.
    """
    figure = Figure(figsize=(_PANEL_WIDTH, 0.6), layout="constrained")
    limits = (-1.1 * axis_limit, 1.1 * axis_limit)
    if not rule.shapes:
        axes = figure.add_subplot(xlim=limits)
        _draw_bars(axes, [("", rule.coefficient)])
        axes.set_yticks([])
        return figure
    heights = []
    panels = figure.subplots(len(rule.shapes), squeeze=False)[:, 0]
    for index, (axes, shape) in enumerate(zip(panels, rule.shapes)):
        feature = rule_set.features[shape.feature]
        predicates = [test for test in rule.predicates if test.features == [shape.feature]]
        offset = 0.0 if index else rule.coefficient  # so the panels sum to the term
        label = textwrap.fill(format_name(feature.name), _AXIS_LABEL_WIDTH)
        if shape.knots:
            _draw_curve(axes, shape, predicates, offset)
            axes.set_ylim(limits)
            axes.set_xlabel(label, parse_math=False, fontsize=8)
            heights.append(_CURVE_HEIGHT)
        else:
            bars = _list_category_bars(feature, shape, predicates, offset)
            _draw_bars(axes, bars)
            axes.set_xlim(limits)
            axes.set_xlabel(f"vote, by {label}", parse_math=False, fontsize=8)
            line_count = max((text.count("\n") + 1 for text, _ in bars), default=1)
            heights.append(_AXIS_HEIGHT + _LABEL_LINE_HEIGHT * line_count * len(bars))
    panels[0].get_gridspec().set_height_ratios(heights)
    figure.set_figheight(sum(heights))
    return figure


def compute_max_magnitude(rule: Rule) -> float:
    """Return the largest magnitude that `plot_term` may draw for `rule`."""
    magnitudes = [abs(rule.coefficient)]
    for index, shape in enumerate(rule.shapes):
        offset = 0.0 if index else rule.coefficient
        values = (*shape.coefficients, shape.missing_coefficient)
        magnitudes += [abs(offset + value) for value in values]
    return max(magnitudes)


def _draw_curve(
    axes: Axes, shape: ShapeFunction, predicates: Sequence[Predicate], offset: float
) -> None:
    """Draw `shape` plus `offset` within the bounds of `predicates`, and its value if missing."""
    lower_bounds = [test.lower_bound for test in predicates if test.lower_bound is not None]
    upper_bounds = [test.upper_bound for test in predicates if test.upper_bound is not None]
    low = max(lower_bounds, default=-math.inf)
    high = min(upper_bounds, default=math.inf)
    points = np.unique(np.clip([*shape.knots, *lower_bounds, *upper_bounds], low, high))
    axes.plot(points, shape.evaluate({shape.feature: points}) + offset, ".-")
    if shape.missing_coefficient and all(test.matches_missing for test in predicates):
        missing_value = shape.missing_coefficient + offset
        axes.axhline(missing_value, color="0.5", linestyle=":", label="if missing")
        axes.legend(fontsize=7, frameon=False)
    axes.axhline(0, color="0.3", linewidth=0.8)
    _simplify_axes(axes)


def _list_category_bars(
    feature: Feature, shape: ShapeFunction, predicates: Sequence[Predicate], offset: float
) -> list[_Bar]:
    """Return a bar for each group that `predicates` match, including the reference categories."""

    def is_matched(category: str | None) -> bool:
        return all(
            test.categories is None or (category in test.categories) != test.is_negated
            for test in predicates
        )

    bars = []
    for group, coefficient in zip(shape.category_groups, shape.coefficients):
        if categories := list(filter(is_matched, group)):
            bars.append((_format_group_label(categories), coefficient + offset))
    grouped_categories = set[str]().union(*shape.category_groups)
    references = [
        category
        for category in feature.categories
        if category not in grouped_categories and is_matched(category)
    ]
    if is_matched(None):  # a category that no predicate lists
        references.append("any other")
    if references:
        bars.append((_format_group_label(references), offset))
    if shape.missing_coefficient and all(test.matches_missing for test in predicates):
        bars.append(("if missing", shape.missing_coefficient + offset))
    return bars


def _format_group_label(categories: Sequence[str]) -> str:
    """Return as many whole `categories` as fit, and the number of others: "Ely, York +2 more"."""
    max_length = _CATEGORY_LABEL_WIDTH * (_MAX_LABEL_LINES - 1)
    lengths = np.cumsum([len(category) + len(", ") for category in categories])
    shown_count = max(int(np.count_nonzero(lengths <= max_length)), 1)
    label = ", ".join(categories[:shown_count])
    if shown_count < len(categories):
        label += f" +{len(categories) - shown_count} more"
    return textwrap.fill(label, _CATEGORY_LABEL_WIDTH, max_lines=_MAX_LABEL_LINES)


def _draw_bars(axes: Axes, bars: Sequence[_Bar]) -> None:
    """Draw horizontal `bars` from the top down, with a dot so that a value of 0 is visible."""
    positions = range(len(bars))
    values = [value for _, value in bars]
    colors = [_NEGATIVE_COLOR if value < 0 else _POSITIVE_COLOR for value in values]
    axes.barh(positions, values, color=colors)
    axes.scatter(values, positions, s=8, color=colors, zorder=3)
    axes.set_yticks(positions, [label for label, _ in bars], parse_math=False)
    axes.invert_yaxis()
    axes.axvline(0, color="0.3", linewidth=0.8)
    _simplify_axes(axes)


def _simplify_axes(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=7)
