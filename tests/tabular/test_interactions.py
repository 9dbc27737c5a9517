import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab
from support.tabular import draw_codes, draw_noise, make_loss

from xcskit.tabular._interactions import (
    _BestMatches,
    _count_affordable_indicators,
    _prepare_scan,
    _reduce_to_levels,
    _scan_pairs,
    _scan_triples,
    compute_g_statistic,
    detect_interactions,
)


def detect_in_codes(codes, targets, rows=None):
    column_count, row_count = codes.shape
    return detect_interactions(
        codes.astype(np.uint8),
        np.ones(column_count, bool),
        make_loss(targets),
        np.arange(row_count) if rows is None else rows,
        priorities=np.zeros(column_count),
    )


def compute_reference_statistic(indicators, labels):
    means = indicators.mean(axis=1)
    covariance = (indicators - means[:, None]).prod(axis=0) @ (labels - labels.mean())
    return covariance**2 / np.prod(means * (1 - means) + 0.02)


@pytest.mark.parametrize("group_size", [2, 3])
def test_scan_equals_brute_force(group_size):
    *indicators, labels = draw_codes(7, 150, 3) == 0
    indicators = np.array(indicators)
    columns = np.array([0, 0, 1, 2, 2, 3])
    scan = _prepare_scan(indicators, columns, labels, triple_count=6)
    best_pairs = _BestMatches(np.zeros(6), np.zeros((6, 1), np.int64))
    best_triples = _BestMatches(np.zeros(6), np.zeros((6, 2), np.int64))
    _scan_pairs(scan, 0, 6, best_pairs, np.zeros(6))
    _scan_triples(scan, 0, 6, best_triples)

    expected = np.zeros(6)
    for group in map(list, itertools.combinations(range(6), group_size)):
        if len(set(columns[group])) == group_size:
            statistic = compute_reference_statistic(indicators[group], labels)
            expected[group[-1]] = max(expected[group[-1]], statistic)
    best = best_pairs if group_size == 2 else best_triples
    assert best.statistics == pytest.approx(expected)


@pytest.mark.requires_jit
def test_detected_pair_has_the_lowest_within_cell_variance():
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=(30, 700))
    labels = (codes[4] == codes[22]) ^ (rng.random(700) < 0.2)
    variances = {
        (a, b): pd.Series(labels).groupby(3 * codes[a] + codes[b]).transform("var").mean()
        for a, b in itertools.combinations(range(30), 2)
    }
    assert detect_in_codes(codes, labels).groups == [min(variances, key=variances.get)]


def test_parity_of_three_columns_is_detected():
    codes = draw_codes(6, 300, 2)
    interactions = detect_in_codes(codes, (codes[0] ^ codes[2] ^ codes[5]) == 1)
    assert interactions.groups == [(0, 2, 5)]
    assert interactions.columns == [0, 2, 5]


def test_numeric_target_is_split_at_its_median():
    codes = draw_codes(4, 300, 2)
    targets = 100 + (codes[1] ^ codes[3]) + draw_noise(300, 0.1)
    assert detect_in_codes(codes, targets).groups == [(1, 3)]


def test_main_effect_is_not_an_interaction():
    codes = draw_codes(5, 300, 3)
    assert detect_in_codes(codes, codes[0] == 1).groups == []


def test_targets_of_other_rows_are_ignored():
    codes = draw_codes(4, 400, 2)
    labels = np.where(np.arange(400) < 100, draw_noise(400) > 0, codes[0] != codes[1])
    assert detect_in_codes(codes, labels, rows=np.arange(100)).groups == []


@pytest.mark.requires_jit
def test_address_bits_of_a_multiplexer_have_a_high_degree():
    codes = draw_codes(37, 4000, 2)
    labels = codes[5 + 2 ** np.arange(5) @ codes[:5], np.arange(4000)] == 1
    assert detect_in_codes(codes, labels).high_degree_columns == [0, 1, 2, 3, 4]


def test_g_statistic_equals_that_of_scipy():
    *levels, labels = draw_codes(3, 200, 3)
    table = crosstab(3 * levels[0] + levels[1], labels == 0).count
    expected = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert compute_g_statistic(np.array(levels), labels == 0) == pytest.approx(expected)


def test_ordered_codes_are_reduced_to_terciles():
    assert _reduce_to_levels(np.arange(6), is_ordered=True).tolist() == [0, 0, 1, 1, 2, 2]


def test_categories_are_reduced_to_the_two_most_frequent():
    codes = np.array([5, 5, 5, 1, 1, 0, 9])
    assert _reduce_to_levels(codes, is_ordered=False).tolist() == [0, 0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("indicator_count", "expected"), [(100, (100, 100)), (2000, (2000, 0)), (10**5, (6978, 0))]
)
def test_triples_are_scanned_only_if_all_are_affordable(indicator_count, expected):
    assert _count_affordable_indicators(indicator_count, row_count=10_000) == expected
