import pytest
from support.rule_sets import parse_patient_rules

from xcskit.exporters.term_plots import compute_max_magnitude, plot_term
from xcskit.rules.rule_set import RuleSet


def plot_first_term(text):
    rule_set = parse_patient_rules(text)
    return plot_term(rule_set, rule_set[0], axis_limit=10)


def list_bars(axes):
    labels = [label.get_text() for label in axes.get_yticklabels()]
    return list(zip(labels, [bar.get_width() for bar in axes.patches], strict=True))


def test_constant_term_is_one_bar():
    (axes,) = plot_first_term("if smoker then -2").axes
    assert [bar.get_width() for bar in axes.patches] == [-2]


def test_coefficient_is_added_to_the_first_shape_only():
    text = "+1; shape of age: +0 at 20, +4 at 80; shape of town: +2 for {Ely, York}, -1 for {Leeds}"
    age_axes, town_axes = plot_first_term(text).axes
    assert age_axes.lines[0].get_xydata().tolist() == [[20, 1], [80, 5]]
    assert list_bars(town_axes)[:2] == [("Ely, York", 2), ("Leeds", -1)]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("35 < age <= 50", [[35, 1], [50, 2]]),
        ("age > 50", [[50, 2], [80, 4]]),
        ("age <= 90", [[20, 0], [80, 4], [90, 4]]),
    ],
)
def test_shape_is_drawn_only_within_the_bounds_of_its_rule(condition, expected):
    (axes,) = plot_first_term(f"if {condition} then shape of age: +0 at 20, +4 at 80").axes
    assert axes.lines[0].get_xydata().tolist() == expected


def test_reference_categories_and_missing_values_have_bars():
    (axes,) = plot_first_term("shape of town: +2 for {Ely, York, Leeds}, -1 if missing").axes
    assert list_bars(axes)[1:] == [("New York, any other", 0), ("if missing", -1)]


def test_categories_that_the_rule_excludes_have_no_bar():
    text = "if town in {Ely, Leeds} then shape of town: +2 for {Ely, York}"
    assert list_bars(plot_first_term(text).axes[0]) == [("Ely", 2), ("Leeds", 0)]


def test_label_has_whole_categories_and_counts_the_others():
    categories = ", ".join(f"'{index}000<=income<{index + 1}000'" for index in range(1, 6))
    rule_set = RuleSet.parse(f"shape of band: +1 for {{{categories}}}", like="y")
    (label, _), _ = list_bars(plot_term(rule_set, rule_set[0], axis_limit=1).axes[0])
    assert label.split()[-3:] == ["3000<=income<4000", "+2", "more"]


def test_axis_limit_covers_the_value_for_missing_cells():
    (rule,) = parse_patient_rules("+1; shape of dose: +0 at 1, +1 at 2, -6 if missing")
    assert compute_max_magnitude(rule) == 5
