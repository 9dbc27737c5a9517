import pandas as pd
import pytest
from support.databases import DIALECTS
from support.exported_rules import assert_sql_equals_predict
from support.written_columns import CATEGORY_COLUMNS, make_revealing_rules, make_written_table

pytestmark = pytest.mark.parametrize("dialect", DIALECTS)


@pytest.mark.parametrize("name", CATEGORY_COLUMNS)
def test_training_cells_convert_as_in_predict(name, dialect):
    table = make_written_table(name)
    assert_sql_equals_predict(make_revealing_rules(table), table, dialect)


@pytest.mark.parametrize("column_type", ["DOUBLE", "DECIMAL(9, 3)", "INTEGER"])
@pytest.mark.parametrize("categories", [["07030", "00501", "100", "0"], ["yes", "no"]])
def test_numeric_column_matches_codes_and_booleans(categories, column_type, dialect):
    rule_set = make_revealing_rules(pd.DataFrame({"x": pd.Categorical(categories * 2)}))
    numbers = [1, 0, None] if "yes" in categories else [7030, 501, 100, 10, 0, None]
    assert_sql_equals_predict(rule_set, pd.DataFrame({"x": numbers}), dialect, {"x": column_type})


def test_other_case_and_spacing_convert_as_in_predict(dialect):
    rule_set = make_revealing_rules(pd.DataFrame({"x": ["El Paso", "Reno"] * 2}))
    table = pd.DataFrame({"x": ["\tEL \xa0paso ", "ElPaso", "reno", "Réno", "", None]})
    assert_sql_equals_predict(rule_set, table, dialect)
