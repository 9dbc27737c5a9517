"""Label noise: the accepted rates, and the number of errors that a rate explains."""

import functools
import math

import numpy as np

from xcskit.dsl.types import format_value_briefly
from xcskit.exceptions import InputError

_CONFIDENCE = 0.999  # the probability that noise alone causes at most the tolerated errors


@functools.cache
def compute_max_errors(example_count: int, noise: float) -> int:
    """Return the 99.9% binomial quantile of wrong labels among `example_count` at rate `noise`."""
    if not noise:
        return 0
    error_counts = np.arange(example_count)
    # The logarithm of P(k + 1 errors) / P(k errors), for each k.
    log_ratios = np.log((example_count - error_counts) / (error_counts + 1) * noise / (1 - noise))
    probabilities = np.exp(example_count * math.log1p(-noise) + np.cumsum([0, *log_ratios]))
    return int(np.searchsorted(np.cumsum(probabilities), _CONFIDENCE))


def check_noise(noise: float) -> None:
    """Raise InputError unless `noise` is a number in [0, 0.5)."""
    if not (isinstance(noise, int | float) and 0 <= noise < 0.5):
        raise InputError(
            "`noise` is the fraction of wrong labels, and must be in [0, 0.5); "
            f"got {format_value_briefly(noise)}"
        )
