import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tabular import make_data, make_sample, make_table

from xcskit.tabular._sampling import (
    MAX_SAMPLE_ROWS,
    MAX_TEACHER_ROWS,
    assign_folds,
    compute_group_ids,
    compute_observation_ids,
    draw_sample,
)


def sample_values(values, labels):
    return draw_sample(make_data(make_table(x=values), labels), np.random.default_rng(0))


@pytest.fixture(scope="module")
def large_sample():
    """Row i is in the rare class if i < 100."""
    rows = np.arange(50_000)
    return sample_values(rows, rows < 100)


@settings(max_examples=25)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=30), st.integers(1, 5))
def test_assign_folds_keeps_each_group_in_one_fold(group_ids, fold_count):
    folds = assign_folds(np.array(group_ids), None, fold_count, np.random.default_rng(0))
    assert len(set(zip(group_ids, folds))) == len(set(group_ids))


def test_assign_folds_stratifies_by_label():
    labels = np.array(["rare"] * 10 + ["common"] * 90)
    folds = assign_folds(np.arange(100), labels, 5, np.random.default_rng(0))
    assert np.bincount(folds[:10]).tolist() == [2] * 5
    assert np.bincount(folds[10:]).tolist() == [18] * 5


def test_group_ids_are_equal_only_for_equal_rows():
    table = make_table(x=[1.0, 1.0, np.nan, np.nan, 1.0], town=["a", "b", "a", "a", "a"])
    assert compute_group_ids(table).tolist() == [0, 1, 2, 2, 0]


@pytest.mark.parametrize(("group_count", "expected"), [(5, True), (50, False)])
def test_repeated_measurements_are_few_groups_with_varied_targets(group_count, expected):
    group_ids = np.arange(200) % group_count
    observation_ids = compute_observation_ids(make_table(x=group_ids), np.arange(200.0))
    assert (len(set(observation_ids)) == 200) == expected


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"town": list("abcdef")}, 60),
        ({"code": [f"c{index}" for index in range(50)], "size": np.arange(50) % 7}, 500),
        ({"a": np.arange(64) // 8, "b": np.arange(64) % 8}, 640),
        ({"a": np.arange(50), "b": np.arange(50) % 7}, 50),
        ({"age": np.arange(50) + 0.5}, 50),
    ],
    ids=["few rows", "key column", "full grid", "sparse grid", "continuous"],
)
def test_equal_rows_of_equal_targets_are_independent_only_in_a_discrete_domain(columns, expected):
    table = make_table(**{name: np.tile(values, 10) for name, values in columns.items()})
    assert len(set(compute_observation_ids(table, np.zeros(len(table))))) == expected


def test_a_few_copies_of_a_few_measured_rows_are_not_independent():
    values = np.random.default_rng(0).random((3, 9)).repeat(3, axis=1)
    table = make_table(**dict(zip("abc", values)))
    assert len(set(compute_observation_ids(table, np.zeros(27)))) == 9


@pytest.fixture(scope="module")
def subject_sample():
    rows = np.arange(400)
    data = make_data(make_table(x=rows), rows % 2, subject_ids=rows // 5)
    return draw_sample(data, np.random.default_rng(0))


def test_rows_of_a_subject_stay_in_one_fold(subject_sample):
    assert len(set(zip(subject_sample.rows // 5, subject_sample.folds))) == 80


def test_independent_rows_are_one_search_row_of_each_subject(subject_sample):
    subject_ids = subject_sample.subject_ids[subject_sample.list_independent_rows()]
    assert sorted(subject_ids) == sorted(
        set(subject_sample.subject_ids[subject_sample.is_search_row])
    )


def test_sample_of_a_small_table_has_every_row_and_no_holdout():
    sample = sample_values(np.arange(199), np.arange(199) % 2)
    assert sorted(sample.rows) == list(range(199))
    assert len(sample.holdout_rows) == 0


def test_an_eighth_of_the_rows_are_held_out():
    sample = sample_values(np.arange(400), np.arange(400) % 2)
    assert np.bincount(sample.folds).tolist() == [70, 70, 70, 70, 70, 50]


def test_duplicate_rows_are_merged_into_one_of_more_weight():
    values = np.array([0, 0, 0, 1, 2])
    sample = sample_values(values, values % 2)
    weights = dict(zip(values[sample.rows], sample.loss.weights))
    assert weights == pytest.approx({0: 1.8, 1: 0.6, 2: 0.6})


def test_equal_rows_are_not_merged_if_groups_are_large():
    values = np.arange(80) % 4
    assert len(sample_values(values, values % 2).rows) == 80


def test_sample_size_is_limited(large_sample):
    assert len(large_sample.rows) == MAX_SAMPLE_ROWS
    assert len(large_sample.select_teacher_rows().rows) == MAX_TEACHER_ROWS


def test_rare_class_is_oversampled(large_sample):
    assert np.count_nonzero(large_sample.select_teacher_rows().rows < 100) == 100


def test_weights_correct_for_oversampling(large_sample):
    loss = large_sample.select_teacher_rows().loss
    assert np.average(loss.targets[0], weights=loss.weights) == pytest.approx(0.002, rel=0.1)


def test_only_the_last_model_trains_on_holdout_rows():
    sample = make_sample(np.zeros(3), folds=np.array([0, 1, 2]))
    assert sample.make_train_masks().tolist() == [[0, 1, 0], [1, 0, 0], [1, 1, 1]]
