"""The test that a real formula's errors are rounding, and not an argument that it omits."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from xcskit.dsl.examples import Example
from xcskit.dsl.function import Function
from xcskit.dsl.types import Type

_SAMPLE_SIZE = 400
_FLOAT_ERROR = Fraction(1, 10**12)  # relative; a smaller residual is the rounding of a double
_MAX_RELATIVE_SIZE = Fraction(1, 10**4)  # of an argument that the tolerance can hide
_MIN_Z_SCORE = 4.5  # of a rank correlation


def has_systematic_residuals(function: Function, examples: Sequence[Example]) -> bool:
    """Return whether the errors of `function` follow an argument much smaller than the output.

    With `a` near 5e6 and `b` below 1, `a` matches `a + b` to six digits, but its error is `b`.

    Args:
        function: A function that matches all of `examples` within the tolerance.
        examples: The examples, of which the first 400 are used.
    """
    if function.result is not Type.REAL:
        return False
    sample = examples[:_SAMPLE_SIZE]
    outputs = [Fraction(*example.y) for example in sample]
    scale = max(map(abs, outputs), default=Fraction(0))
    for parameter in function.parameters:
        if parameter.result not in (Type.INT, Type.REAL):
            continue
        values = [Fraction(*example.x[parameter.index]) for example in sample]
        if len(set(values)) < 2 or max(map(abs, values)) > _MAX_RELATIVE_SIZE * scale:
            continue
        predictions = (Fraction(*function.evaluate(example.x)) for example in sample)
        residuals = [output - prediction for output, prediction in zip(outputs, predictions)]
        if max(residuals) - min(residuals) <= _FLOAT_ERROR * scale:
            return False
        # The rounding error of a coefficient follows every argument that the output follows.
        is_residual_dependent = _are_correlated(values, residuals)
        if is_residual_dependent and not _are_correlated(values, outputs):
            return True
    return False


def _are_correlated(first: Sequence[Fraction], second: Sequence[Fraction]) -> bool:
    """Return whether Spearman's rank correlation of two sequences is significant."""
    ranks = [np.unique(np.array(values), return_inverse=True)[1] for values in (first, second)]
    if not all(column.any() for column in ranks):
        return False
    return abs(np.corrcoef(np.array(ranks, float))[0, 1]) * np.sqrt(len(first) - 1) > _MIN_Z_SCORE
