import numpy as np
import pytest
from support.tabular import make_table

from xcskit.tabular._reservoir import Reservoir, to_categorical


def add_batches(*tables):
    reservoir = Reservoir(seed=0)
    for table in tables:
        row_numbers = reservoir.seen_row_count + np.arange(len(table))
        reservoir = reservoir.add_rows(table, row_numbers, row_numbers + 1.0, is_incremental=True)
    return reservoir


@pytest.fixture(scope="module")
def full_reservoir():
    return add_batches(*(make_table(x=batch) for batch in np.split(np.arange(100_000.0), 2)))


def test_small_batches_are_kept_in_order():
    reservoir = add_batches(make_table(town=["a", "b"]), make_table(town=["c", "a"]))
    assert reservoir.table.columns[0].tolist() == ["a", "b", "c", "a"]


def test_column_that_was_empty_takes_its_later_type():
    reservoir = add_batches(make_table(town=[np.nan, np.nan]), make_table(town=["a", "a"]))
    assert reservoir.table.columns[0].codes.tolist() == [-1, -1, 0, 0]


def test_size_is_limited(full_reservoir):
    assert full_reservoir.seen_row_count == 100_000
    assert len(full_reservoir.table) == 40_000


def test_batches_are_sampled_equally(full_reservoir):
    assert np.mean(full_reservoir.targets < 50_000) == pytest.approx(0.5, abs=0.01)


def test_targets_and_weights_stay_aligned_with_rows(full_reservoir):
    assert np.array_equal(full_reservoir.weights, full_reservoir.targets + 1)
    assert np.array_equal(full_reservoir.table.columns[0], full_reservoir.targets)


def test_to_categorical_orders_categories_by_appearance():
    assert to_categorical(["b", None, "a", "b"]).codes.tolist() == [0, -1, 1, 0]
