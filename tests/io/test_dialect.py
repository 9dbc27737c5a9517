import pytest

from xcskit.exceptions import InputError
from xcskit.io.dialect import Dialect


@pytest.mark.parametrize(
    ("sep", "expected"), [(None, None), (":", ":"), ("TAB", "\t"), ("\\t", "\t"), ("space", " ")]
)
def test_separator_resolves_a_name(sep, expected):
    assert Dialect(sep=sep).separator == expected


@pytest.mark.parametrize("sep", ["", "::", '"', "\n", "§"])
def test_dialect_rejects_an_invalid_separator(sep):
    with pytest.raises(InputError, match="`sep` must be"):
        Dialect(sep=sep)
