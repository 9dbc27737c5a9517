import pytest

from xcskit.experiments.reproduction.result import Claim


@pytest.mark.parametrize(
    ("agrees", "fitted", "expected"),
    [
        (True, False, "agrees"),
        (True, True, "fitted"),
        (False, False, "differs"),
        (False, True, "differs"),
        (None, False, "not tested"),
        (None, True, "not tested"),
    ],
)
def test_verdict_is_fitted_only_for_a_claim_that_agrees(agrees, fitted, expected):
    assert Claim("published", "measured", agrees, fitted=fitted).verdict == expected
