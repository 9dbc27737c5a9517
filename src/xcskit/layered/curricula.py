"""The built-in curricula, and the test of their learned functions at large scales.

Four are the paper's (its section 3.4 and Table 2). Each of the other four applies one of those to
a bit string that is computed by a loop over the input.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from xcskit._utils.typing import RandomState
from xcskit._utils.validation import make_generator
from xcskit.dsl.examples import parse_examples
from xcskit.dsl.library import Toolbox
from xcskit.layered.layer import Layer

_BLOCK_LENGTH = 3  # bits of a hierarchical problem's input per bit of the outer problem's
_REAL_THRESHOLD = 0.62  # of the real-valued multiplexer, which the learner must find
_COMPOSED_CHECK_LENGTH_COUNT = 3

_MULTIPLEXER_CHECK_LENGTHS = (37, 70, 135, 264, 521)
_POWER_OF_TWO_BOUNDARIES = (31, 32, 63, 64, 127, 128, 255, 256)
_COUNTING_CHECK_LENGTHS = (13, 16, 21, 32, 40, 49)


def _make_layers(
    lengths: Sequence[int], check_lengths: Sequence[int], **oracles: Callable[[str], object]
) -> list[Layer]:
    """Return a layer for each oracle, named by its keyword."""
    return [
        Layer(name, oracle, lengths, check_lengths=check_lengths)
        for name, oracle in oracles.items()
    ]


# The multiplexer domain: k address bits select one of 2**k data bits.


def _count_address_bits(length: int) -> int:
    """Return k = floor(log2(length)), the paper's equation 4."""
    return length.bit_length() - 1


def _get_address_bits(bits: str) -> str:
    return bits[: _count_address_bits(len(bits))]


def _compute_data_bit_index(bits: str) -> int:
    address_bits = _get_address_bits(bits)
    return len(address_bits) + int(address_bits, 2)


_MULTIPLEXER = [
    Layer(
        "kbits_given_length",
        _count_address_bits,
        lengths=range(3, 21),
        check_lengths=(*_POWER_OF_TWO_BOUNDARIES, *_MULTIPLEXER_CHECK_LENGTHS),
        input_type="int",
    ),
    *_make_layers(
        lengths=(3, 6, 11, 20),
        check_lengths=_MULTIPLEXER_CHECK_LENGTHS,
        kbits=lambda bits: len(_get_address_bits(bits)),
        kbit_string=_get_address_bits,
        bin2int=lambda bits: int(_get_address_bits(bits), 2),
        address_of=_compute_data_bit_index,
        multiplexer=lambda bits: bits[_compute_data_bit_index(bits)] == "1",
    ),
]


# The carry-one domain: whether the sum of the input's halves is longer than a half.


def _add_halves(bits: str) -> str:
    half_length = len(bits) // 2
    return format(int(bits[:half_length], 2) + int(bits[half_length:], 2), "b")


_HALF_LENGTH = Layer(
    "half_length",
    lambda bits: len(bits) / 2,
    lengths=range(1, 13),
    check_lengths=_COUNTING_CHECK_LENGTHS,
)
_CARRY_ONE = [
    _HALF_LENGTH,
    *_make_layers(
        lengths=range(2, 13, 2),
        check_lengths=(14, 20, 32, 64, 90),
        head_string=lambda bits: bits[: len(bits) // 2],
        tail_string=lambda bits: bits[len(bits) // 2 :],
        binary_sum=_add_halves,
        sum_length=lambda bits: len(_add_halves(bits)),
        carry_one=lambda bits: len(_add_halves(bits)) > len(bits) // 2,
    ),
]


# The even-parity and majority-on domains, which count ones.

_EVEN_PARITY = _make_layers(
    lengths=range(1, 12),
    check_lengths=_COUNTING_CHECK_LENGTHS,
    sum_mod2=lambda bits: bits.count("1") % 2,
    even_parity=lambda bits: bits.count("1") % 2 == 0,
)
_MAJORITY_ON = [
    _HALF_LENGTH,
    Layer(
        "majority_on",
        lambda bits: 2 * bits.count("1") > len(bits),
        lengths=range(1, 8),
        check_lengths=_COUNTING_CHECK_LENGTHS,
    ),
]


# The hierarchical and real-valued problems. An oracle's parameter names appear in its formula.


def _compute_block_parities(bits: str) -> str:
    starts = range(0, len(bits), _BLOCK_LENGTH)
    return "".join(str(bits[start : start + _BLOCK_LENGTH].count("1") % 2) for start in starts)


def _exceeds_threshold(x: float) -> bool:
    return x > _REAL_THRESHOLD


def _binarize_values(xs: list[float]) -> str:
    return "".join("1" if _exceeds_threshold(x) else "0" for x in xs)


def _compose_curricula(
    name: str, inner: Sequence[Layer], outer: Sequence[Layer], length_factor: int
) -> list[Layer]:
    """Return both curricula, followed by the composition of their last layers.

    Args:
        name: The name of the composed layer.
        inner: The curriculum whose last layer maps the input to a bit string.
        outer: The curriculum whose last layer is applied to that bit string.
        length_factor: The number of input elements per bit of that bit string.
    """
    inner_oracle = inner[-1].oracle
    outer_layer = outer[-1]
    outer_oracle = outer_layer.oracle
    assert inner_oracle is not None and outer_oracle is not None

    @functools.wraps(inner_oracle)  # for its parameter's name and annotation
    def apply_oracles(argument: object) -> object:
        return outer_oracle(inner_oracle(argument))

    lengths = [length_factor * length for length in outer_layer.lengths]
    check_lengths = [length_factor * length for length in outer_layer.check_lengths]
    composed_layer = Layer(
        name, apply_oracles, lengths, check_lengths=check_lengths[:_COMPOSED_CHECK_LENGTH_COUNT]
    )
    return [*outer, *inner, composed_layer]


_BLOCK_PARITIES = [
    Layer(
        "block_parity",
        lambda bits: bits.count("1") % 2 == 1,
        lengths=range(1, 12),
        check_lengths=_COUNTING_CHECK_LENGTHS,
    ),
    Layer("parities", _compute_block_parities, lengths=range(3, 25, 3), check_lengths=(48, 99)),
]
_BINARIZATION = [
    Layer("is_high", _exceeds_threshold),
    Layer("highs", _binarize_values, lengths=range(1, 13), check_lengths=(20, 40)),
]

_PAPER_CURRICULA = {
    "multiplexer": _MULTIPLEXER,
    "carry_one": _CARRY_ONE,
    "even_parity": _EVEN_PARITY,
    "majority_on": _MAJORITY_ON,
}
_COMPOSED_CURRICULA = {
    name: _compose_curricula(name, inner, outer, length_factor)
    for name, inner, outer, length_factor in (
        ("hierarchical_multiplexer", _BLOCK_PARITIES, _MULTIPLEXER, _BLOCK_LENGTH),
        ("hierarchical_carry", _BLOCK_PARITIES, _CARRY_ONE, _BLOCK_LENGTH),
        ("hierarchical_majority", _BLOCK_PARITIES, _MAJORITY_ON, _BLOCK_LENGTH),
        ("real_multiplexer", _BINARIZATION, _MULTIPLEXER, 1),
    )
}

# Each curriculum has the name of its last layer.
CURRICULA = _PAPER_CURRICULA | _COMPOSED_CURRICULA
# The paper's 15 subproblems. Two curricula share `half_length`.
PAPER = list(
    {layer.name: layer for layers in _PAPER_CURRICULA.values() for layer in layers}.values()
)

# The input lengths of the paper's Table 4, and 100,000.
LARGE_SIZES = {
    "multiplexer": (1034, 8205, 100_000),
    "carry_one": (100, 200, 100_000),
    "even_parity": (50, 100, 100_000),
    "majority_on": (50, 105, 100_000),
}
_COMPOSED_LARGE_SIZES = {
    "hierarchical_multiplexer": (_BLOCK_LENGTH * 1034,),
    "hierarchical_carry": (_BLOCK_LENGTH * 1000,),
    "hierarchical_majority": (_BLOCK_LENGTH * 1001,),
    "real_multiplexer": (4108,),
}


class SizeCheck(NamedTuple):
    """The result of testing a learned function at one large input length.

    Attributes:
        name: The name of the function.
        length: The input length.
        input_count: The number of test inputs.
        errors: The number of those on which it is wrong.
    """

    name: str
    length: int
    input_count: int
    errors: int


def check_large_sizes(
    toolbox: Toolbox,
    layers: Sequence[Layer],
    input_count: int = 100,
    random_state: RandomState = None,
) -> Iterator[SizeCheck]:
    """Test learned functions on much longer inputs than those of training and validation.

    Args:
        toolbox: The learned functions.
        layers: Their layers. Only those that end a built-in curriculum are tested.
        input_count: The approximate number of test inputs per length.
        random_state: The seed of the test inputs.

    Yields:
        A result for each of those layers at each of its large sizes.
    """
    rng = make_generator(random_state)
    for name, lengths in (LARGE_SIZES | _COMPOSED_LARGE_SIZES).items():
        layer = CURRICULA[name][-1]
        if layer not in layers:
            continue
        function = toolbox[name]
        for length in lengths:
            examples, _ = parse_examples(layer.ask([length], input_count, rng))
            error_count = sum(function.evaluate(example.x) != example.y for example in examples)
            yield SizeCheck(name, length, len(examples), error_count)
