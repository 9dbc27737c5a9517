"""Converts truth tables in the format of ABC and the IWLS 2022 contest to the lines of a PLA file.

Each line is one output. Its last digit is the value for the input 0, and its first digit is the
value for the input of all ones.
"""

from collections.abc import Iterable, Iterator

from xcskit.exceptions import InputError
from xcskit.schema.text import quote_value


def convert_truth_table(name: str, lines: Iterable[str], max_length: int) -> Iterator[str]:
    """Yield the PLA lines of a truth table. The inputs are named from the most significant to x0.

    Args:
        name: The file's name, for messages.
        lines: Its lines.
        max_length: The maximum number of digits in a line.

    Raises:
        InputError: If a line is not a truth table, or the lines differ in length.

    >>> list(convert_truth_table("not.truth", ["01"], 2))
    ['.i 1', '.o 1', '.ilb x0', '0 1', '1 0']
    """
    outputs: list[str] = []
    for line_number, line in enumerate(lines, 1):
        if not (digits := line.strip()):
            continue
        length = len(digits)
        has_valid_length = length.bit_count() == 1 and 2 <= length <= max_length
        if digits.strip("01") or not has_valid_length or (outputs and length != len(outputs[0])):
            raise InputError(
                f"{name}, line {line_number}: every line must have the same number of the digits 0 "
                f"and 1, a power of 2 from 2 to {max_length:,}; got {quote_value(digits)}, of "
                f"length {length:,}"
            )
        outputs.append(digits)
    if not outputs:
        raise InputError(f"{name} is empty")

    input_count = len(outputs[0]).bit_length() - 1
    yield f".i {input_count}"
    yield f".o {len(outputs)}"
    yield ".ilb " + " ".join(f"x{index}" for index in reversed(range(input_count)))
    for minterm, values in enumerate(zip(*map(reversed, outputs))):
        yield f"{minterm:0{input_count}b} {''.join(values)}"
