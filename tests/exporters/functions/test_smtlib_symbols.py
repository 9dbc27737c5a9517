import pytest

from xcskit.exporters.functions.smtlib_symbols import make_symbols


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["and", "let", "true", "_", "bvadd"], ["and_", "let_", "true_", "f_", "bvadd_"]),
        (["or", "or_"], ["or__", "or_"]),
        (["check-sat", "@a", "b|c"], ["check_sat", "a", "b_c"]),
        (["max-word", "2x"], ["max-word", "|2x|"]),
    ],
)
def test_only_names_that_cannot_be_declared_are_replaced(names, expected):
    assert make_symbols(names) == expected
