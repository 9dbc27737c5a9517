"""The parser's symbol table: it resolves column names and infers the types of new columns."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from msgspec.structs import replace

from xcskit._utils.text import format_names
from xcskit.exceptions import InputError
from xcskit.schema.categorical import normalize_category
from xcskit.schema.dataframe import ColumnResolver
from xcskit.schema.feature import Feature
from xcskit.schema.numeric import NumberFormat

# How the text uses a column. The first four require that type. A "flag" or "membership" test
# applies to several types, and a test for missing values ("any") implies no type.
type FeatureUsage = Literal["number", "date", "time", "text", "flag", "membership", "any"]


class SymbolTable:
    """The features of the rule set that is being parsed.

    Args:
        declared_features: Features whose types are already fixed. Others are appended as the text
            names them, with the type that their first usage implies.
        has_feature_names: Whether the declared features are all the columns of a table with a
            header, so that any other name is an error.
    """

    def __init__(self, declared_features: Sequence[Feature], has_feature_names: bool) -> None:
        self.features = list(declared_features)
        self._declared_count = len(declared_features)
        self._has_feature_names = has_feature_names

    def resolve_feature(self, name: str, usage: FeatureUsage) -> int:
        """Return the index of the feature `name`, after adding it if it is new.

        Raises:
            InputError: If the table has no such column, or its type conflicts with `usage`.
        """
        index = self._find_or_add_feature(name)
        feature = self.features[index]
        if feature.value_type == "empty" and not self._is_declared(index):
            self.features[index] = _infer_feature(feature.name, usage)
        elif usage not in ("flag", "membership", "any", feature.value_type):
            raise InputError(
                f"column {format_names([feature.name])} has type {feature.value_type!r}, but the "
                f"rule uses it as {usage!r}"
            )
        return index

    def resolve_categories(self, index: int, categories: tuple[str, ...]) -> tuple[str, ...]:
        """Return `categories` as the feature at `index` writes them, and add any new ones to it.

        Raises:
            InputError: If the feature is not text, and a category is not a number.
        """
        feature = self.features[index]
        if feature.value_type != "text":
            return _normalize_numeric_categories(feature, categories)
        if self._is_declared(index):
            _, column = feature.refine_and_convert(list(categories))
            categories = tuple(column.dropna())
        all_categories = tuple(dict.fromkeys([*feature.categories, *categories]))
        self.features[index] = replace(feature, categories=all_categories)
        return categories

    def convert_temporal_value(self, index: int, text: str) -> float:
        """Convert the `text` of a date or a time to the unit of the feature at `index`.

        A feature that was not declared takes its date format and time zone from `text`.
        """
        feature = self.features[index]
        if not self._is_declared(index):
            inferred_feature, _ = Feature.from_column(feature.name, [text])
            feature = replace(feature, date_format=inferred_feature.date_format)
            self.features[index] = feature
        return float(feature.convert_column([text])[0])

    def _is_declared(self, index: int) -> bool:
        return index < self._declared_count

    def _find_or_add_feature(self, name: str) -> int:
        names = [feature.name for feature in self.features]
        if name in names:
            return names.index(name)
        if self._declared_count:
            find_column = ColumnResolver(names, "the table")  # ignores letter case
            if self._has_feature_names or name in find_column:
                return find_column(name)
        self.features.append(Feature(name, "empty"))
        return len(names)


def _infer_feature(name: str, usage: FeatureUsage) -> Feature:
    match usage:
        case "any":
            return Feature(name, "empty")
        case "flag":
            return Feature(name, "number", number_format=NumberFormat(is_binary=True))
        case "membership":
            return Feature(name, "text")
        case _:
            return Feature(name, usage)


def _normalize_numeric_categories(feature: Feature, categories: tuple[str, ...]) -> tuple[str, ...]:
    numbers = [normalize_category(category) for category in categories]
    if not all(isinstance(number, Decimal) for number in numbers):
        raise InputError(
            f"column {format_names([feature.name])} has type {feature.value_type!r}, so its "
            f"values must be numbers; got {format_names(categories)}"
        )
    return tuple(map(str, numbers))
