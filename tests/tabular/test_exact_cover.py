import math

import numpy as np
import pytest
from support.tabular import (
    draw_codes,
    draw_noise,
    make_binary_cells,
    make_binned,
    make_context,
    make_mask,
    match_condition,
)

from xcskit.tabular._binning import BinMapper
from xcskit.tabular._constraints import FeatureConstraints
from xcskit.tabular._exact_cover import CoverRule, compute_description_length, find_exact_cover
from xcskit.tabular._screening import screen_columns

CODES = draw_codes(4, 120, 4)
DISJUNCTION = ((CODES[0] > 1) & (CODES[1] > 1)) | (CODES[3] == 0)


def find_cover(targets, codes=CODES, *, evolved_conditions=(), context=None, **options):
    binned = make_binned(codes, targets, bin_count=int(codes.max()) + 1, **options)
    screening = screen_columns(binned)
    rows = binned.sample.rows
    return find_exact_cover(binned, screening, evolved_conditions, rows, context or make_context())


def predict_with_cover(cover, codes, default_label):
    masks = [match_condition(rule.condition, codes) for rule in cover]
    return np.select(masks, [rule.label for rule in cover], default_label)


def test_disjunction_is_covered_by_two_rules():
    cover = find_cover(DISJUNCTION)
    assert len(cover) == 2
    assert np.array_equal(predict_with_cover(cover, CODES, 1 - cover[0].label), DISJUNCTION)


def test_earlier_class_takes_precedence():
    labels = np.select([CODES[0] == 0, CODES[1] > 1], [0, 1], 2)
    cover = find_cover(labels == np.arange(3)[:, None])
    (default_label,) = {0, 1, 2} - {rule.label for rule in cover}
    assert [len(rule.condition) for rule in cover] == [1, 1]
    assert np.array_equal(predict_with_cover(cover, CODES, default_label), labels)


def test_random_labels_have_no_cover():
    assert find_cover(draw_noise(120) > 0) is None


def test_single_class_has_no_cover():
    assert find_cover(np.ones(120, bool)) is None


@pytest.mark.parametrize(
    "context",
    [
        make_context(max_rules=1),
        make_context(FeatureConstraints(forbidden_sets=[frozenset({0, 1}), frozenset({0, 3})])),
    ],
    ids=["max_rules", "forbid"],
)
def test_cover_that_violates_a_constraint_is_rejected(context):
    assert find_cover(DISJUNCTION, context=context) is None


def test_bounds_on_a_continuous_column_need_min_support():
    codes = np.arange(120)[None] // 4
    labels = codes[0] == 29
    assert len(find_cover(labels, codes, min_support=4)) == 1
    assert find_cover(labels, codes, min_support=5) is None


@pytest.mark.requires_jit
def test_evolved_conditions_lead_to_a_cover_of_parity():
    codes = draw_codes(12, 1500, 2)
    labels = codes[:4].sum(axis=0) % 2 == 1
    cover = find_cover(labels, codes, evolved_conditions=make_binary_cells(4))
    assert [len(rule.condition) for rule in cover] == [4] * 8


def test_description_length_is_lower_for_a_reused_column():
    mappers = [BinMapper(feature, thresholds=(0.5, 1.5)) for feature in range(4)]
    rule = CoverRule(((0, make_mask(0)),), label=1)
    bound_length = math.log(4)  # two thresholds, each as a lower or an upper bound
    expected = -math.log(0.5 / 2) - math.log(1.5 / 3) + 2 * bound_length
    assert compute_description_length([rule, rule], mappers) == pytest.approx(expected)


def test_description_length_lists_the_smaller_set_of_categories():
    mappers = [BinMapper(0, categories=tuple("abcde"))]
    rule = CoverRule(((0, make_mask(0, 1, 2)),), label=1)
    assert compute_description_length([rule], mappers) == pytest.approx(2 * math.log(5))
