"""`xcskit fit`: fit a rule ensemble to a table file."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from xcskit._utils.model_types import ModelType
from xcskit._utils.text import format_names
from xcskit.cli import options
from xcskit.cli.output_files import ModelFile, get_default_model_path, prepare_plot_file
from xcskit.cli.progress import show_status_line
from xcskit.exceptions import InputError
lazy from xcskit.cli.fit_file import ColumnRoles, fit_file
lazy from xcskit.exporters.holdout import HoldoutResult
lazy from xcskit.exporters.plots import plot_rules
lazy from xcskit.exporters.report import render_report
lazy from xcskit.io.dialect import Dialect

_MODEL_TYPES = (ModelType.CLASSIFIER, ModelType.REGRESSOR)
_REPORT_SUFFIXES = (".html", ".htm")


def fit(
    table: Annotated[
        str,
        Argument(help="A CSV or TSV file, which may be gzipped; an .xlsx workbook; or Parquet."),
    ],
    target: Annotated[
        list[str],
        Option(
            metavar="COLUMN",
            help="The column to predict, by name or number. Repeat it for several numeric targets.",
        ),
    ],
    output: options.Output = None,
    seed: options.Seed = None,
    ignore: options.Ignore = None,
    include: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Use a column even if it looks like an identifier."),
    ] = None,
    categorical: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Treat a column as categorical even if it looks numeric."),
    ] = None,
    task: Annotated[
        Literal["classify", "regress"] | None,
        Option(help="Predict classes or numbers. By default it is inferred from the target."),
    ] = None,
    folds: Annotated[
        int,
        Option(
            min=0,
            max=100,
            help="The number of cross-validation folds. 1 holds out a fifth, and 0 skips scoring.",
        ),
    ] = 1,
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of sample weights.")
    ] = None,
    balanced: Annotated[
        bool, Option("--balanced", help="Give each class the same total weight.")
    ] = False,
    rising: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Constrain the prediction to increase with this column."),
    ] = None,
    falling: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Constrain the prediction to decrease with this column."),
    ] = None,
    forbid: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A condition whose columns no term may use together."),
    ] = None,
    rules: Annotated[
        Path | None,
        Option(
            help="A text file of terms, as `show` prints them. Only their coefficients are fitted."
        ),
    ] = None,
    max_rules: Annotated[
        int | None,
        Option(min=1, max=2000, help="The maximum number of terms. By default about 25."),
    ] = None,
    max_tests: Annotated[
        int | None, Option(min=1, max=10, help="The maximum number of columns in a rule.")
    ] = None,
    min_support: Annotated[
        int | None, Option(min=1, help="The minimum number of rows on each side of a bound.")
    ] = None,
    rule_cost: Annotated[
        float, Option(min=0, help="The complexity penalty. Higher gives fewer and shorter terms.")
    ] = 0.5,
    population_size: Annotated[
        int | None, Option(min=2, help="The size of the evolving population.")
    ] = None,
    max_trials: Annotated[
        int | None, Option(min=0, help="The number of trials of evolution; 0 skips it.")
    ] = None,
    early_stopping: Annotated[
        bool, Option(help="Stop evolution once the population is accurate.")
    ] = True,
    report: Annotated[
        Path | None, Option(help="Write a one-page HTML report to this file.")
    ] = None,
    plot: Annotated[Path | None, Option(help="Plot the terms to this file.")] = None,
    sep: options.Sep = None,
    header: options.Header = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    all_rows: options.AllRows = False,
    force: options.Force = False,
) -> None:
    """Learn readable rules from a table.

    They are saved to TABLE.xcskit.json unless -o names a file.
    """
    provenance = (sorted(map(str.casefold, target)), sheet)
    model_path = output or get_default_model_path(table)
    model_file = ModelFile(model_path, "fit", [table], provenance, force)
    model_file.contains_model(*_MODEL_TYPES)  # it raises if the file has any other content
    plot_file = prepare_plot_file(plot, model_file) if plot else None
    report_file = (
        prepare_plot_file(report, model_file, _REPORT_SUFFIXES, "--report") if report else None
    )
    monotonic_cst = _make_monotonic_cst(rising or [], falling or [])
    with show_status_line() as show_status:
        show_status(f"Reading {table}")
        model, holdout = fit_file(
            table,
            ColumnRoles(target, ignore or (), include or (), categorical or (), weight),
            dialect=Dialect(sep, header, decimal, encoding, sheet, all_rows),
            task=task,
            fold_count=folds,
            random_state=seed,
            # A misspelled target changes the provenance, so that error must be reported first.
            on_header=lambda: model_file.check_overwrite(*_MODEL_TYPES),
            class_weight="balanced" if balanced else None,
            monotonic_cst=monotonic_cst or None,
            forbid=forbid,
            rules=_read_rules_file(rules) if rules else None,
            max_rules=max_rules,
            max_tests=max_tests,
            min_support=min_support,
            rule_cost=rule_cost,
            population_size=population_size,
            max_trials=max_trials,
            early_stopping=early_stopping,
            verbose=lambda stage, fraction: show_status(f"{stage.capitalize()}: {fraction:.0%}"),
        )
    model_file.save_model(model)
    if plot_file:
        plot_file.save_figure(plot_rules(model))
    if report_file:
        report_file.write_bytes(render_report(model.rules_, holdout).encode())
    if holdout:
        model_file.print_result(_format_holdout(holdout, folds, has_fixed_terms=bool(rules)))
    elif folds:
        model_file.print_result("There is no held-out score: too few rows are distinct.\n")
    model_file.print_result(f"{model}\n\nSaved in {model_file.path}")


def _make_monotonic_cst(rising: list[str], falling: list[str]) -> dict[str, int]:
    if conflicts := sorted(set(rising) & set(falling)):
        raise InputError(
            f"a column cannot be both --rising and --falling; got {format_names(conflicts)}"
        )
    return dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)


def _read_rules_file(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"--rules must be a UTF-8 text file; {path} has an invalid byte at offset {error.start}"
        ) from None


def _format_holdout(holdout: HoldoutResult, fold_count: int, *, has_fixed_terms: bool) -> str:
    """Return the line that precedes the terms. `RuleSet.parse` skips it by its first word."""
    scores = ", ".join(f"{name} {score:.3f}" for name, score in holdout.scores.items())
    rows = f"{len(holdout.actual):,} rows"
    if fold_count > 1:
        rows += f" in {fold_count} folds"
    sentences = [f"Held-out {scores}, on {rows}."]
    if has_fixed_terms:
        sentences.append("The terms in --rules may have been selected on these rows.")
    sentences.append("Refitted on all rows:\n")
    return " ".join(sentences)
