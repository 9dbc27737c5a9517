"""The `export` command."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from xcskit import exporters
from xcskit.cli import options
from xcskit.cli.output_files import DerivedFile
lazy from xcskit.serialization.model_file import load_for_inference


def export(
    model: options.Model,
    to: Annotated[
        Literal["python", "c", "sql", "html", "verilog", "smt", "dot", "csv"],
        typer.Option(help="The output format."),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file to write. By default, standard output."),
    ] = None,
    function: options.Function = None,
    bits: Annotated[
        int | None,
        typer.Option(min=1, help="The bit width of the inputs, for Verilog and SMT-LIB."),
    ] = None,
    dialect: Annotated[
        str | None,
        typer.Option(help="The database, for SQL: sqlite, postgres, duckdb, mysql, bigquery, etc."),
    ] = None,
    top: options.Top = 6,
    force: options.Force = False,
) -> None:
    """Write a model as source code, an HTML report, a Graphviz graph or a CSV of its rules."""
    content = load_for_inference(model)
    text = exporters.export(content, to, function=function, bits=bits, top=top, dialect=dialect)
    if output is None:
        sys.stdout.write(text)
        return
    file = DerivedFile(output, "export", sources=[model], details=(to, function), force=force)
    file.write_bytes(text.encode())
