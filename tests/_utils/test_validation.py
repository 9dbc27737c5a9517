import re

import numpy as np
import pytest

from xcskit._utils.validation import make_generator, require_condition, require_within, warn_input
from xcskit.exceptions import InputError, InputNote


@pytest.mark.parametrize(
    ("values", "high", "message"),
    [
        ([0, 9, 7], 5, "slots must be in [0, 5]; got 9 at index 1"),
        ([[0, 1], [2, -3]], 5, "slots must be in [0, 5]; got -3 at index 1, 1"),
        ([1, 2], [1, 1], "slots must be in [0, 1]; got 2 at index 1"),
        ([np.nan], 5, "slots must be in [0, 5]; got nan at index 0"),
        (6, 5, "slots must be in [0, 5]; got 6"),
    ],
)
def test_require_within_reports_the_first_invalid_element(values, high, message):
    with pytest.raises(InputError, match=f"^{re.escape(message)}$"):
        require_within(values, 0, high, "slots")


@pytest.mark.parametrize("values", [[], [0, 5]])
def test_require_within_accepts_both_bounds_and_an_empty_array(values):
    assert require_within(values, 0, 5, "slots") is None


def test_require_condition_checks_every_element():
    with pytest.raises(InputError, match="counts must be positive"):
        require_condition([True, False], "counts must be positive")


def test_warn_input_issues_an_input_note():
    with pytest.warns(InputNote, match="skipped row 3"):
        warn_input("skipped row 3")


@pytest.mark.parametrize("make_seed", [int, np.random.RandomState, np.random.default_rng])
def test_make_generator_is_reproducible(make_seed):
    assert make_generator(make_seed(7)).random() == make_generator(make_seed(7)).random()


@pytest.mark.parametrize("seed", [-1, 1.5, "seed"])
def test_make_generator_names_an_invalid_seed(seed):
    with pytest.raises(InputError, match=f"`random_state` must be .* got {seed!r}"):
        make_generator(seed)
