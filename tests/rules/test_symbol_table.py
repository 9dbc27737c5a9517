import pytest

from xcskit.exceptions import InputError
from xcskit.rules.symbol_table import SymbolTable
from xcskit.schema.feature import Feature

DECLARED_FEATURES = (Feature("age", "number"), Feature("town", "text", categories=("York",)))


@pytest.fixture
def empty_symbols():
    return SymbolTable((), has_feature_names=True)


@pytest.fixture
def declared_symbols():
    return SymbolTable(DECLARED_FEATURES, has_feature_names=True)


@pytest.mark.parametrize(
    ("usage", "value_type"),
    [("date", "date"), ("flag", "number"), ("membership", "text"), ("any", "empty")],
)
def test_new_feature_gets_the_type_of_its_usage(empty_symbols, usage, value_type):
    index = empty_symbols.resolve_feature("x", usage)
    assert empty_symbols.features[index].value_type == value_type


def test_untyped_feature_gets_the_type_of_a_later_usage(empty_symbols):
    empty_symbols.resolve_feature("x", "any")
    empty_symbols.resolve_feature("x", "time")
    assert empty_symbols.features == [Feature("x", "time")]


def test_resolve_feature_rejects_a_conflicting_usage(declared_symbols):
    with pytest.raises(InputError, match="'town' has type 'text', but the rule uses it as 'date'"):
        declared_symbols.resolve_feature("town", "date")


def test_declared_feature_is_resolved_in_any_letter_case(declared_symbols):
    assert declared_symbols.resolve_feature("TOWN", "text") == 1


def test_resolve_feature_suggests_a_declared_name(declared_symbols):
    with pytest.raises(InputError, match="did you mean 'town'"):
        declared_symbols.resolve_feature("twon", "text")


def test_resolve_categories_returns_declared_categories_and_adds_new_ones(declared_symbols):
    assert declared_symbols.resolve_categories(1, ("YORK", "Ely")) == ("York", "Ely")
    assert declared_symbols.features[1].categories == ("York", "Ely")


def test_resolve_categories_normalizes_numbers(declared_symbols):
    assert declared_symbols.resolve_categories(0, ("007", "-1")) == ("7", "-1")


def test_resolve_categories_rejects_text_for_a_numeric_feature(declared_symbols):
    with pytest.raises(InputError, match=r"'age' .* must be numbers; got 'old'"):
        declared_symbols.resolve_categories(0, ("old",))


@pytest.mark.parametrize(
    ("usage", "text", "expected"), [("date", "1970-01-03 12:00", 2.5), ("time", "1:30", 5400)]
)
def test_convert_temporal_value_returns_days_or_seconds(empty_symbols, usage, text, expected):
    index = empty_symbols.resolve_feature("x", usage)
    assert empty_symbols.convert_temporal_value(index, text) == expected
