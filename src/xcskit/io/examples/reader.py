"""Reading the examples of one function from several tables and PLA files."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from xcskit.exceptions import InputError
from xcskit.io.dialect import Dialect
from xcskit.io.examples.arguments import (
    ColumnType,
    infer_hex_widths,
    is_single_argument,
    parse_arguments,
    select_input_columns,
)
from xcskit.io.examples.columns import get_header_labels, sort_input_columns, sort_pla_bits
from xcskit.io.examples.outputs import (
    OutputValue,
    infer_output_column,
    infer_output_type,
    parse_outputs,
)
from xcskit.io.examples.text_column import TextColumn
from xcskit.io.pla import Pla, is_pla, read_pla
from xcskit.io.table import Table, open_table
from xcskit.io.text import Source

OUTPUT_INDEX = -1  # represents the output among the indices of arguments


class ExampleFiles(NamedTuple):
    """The examples of several files, with the column names of the first.

    Attributes:
        tables: The (input, output) pairs of each file. An input of several arguments is a dict by
            name, or a tuple if the first file has no header.
        input_columns: The names of the input columns, or none if the file has no header.
        output_column: The name of the output column, or "".
        hexadecimal_indices: The arguments that were hexadecimal, and `OUTPUT_INDEX` if the output
            was.
        hexadecimal_widths: The result of `infer_hex_widths`, or none if the files differ in it.
    """

    tables: list[list[tuple[Any, OutputValue]]]
    input_columns: tuple[str, ...]
    output_column: str
    hexadecimal_indices: tuple[int, ...] = ()
    hexadecimal_widths: tuple[int, ...] = ()


class _ColumnOptions(NamedTuple):
    """The user's choice of columns. An empty option is inferred."""

    input_names: Sequence[str]
    input_types: Sequence[str]
    output_name: str | None
    ignored_names: Sequence[str]


class _Signature(NamedTuple):
    """The columns of the first file, to which those of later files are matched."""

    input_names: tuple[str, ...] = ()
    input_types: tuple[ColumnType, ...] = ()
    output_name: str = ""


class _FileContent(NamedTuple):
    """The parsed inputs of a file. Its outputs are text, since their type depends on all files."""

    inputs: list[Any]
    outputs: TextColumn
    signature: _Signature
    hexadecimal_widths: tuple[int, ...] = ()


def read_examples(
    sources: Sequence[Source],
    *,
    input: str | Sequence[str] | None = None,
    output: str | None = None,
    input_type: str | Sequence[str] | None = None,
    output_type: str | None = None,
    ignore: Sequence[str] = (),
    dialect: Dialect | None = None,
) -> ExampleFiles:
    """Read the (input, output) pairs of each file.

    The input is a column for each argument, or a column for each bit of one bit string. The first
    file determines the names, order and types of the inputs. An option that is None is inferred.

    Args:
        sources: The tables and PLA files.
        input: The name or number of each input column.
        output: The output column, or the output of a PLA file. By default it is the last column.
        input_type: One of `INPUT_TYPES` for all input columns, or one for each.
        output_type: "bool", "bits", "hex" or "number".
        ignore: Columns to exclude.
        dialect: The options of the table reader.

    Raises:
        InputError: If an option or a cell is invalid, or the columns or types are ambiguous.
    """
    options = _ColumnOptions(_convert_to_list(input), _convert_to_list(input_type), output, ignore)
    files: list[_FileContent] = []
    signature = None
    for source in sources:
        files.append(_read_file(source, dialect or Dialect(), options, signature))
        signature = files[0].signature
    signature = signature or _Signature()

    output_type = output_type or infer_output_type([file.outputs for file in files])
    tables = [list(zip(file.inputs, parse_outputs(file.outputs, output_type))) for file in files]
    hexadecimal_indices = [
        index
        for index, column_type in enumerate(signature.input_types)
        if column_type is ColumnType.HEX
    ]
    if output_type == "hex":
        hexadecimal_indices.append(OUTPUT_INDEX)
    distinct_widths = {file.hexadecimal_widths for file in files}
    widths = distinct_widths.pop() if len(distinct_widths) == 1 else ()
    return ExampleFiles(
        tables, signature.input_names, signature.output_name, tuple(hexadecimal_indices), widths
    )


def read_output_names(source: Source, encoding: str | None = None) -> Sequence[str | None]:
    """Return the output names of a PLA file that has several; or `[None]` for any other file."""
    names = read_pla(source, encoding).output_names if is_pla(source, encoding) else ()
    return list(names) if len(names) > 1 else [None]


def _convert_to_list(option: str | Sequence[str] | None) -> list[str]:
    return [option] if isinstance(option, str) else list(option or ())


def _read_file(
    source: Source, dialect: Dialect, options: _ColumnOptions, signature: _Signature | None
) -> _FileContent:
    """Read one file. `signature` is None for the first."""
    if is_pla(source, dialect.encoding):
        return _extract_from_pla(read_pla(source, dialect.encoding), options.output_name, signature)
    output_names = [options.output_name] if options.output_name else []
    expected_columns = [*options.input_names, *output_names, *options.ignored_names]
    with open_table(source, dialect, expected_columns) as table:
        return _extract_from_table(table, options, signature)


def _extract_from_pla(
    pla: Pla, output_name: str | None, signature: _Signature | None
) -> _FileContent:
    examples = pla.list_examples(output_name)
    signature = signature or _Signature(pla.input_names)
    inputs = sort_pla_bits(pla, [bits for bits, _ in examples], signature.input_names)
    index = pd.RangeIndex(1, len(examples) + 1, name="example")
    cells = pd.Series([str(value) for _, value in examples], index, dtype=object)
    outputs = TextColumn(pla.name, output_name or pla.output_names[0], cells)
    return _FileContent(inputs, outputs, signature)


def _extract_from_table(
    table: Table, options: _ColumnOptions, signature: _Signature | None
) -> _FileContent:
    """Parse the inputs of `table`, and select its output column.

    `signature` gives the names and types of the inputs. If it is None, they come from `table`.
    """
    rows = _read_rows(table, options.ignored_names)
    if options.output_name:
        output_column = table.find_column(options.output_name)
    else:
        output_column = infer_output_column(table, rows, options.input_names)
    if output_column not in rows.columns:
        name = table.columns[output_column]
        raise InputError(f"{table.name}: the column {name!r} is in both `output` and `ignore`")

    input_rows = rows.drop(columns=output_column)
    columns = select_input_columns(table, input_rows, options.input_names, options.input_types)
    if signature is None:
        output_name = table.columns[output_column] if table.has_header else ""
        input_names = get_header_labels(table, columns)
        signature = _Signature(input_names, tuple(columns.values()), output_name)

    column_order = sort_input_columns(
        table, list(columns), signature.input_names, are_named=bool(options.input_names)
    )
    column_types = signature.input_types
    if len(column_types) != len(columns) or ColumnType.INFERRED_BITS in column_types:
        column_types = tuple(columns[column] for column in column_order)
    columns = dict(zip(column_order, column_types))

    inputs = parse_arguments(table, rows, columns)
    if signature.input_names and not is_single_argument(columns):
        inputs = [dict(zip(signature.input_names, arguments)) for arguments in inputs]
    outputs = TextColumn.from_table(table, rows, output_column)
    return _FileContent(inputs, outputs, signature, infer_hex_widths(table, rows, columns))


def _read_rows(table: Table, ignored_names: Sequence[str]) -> pd.DataFrame:
    """Read all rows of `table` as text, without the ignored columns."""
    chunks = list(table.iter_text_chunks())
    if not chunks:
        raise InputError(f"{table.name} has no examples")
    rows = pd.concat(chunks).drop(columns=list(map(table.find_column, ignored_names)))
    if len(rows.columns) < 2:
        raise InputError(
            f"{table.name} needs at least 2 columns, for the input and the output; "
            f"got {len(rows.columns)}"
        )
    return rows
