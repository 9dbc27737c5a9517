"""The lines of a rule set's text that list categories which prediction would otherwise merge.

Distinct categories: genotype in {AA, Aa, aa}
"""

from collections import Counter
from collections.abc import Iterator

from xcskit.rules.data import RuleSetData, list_used_features
from xcskit.rules.formatter import format_predicate
from xcskit.rules.terms import Predicate
from xcskit.schema.categorical import normalize_category
from xcskit.schema.factorize import MISSING_MARKERS

DISTINCT_CATEGORIES_PHRASE = "distinct categories :"


def iter_distinct_category_lines(data: RuleSetData) -> Iterator[str]:
    """Yield a line for each used feature with variants of one category, or with one such as NA."""
    for index in list_used_features(data):
        feature = data.features[index]
        if feature.category_type == "boolean":
            continue
        variant_counts = Counter(map(normalize_category, feature.categories))
        categories = [
            category
            for category in sorted(feature.categories)
            if variant_counts[normalize_category(category)] > 1 or category in MISSING_MARKERS
        ]
        if categories:
            predicate = Predicate(index, categories=tuple(categories))
            yield f"Distinct categories: {format_predicate(data.features, predicate)}"
