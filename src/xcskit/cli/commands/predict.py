"""The `predict` command."""

import sys
from typing import Annotated, Literal

import typer

from xcskit.cli import options
lazy from xcskit.cli.predict_file import iter_predictions
lazy from xcskit.exporters.csv import write_frames
lazy from xcskit.io.dialect import Dialect
lazy from xcskit.serialization.model_file import load_for_inference


def predict(
    model: options.Model,
    source: Annotated[
        str, typer.Argument(metavar="INPUT", help="A table or a PLA file, or - for standard input.")
    ],
    function: options.Function = None,
    column: Annotated[
        list[str] | None,
        typer.Option(help="The column of a function's argument. Repeat it for each argument."),
    ] = None,
    input_type: Annotated[
        Literal["bits", "hex"] | None,
        typer.Option(
            help="Read a function's input as hexadecimal, or as bit strings even if none starts "
            "with 0."
        ),
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(help="A column to copy to the output, such as an ID.")
    ] = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add the probability of each class.")
    ] = False,
    ignore: options.Ignore = None,
    sep: options.Sep = None,
    header: options.Header = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    all_rows: options.AllRows = False,
) -> None:
    """Write a model's prediction for each row, as CSV."""
    frames = iter_predictions(
        load_for_inference(model),
        source,
        dialect=Dialect(sep, header, decimal, encoding, sheet, all_rows),
        function=function,
        columns=column or (),
        input_type=input_type,
        ignore=ignore or (),
        keep=keep or (),
        probabilities=probabilities,
    )
    write_frames(sys.stdout, frames)
