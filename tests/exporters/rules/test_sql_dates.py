import pandas as pd
import pytest
from support.databases import DIALECTS
from support.exported_rules import assert_sql_equals_predict
from support.written_columns import DATE_COLUMNS, make_revealing_rules, make_written_table

from xcskit.exceptions import InputError
from xcskit.exporters.rules.sql import export_additive_sql


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("name", DATE_COLUMNS)
def test_training_cells_convert_as_in_predict(name, dialect):
    table = make_written_table(name)
    assert_sql_equals_predict(make_revealing_rules(table), table, dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("name", "cells", "column_type"),
    [
        ("day_first", ["2023-01-13", "2023-02-01", None], "DATE"),
        ("iso", ["2023-07-09 06:00:00", "2023-07-09 07:30:00"], "DATETIME"),
        ("times", ["08:05:00", "13:30:00"], "TIME"),
    ],
)
def test_native_types_convert_as_in_predict(name, cells, column_type, dialect):
    rule_set = make_revealing_rules(make_written_table(name))
    assert_sql_equals_predict(rule_set, pd.DataFrame({"x": cells}), dialect, {"x": column_type})


@pytest.mark.parametrize("dialect", DIALECTS[:3])
def test_native_timestamp_keeps_its_zone(dialect):
    rule_set = make_revealing_rules(make_written_table("zones"))
    table = pd.DataFrame({"x": ["2023-07-09 08:00:00+02:00", "2023-07-09 04:00:00+00:00"]})
    assert_sql_equals_predict(rule_set, table, dialect, {"x": "TIMESTAMPTZ"})


def test_unknown_format_is_refused_with_the_column_name():
    with pytest.raises(InputError, match="SQL cannot convert column 'x'"):
        export_additive_sql(make_revealing_rules(make_written_table("four_letter_weekdays")))
