"""The `xcskit discover` command."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

import xcskit as xk
from xcskit._utils.model_types import ModelType
from xcskit.cli import options
from xcskit.cli.output_files import ModelFile, get_default_model_path
from xcskit.cli.progress import show_status_line
from xcskit.exceptions import InputError
lazy from xcskit.exporters.function_summary import explain_function
lazy from xcskit.io.dialect import Dialect
lazy from xcskit.io.examples.reader import ExampleFiles, read_examples, read_output_names


def discover(
    examples: Annotated[
        list[str],
        typer.Argument(help="Tables or PLA files of one function, or a SyGuS task (.sl)."),
    ],
    output: options.Output = None,
    seed: options.Seed = None,
    name: Annotated[
        str | None,
        typer.Option(help="The function's name. The default is formula, or a SyGuS task's name."),
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(help="An input column. Repeat it for multiple arguments.")
    ] = None,
    target: Annotated[
        list[str] | None,
        typer.Option(help="The output column or PLA output. Repeat it for multiple outputs."),
    ] = None,
    noise: Annotated[float, typer.Option(help="The maximum fraction of wrong labels.")] = 0.0,
    input_type: Annotated[
        list[str] | None,
        typer.Option(
            help="The input type: bits, hex, bool, int, real, or reals for one list. Pass it once "
            "for all columns, or once per column. By default it is inferred from the values."
        ),
    ] = None,
    output_type: Annotated[
        Literal["bits", "hex", "bool", "number"] | None,
        typer.Option(help="The output type, for a value such as 10 that is ambiguous."),
    ] = None,
    toolbox: Annotated[
        Path | None, typer.Option(help="A model file with functions that the formula may call.")
    ] = None,
    max_seconds: Annotated[float, typer.Option(help="The timeout for each output.")] = 60,
    max_megabytes: Annotated[
        float, typer.Option(help="The memory limit for stored programs.")
    ] = 1000,
    ignore: options.Ignore = None,
    sep: options.Sep = None,
    header: options.Header = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    all_rows: options.AllRows = False,
    force: options.Force = False,
) -> None:
    """Find a short formula for labeled examples.

    The formula is saved to EXAMPLES.xcskit.json unless -o names a file. Each output of a PLA file,
    and each --target, gets a separate formula.
    """
    model_path = output or get_default_model_path(examples[0])
    provenance = (_join_names(column), _join_names(target), sheet)
    model_file = ModelFile(model_path, "discover", sorted(examples), provenance, force)
    library = _load_toolbox(toolbox)
    # If the output file is also the toolbox, it must keep the functions that it already holds.
    is_toolbox_file = toolbox is not None and model_path.exists() and model_path.samefile(toolbox)
    retained_functions = list(library.values()) if is_toolbox_file else []
    if not retained_functions:
        model_file.check_overwrite(ModelType.FUNCTION, ModelType.TOOLBOX)
    is_sygus_task = _is_sygus_task(examples)
    output_names = [None] if is_sygus_task else target or read_output_names(examples[0], encoding)
    has_multiple_outputs = len(output_names) > 1

    functions: list[xk.Function] = []
    failures = []
    for output_name in output_names:
        if is_sygus_task:
            files = ExampleFiles([], (), "")
        else:
            other_targets = [other for other in target or () if other != output_name]
            files = read_examples(
                examples,
                input=column,
                output=output_name,
                input_type=input_type,
                output_type=output_type,
                ignore=[*(ignore or ()), *other_targets],
                dialect=Dialect(sep, header, decimal, encoding, sheet, all_rows),
            )
        pairs = [pair for table in files.tables for pair in table]
        try:
            # The warnings are also in the function's metadata, which `explain_function` prints.
            with show_status_line() as set_status, warnings.catch_warnings(action="ignore"):
                function = xk.discover(
                    examples[0] if is_sygus_task else pairs,
                    noise=noise,
                    name=output_name if output_name and has_multiple_outputs else name,
                    toolbox=xk.Toolbox([*library.values(), *functions]),
                    max_seconds=max_seconds,
                    max_megabytes=max_megabytes,
                    random_state=seed,
                    on_progress=lambda size: set_status(f"Searching formulas of {size} nodes"),
                )
        except xk.LearningFailed as failure:
            failures.append(failure)
            continue
        function = _attach_column_names(function, files)
        functions.append(function)
        if retained_functions or has_multiple_outputs:
            model_file.save_model(xk.Toolbox([*retained_functions, *functions]))
        else:
            model_file.save_model(function)
        summary = f"Found in {function.metadata.seconds:.1f} s. Saved in {model_path}"
        model_file.print_result(f"{explain_function(function)}\n\n{summary}")
    if failures:
        raise xk.LearningFailed(" ".join(map(str, failures)))


def _join_names(names: Sequence[str] | None) -> str | None:
    return ", ".join(names) if names else None


def _load_toolbox(path: Path | None) -> xk.Toolbox:
    """Return the functions in the model file at `path`, or an empty toolbox for None."""
    if path is None:
        return xk.Toolbox()
    model = xk.load(path)
    if isinstance(model, xk.Function):
        return xk.Toolbox([model])
    if not isinstance(model, xk.Toolbox):
        raise InputError(
            f"`toolbox` must be a file of a function or a toolbox; {path} holds a model of type "
            f"{type(model).__name__}"
        )
    return model


def _is_sygus_task(paths: Sequence[str]) -> bool:
    """Return whether `paths` is one SyGuS file. Raise InputError if it has one among others."""
    has_task = any(Path(path).suffix.lower() == ".sl" for path in paths)
    if has_task and len(paths) > 1:
        raise InputError(f"a SyGuS task must be the only input file; got {len(paths)} files")
    return has_task


def _attach_column_names(function: xk.Function, files: ExampleFiles) -> xk.Function:
    """Store the columns of `files` in the metadata, by which `xcskit predict` reads new tables."""
    metadata = replace(
        function.metadata,
        input_columns=files.input_columns,
        output_column=files.output_column,
        hexadecimal_indices=files.hexadecimal_indices,
        hexadecimal_widths=files.hexadecimal_widths,
    )
    return replace(function, metadata=metadata)
