import pytest
import sqlglot
from sqlglot import exp
from support.rule_sets import make_additive_rules

from xcskit.exceptions import InputError
from xcskit.exporters.rules.sql import export_additive_sql
from xcskit.exporters.rules.sql_dialect import DIALECT_NAMES, get_dialect
from xcskit.rules.rule_set import RuleSet


@pytest.mark.slow
@pytest.mark.parametrize("dialect", DIALECT_NAMES)
def test_query_parses_in_its_dialect_with_names_as_columns(dialect):
    query = export_additive_sql(make_additive_rules("regressor"), dialect)
    columns = sqlglot.parse_one(query, dialect=dialect).find_all(exp.Column)
    assert {"age", "town", "visit"} <= {column.name for column in columns}


def test_tsql_literal_holds_any_character():
    assert "N'évry'" in export_additive_sql(RuleSet.parse("if x = évry then +1", like="y"), "tsql")


def test_unknown_dialect_lists_the_names():
    with pytest.raises(InputError, match=r"`dialect` must be one of .*'sqlite'.*; got 'access'"):
        get_dialect("access")
