import pytest

from xcskit.exceptions import InputError
from xcskit.exporters.rules.conversion import (
    convert_cells,
    make_category_lookup,
    require_same_conversion,
)
from xcskit.schema.feature import Feature


def test_convert_cells_omits_rejected_cells():
    assert convert_cells(Feature("x", "number"), ["2", "two", "?"]) == {"2": 2.0, "?": None}


@pytest.mark.parametrize("read_cell", [lambda _, text: float(text), lambda _, text: 1.0])
def test_raw_form_that_is_rejected_or_misread_refuses_the_column(read_cell):
    feature = Feature("balance", "number", raw_forms=("(1)",))
    with pytest.raises(InputError, match=r"SQL cannot convert column 'balance'.*'\(1\)'"):
        require_same_conversion(feature, read_cell, "SQL")


def test_categories_that_differ_in_case_have_no_folded_key():
    lookup = make_category_lookup(Feature("x", "text", ("BB", "Bb", "Cc")), ["BB", "Cc"])
    assert lookup.by_text["BB"] == "BB"
    assert "bb" not in lookup.by_folded_key
    assert lookup.by_folded_key["cc"] == "Cc"
