"""The signals and netlists from which each primitive builds its Verilog implementation.

Every wire is signed. Interval arithmetic bounds its value, and the bounds determine its width.
"""

import functools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace

MAX_PORT_BITS = 20_000
FALSE_CONDITION = "1'b0"

_MAX_WIRE_BITS = 8 * MAX_PORT_BITS
_MAX_WIRES = 200_000
_ARITHMETIC_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class UnsupportedCircuitError(Exception):
    """A function cannot be a combinational circuit of fixed structure. The message says why."""


@dataclass(frozen=True)
class Signal:
    """A value in a circuit: a number, a bit string or a list.

    Attributes:
        expression: The wire or literal that holds the numerator, or the bit string's value.
        minimum: The lower bound of `expression`.
        maximum: The upper bound of `expression`.
        denominator: The denominator of a number, which must be a constant.
        length: The length of a bit string, or None for another type.
        conditions: The Verilog expressions that must all be true for the value to be defined.
        items: The elements of a list, or None for another type.
    """

    expression: str
    minimum: int
    maximum: int
    denominator: int = 1
    length: Signal | None = None
    conditions: frozenset[str] = frozenset()
    items: tuple[Signal, ...] | None = None

    def __str__(self) -> str:
        return self.expression

    @property
    def width(self) -> int:
        """The number of bits in its wire, including the sign bit."""
        return 1 + max(self.maximum, -self.minimum - 1, 1).bit_length()

    @property
    def max_magnitude(self) -> int:
        return max(self.maximum, -self.minimum)

    @property
    def is_constant(self) -> bool:
        has_constant_length = self.length is None or self.length.is_constant
        return self.minimum == self.maximum and has_constant_length and self.items is None

    @property
    def is_undefined(self) -> bool:
        """Whether it is undefined for every input."""
        return FALSE_CONDITION in self.conditions

    @property
    def constant_length(self) -> int:
        """The length of a bit string, where the structure of the circuit depends on it."""
        if self.length is None or not self.length.is_constant:
            raise UnsupportedCircuitError("the length of a bit string depends on the input")
        return self.length.minimum

    @property
    def constant_value(self) -> int:
        """The value of an integer, where the structure of the circuit depends on it."""
        if not self.is_constant:
            raise UnsupportedCircuitError("a length or an index depends on the input")
        return self.minimum

    def restrict_to(self, conditions: frozenset[str]) -> Signal:
        """Return a copy that is defined only where `conditions` are also true."""
        return replace(self, conditions=self.conditions | conditions)

    def format_conditions(self) -> str:
        """Return the Verilog expression that is true where the value is defined."""
        return " && ".join(sorted(self.conditions)) or "1'b1"

    def list_binary_digits(self) -> list[str]:
        """Return an expression for each bit of a non-negative value, least significant first."""
        indices = range(self.width - 1)
        if self.minimum == self.maximum:
            return [f"1'b{(self.minimum >> index) & 1}" for index in indices]
        return [f"{self}[{index}]" for index in indices]

    def list_string_bits(self) -> list[str]:
        """Return an expression for each bit of a bit string, first bit first."""
        length = self.constant_length
        padded_digits = self.list_binary_digits() + ["1'b0"] * length
        return padded_digits[:length][::-1]


def make_constant(value: int) -> Signal:
    """Return the signal of a signed literal."""
    magnitude = abs(value)
    literal = f"{magnitude.bit_length() + 2}'sh{magnitude:x}"
    return Signal(f"(-{literal})" if value < 0 else literal, value, value)


UNDEFINED_NUMBER = make_constant(0).restrict_to(frozenset([FALSE_CONDITION]))
UNDEFINED_STRING = replace(UNDEFINED_NUMBER, length=make_constant(0))


def merge_conditions(signals: Sequence[Signal]) -> frozenset[str]:
    """Return the conditions under which all of `signals` are defined."""
    return frozenset(condition for signal in signals for condition in signal.conditions)


def make_list_signal(items: Sequence[Signal]) -> Signal:
    """Return the signal of a list, which is defined where all its `items` are."""
    return replace(make_constant(0), conditions=merge_conditions(items), items=tuple(items))


def make_range_conditions(x: Signal, minimum: int, maximum: int | None = None) -> frozenset[str]:
    """Return the conditions for `minimum` <= `x` <= `maximum` that its bounds do not imply."""
    if x.maximum < minimum or (maximum is not None and x.minimum > maximum):
        return frozenset([FALSE_CONDITION])
    conditions = []
    if x.minimum < minimum:
        conditions.append(f"{x} >= {make_constant(minimum)}")
    if maximum is not None and x.maximum > maximum:
        conditions.append(f"{x} <= {make_constant(maximum)}")
    return frozenset(conditions)


class Netlist:
    """The wire declarations of a module. Each `add_` method returns the signal of its result.

    A method ignores the `conditions` of its operands, which the caller must apply to the result.

    Attributes:
        declarations: One line of Verilog per wire, each after the wires that it reads.
        add_wire: `_declare_wire`, cached so that a common subexpression has one wire.
    """

    def __init__(self) -> None:
        self.declarations: list[str] = []
        self.add_wire = functools.cache(self._declare_wire)

    def _declare_wire(self, expression: str, minimum: int, maximum: int) -> Signal:
        """Return a new wire for `expression`, or a literal if its bounds are equal."""
        if minimum == maximum:
            return make_constant(minimum)
        signal = Signal(f"w{len(self.declarations)}", minimum, maximum)
        if len(self.declarations) > _MAX_WIRES or signal.width > _MAX_WIRE_BITS:
            raise UnsupportedCircuitError(
                f"it needs more than {_MAX_WIRES:,} wires, or a wire of more than "
                f"{_MAX_WIRE_BITS:,} bits"
            )
        self.declarations.append(f"wire signed [{signal.width - 1}:0] {signal} = {expression};")
        return signal

    def add_boolean(self, expression: str) -> Signal:
        """Add an `expression` whose value is 0 or 1."""
        return self.add_wire(expression, 0, 1)

    def add_bit(self, bit: str) -> Signal:
        """Add an unsigned expression of one `bit`, as a Boolean."""
        return self.add_boolean(f"{{1'b0, {bit}}}")

    def add_bit_string(self, expression: str, length: int) -> Signal:
        """Add a non-negative `expression` of at most `length` bits, as a bit string."""
        value = self.add_wire(expression, 0, 2**length - 1)
        return replace(value, length=make_constant(length))

    def add_concatenation(self, bits: Sequence[str]) -> Signal:
        """Add the bit string of the expressions `bits`, first bit first."""
        return self.add_bit_string(f"{{1'b0, {', '.join(bits)}}}", len(bits))

    def add_low_bits(self, expression: str, length: int) -> Signal:
        """Add the bit string of the `length` least significant bits of `expression`."""
        return self.add_bit_string(f"({expression}) & {make_constant(2**length - 1)}", length)

    def add_word(self, expression: str, *operands: Signal) -> Signal:
        """Add `expression`, wrapped to the length of the longest bit string among `operands`."""
        return self.add_low_bits(expression, max(operand.constant_length for operand in operands))

    def add_arithmetic(self, symbol: str, x: Signal, y: Signal) -> Signal:
        """Apply the operator `symbol`, which is +, - or *, to the numerators of `x` and `y`."""
        extremes = [
            _ARITHMETIC_OPERATORS[symbol](x_bound, y_bound)
            for x_bound in (x.minimum, x.maximum)
            for y_bound in (y.minimum, y.maximum)
        ]
        return self.add_wire(f"{x} {symbol} {y}", min(extremes), max(extremes))

    def scale_numerator(self, x: Signal, factor: int) -> Signal:
        """Multiply the numerator of `x` by `factor`. The caller sets the result's denominator."""
        return x if factor == 1 else self.add_arithmetic("*", x, make_constant(factor))

    def _align_denominators(self, x: Signal, y: Signal) -> tuple[Signal, Signal]:
        denominator = math.lcm(x.denominator, y.denominator)
        x = self.scale_numerator(x, denominator // x.denominator)
        y = self.scale_numerator(y, denominator // y.denominator)
        return replace(x, denominator=denominator), replace(y, denominator=denominator)

    def add_sum(self, symbol: str, x: Signal, y: Signal) -> Signal:
        """Apply the operator `symbol`, which is + or -, to the fractions `x` and `y`."""
        x, y = self._align_denominators(x, y)
        return replace(self.add_arithmetic(symbol, x, y), denominator=x.denominator)

    def add_sum_tree(self, terms: Sequence[Signal]) -> Signal:
        """Sum `terms` with a balanced tree of adders, whose depth is logarithmic."""
        if len(terms) <= 1:
            return terms[0] if terms else make_constant(0)
        middle = len(terms) // 2
        left_sum = self.add_sum_tree(terms[:middle])
        right_sum = self.add_sum_tree(terms[middle:])
        return self.add_sum("+", left_sum, right_sum)

    def add_comparison(self, symbol: str, x: Signal, y: Signal) -> Signal:
        """Apply the comparison operator `symbol` to the fractions `x` and `y`."""
        x, y = self._align_denominators(x, y)
        return self.add_boolean(f"{x} {symbol} {y}")

    def add_multiplexer(self, condition: Signal, x: Signal, y: Signal) -> Signal:
        """Select `x` where `condition` is true, and otherwise `y`."""
        if x.items is not None:
            raise UnsupportedCircuitError("it selects between lists")
        x, y = self._align_denominators(x, y)
        minimum = min(x.minimum, y.minimum)
        maximum = max(x.maximum, y.maximum)
        value = self.add_wire(f"{condition} ? {x} : {y}", minimum, maximum)
        length = None
        if x.length is not None and y.length is not None:
            length = self.add_multiplexer(condition, x.length, y.length)
        return replace(value, denominator=x.denominator, length=length)

    def add_division(self, symbol: str, x: Signal, y: Signal) -> Signal:
        """Apply the truncating operator `symbol`, which is / or %, to the integers `x` and `y`."""
        maximum = x.max_magnitude if symbol == "/" else max(y.max_magnitude, 1) - 1
        minimum = -maximum if min(x.minimum, y.minimum) < 0 else 0
        result = self.add_wire(f"{x} {symbol} {y}", minimum, maximum)
        if y.minimum <= 0 <= y.maximum:
            return result.restrict_to(frozenset([f"{y} != 0"]))
        return result

    def add_modulo(self, x: Signal, y: Signal) -> Signal:
        """Add `x` % `y` as Python computes it, with the sign of `y`."""
        remainder = self.add_division("%", x, y)
        if min(x.minimum, y.minimum) >= 0:
            return remainder
        has_wrong_sign = f"{remainder} != 0 && ({remainder} < 0) != ({y} < 0)"
        bound = max(y.max_magnitude, 1)
        result = self.add_wire(f"{has_wrong_sign} ? {remainder} + {y} : {remainder}", -bound, bound)
        return result.restrict_to(remainder.conditions)

    def add_floor(self, x: Signal) -> Signal:
        """Round the fraction `x` down to an integer."""
        numerator = replace(x, denominator=1)
        divisor = make_constant(x.denominator)
        multiple = self.add_arithmetic("-", numerator, self.add_modulo(numerator, divisor))
        minimum = x.minimum // x.denominator
        maximum = x.maximum // x.denominator
        return self.add_wire(f"{multiple} / {divisor}", minimum, maximum)

    def add_bit_length(self, x: Signal, min_length: int = 0) -> Signal:
        """Add the number of binary digits of the non-negative `x`, or `min_length` if greater."""
        result = make_constant(min_length)
        for length, digit in enumerate(x.list_binary_digits()[min_length:], min_length + 1):
            expression = f"{digit} ? {make_constant(length)} : {result}"
            result = self.add_wire(expression, min_length, length)
        return result
