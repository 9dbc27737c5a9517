import math

import pytest
from scipy.stats import binom

from xcskit.exceptions import InputError
from xcskit.synthesis.noise import check_noise, compute_max_errors


@pytest.mark.parametrize("example_count", [1, 10, 80, 5000])
@pytest.mark.parametrize("noise", [0.01, 0.1, 0.45])
def test_compute_max_errors_equals_the_binomial_quantile(example_count, noise):
    assert compute_max_errors(example_count, noise) == binom.ppf(0.999, example_count, noise)


def test_compute_max_errors_is_zero_without_noise():
    assert compute_max_errors(1000, 0.0) == 0


@pytest.mark.parametrize("noise", [-0.1, 0.5, math.nan, "0.1"])
def test_check_noise_rejects_invalid_rates(noise):
    with pytest.raises(InputError, match=rf"`noise`.*\[0, 0.5\); got {noise!r}"):
        check_noise(noise)
