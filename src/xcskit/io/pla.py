"""Parser of Espresso PLA files (see espresso(5)), and of truth tables as PLA cubes."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

from xcskit._utils.text import format_names, format_unknown_name
from xcskit._utils.validation import warn_input
from xcskit.exceptions import InputError
from xcskit.io.text import (
    ENCODING_HINT,
    Source,
    get_source_name,
    get_suffix,
    open_text,
    read_block,
    split_lines,
)
from xcskit.io.truth_table import convert_truth_table
from xcskit.schema.text import quote_value

MAX_MINTERMS = 1 << 20  # of one output, once every dash is expanded
MAX_VARIABLES = 100_000  # inputs, or outputs

_MAX_OVERLAP_FACTOR = 8  # counted once per cube, minterms may exceed their limit by this factor
_BITS_PER_EXAMPLE = 200  # a wider example counts as several, for the memory that it takes
_MAX_EXPONENT = 40  # caps the power of 2 in a count of minterms, far above any limit
_MAX_COUNT_DIGITS = 9
_MAX_QUOTED_BITS = 70
_MAX_LISTED_OUTPUTS = 20
_BLOCK_SIZE = 1_000_000
_TRUTH_TABLE_SUFFIX = ".truth"
_SIGNATURE_SEARCH_LENGTH = 10_000
_SIGNATURE = re.compile(r"^\s*\.i\s+\d+\s*$", re.IGNORECASE | re.MULTILINE)

# A type lists the sets that the cubes define: f is ON, r is OFF and d is don't-care.
_LOGIC_TYPES = ("f", "r", "fd", "fr", "dr", "fdr")
_OUTPUT_SYMBOLS = {"f": "1", "r": "0", "d": "-"}
_NORMALIZE_SYMBOLS = str.maketrans("243", "-1~", " \t|")
_END_KEYWORDS = (".e", ".end")
_IGNORED_KEYWORDS = (".p", ".phase", ".pair", ".model")
_MULTIPLE_VALUED_KEYWORDS = (".mv", ".label", ".kiss", ".symbolic", ".symbolic-output")


class Cube(NamedTuple):
    """One row: a symbol of "01-" for each input, and one of "01-~" for each output."""

    inputs: str
    outputs: str


@dataclass(frozen=True)
class Pla:
    """The content of a PLA file.

    Attributes:
        name: The file's name, for messages.
        input_count: The number of input bits.
        logic_type: The argument of .type, which says which sets the cubes define.
        input_names: The arguments of .ilb, or none.
        output_names: The arguments of .ob, or else output0, output1, ...
        cubes: The rows, in the file's order.
    """

    name: str
    input_count: int
    logic_type: str
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    cubes: tuple[Cube, ...]

    def list_inputs(self) -> list[str]:
        """Return the minterms of each cube as bit strings, in the file's order."""
        self._require_size_limit(_count_minterms(self.cubes))
        return [bits for cube in self.cubes for bits in _expand_dashes(cube.inputs)]

    def list_examples(self, output: str | None = None) -> list[tuple[str, bool]]:
        """Return the sorted (bit string, value) pairs of one output, omitting don't-care inputs.

        If the type lists only one of the ON and OFF sets, the other is its complement.

        Args:
            output: The output's name, or None if there is only one.

        Raises:
            InputError: If `output` is invalid, there are too many examples, or an input is both ON
                and OFF.
        """
        output_index = self._find_output(output)
        on_cubes = self._select_cubes(output_index, "f")
        off_cubes = self._select_cubes(output_index, "r")
        dont_care_cubes = self._select_cubes(output_index, "d")
        lists_on_set = "f" in self.logic_type
        lists_off_set = "r" in self.logic_type

        listed_count = _count_minterms([*on_cubes, *off_cubes, *dont_care_cubes])
        example_count = 1 << min(self.input_count, _MAX_EXPONENT)
        if lists_on_set and lists_off_set:
            example_count = min(example_count, listed_count)
        self._require_size_limit(max(example_count, listed_count // _MAX_OVERLAP_FACTOR))

        on_set = _collect_minterms(on_cubes)
        off_set = _collect_minterms(off_cubes)
        if conflicts := on_set & off_set:
            bits = min(conflicts)[:_MAX_QUOTED_BITS]
            raise InputError(f"{self.name}: the input {bits} is both ON and OFF")
        if not lists_off_set:
            off_set = self._compute_complement(on_set)
        if not lists_on_set:
            on_set = self._compute_complement(off_set)

        dont_care_set = _collect_minterms(dont_care_cubes)
        examples = [(bits, True) for bits in on_set - dont_care_set]
        examples += [(bits, False) for bits in off_set - dont_care_set]
        return sorted(examples)

    def _find_output(self, output: str | None) -> int:
        if output is None:
            if len(self.output_names) > 1:
                names = format_names(self.output_names, _MAX_LISTED_OUTPUTS)
                raise InputError(f"{self.name} has several outputs; set `output` to one of {names}")
            return 0
        if output not in self.output_names:
            problem = format_unknown_name("output", output, self.output_names)
            raise InputError(f"{self.name} has {problem}")
        return self.output_names.index(output)

    def _select_cubes(self, output_index: int, set_letter: str) -> list[Cube]:
        """Return the cubes in the set "f", "r" or "d" of an output, if the type lists that set."""
        if set_letter not in self.logic_type:
            return []
        symbol = _OUTPUT_SYMBOLS[set_letter]
        return [cube for cube in self.cubes if cube.outputs[output_index] == symbol]

    def _compute_complement(self, minterms: set[str]) -> set[str]:
        return set(_expand_dashes("-" * self.input_count)) - minterms

    def _require_size_limit(self, example_count: int) -> None:
        if example_count * max(1, self.input_count / _BITS_PER_EXAMPLE) > MAX_MINTERMS:
            raise InputError(
                f"{self.name} expands to more than the limit of {MAX_MINTERMS:,} examples; "
                "list a sample of its rows with .type fr instead"
            )


def is_pla(source: Source, encoding: str | None = None) -> bool:
    """Return whether `source` is *.pla or *.truth, or is a regular file with an early .i line."""
    if get_suffix(source) in (".pla", _TRUTH_TABLE_SUFFIX):
        return True
    if source == "-" or not Path(source).is_file():  # a stream cannot be read twice
        return False
    try:
        with open_text(source, encoding) as file:
            return bool(_SIGNATURE.search(file.read(_SIGNATURE_SEARCH_LENGTH)))
    except InputError:
        return False


def read_pla(source: Source, encoding: str | None = None) -> Pla:
    """Parse the PLA file `source`, with a warning for each title and unknown keyword.

    Raises:
        InputError: If the file has a syntax error, no cubes, or multiple-valued variables.
    """
    name = get_source_name(source)
    with open_text(source, encoding, ENCODING_HINT) as file:
        lines = _iter_lines(file, name)
        if get_suffix(source) == _TRUTH_TABLE_SUFFIX:
            lines = convert_truth_table(name, lines, MAX_MINTERMS)
        return _PlaParser(name, lines).parse_file()


class _PlaParser:
    """Reads a file line by line. A cube or a list of names may span several lines."""

    def __init__(self, name: str, lines: Iterable[str]) -> None:
        self._name = name
        self._numbered_lines = enumerate(lines, 1)
        self._location = name
        self._input_count = 0
        self._output_count = 0
        self._logic_type = "fd"
        self._input_names: tuple[str, ...] = ()
        self._output_names: tuple[str, ...] = ()
        self._cubes: list[Cube] = []
        self._pending_symbols = ""  # of a cube that continues on the next line

    def parse_file(self) -> Pla:
        for line_number, line in self._numbered_lines:
            self._location = f"{self._name}, line {line_number}"
            words = _split_words(line)
            if not words:
                continue
            keyword = words[0].lower()
            if keyword in _END_KEYWORDS:
                break
            if keyword.startswith("."):
                self._parse_directive(keyword, words[1:])
            elif self._input_count and self._output_count:
                self._parse_cube_line(line)
            elif self._input_count or self._output_count or not keyword.strip("01-~"):
                raise self._make_error(f".i and .o must come before {quote_value(line.strip())}")
            else:
                warn_input(f"{self._name}: skipped line {line_number} as a title.")

        if self._pending_symbols:
            symbols = quote_value(self._pending_symbols)
            raise InputError(f"{self._name} ends inside the cube {symbols}")
        if not self._cubes:
            raise InputError(f"{self._name} has no cubes")
        default_names = tuple(f"output{index}" for index in range(self._output_count))
        return Pla(
            self._name,
            self._input_count,
            self._logic_type,
            self._input_names,
            self._output_names or default_names,
            tuple(self._cubes),
        )

    def _parse_directive(self, keyword: str, arguments: list[str]) -> None:
        if keyword == ".i":
            self._input_count = self._parse_count(keyword, arguments, self._input_count)
        elif keyword == ".o":
            self._output_count = self._parse_count(keyword, arguments, self._output_count)
        elif keyword == ".ilb":
            self._input_names = self._parse_names(keyword, arguments, self._input_count)
        elif keyword == ".ob":
            self._output_names = self._parse_names(keyword, arguments, self._output_count)
        elif keyword == ".type":
            self._logic_type = " ".join(arguments).lower()
            if self._logic_type not in _LOGIC_TYPES:
                raise self._make_error(
                    f".type must be one of {', '.join(_LOGIC_TYPES)}; "
                    f"got {quote_value(self._logic_type)}"
                )
        elif keyword in _MULTIPLE_VALUED_KEYWORDS:
            raise self._make_error(f"{keyword} is not supported; variables must be binary")
        elif keyword not in _IGNORED_KEYWORDS:
            warn_input(f"{self._location}: skipped the unknown keyword {quote_value(keyword)}.")

    def _parse_count(self, keyword: str, arguments: Sequence[str], previous_count: int) -> int:
        if previous_count:
            raise self._make_error(f"{keyword} must occur only once")
        text = " ".join(arguments)
        count = int(text[:_MAX_COUNT_DIGITS]) if text.isdecimal() else 0
        if not 1 <= count <= MAX_VARIABLES:
            raise self._make_error(
                f"{keyword} must be an integer from 1 to {MAX_VARIABLES:,}; got {quote_value(text)}"
            )
        return count

    def _parse_names(self, keyword: str, arguments: Sequence[str], count: int) -> tuple[str, ...]:
        """Return `count` names, reading further lines if `arguments` has too few."""
        names = list(arguments)
        while len(names) < count:
            _, line = next(self._numbered_lines, (None, None))
            if line is None or line.lstrip().startswith("."):
                break
            names += _split_words(line)
        if not len(names) == len(set(names)) == count:
            raise self._make_error(
                f"{keyword} must follow .i and .o, and list {count} distinct names; "
                f"got {format_names(names) or 'none'}"
            )
        return tuple(names)

    def _parse_cube_line(self, line: str) -> None:
        text_before_comment = line.partition("#")[0].strip()
        symbols = self._pending_symbols + text_before_comment.translate(_NORMALIZE_SYMBOLS)
        inputs = symbols[: self._input_count]
        outputs = symbols[self._input_count :]
        if len(outputs) > self._output_count or inputs.strip("01-") or outputs.strip("01-~"):
            raise self._make_error(
                f"a cube must have {self._input_count} of the symbols 0 1 -, and then "
                f"{self._output_count} of 0 1 - ~; got {quote_value(symbols)}"
            )
        if len(outputs) < self._output_count:
            self._pending_symbols = symbols
        else:
            self._cubes.append(Cube(inputs, outputs))
            self._pending_symbols = ""

    def _make_error(self, problem: str) -> InputError:
        return InputError(f"{self._location}: {problem}")


def _iter_lines(file: TextIO, name: str) -> Iterator[str]:
    while block := read_block(file, _BLOCK_SIZE, name):
        yield from split_lines(block)


def _split_words(line: str) -> list[str]:
    """Return the words before any comment. Inside a word, # is an ordinary character."""
    return list(itertools.takewhile(lambda word: not word.startswith("#"), line.split()))


def _count_minterms(cubes: Iterable[Cube]) -> int:
    """Return the number of minterms of `cubes`, counting one again in each cube that covers it."""
    return sum(1 << min(cube.inputs.count("-"), _MAX_EXPONENT) for cube in cubes)


def _collect_minterms(cubes: Iterable[Cube]) -> set[str]:
    return {bits for cube in cubes for bits in _expand_dashes(cube.inputs)}


def _expand_dashes(inputs: str) -> list[str]:
    """Return every bit string that the input part of a cube covers."""
    if "-" not in inputs:
        return [inputs]
    choices = ["01" if symbol == "-" else symbol for symbol in inputs]
    return list(map("".join, itertools.product(*choices)))
