import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from support.exported_rules import assert_predictions_equal, run_python_export
from support.written_columns import (
    COLUMNS,
    COLUMNS_BEYOND_SQL,
    make_revealing_rules,
    make_written_table,
)

from xcskit.exporters.rules.python import export_additive_python


def assert_python_equals_predict(rule_set, table):
    predictions = run_python_export(export_additive_python(rule_set), table)
    assert_predictions_equal(predictions, rule_set.predict(table))


@pytest.mark.parametrize("name", COLUMNS | COLUMNS_BEYOND_SQL)
def test_training_cells_convert_as_in_predict(name):
    table = make_written_table(name)
    assert_python_equals_predict(make_revealing_rules(table), table)


@pytest.mark.parametrize(
    "cells",
    [
        pd.to_datetime(["2023-07-09 06:00", "2023-12-01 00:30", None]).tz_localize("Europe/Oslo"),
        pd.to_timedelta(["36h", "2h", None]),
        [datetime.time(8, 5), datetime.time(17, 0, 1)],
        [Decimal("1.10"), Decimal("2.5")],
        pd.Categorical([4.0, 7.0, np.nan] * 2),
        ["64.000", "1.250.000", "980"],
    ],
)
def test_typed_cells_convert_as_in_predict(cells):
    table = pd.DataFrame({"x": cells})
    assert_python_equals_predict(make_revealing_rules(table), table)


def test_binary_column_accepts_other_numbers():
    rule_set = make_revealing_rules(pd.DataFrame({"x": [0, 1]}))
    assert_python_equals_predict(rule_set, pd.DataFrame({"x": [2, 0.5, -1, "yes"]}))


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("floats", "many"),
        ("percentages", 57),
        ("yes_no", "perhaps"),
        ("times", "noon"),
        ("zones", "2023-07-09 06:00"),
        ("two_digit_years", "1/15/60"),
    ],
)
def test_invalid_cell_is_an_error_that_names_the_column(name, cell):
    source = export_additive_python(make_revealing_rules(make_written_table(name)))
    with pytest.raises(ValueError, match="in column 'x'"):
        run_python_export(source, pd.DataFrame({"x": [cell]}))
