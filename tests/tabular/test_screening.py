import numpy as np
import pytest
from scipy.stats import chi2_contingency, norm
from scipy.stats.contingency import crosstab
from support.tabular import draw_codes, draw_noise, make_binned, make_table

from xcskit.tabular import _screening
from xcskit.tabular._conditions import MISSING_BIN
from xcskit.tabular._screening import (
    STRONG_SCORE,
    compute_univariate_scores,
    screen_columns,
    summarize_screening,
)

CODES = draw_codes(4, 300, 2)
FOLDS = np.arange(300) % 2


def test_univariate_score_is_the_z_score_of_a_chi_squared_test():
    codes = draw_codes(1, 300, 8)
    labels = codes[0] / 8 + draw_noise(300) > 0.5
    p_value = chi2_contingency(crosstab(codes[0], labels).count).pvalue
    scores = compute_univariate_scores(codes, 1.0 * labels[None], FOLDS)
    assert scores[-1, 0] == pytest.approx(norm.isf(p_value), rel=0.05)


def test_score_of_a_fold_ignores_its_rows():
    targets = np.where(FOLDS == 0, 2.0 * CODES[0] - 1, draw_noise(300))
    scores = compute_univariate_scores(CODES, targets[None], FOLDS)
    assert scores[0, 0] < 3
    assert scores[1, 0] > 8


def test_missingness_counts_as_an_association():
    codes = np.where(CODES[:1] == 1, MISSING_BIN, 0)
    assert compute_univariate_scores(codes, 1.0 * CODES[:1], FOLDS)[-1, 0] > 10


def test_interacting_columns_get_a_strong_score():
    screening = screen_columns(make_binned(CODES, CODES[1] != CODES[2], bin_count=2))
    assert (screening.scores[-1] >= STRONG_SCORE).tolist() == [False, True, True, False]


def test_empty_fold_takes_the_columns_of_all_rows():
    binned = make_binned(CODES, CODES[0] == 1, bin_count=2, folds=np.zeros(300, int))
    assert screen_columns(binned).fold_columns.tolist() == [[0, 1, 2, 3]] * 3


def test_summary_names_the_dropped_and_the_interacting_features(monkeypatch):
    monkeypatch.setattr(_screening, "MAX_COLUMNS", 2)
    binned = make_binned(CODES, CODES[1] != CODES[2], bin_count=2)
    features = make_table(**dict(zip("dcba", CODES))).features
    summary = summarize_screening(screen_columns(binned), binned, features)
    assert summary._asdict() == {
        "left_out": ["d", "a"],
        "together": [("b", "c")],
        "in_pairs": 4,
        "in_triples": 4,
    }
