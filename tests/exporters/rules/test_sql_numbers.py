import pandas as pd
import pytest
from support.databases import DIALECTS
from support.exported_rules import assert_sql_equals_predict
from support.written_columns import NUMBER_COLUMNS, make_revealing_rules, make_written_table

from xcskit.exceptions import InputError
from xcskit.exporters.rules.sql import export_additive_sql
from xcskit.rules.rule_set import RuleSet

GROUPED_TABLE = pd.DataFrame({"x": ["64.000", "1.250.000", "980", "-2.125", "3,5"]})


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("name", NUMBER_COLUMNS)
def test_training_cells_convert_as_in_predict(name, dialect):
    table = make_written_table(name)
    assert_sql_equals_predict(make_revealing_rules(table), table, dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_points_group_thousands_in_text_but_not_in_numbers(dialect):
    rule_set = make_revealing_rules(GROUPED_TABLE)
    assert_sql_equals_predict(rule_set, GROUPED_TABLE, dialect)
    numbers = pd.DataFrame({"x": [64.125, -2.125, 64000]})
    assert_sql_equals_predict(rule_set, numbers, dialect, {"x": "DECIMAL(12, 3)"})


def test_points_that_group_thousands_require_a_dialect():
    with pytest.raises(InputError, match="column 'x', which requires `dialect`"):
        export_additive_sql(make_revealing_rules(GROUPED_TABLE))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("cells", "column_type"),
    [([0, 1, 2, 0.75, None], "DECIMAL(5, 2)"), ([True, False], "BOOLEAN"), (["Yes", "0"], "TEXT")],
)
def test_flag_accepts_numbers_and_booleans(cells, column_type, dialect):
    rule_set = RuleSet.parse("if member then +1\nif not member then +2", like="y")
    table = pd.DataFrame({"member": cells})
    assert_sql_equals_predict(rule_set, table, dialect, {"member": column_type})


@pytest.mark.parametrize("name", ["trailing_minus", "ledger", "durations"])
def test_unknown_format_is_refused_with_the_column_name(name):
    with pytest.raises(InputError, match="SQL cannot convert column 'x'"):
        export_additive_sql(make_revealing_rules(make_written_table(name)))
