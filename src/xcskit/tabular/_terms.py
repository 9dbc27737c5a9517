"""Converting selected basis functions, which refer to bins, to terms in the user's units.

The coefficients of the terms are 0 until they are fitted.
"""

from collections import defaultdict
from collections.abc import Sequence

from xcskit.rules.terms import Predicate, Rule, ShapeFunction
from xcskit.schema.feature import Feature
from xcskit.tabular._binning import BinMapper
from xcskit.tabular._candidates.basis import BasisFunction
from xcskit.tabular._conditions import Condition


def make_predicates(
    condition: Condition, mappers: Sequence[BinMapper], features: Sequence[Feature]
) -> tuple[Predicate, ...]:
    """Convert `condition`, whose columns index `mappers`, to predicates sorted by feature name."""
    predicates = [mappers[column].to_predicate(excluded) for column, excluded in condition]
    predicates.sort(key=lambda predicate: features[predicate.feature].name.lower())
    return tuple(predicates)


def make_rule(
    basis_functions: Sequence[BasisFunction],
    output: int,
    mappers: Sequence[BinMapper],
    features: Sequence[Feature],
) -> Rule:
    """Combine `basis_functions` that have one condition into a rule, with any ramps as shapes.

    Args:
        basis_functions: At least one basis function.
        output: The index of the output that the rule adds to.
        mappers: The bin mapper of each column.
        features: All the features of the table.
    """
    predicates = make_predicates(basis_functions[0].condition, mappers, features)
    return Rule(predicates, output, shapes=_make_ramp_shapes(basis_functions, mappers))


def make_shape_term(
    basis_functions: Sequence[BasisFunction],
    output: int,
    mappers: Sequence[BinMapper],
    features: Sequence[Feature],
) -> Rule:
    """Combine `basis_functions` of one feature into a shape function or a one-predicate rule.

    The arguments are as for `make_rule`.
    """
    if shapes := _make_ramp_shapes(basis_functions, mappers):
        return Rule((), output, shapes=shapes)
    predicates = [
        make_predicates(condition, mappers, features)[0] for condition, _ in basis_functions
    ]
    feature = predicates[0].feature
    category_groups = _group_categories(predicates, features[feature])
    if len(predicates) == 1 or not category_groups:
        return Rule((predicates[0],), output)
    coefficients = (0.0,) * len(category_groups)
    return Rule((), output, shapes=(ShapeFunction(feature, coefficients, (), category_groups),))


def _make_ramp_shapes(
    basis_functions: Sequence[BasisFunction], mappers: Sequence[BinMapper]
) -> tuple[ShapeFunction, ...]:
    """Return a shape for each feature that has ramps, with a knot at each end of each ramp."""
    knots_by_feature = defaultdict[int, set[float]](set)
    for _, ramp in basis_functions:
        if ramp:
            knots_by_feature[mappers[ramp.column].feature] |= {ramp.low, ramp.high}
    return tuple(
        ShapeFunction(feature, (0.0,) * len(knots), tuple(sorted(knots)))
        for feature, knots in knots_by_feature.items()
    )


def _group_categories(
    predicates: Sequence[Predicate], feature: Feature
) -> tuple[tuple[str, ...], ...]:
    """Group the listed categories that no predicate separates, the most frequent group first.

    An unlisted category is in no group, so it has the same value as an unseen one.
    """
    category_lists = [predicate.categories or () for predicate in predicates]
    groups = defaultdict[tuple[bool, ...], list[str]](list)
    for category in sorted(set[str]().union(*category_lists)):
        memberships = tuple(category in categories for categories in category_lists)
        groups[memberships].append(category)
    sorted_groups = sorted(
        groups.values(), key=lambda group: min(map(feature.categories.index, group))
    )
    return tuple(map(tuple, sorted_groups))
