import pandas as pd
import pytest
from support.databases import DATABASE_ERRORS, DIALECTS, run_query
from support.exported_rules import (
    assert_predictions_equal,
    assert_sql_equals_predict,
    run_sql_export,
)
from support.rule_sets import (
    ADDITIVE_TEXTS,
    make_additive_rules,
    make_patient_table,
)

from xcskit.exceptions import InputError
from xcskit.exporters.rules.sql import export_additive_sql
from xcskit.rules.rule_set import RuleSet


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("name", ADDITIVE_TEXTS)
def test_query_result_equals_predict(name, dialect):
    assert_sql_equals_predict(make_additive_rules(name), make_patient_table(), dialect)


@pytest.mark.parametrize("database", DIALECTS[:3])
def test_query_without_a_dialect_runs_on_sqlite_duckdb_and_postgres(database):
    rule_set = make_additive_rules("regressor")
    table = make_patient_table()
    predictions = run_sql_export(export_additive_sql(rule_set), rule_set, table, database)
    assert_predictions_equal(predictions, rule_set.predict(table))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_column_that_the_table_lacks_is_an_error(dialect):
    query = export_additive_sql(RuleSet.parse("if height > 2 then +1", like="y"), dialect)
    with pytest.raises(DATABASE_ERRORS, match="height"):
        run_query(dialect, query, pd.DataFrame({"width": [3]}))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("name", ["xk_score0", "xk_score1", "prediction", "data"])
def test_input_column_does_not_shadow_a_score(name, dialect):
    table = make_patient_table().assign(**{name: 99})
    assert_sql_equals_predict(make_additive_rules("multiclass_classifier"), table, dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_scores_round_as_in_predict(dialect):
    text = """\
3 terms for y. Add up those that apply, for the log-odds of b against a.
Start: +0.1
  1. if x > 0 then +0.2
  2. if x > 1 then -0.3"""
    rule_set = RuleSet.parse(text)
    table = pd.DataFrame({"x": [2]})
    assert rule_set.predict(table).tolist() == ["b"]  # in decimal arithmetic the score is 0
    assert_sql_equals_predict(rule_set, table, dialect)


def test_query_names_a_prediction_column_for_each_target():
    query = export_additive_sql(make_additive_rules("multiple_targets"))
    assert 'AS "predicted cost"' in query
    assert 'AS "predicted days"' in query


@pytest.mark.parametrize("dialect", DIALECTS)
def test_quotes_in_names_and_categories_are_escaped(dialect):
    rule_set = RuleSet.parse("""if 'a"b`{0}' = "it's" then +1""", like="y")
    table = pd.DataFrame({'a"b`{0}': ["it's", "its"]})
    query = export_additive_sql(rule_set, dialect)
    assert run_sql_export(query, rule_set, table, dialect) == [1, 0]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_long_sum_stays_within_the_expression_depth_limit(dialect):
    rule_set = RuleSet.parse("+1\n" * 1100, like="y")  # SQLite's limit is 1,000
    assert_sql_equals_predict(rule_set, pd.DataFrame({"x": [0]}), dialect)


def test_name_with_a_nul_character_is_rejected():
    with pytest.raises(InputError, match="NUL character"):
        export_additive_sql(RuleSet.parse(r"if 'a\0' > 1 then +1", like="y"))
