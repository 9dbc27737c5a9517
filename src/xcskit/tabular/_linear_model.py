"""The terms of a rule set as a linear model, whose coefficients obey monotonic constraints."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from xcskit._utils.typing import FloatArray, IntArray
from xcskit.exceptions import InputError
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Columns, Rule, ShapeFunction
from xcskit.tabular._loss import Loss
from xcskit.tabular._newton import Chunk, make_ridges, minimize_loss

FIXING_RIDGE = 1e12  # holds a coefficient at its prior mean
_MAX_CACHED_ROWS = 100_000  # a larger design matrix is recomputed in each Newton iteration


class TermComponent(NamedTuple):
    """One of the basis functions whose weighted sum is a term."""

    term_index: int
    function: Rule
    required_sign: int  # of its coefficient, or 0 if either is allowed


@dataclasses.dataclass(frozen=True)
class LinearModel:
    """The terms of `rule_set` as a linear model. Its coefficients start with the intercepts."""

    rule_set: RuleSet
    components: tuple[TermComponent, ...]
    outputs: IntArray  # of each coefficient

    @classmethod
    def from_rule_set(cls, rule_set: RuleSet, directions: Mapping[int, int]) -> Self:
        """Decompose the terms. Raise InputError if one cannot satisfy `directions`."""
        components = []
        for term_index, rule in enumerate(rule_set):
            if rule.predicates:
                indicator = Rule(rule.predicates, rule.output, coefficient=1.0)
                sign = _compute_required_sign(rule_set, rule, directions)
                components.append(TermComponent(term_index, indicator, sign))
            for shape in rule.shapes:
                for unit_shape, sign in _iter_unit_shapes(shape, directions.get(shape.feature, 0)):
                    function = Rule(rule.predicates, rule.output, shapes=(unit_shape,))
                    components.append(TermComponent(term_index, function, sign))
        intercept_outputs = range(len(rule_set.outputs) - rule_set.signed)
        component_outputs = [
            component.function.output - rule_set.signed for component in components
        ]
        outputs = np.array([*intercept_outputs, *component_outputs])
        return cls(rule_set, tuple(components), outputs)

    @property
    def output_count(self) -> int:
        return len(self.outputs) - len(self.components)

    @functools.cached_property
    def signs(self) -> IntArray:
        """The required sign of each coefficient, or 0 if either is allowed."""
        return np.array([0] * self.output_count + [sign for _, _, sign in self.components])

    @functools.cached_property
    def term_indices(self) -> IntArray:
        """The index of each coefficient's term, or -1 for an intercept."""
        return np.array([-1] * self.output_count + [index for index, _, _ in self.components])

    def extract_coefficients(self) -> FloatArray:
        """Return coefficients that reproduce the terms up to a constant, with intercepts of 0."""
        coefficients = [0.0] * self.output_count
        for rule in self.rule_set:
            offsets = [shape.coefficients[0] if shape.knots else 0.0 for shape in rule.shapes]
            if rule.predicates:
                coefficients.append(rule.coefficient + sum(offsets))
            for shape, offset in zip(rule.shapes, offsets):
                coefficients.extend(
                    np.diff(shape.coefficients) if shape.knots else shape.coefficients
                )
                coefficients.append(shape.missing_coefficient - offset)
        return np.array(coefficients)


def iter_design_chunks(model: LinearModel, loss: Loss, columns: Columns) -> Iterator[Chunk]:
    """Yield the loss and the design matrix of each chunk of the rows of `columns`."""
    for rows, chunk_columns, chunk_size in model.rule_set.stretches(columns, len(loss.weights)):
        intercept_values = np.ones((model.output_count, chunk_size))
        values = [
            function.evaluate(chunk_columns, chunk_size) for _, function, _ in model.components
        ]
        yield loss.select_rows(rows), np.array([*intercept_values, *values])


def fit_linear_model(
    model: LinearModel,
    loss: Loss,
    columns: Columns,
    ridge: float | FloatArray,
    prior_mean: FloatArray | None = None,
) -> FloatArray:
    """Return the coefficients for standardized scores, shrunk towards `prior_mean` or else 0.

    `ridge` is the penalty of all the components, or of each.
    A coefficient of the wrong sign is fixed at 0, and the others are fitted again.
    """
    output_count = model.output_count
    row_count = len(loss.weights)

    cached_chunks = (
        list(iter_design_chunks(model, loss, columns)) if row_count <= _MAX_CACHED_ROWS else None
    )
    signs = model.signs
    ridges = make_ridges(output_count, len(model.components), ridge)
    tolerance = max(row_count * 1e-5, 1e-3) * output_count
    if prior_mean is None:
        prior_mean = np.zeros(len(signs))
        coefficients: FloatArray = np.zeros(len(signs))
        coefficients[:output_count] = loss.compute_intercept()
    else:
        coefficients = prior_mean
    is_fixed = np.zeros(len(signs), bool)
    while True:
        solution = minimize_loss(
            lambda: cached_chunks or iter_design_chunks(model, loss, columns),
            model.outputs,
            initial_coefficients=np.where(is_fixed, 0, coefficients),
            ridges=np.where(is_fixed, FIXING_RIDGE, ridges),
            tolerance=tolerance,
            prior_mean=np.where(is_fixed, 0, prior_mean),
        )
        coefficients = np.where(is_fixed, 0, solution.coefficients)
        has_wrong_sign = coefficients * signs < 0
        if not has_wrong_sign.any():
            return coefficients
        is_fixed |= has_wrong_sign


def _compute_required_sign(rule_set: RuleSet, rule: Rule, directions: Mapping[int, int]) -> int:
    """Return the sign of the coefficient with which `rule` satisfies `directions`, or 0 for any."""
    signs = set()
    for predicate in rule.predicates:
        direction = directions.get(predicate.feature, 0)
        if direction and predicate.lower_bound is not None:
            signs.add(direction)
        if direction and predicate.upper_bound is not None:
            signs.add(-direction)
    if len(signs) > 1 or (signs and rule.shapes):
        raise InputError(
            f"the term for {rule_set.condition(rule)} cannot satisfy `monotonic_cst`: its bounds "
            "require both signs, or it has both a constrained bound and a shape"
        )
    return sum(signs)


def _iter_unit_shapes(shape: ShapeFunction, direction: int) -> Iterator[tuple[ShapeFunction, int]]:
    """Yield a basis of the shapes with the knots or groups of `shape`, and each required sign.

    It has a step at each knot but the first, or an indicator of each group of categories, and then
    an indicator of missing values.
    """
    size = len(shape.coefficients)
    unit_vectors = np.triu(np.ones((size, size)))[1:] if shape.knots else np.eye(size)
    for vector in unit_vectors.tolist():
        yield replace(shape, coefficients=tuple(vector), missing_coefficient=0.0), direction
    yield replace(shape, coefficients=(0.0,) * size, missing_coefficient=1.0), 0
