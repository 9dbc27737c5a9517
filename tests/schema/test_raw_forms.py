import pandas as pd
import pytest

from xcskit.schema.raw_forms import drop_unused_raw_forms
from xcskit.schema.table import TypedTable


def infer_feature(cells):
    return TypedTable.from_columns({"x": cells}).features[0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1.5, 2.5], ()),
        (["1.5", "-20"], ()),
        (["$1,250.75", "$9,000.00", "$3", "?"], ("$1", "$1,111.11", "?")),
        (["51.500", "2,5"], ("1,1", "11.111")),
        (["31/12/2024", "1/2/2023"], ("1/1/1111", "11/11/1111")),
        (pd.to_timedelta([1, 2], "D"), ("1 days",)),
    ],
)
def test_values_are_recorded_with_masked_digits(cells, expected):
    assert infer_feature(cells).raw_forms == expected


def test_only_variants_of_stored_categories_are_recorded():
    cells = ["San  Jose", "San Jose", "Lima", "Lima", "Las  Vegas"]
    assert infer_feature(cells).raw_forms == ("San  Jose",)


def test_later_training_rows_add_their_raw_forms():
    table = TypedTable.from_columns({"x": ["5%", "7%"]})
    assert table.convert_columns([["12%"]]).features[0].raw_forms == ("1%", "11%")


def test_raw_forms_are_dropped_with_their_category():
    feature = infer_feature(["Ann  Lee", "Ann  Lee", "Bo  Chen", "Bo  Chen"])
    reduced_feature = drop_unused_raw_forms(feature.drop_unused_categories(["Bo Chen"]))
    assert reduced_feature.raw_forms == ("Bo  Chen",)
