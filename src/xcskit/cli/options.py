"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Seed = Annotated[
    int | None, Option(min=0, help="Random seed, for a reproducible run. By default it varies.")
]
Output = Annotated[Path | None, Option("--output", "-o", help="The model file to write.")]
Force = Annotated[
    bool, Option("--force", help="Overwrite a file even if it was created from other inputs.")
]

# Saved models
Model = Annotated[Path, Argument(metavar="MODEL", help="A model file saved by xcskit.")]
Function = Annotated[str | None, Option(help="The name of one function of a toolbox.")]
Top = Annotated[
    int, Option(min=1, help="How many of a population's classifiers to include, fittest first.")
]

# Input tables
Ignore = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Exclude a column, by name or number. May be repeated."),
]
Sep = Annotated[
    str | None,
    Option(help="The delimiter: one character, or tab or space. By default it is detected."),
]
Header = Annotated[
    int | None,
    Option(
        min=0,
        metavar="LINE",
        help="The line number of the header, counted from 1, or 0 if there is none. "
        "By default it is detected.",
    ),
]
Decimal = Annotated[
    Literal[".", ","] | None,
    Option(
        help="The decimal separator, which disambiguates 1,234 and 1.234. "
        "By default it is inferred from the numbers."
    ),
]
Encoding = Annotated[
    str | None, Option(help="The encoding of a file that is not UTF-8, such as cp1252 or utf-16.")
]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook, by name or number.")]
AllRows = Annotated[
    bool,
    Option(
        "--all-rows",
        help="Read every row as data, including rows that look like units, totals or a header.",
    ),
]
