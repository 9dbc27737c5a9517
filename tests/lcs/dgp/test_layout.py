import numpy as np

from xcskit.lcs.dgp.layout import (
    BATCH_LANES,
    ONE_OFFSET,
    VECTOR_LANES,
    gather_link_values,
    get_input_offset,
)


def test_input_cells_follow_the_constant_cells():
    assert get_input_offset(0) == ONE_OFFSET + BATCH_LANES
    assert get_input_offset(3) == get_input_offset(0) + 3 * BATCH_LANES


def test_gather_link_values_agrees_with_fancy_indexing():
    generator = np.random.default_rng(0)
    cells = generator.random(100, np.float32)
    sources = generator.integers(100, size=(2, 20))
    expected = cells[sources[1, 5 : 5 + VECTOR_LANES]]
    assert np.array_equal(gather_link_values(cells, sources, 1, 5), expected)
