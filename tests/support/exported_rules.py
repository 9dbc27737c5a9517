"""Runs the Python, C and SQL exports of rule sets."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from support.databases import run_query

from xcskit.exporters.rules.base import is_true_literal
from xcskit.exporters.rules.c import is_string_field
from xcskit.exporters.rules.c_categories import format_c_string
from xcskit.exporters.rules.sql import export_additive_sql

requires_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")

_C_MAIN = """
#include <stdio.h>
struct xk_row rows[] = {{{initializers}}};
int main(void) {{
    for (int n = 0; n < {row_count}; n++) {{ {print_statements} }}
}}
"""
_C_PRINT_SCORES = """
    double total[{output_count}];
    xk_scores(rows + n, total);
    total[0] = xk_predict(rows + n);
    for (int k = 0; k < {output_count}; k++) printf("%.17g\\n", total[k]);
"""


def assert_predictions_equal(actual, expected):
    """Compare numbers to 1e-9, and classes as text. `actual` may be flattened, or be text."""
    if expected.dtype.kind == "f":
        assert np.array(actual, float).reshape(expected.shape) == pytest.approx(expected, abs=1e-9)
    else:
        assert list(map(str, actual)) == list(map(str, expected))


def load_python_module(source):
    """Execute `source`, and return its global names."""
    namespace = {}
    exec(source, namespace)
    return namespace


def run_python_export(source, table):
    """Return the prediction for each row of `table`."""
    predict = load_python_module(source)["predict"]
    return [predict(row) for row in table.to_dict("records")]


def run_sql_export(query, rule_set, table, dialect="sqlite", column_types=None):
    """Return the flattened predictions for `table`, from the database of `dialect`."""
    timestamp_types = dict.fromkeys(table.select_dtypes("datetime"), "str")
    rows = run_query(dialect, query, table.astype(timestamp_types), column_types)
    prediction_count = 1 if rule_set.is_classifier else len(rule_set.outputs)
    return [value for row in rows for value in row[-prediction_count:]]


def assert_sql_equals_predict(rule_set, table, dialect, column_types=None):
    """Check the export for `dialect` on `table`, whose columns may have the SQL `column_types`."""
    query = export_additive_sql(rule_set, dialect)
    predictions = run_sql_export(query, rule_set, table, dialect, column_types)
    assert_predictions_equal(predictions, rule_set.predict(table))


def run_c_program(source, directory):
    """Compile `source` without warnings in `directory`, and return the lines that it prints."""
    (directory / "main.c").write_text(source)
    compile_command = ["gcc", "-std=c11", "-Wall", "-Werror", "main.c", "-lm"]
    subprocess.run(compile_command, cwd=directory, check=True)
    return subprocess.check_output([directory / "a.out"], encoding="utf-8").splitlines()


def run_c_export(source, rule_set, table, directory):
    """Return the flattened predictions for `table`, as text."""
    features = [rule_set.features[index] for index in rule_set.used_features()]
    fields = [_format_c_values(feature, table[feature.name]) for feature in features]
    if rule_set.is_classifier:
        print_statements = "puts(xk_predict(rows + n));"
    else:
        print_statements = _C_PRINT_SCORES.format(output_count=len(rule_set.outputs))
    main = _C_MAIN.format(
        initializers=", ".join("{" + ", ".join(row) + "}" for row in zip(*fields)),
        row_count=len(table),
        print_statements=print_statements,
    )
    return run_c_program(source + main, directory)


def _format_c_values(feature, column):
    """Return the values of `column` as C literals, in the units that the export documents."""
    if is_string_field(feature):
        return ["0" if pd.isna(value) else format_c_string(str(value)) for value in column]
    _, values = feature.refine_and_convert(column)
    if feature.category_type == "boolean":
        values = [value if pd.isna(value) else is_true_literal(value) for value in values]
    return ["NAN" if pd.isna(value) else repr(float(value)) for value in values]
