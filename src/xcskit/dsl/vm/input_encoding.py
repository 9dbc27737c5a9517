"""Encodes a function's arguments as an observation: binary digits, with markers between them."""

from collections.abc import Sequence

import numpy as np

from xcskit._utils.typing import Array
from xcskit.dsl.types import Bits, Inputs, Pair, Type

# The values in an observation other than the binary digits 0 and 1.
ARGUMENT_SEPARATOR = 2
FRACTION_BAR = 3
MINUS_SIGN = 4


def encode_inputs(inputs: Inputs, types: Sequence[Type]) -> str:
    """Return the observation of `inputs`, as one decimal digit per element.

    `types` has the type of each input, and none may be a list. A single bit string encodes as
    itself.

    >>> encode_inputs(((0b01, 2), (-3, 2)), [Type.BITS, Type.REAL])
    '012411310'
    """
    return str(ARGUMENT_SEPARATOR).join(map(_encode_value, inputs, types, strict=True))


def _encode_value(value: Pair, value_type: Type) -> str:
    if value_type is Type.BITS:
        return str(Bits(*value))
    numerator, denominator = value
    text = f"{numerator:b}".replace("-", str(MINUS_SIGN))
    return text if denominator == 1 else f"{text}{FRACTION_BAR}{denominator:b}"


def decode_inputs(observation: Array, types: Sequence[Type]) -> Inputs:
    """Invert `encode_inputs`, for an `observation` of shape (length,) and inputs of `types`."""
    text = (observation.astype(np.uint8) + ord("0")).tobytes().decode()
    return tuple(map(_decode_value, text.split(str(ARGUMENT_SEPARATOR)), types, strict=True))


def _decode_value(text: str, value_type: Type) -> Pair:
    if value_type is Type.BITS:
        return int(text or "0", 2), len(text)
    numerator, _, denominator = text.replace(str(MINUS_SIGN), "-").partition(str(FRACTION_BAR))
    return int(numerator, 2), int(denominator or "1", 2)
