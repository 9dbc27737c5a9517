"""Constants that are computed from the examples, because enumeration could not list them."""

import functools
import math
import operator
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from xcskit.dsl.ast import Constant, Tree, make_call, make_evaluator
from xcskit.dsl.clauses import Clause, Rules
from xcskit.dsl.examples import Example
from xcskit.dsl.types import Bits, Pair, Type, has_value
from xcskit.synthesis.enumerative.enumerator import Enumerator

type _Observations = Sequence[tuple[Pair, Pair]]  # a program's value and the output, per example

_SAMPLE_SIZE = 200
_MAX_TABLE_ROWS = 200
_MIN_EXAMPLES_PER_ROW = 10
# A larger numerator or denominator in a slope or intercept would only fit rounding errors.
_MAX_COEFFICIENT_TERM = 2**40
_MAX_DECIMAL_PLACES = 400  # more than a float has
_MAX_SOURCE_PROGRAMS = 300  # programs from which constants are inferred
_MAX_INFERRED_CONSTANTS = 4


def iter_linear_fits(feature: Tree, examples: Sequence[Example], max_fits: int) -> Iterator[Tree]:
    """Yield `slope * feature + intercept` through each of `max_fits` pairs of `examples`."""
    evaluate = make_evaluator(feature)
    points: dict[Fraction, Fraction] = {}
    fit_count = 0
    for inputs, output in examples[:_SAMPLE_SIZE]:
        value = evaluate(inputs)
        if not has_value(value) or fit_count == max_fits:
            return
        points[Fraction(*value)] = Fraction(*output)
        if len(points) < 2:
            continue
        (x0, y0), (x1, y1) = points.items()
        slope = (y1 - y0) / (x1 - x0)
        intercept = y0 - slope * x0
        if value[1] > 1:  # real inputs, whose outputs were rounded
            slope = _round_coefficient(slope)
            intercept = _round_coefficient(intercept)
        terms = (*slope.as_integer_ratio(), *intercept.as_integer_ratio())
        if max(map(abs, terms)) <= _MAX_COEFFICIENT_TERM:
            yield _build_linear_tree(slope, feature, intercept)
        points = {}
        fit_count += 1


def _round_coefficient(coefficient: Fraction) -> Fraction:
    """Round to nine decimal places and eight significant digits."""
    return Fraction(f"{float(round(coefficient, 9)):.8g}")


def _build_linear_tree(slope: Fraction, feature: Tree, intercept: Fraction) -> Tree:
    product = feature
    if abs(slope) != 1:
        product = make_call("multiply", Constant.from_value(abs(slope)), feature)
    if slope < 0:
        return make_call("subtract", Constant.from_value(intercept), product)
    if not intercept:
        return product
    operation = "add" if intercept > 0 else "subtract"
    return make_call(operation, product, Constant.from_value(abs(intercept)))


def iter_remainder_tests(feature: Tree, examples: Sequence[Example]) -> Iterator[Tree]:
    """Yield `feature % m == r` or its negation, if the `examples` of one class are congruent."""
    evaluate = make_evaluator(feature)
    observations = [(evaluate(inputs), output) for inputs, output in examples[:_SAMPLE_SIZE]]
    for label in (True, False):
        values, modulus = _find_common_modulus(observations, label)
        if len(values) > 2 and modulus > 1:
            remainder = make_call("modulo", feature, modulus)
            condition = make_call("equal", remainder, values[0] % modulus)
            yield condition if label else make_call("negate", condition)


def _find_common_modulus(observations: _Observations, label: bool) -> tuple[list[int], int]:
    """Return the integers whose output is `label`, and the GCD of their differences."""
    values = sorted(
        {value[0] for value, output in observations if output[0] == label and value[1] == 1}
    )
    return values, math.gcd(*(value - values[0] for value in values))


def make_lookup_table(feature: Tree, examples: Sequence[Example], result_type: Type) -> Rules:
    """Return one rule of `result_type` per integer value of `feature` in `examples`.

    The result is empty if the feature does not determine the output, or has too many values.
    """
    evaluate = make_evaluator(feature)
    max_rows = min(len(examples) // _MIN_EXAMPLES_PER_ROW, _MAX_TABLE_ROWS)
    outputs: dict[int, Pair] = {}
    for inputs, output in examples:
        value, denominator = evaluate(inputs)
        if denominator != 1:
            return ()
        if outputs.setdefault(value, output) != output or len(outputs) > max_rows:
            return ()
    return tuple(
        Clause((make_call("equal", feature, value),), Constant(output, result_type))
        for value, output in sorted(outputs.items())
    )


def find_shortest_decimal(low: Fraction, high: Fraction) -> Fraction:
    """Return the number in [low, high] with the fewest digits, and of those, nearest the middle.

    >>> float(find_shortest_decimal(Fraction(3691, 10000), Fraction(3702, 10000)))
    0.37
    """
    midpoint = (low + high) / 2
    integer_digits = len(str(math.ceil(max(abs(low), abs(high)))))
    unit = Fraction(10) ** integer_digits
    for _ in range(_MAX_DECIMAL_PLACES):
        rounded = round(midpoint / unit) * unit
        if low <= rounded <= high:
            return rounded
        unit /= 10
    return low


def infer_constants(enumerator: Enumerator, max_size: int) -> list[Constant]:
    """Return the constants that most often map a program of up to `max_size` nodes to the output.

    They are offsets, factors, masks or moduli, voted for by the examples of `enumerator.sample`.
    """
    result_type = enumerator.state.problem.signature.result
    outputs = [example.y for example in enumerator.sample]
    voters_by_type = {Type.BITS: _iter_word_votes, Type.BOOL: _iter_modulus_votes}
    iter_votes = voters_by_type.get(result_type, _iter_number_votes)
    program_type = Type.BITS if result_type is Type.BITS else Type.INT
    votes: Counter[Constant] = Counter()
    for program in enumerator.list_programs(program_type, max_size)[:_MAX_SOURCE_PROGRAMS]:
        observations = list(zip(enumerator.list_values(program), outputs))
        for constant, vote_count in iter_votes(observations):
            votes[constant] = max(votes[constant], vote_count)
    vote_threshold = max(3, len(outputs) // 6)
    constants = [
        constant
        for constant, vote_count in votes.most_common()
        # Integers up to 2 are terminals already.
        if vote_count > vote_threshold and (abs(constant.pair[0]) > 2 or constant.pair[1] > 1)
    ]
    return constants[:_MAX_INFERRED_CONSTANTS]


def _find_nonzero_mode[T](values: Iterable[T]) -> list[tuple[T, int]]:
    """Return the most frequent nonzero value with its count, in a list that is empty if none is."""
    return Counter(filter(None, values)).most_common(1)


def _iter_word_votes(observations: _Observations) -> Iterator[tuple[Constant, int]]:
    """Yield, for each of ^, +, *, & and |, the most frequent operand that gives the output."""
    min_width = min(output[1] for _, output in observations)
    rows = [
        (value, output, (1 << width) - 1)
        for (value, value_width), (output, width) in observations
        if value_width == width
    ]
    xor_operands = [value ^ output for value, output, _ in rows]
    addends = [(output - value) & mask for value, output, mask in rows]
    factors = [
        output * pow(value, -1, mask + 1) & mask
        for value, output, mask in rows
        if value & 1 and mask
    ]
    # Only odd values are invertible, so each factor votes twice.
    operand_lists = [xor_operands, addends, factors * 2]
    and_mask = functools.reduce(operator.or_, (output for _, output, _ in rows), 0)
    if all(value & and_mask == output for value, output, _ in rows):
        operand_lists.append([and_mask] * len(rows))
    or_mask = functools.reduce(operator.and_, (output for _, output, _ in rows), -1)
    if all(value | or_mask == output for value, output, _ in rows):
        operand_lists.append([or_mask] * len(rows))
    for operands in operand_lists:
        for operand, count in _find_nonzero_mode(operands):
            # A mask as wide as the widest example would not generalize to wider inputs.
            if operand.bit_length() <= min_width:
                yield Constant.from_value(Bits(operand, min_width)), count if count > 2 else 0


def _iter_number_votes(observations: _Observations) -> Iterator[tuple[Constant, int]]:
    """Yield the most frequent difference, ratios and modulus between the value and the output."""
    rows = [(Fraction(*value), Fraction(*output)) for value, output in observations]
    differences = [abs(output - value) for value, output in rows]
    operand_lists = [
        differences,
        [output / value for value, output in rows if value],
        [value / output for value, output in rows if output],
    ]
    if len(set(differences)) > 2:
        modulus = math.gcd(*(difference.numerator for difference in differences))
        operand_lists.append([Fraction(modulus)] * len(rows))
    # Repeated values would agree on any constant.
    has_varied_values = len({value for value, _ in rows}) > len(rows) / 3
    for operands in operand_lists:
        for operand, count in _find_nonzero_mode(operands):
            yield Constant.from_value(operand), count if has_varied_values else 0


def _iter_modulus_votes(observations: _Observations) -> Iterator[tuple[Constant, int]]:
    """Yield, for each class, the common modulus of its values, or its only value."""
    for label in (False, True):
        values, modulus = _find_common_modulus(observations, label)
        constant = values[0] if len(values) == 1 else modulus
        # Any two values have a common modulus, so that is no evidence.
        yield Constant.from_value(constant), 0 if len(values) == 2 else len(observations)
