import pandas as pd
import pytest
from support.exported_rules import assert_predictions_equal, requires_gcc, run_c_export
from support.written_columns import CATEGORY_COLUMNS, make_revealing_rules, make_written_table

from xcskit.exporters.rules.c import export_additive_c
from xcskit.exporters.rules.c_categories import format_c_string


def assert_c_equals_predict(rule_set, table, directory):
    predictions = run_c_export(export_additive_c(rule_set), rule_set, table, directory)
    assert_predictions_equal(predictions, rule_set.predict(table))


@requires_gcc
@pytest.mark.parametrize("name", CATEGORY_COLUMNS)
def test_training_cells_convert_as_in_predict(name, tmp_path):
    table = make_written_table(name)
    assert_c_equals_predict(make_revealing_rules(table), table, tmp_path)


@requires_gcc
def test_other_case_spacing_and_padding_convert_as_in_predict(tmp_path):
    rule_set = make_revealing_rules(pd.DataFrame({"x": ["El Paso", "07030", "0", "b"] * 2}))
    cells = ["\tEL \xa0paso ", "ElPaso", "El Paso 2", "El", ""]
    cells += ["7030", "7030.00", "703", "0.0", "."]
    assert_c_equals_predict(rule_set, pd.DataFrame({"x": cells}), tmp_path)


def test_format_c_string_escapes_utf8_bytes_in_octal():
    assert format_c_string("é1 \\\n") == r'"\303\2511 \134\012"'
