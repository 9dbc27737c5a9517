"""Target functions on bit strings of any length, and the test of a learned function against one.

The parameter names and annotations of an oracle determine those of the learned function.
"""

import functools
import inspect
import itertools
import operator
import random
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np

import xcskit as xk
from xcskit.synthesis.validation.oracle import Oracle

type OracleFunction = Callable[..., object]
type Outcome = Literal["correct", "incorrect", "rejected"]

_CRC8_POLYNOMIAL = 0x07
_TEST_SEED = 5


def count_outcomes(
    function: xk.Function,
    oracle_function: OracleFunction,
    lengths: Iterable[int],
    input_count: int = 100,
) -> Counter[Outcome]:
    """Compare a learned function with its oracle.

    Args:
        function: The learned function. An input for which it raises ValueError is "rejected".
        oracle_function: Returns the expected output.
        lengths: The lengths of the test inputs, in bits.
        input_count: The approximate number of test inputs. About half are edge cases.
    """
    oracle = Oracle.from_function(oracle_function)
    inputs = oracle.sample_inputs(list(lengths), input_count, np.random.default_rng(_TEST_SEED))
    outcomes = Counter[Outcome]()
    for arguments, expected in oracle.query_outputs(inputs):
        try:
            actual = function(*arguments)
        except ValueError:
            outcomes["rejected"] += 1
        else:
            outcomes["correct" if actual == expected else "incorrect"] += 1
    return outcomes


def sample_bit_string(length: int, rng: random.Random) -> str:
    return f"{rng.getrandbits(length):0{length}b}"


def compute_crc8(bits: str) -> str:
    return functools.reduce(update_crc8, (bit == "1" for bit in bits), "0" * 8)


def update_crc8(state: str, bit: bool) -> str:
    """Return the 8-bit CRC register `state` after it has consumed one `bit`."""
    register = (int(state, 2) << 1) & 0xFF
    if (state[0] == "1") != bit:
        register ^= _CRC8_POLYNOMIAL
    return f"{register:08b}"


def decode_gray_code(bits: str) -> str:
    prefix_parities = itertools.accumulate(map(int, bits), operator.xor)
    return "".join(map(str, prefix_parities))


def measure_longest_run(bits: str) -> int:
    """Return the length of the longest run of ones."""
    return max(map(len, bits.split("0")))


def add_with_carry_out(a: str, b: str) -> str:
    return format(int(a, 2) + int(b, 2), f"0{len(a) + 1}b")


def sum_bytes(bits: str) -> str:
    """Return the sum of the bytes of `bits`, modulo 256."""
    return f"{sum(_split_bytes(bits)) % 256:08b}"


def _xor_bytes(bits: str) -> str:
    return f"{functools.reduce(operator.xor, _split_bytes(bits)):08b}"


def _split_bytes(bits: str) -> list[int]:
    return [int(bits[start : start + 8], 2) for start in range(0, len(bits), 8)]


def _is_balanced(bits: str) -> bool:
    """Return whether the brackets match, where 1 opens a bracket and 0 closes one."""
    depths = list(itertools.accumulate(2 * int(bit) - 1 for bit in bits))
    return min(depths) == depths[-1] == 0


def _to_signed(value: int, width: int) -> int:
    """Interpret an unsigned `value` of `width` bits as two's complement."""
    sign_bit = value >> (width - 1)
    return value - (sign_bit << width)


def _make_word_oracle(operation: Callable[..., int]) -> OracleFunction:
    """Convert `operation(x, width)` or `operation(x, y, width)` to a function of bit strings.

    An integer result wraps around to the width of the arguments.
    """

    def apply_operation(*words: str) -> str | bool:
        width = len(words[0])
        operands = [int(word, 2) for word in words]
        result = operation(*operands, width)
        if isinstance(result, bool):
            return result
        return format(result % 2**width, f"0{width}b")

    # An oracle's arity is read from its signature, so it cannot be variadic.
    if "y" in inspect.signature(operation).parameters:
        return lambda x, y: apply_operation(x, y)
    return lambda x: apply_operation(x)


# Problems from Warren's "Hacker's Delight", as numbered by Gulwani, Jha, Tiwari and Venkatesan
# (2011).
_HACKERS_DELIGHT: dict[str, Callable[..., int]] = {
    "P1": lambda x, width: x & (x - 1),
    "P2": lambda x, width: x & (x + 1),
    "P3": lambda x, width: x & -x,
    "P4": lambda x, width: x ^ (x - 1),
    "P5": lambda x, width: x | (x - 1),
    "P6": lambda x, width: x | (x + 1),
    "P7": lambda x, width: ~x & (x + 1),
    "P8": lambda x, width: ~x & (x - 1),
    "P9": lambda x, width: abs(_to_signed(x, width)),
    "P10": lambda x, y, width: x.bit_length() == y.bit_length(),
    "P11": lambda x, y, width: x.bit_length() > y.bit_length(),
    "P12": lambda x, y, width: x.bit_length() >= y.bit_length(),
    "P13": lambda x, width: (_to_signed(x, width) > 0) - (_to_signed(x, width) < 0),
    "P14": lambda x, y, width: (x + y) // 2,
    "P15": lambda x, y, width: (x + y + 1) // 2,
    "P16": lambda x, y, width: max(_to_signed(x, width), _to_signed(y, width)),
    "P17": lambda x, width: ((x | (x - 1)) + 1) & x,
}
# Functions that are learned by querying them at several lengths.
ORACLES: dict[str, OracleFunction] = {
    **{name: _make_word_oracle(operation) for name, operation in _HACKERS_DELIGHT.items()},
    "maximum": lambda a, b: max(a, b),
    "adder with carry-out": add_with_carry_out,
    "a > b, interleaved": lambda bits: bits[0::2] > bits[1::2],
    "Gray code to binary": decode_gray_code,
    "longest run of ones": measure_longest_run,
    "contains 101": lambda bits: "101" in bits,
    "byte sum": sum_bytes,
    "byte XOR": _xor_bytes,
    "CRC-8": compute_crc8,
    "balanced brackets": _is_balanced,
}
# Functions that are learned from examples of one length, which may not determine them at others.
SINGLE_WIDTH_ORACLES: dict[str, OracleFunction] = {
    **{name: ORACLES[name] for name in ("P1", "P3", "P9", "P14", "maximum", "contains 101")},
    "wrapping sum": _make_word_oracle(lambda x, y, width: x + y),
    "saturating sum": _make_word_oracle(lambda x, y, width: min(x + y, 2**width - 1)),
    "plus one": _make_word_oracle(lambda x, width: x + 1),
    "times five": _make_word_oracle(lambda x, width: 5 * x),
    "low four bits kept": _make_word_oracle(lambda x, width: x & 15),
    "divisible by 3": lambda bits: int(bits, 2) % 3 == 0,
    "remainder by 4": lambda bits: int(bits, 2) % 4,
    "above 100": lambda bits: int(bits, 2) > 100,
    "leading zeros": lambda bits: len(bits) - len(bits.lstrip("0")),
    "trailing zeros": lambda bits: len(bits) - len(bits.rstrip("0")),
    "over four ones": lambda bits: bits.count("1") > 4,
    "majority": lambda bits: 2 * bits.count("1") > len(bits),
    "parity": lambda bits: bits.count("1") % 2 == 1,
    "zeros": lambda bits: bits.count("0"),
    "first four bits": lambda bits: bits[:4],
    "first half": lambda bits: bits[: len(bits) // 2],
    "last three bits": lambda bits: bits[-3:],
    "bit 5": lambda bits: bits[5] == "1",
    "last bit": lambda bits: bits[-1] == "1",
    "palindrome": lambda bits: bits == bits[::-1],
    "halves swapped": lambda bits: bits[len(bits) // 2 :] + bits[: len(bits) // 2],
    "rotated by 3": lambda bits: bits[3:] + bits[:3],
    "Gray code to binary": decode_gray_code,
    "Hamming distance": lambda a, b: sum(map(operator.ne, a, b, strict=True)),
}
