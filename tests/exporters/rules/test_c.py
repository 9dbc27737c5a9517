import pandas as pd
import pytest
from support.exported_rules import (
    assert_predictions_equal,
    requires_gcc,
    run_c_export,
    run_c_program,
)
from support.rule_sets import ADDITIVE_TEXTS, make_additive_rules, make_patient_table
from support.written_columns import make_revealing_rules, make_written_table

from xcskit.exceptions import InputError
from xcskit.exporters.rules.c import export_additive_c
from xcskit.rules.rule_set import RuleSet


@requires_gcc
@pytest.mark.parametrize("name", ADDITIVE_TEXTS)
def test_exported_predict_equals_predict(name, tmp_path):
    rule_set = make_additive_rules(name)
    table = make_patient_table()
    predictions = run_c_export(export_additive_c(rule_set), rule_set, table, tmp_path)
    assert_predictions_equal(predictions, rule_set.predict(table))


@requires_gcc
def test_columns_may_be_named_like_keywords_and_macros(tmp_path):
    rule_set = RuleSet.parse("if int > 0 and NAN > 0 then +1", like="y")
    table = pd.DataFrame({"int": [2, 2], "NAN": [2, 0]})
    assert run_c_export(export_additive_c(rule_set), rule_set, table, tmp_path) == ["1", "0"]


@requires_gcc
def test_rule_set_without_features_compiles(tmp_path):
    source = export_additive_c(RuleSet.parse("+2", like="y"))
    main = """
#include <stdio.h>
int main(void) { struct xk_row row = {0}; printf("%g", xk_predict(&row)); }
"""
    assert run_c_program(source + main, tmp_path) == ["2"]


def test_field_has_its_unit_as_a_comment():
    source = export_additive_c(make_revealing_rules(make_written_table("percentages")))
    assert "double x_; /* a fraction: 51% is 0.51 */" in source


def test_category_with_a_nul_character_is_refused():
    with pytest.raises(InputError, match="column 'town'"):
        export_additive_c(RuleSet.parse(r"if town = 'a\0b' then +1", like="y"))
