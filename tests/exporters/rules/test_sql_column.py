import pandas as pd
import pytest
from support.databases import DATABASE_ERRORS, DIALECTS, run_query
from support.written_columns import make_revealing_rules, make_written_table

from xcskit.exporters.rules.sql import export_additive_sql


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("floats", "many"),
        ("floats", "1,200"),
        ("percentages", "57"),
        ("yes_no", "perhaps"),
        ("times", "noon"),
        ("iso", "2023-07-09 06:00+02"),
        ("zones", "2023-07-09 06:00"),
        ("day_first", "1/13/2023"),
    ],
)
def test_value_that_cannot_be_converted_fails_the_query(name, cell, dialect):
    query = export_additive_sql(make_revealing_rules(make_written_table(name)), dialect)
    with pytest.raises(DATABASE_ERRORS, match=r"(?i)overflow|out of range|convert|invalid input"):
        run_query(dialect, query, pd.DataFrame({"x": [cell]}))
