"""Reading a curriculum from a TOML file, in which each `[[layer]]` names a table of examples."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec

from xcskit._utils.text import format_unknown_name
from xcskit.exceptions import InputError
from xcskit.io.dialect import Dialect
from xcskit.io.examples.arguments import INPUT_TYPES
from xcskit.io.examples.reader import read_examples
from xcskit.io.text import open_text
from xcskit.layered.layer import Layer
from xcskit.schema.number_format import DEFINITE_SEPARATORS

_MAX_FILE_LENGTH = 1_000_000  # characters
_MAX_LINE_LENGTH = 2000  # tomllib's memory use is quadratic in the length of a dotted key
_OUTPUT_TYPES = ("bits", "hex", "bool", "number")

type _NonEmptyString = Annotated[str, msgspec.Meta(min_length=1)]


class _LayerEntry(Dialect, frozen=True, kw_only=True):
    """The keys of a `[[layer]]`: these, and the options of the table reader.

    `examples` and `check_examples` are paths relative to the TOML file. The other fields are
    arguments of `read_examples` or of `Layer`.
    """

    name: _NonEmptyString
    examples: _NonEmptyString
    check_examples: _NonEmptyString | None = None
    input: str | tuple[str, ...] = ()
    output: str | None = None
    input_type: str | tuple[str, ...] = ()
    output_type: str | None = None
    ignore: tuple[str, ...] = ()
    noise: float = 0.0
    # These are checked below, since msgspec neither converts a number nor lists literals.
    decimal: Any = None
    sheet: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.decimal not in (None, *DEFINITE_SEPARATORS):
            raise InputError(f"`decimal` must be '.' or ','; got {self.decimal!r}")
        if type(self.sheet) is int:
            msgspec.structs.force_setattr(self, "sheet", str(self.sheet))
        if not isinstance(self.sheet, str | None):
            raise InputError(f"`sheet` must be a name or a number; got {self.sheet!r}")
        input_types = [self.input_type] if isinstance(self.input_type, str) else self.input_type
        for input_type in input_types:
            if input_type not in INPUT_TYPES:
                raise InputError(format_unknown_name("input_type", input_type, INPUT_TYPES))
        if self.output_type is not None and self.output_type not in _OUTPUT_TYPES:
            raise InputError(format_unknown_name("output_type", self.output_type, _OUTPUT_TYPES))


class _CurriculumDocument(msgspec.Struct, forbid_unknown_fields=True):
    layer: Annotated[list[_LayerEntry], msgspec.Meta(min_length=1)]


def read_curriculum(path: str | os.PathLike[str]) -> list[Layer]:
    """Return the layers of the TOML file at `path`, with the examples of the tables that it names.

    Raises:
        InputError: If the file or a table is invalid.
        OSError: If one of them cannot be opened.
    """
    path = Path(path)
    text = _read_bounded_text(path)
    try:
        document = msgspec.convert(tomllib.loads(text), _CurriculumDocument)
    # tomllib raises ValueError for a huge integer, and RecursionError for deep nesting.
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        message = f"{path} is not a TOML curriculum of [[layer]] tables: {error}"
        if "\\" in text:
            message += ". In a path, write / instead of \\"
        raise InputError(message) from None
    return [_read_layer(entry, path.parent) for entry in document.layer]


def _read_bounded_text(path: Path) -> str:
    """Return the file's text, or raise InputError if it is too large to parse."""
    with open_text(path) as file:
        text = file.read(_MAX_FILE_LENGTH + 1)
    if len(text) > _MAX_FILE_LENGTH:
        raise InputError(f"{path} exceeds a curriculum's limit of {_MAX_FILE_LENGTH:,} characters")
    for line_number, line in enumerate(text.split("\n"), 1):
        if len(line) > _MAX_LINE_LENGTH:
            raise InputError(
                f"{path}, line {line_number}: a line of a curriculum may have at most "
                f"{_MAX_LINE_LENGTH:,} characters; got {len(line):,}"
            )
    return text


def _read_layer(entry: _LayerEntry, base_directory: Path) -> Layer:
    """Build the layer of `entry`, whose example files are relative to `base_directory`."""
    paths = [base_directory / entry.examples]
    if entry.check_examples:
        paths.append(base_directory / entry.check_examples)
    files = read_examples(
        paths,
        input=entry.input,
        output=entry.output,
        input_type=entry.input_type,
        output_type=entry.output_type,
        ignore=entry.ignore,
        dialect=entry,
    )
    return Layer(
        entry.name,
        examples=files.tables[0],
        check_examples=files.tables[1] if entry.check_examples else (),
        noise=entry.noise,
        columns=files.input_columns,
        output_column=files.output_column,
        hexadecimal=files.hexadecimal_indices,
        hexadecimal_widths=files.hexadecimal_widths,
    )
