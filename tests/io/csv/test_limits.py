import pytest

from xcskit.exceptions import InputError
from xcskit.io.csv import limits


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["a,b,c,", "1,2,3,"], 3),
        (['"a,b",c', '"1,2",3'], 2),
        (["1,2,3\t4"], 2),
        (["values", "1 2 3"], 1),
    ],
)
def test_estimate_column_count_does_not_exceed_the_width(lines, expected):
    assert limits.estimate_column_count(lines, None) == expected


def test_column_limit_is_inclusive():
    limits.require_column_limit(100_000, "t.csv")
    with pytest.raises(InputError, match=r"t\.csv has 100,001"):
        limits.require_column_limit(100_001, "t.csv")
